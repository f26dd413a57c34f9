// Claims and writes the files that a command's --json names.
#include "cli/output/destination.h"

#include <string.h>

#include "base/vec.h"
#include "cli/output/guard.h"
#include "cli/output/rank_names.h"

void output_paths_add(char ***paths, const char *path) {
    char *own = rank_path(path);
    arreach(known, *paths) if (strcmp(*known, own) == 0) return free(own);
    arrput(*paths, own);
}

void output_paths_free(char **paths) {
    arreach(path, paths) free(*path);
    arrfree(paths);
}

bool output_paths_claim(char *const *paths, const char *kind, Error *error) {
    arreach(path, paths) if (!guard_claim(kind, *path, error)) return false;
    return true;
}

bool output_paths_use_stdout(char *const *paths) {
    arreach(path, paths) if (guard_standard_stream(*path) == stdout) return true;
    return false;
}

bool output_paths_write(char *const *paths, const char *kind,
                        void (*write)(const void *subject, FILE *stream), const void *subject,
                        Error *error) {
    bool all = true;
    arreach(path, paths) {
        OutputFile file;
        bool opened = output_open(&file, kind, *path, error);
        if (opened) write(subject, file.stream);
        all &= opened && output_close(&file, error);
    }
    return all;
}

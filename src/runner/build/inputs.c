// A build's list of inputs. A line has two hashes, of a file's status and of its bytes, and its
// path. Both are 0 for a path that must not exist.
#include "runner/build/inputs.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/hash.h"
#include "base/memory.h"
#include "base/vec.h"

// A larger file is known by its status alone, so touching it is a change.
enum { LARGEST_HASHED = 16 << 20 };

// 0 if it cannot be read, or is too large.
static uint64_t hash_contents(const char *path) {
    Bytes bytes;
    Error ignored;
    if (!file_map(path, &bytes, &ignored)) return 0;
    uint64_t hash =
        bytes.size > LARGEST_HASHED ? 0 : hash_bytes(HASH_START, bytes.data, bytes.size);
    file_unmap(&bytes);
    return hash;
}

static bool time_is_after(struct timespec a, struct timespec b) {
    return a.tv_sec != b.tv_sec ? a.tv_sec > b.tv_sec : a.tv_nsec > b.tv_nsec;
}

static bool add_input_path(BuildInputs *inputs, const char *path, bool is_there) {
    if (!inputs->paths) sh_new_strdup(inputs->paths);
    if (shgeti(inputs->paths, path) >= 0) return false;
    inputs->unsure |= strchr(path, '\n') != NULL;
    shput(inputs->paths, path, is_there);
    return true;
}

bool build_inputs_add_file(BuildInputs *inputs, const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) &&
           add_input_path(inputs, path, true);
}

// Many paths lack the same folder, and then that stands for them all.
void build_inputs_add_absent(BuildInputs *inputs, const char *path) {
    struct stat status;
    if (stat(path, &status) == 0) {
        // It may have come after the build had looked.
        inputs->unsure |= S_ISREG(status.st_mode) && time_is_after(status.st_ctim, inputs->began);
        return;
    }
    char *absent = xstrdup(path);
    for (char *slash; (slash = strrchr(absent, '/')) && slash > absent;) {
        *slash = '\0';
        if (access(absent, F_OK) != 0) continue;
        *slash = '/';
        break;
    }
    add_input_path(inputs, absent, false);
    free(absent);
}

static void write_input_line(BuildInputs *inputs, const char *path, bool is_there, FILE *file) {
    fprintf(file, "%" PRIx64 " %" PRIx64 " %s\n", is_there ? hash_file_status(HASH_START, path) : 0,
            is_there ? hash_contents(path) : 0, path);
    // The build may have read either version.
    struct stat status;
    if (is_there)
        inputs->unsure |= stat(path, &status) != 0 || time_is_after(status.st_ctim, inputs->began);
}

void build_inputs_save(BuildInputs *inputs, const char *list, InputSink on_input) {
    Error ignored;
    Replacement replacement;
    FILE *file = file_replace_begin(&replacement, list, &ignored)
                     ? fopen(replacement.temporary, "we")
                     : NULL;
    for (ptrdiff_t i = 0; i < shlen(inputs->paths); i++) {
        if (inputs->paths[i].value) on_input(inputs->paths[i].key);
        if (file) write_input_line(inputs, inputs->paths[i].key, inputs->paths[i].value, file);
    }
    shfree(inputs->paths);
    bool failed = !file || ferror(file);
    if (file && fclose(file) == 0 && !failed && !inputs->unsure)
        file_replace_commit(&replacement, &ignored);
    else
        file_replace_discard(&replacement);
}

static bool input_is_as_listed(char *line, InputSink on_input) {
    uint64_t status = strtoull(line, &line, 16), bytes = strtoull(line, &line, 16);
    if (*line++ != ' ') return false;
    if (!status) return access(line, F_OK) != 0;
    on_input(line);
    return status == hash_file_status(HASH_START, line) || (bytes && bytes == hash_contents(line));
}

bool build_inputs_unchanged(const char *list, InputSink on_input) {
    FILE *file = fopen(list, "re");
    if (!file) return false;
    char *line = NULL;
    size_t capacity = 0, lines = 0;
    bool same = true;
    for (; same && getline(&line, &capacity, file) > 0; lines++) {
        line[strcspn(line, "\n")] = '\0';
        same = input_is_as_listed(line, on_input);
    }
    free(line);
    fclose(file);
    return same && lines;
}

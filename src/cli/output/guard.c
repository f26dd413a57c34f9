// Keeps a command's outputs from destroying anything: see guard.h.
#include "cli/output/guard.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/vec.h"

typedef struct {
    dev_t device;
    ino_t inode; // 0 if there is no such file
} FileId;

typedef struct {
    const char *kind;
    char *place; // see file_resolve
    FileId id;
} Claim;

static bool may_replace;
static struct { FileId key; } * inputs;
static Claim *claims;

void guard_allow_replacing(void) { may_replace = true; }

// A terminal or /dev/null is no one's own, and so has no id.
static FileId file_id_of_status(int result, const struct stat *status) {
    return result == 0 && !S_ISCHR(status->st_mode) ? (FileId){status->st_dev, status->st_ino}
                                                    : (FileId){0};
}

static FileId id_of_path(const char *path) {
    struct stat status;
    return file_id_of_status(stat(path, &status), &status);
}

static FileId id_of_stream(FILE *stream) {
    struct stat status;
    return file_id_of_status(fstat(fileno(stream), &status), &status);
}

static bool is_same_file(FileId a, FileId b) {
    return a.inode && a.inode == b.inode && a.device == b.device;
}

void guard_add_input(const char *path) {
    FileId id = id_of_path(path);
    if (id.inode) hmputs(inputs, (__typeof__(*inputs)){id});
}

void guard_add_program(const char *const *words) {
    char *program = file_find_program(words[0]);
    if (program) guard_add_input(program);
    free(program);
    arreach(word, words) {
        guard_add_input(*word);
        if (strchr(*word, '=')) guard_add_input(strchr(*word, '=') + 1);
    }
}

FILE *guard_standard_stream(const char *path) {
    FileId id = id_of_path(path);
    if (strcmp(path, "-") == 0 || is_same_file(id, id_of_stream(stdout))) return stdout;
    return is_same_file(id, id_of_stream(stderr)) ? stderr : NULL;
}

static bool add_claim(const char *kind, const char *path, const char *place, FileId id,
                      Error *error) {
    arreach(claim, claims) {
        bool same_place = strcmp(claim->place, place) == 0;
        if (same_place && strcmp(claim->kind, kind) == 0) return claim->id = id, true;
        if (same_place || is_same_file(claim->id, id))
            return error_set(error, "%s cannot take both the %s and the %s output", path,
                             claim->kind, kind);
    }
    arrput(claims, ((Claim){kind, xstrdup(place), id}));
    return true;
}

static bool can_write_path(const char *path, Error *error) {
    if (access(path, F_OK) == 0 && access(path, W_OK) != 0)
        return error_errno(error, "cannot write %s", path);
    Replacement trial;
    if (!file_replace_begin(&trial, path, error)) return false;
    file_replace_discard(&trial);
    return true;
}

static bool holds_nothing_to_lose(const char *kind, const char *path, off_t size, Error *error) {
    if (may_replace || !size || output_is_of_kind(path, kind)) return true;
    if (strcmp(kind, OUTPUT_PROFILE) == 0)
        return error_set(error, "%s exists already. Use -f to replace it.", path);
    return error_set(error,
                     "%s exists already, and is not an earlier %s output. Give another name, or "
                     "use -f to replace it.",
                     path, kind);
}

bool guard_claim(const char *kind, const char *path, Error *error) {
    struct stat status = {.st_mode = S_IFREG};
    FileId id =
        strcmp(path, "-") == 0 ? (FileId){0} : file_id_of_status(stat(path, &status), &status);
    FILE *standard = guard_standard_stream(path);
    if (S_ISREG(status.st_mode) &&
        (hmgeti(inputs, id) >= 0 || is_same_file(id, id_of_stream(stdin))))
        return error_set(error, "%s is what is being read, and cannot be written too", path);
    if (strcmp(kind, OUTPUT_PROFILE) == 0 && standard)
        return error_set(error, "a profile is a SQLite file, and cannot go to standard %s",
                         standard == stdout ? "output" : "error");
    if (S_ISDIR(status.st_mode) || (!S_ISREG(status.st_mode) && !strcmp(kind, OUTPUT_PROFILE)))
        return error_set(error, "cannot write %s: it is not a regular file", path);
    if (standard == stdout) return add_claim(kind, "standard output", "-", (FileId){0}, error);
    if (standard || !S_ISREG(status.st_mode)) return true;
    char *place = file_resolve(path);
    bool claimed = add_claim(kind, path, place, id, error) &&
                   holds_nothing_to_lose(kind, path, status.st_size, error) &&
                   (file_is_descriptor(path) || can_write_path(path, error));
    free(place);
    return claimed;
}

static bool open_output(OutputFile *file, const char *kind, const char *path, bool in_place,
                        Error *error) {
    *file = (OutputFile){guard_standard_stream(path), .path = path};
    if (!guard_claim(kind, path, error)) return false;
    if (file->stream) return true;
    if (!in_place && !file_replace_begin(&file->replacement, path, error)) return false;
    file->stream = fopen(in_place ? path : file->replacement.temporary, "we");
    if (file->stream) return true;
    error_errno(error, "cannot write %s", path);
    file_replace_discard(&file->replacement);
    return false;
}

bool output_open(OutputFile *file, const char *kind, const char *path, Error *error) {
    return open_output(file, kind, path, file_is_special(path) || file_is_descriptor(path), error);
}

bool output_open_in_place(OutputFile *file, const char *kind, const char *path, Error *error) {
    return open_output(file, kind, path, true, error);
}

static bool flush_or_close_stream(FILE *stream) {
    bool failed = ferror(stream);
    return (stream == stdout || stream == stderr ? fflush(stream) : fclose(stream)) == 0 && !failed;
}

bool output_close(OutputFile *file, Error *error) {
    if (flush_or_close_stream(file->stream))
        return !file->replacement.path || file_replace_commit(&file->replacement, error);
    error_errno(error, "cannot write %s", file->stream == stdout ? "the output" : file->path);
    file_replace_discard(&file->replacement);
    return false;
}

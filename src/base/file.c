// Files: reading one whole, replacing one atomically, and the user's cache folder.
#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <linux/magic.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/memory.h"

static bool map_descriptor(int descriptor, const char *path, Bytes *bytes, Error *error) {
    struct stat status;
    if (fstat(descriptor, &status) != 0) return error_errno(error, "cannot read %s", path);
    if (!S_ISREG(status.st_mode)) return error_set(error, "%s is not a regular file", path);
    *bytes = (Bytes){(const uint8_t *)"", (size_t)status.st_size};
    if (!bytes->size) return true;
    bytes->data = mmap(NULL, bytes->size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    return bytes->data != MAP_FAILED || error_errno(error, "cannot read %s", path);
}

bool file_map(const char *path, Bytes *bytes, Error *error) {
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0) return error_errno(error, "cannot open %s", path);
    bool mapped = map_descriptor(descriptor, path, bytes, error);
    close(descriptor);
    return mapped;
}

void file_unmap(Bytes *bytes) {
    if (bytes->size) munmap((void *)bytes->data, bytes->size);
    *bytes = (Bytes){0};
}

bool file_is_special(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && !S_ISREG(status.st_mode);
}

// The path with its folder made absolute, or as it is if there is no such folder.
static char *in_real_folder(const char *path) {
    const char *name = basename(path);
    char *folder = xasprintf("%.*s.", (int)(name - path), path), *real = realpath(folder, NULL);
    char *whole = real ? xasprintf("%s/%s", real, name) : xstrdup(path);
    free(real);
    free(folder);
    return whole;
}

// Stops at a link of /proc, which stands for an open file and not for its name.
static char *follow_links(const char *path, bool *is_descriptor) {
    enum { MOST_LINKS = 40 };
    char *place = in_real_folder(path), target[PATH_MAX];
    *is_descriptor = false;
    ssize_t length;
    for (int i = 0; i < MOST_LINKS && (length = readlink(place, target, sizeof target)) > 0; i++) {
        char *folder = xasprintf("%.*s", (int)(basename(place) - place), place);
        char *next = xasprintf("%s%.*s", *target == '/' ? "" : folder, (int)length, target);
        struct statfs system;
        *is_descriptor = statfs(folder, &system) == 0 && system.f_type == PROC_SUPER_MAGIC;
        if (!*is_descriptor) free(place), place = in_real_folder(next);
        free(next);
        free(folder);
        if (*is_descriptor) break;
    }
    return place;
}

char *file_resolve(const char *path) { return follow_links(path, &(bool){false}); }

bool file_is_descriptor(const char *path) {
    bool is_descriptor;
    free(follow_links(path, &is_descriptor));
    return is_descriptor;
}

static void replacement_free(Replacement *file) {
    free(file->path);
    free(file->temporary);
    *file = (Replacement){0};
}

bool file_replace_begin(Replacement *file, const char *path, Error *error) {
    char *place = file_resolve(path);
    *file = (Replacement){place, xasprintf("%s.XXXXXX", place)};
    int descriptor = mkostemp(file->temporary, O_CLOEXEC);
    if (descriptor >= 0) return close(descriptor), true;
    error_errno(error, "cannot write %s", path);
    replacement_free(file);
    return false;
}

// Gives a new file the owner and mode of the one that it replaces, or else the usual mode.
static bool take_over_mode(int descriptor, const char *path) {
    mode_t mask = umask(0);
    umask(mask);
    struct stat old;
    if (stat(path, &old) != 0) return fchmod(descriptor, DEFFILEMODE & ~mask) == 0;
    bool same_group = fchown(descriptor, old.st_uid, old.st_gid) == 0 ||
                      fchown(descriptor, (uid_t)-1, old.st_gid) == 0;
    // What was for one group to read is not for another.
    return fchmod(descriptor, old.st_mode & (same_group ? ACCESSPERMS : S_IRWXU | S_IRWXO)) == 0;
}

bool file_replace_commit(Replacement *file, Error *error) {
    int descriptor = open(file->temporary, O_RDONLY | O_CLOEXEC);
    bool done = descriptor >= 0 && take_over_mode(descriptor, file->path) &&
                fsync(descriptor) == 0 && rename(file->temporary, file->path) == 0;
    if (!done) {
        error_errno(error, "cannot write %s", file->path);
        unlink(file->temporary);
    }
    if (descriptor >= 0) close(descriptor);
    replacement_free(file);
    return done;
}

void file_replace_discard(Replacement *file) {
    if (file->temporary) unlink(file->temporary);
    replacement_free(file);
}

bool file_make_folder(const char *path, Error *error) {
    char *partial = xasprintf("%s/", path);
    bool made = true;
    for (char *slash = partial; made && (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        made = mkdir(partial, 0700) == 0 || errno == EEXIST ||
               error_errno(error, "cannot create %s", partial);
        *slash = '/';
    }
    free(partial);
    return made;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *where) {
    (void)status, (void)kind, (void)where;
    remove(path);
    return 0;
}

void file_remove_tree(const char *path) { nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS); }

const char *file_temporary_folder(void) {
    const char *folder = getenv("TMPDIR");
    return folder && *folder ? folder : P_tmpdir;
}

char *file_cache_path(const char *name, Error *error) {
    const char *cache = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    if (cache && !*cache) cache = NULL;
    if (!cache && !home) return error_set(error, "no cache folder: set XDG_CACHE_HOME"), NULL;
    char *folder = xasprintf("%s%s/warpsight", cache ? cache : home, cache ? "" : "/.cache");
    char *path = file_make_folder(folder, error) ? xasprintf("%s/%s", folder, name) : NULL;
    free(folder);
    return path;
}

static bool is_program(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0;
}

char *file_find_program(const char *name) {
    if (strchr(name, '/')) return is_program(name) ? xstrdup(name) : NULL;
    const char *folder = getenv("PATH") ? getenv("PATH") : "/usr/bin:/bin";
    for (;; folder++) {
        int length = (int)strcspn(folder, ":");
        char *path = xasprintf("%.*s/%s", length ? length : 1, length ? folder : ".", name);
        if (is_program(path)) return path;
        free(path);
        folder += length;
        if (!*folder) return NULL;
    }
}

char *file_installed_path(const char *relative) {
    char *program = realpath("/proc/self/exe", NULL);
    // Up from PREFIX/bin/warpsight.
    for (int i = 0; i < 2 && program && strrchr(program, '/'); i++) *strrchr(program, '/') = '\0';
    char *path = xasprintf("%s/%s", program ? program : "", relative);
    free(program);
    return path;
}

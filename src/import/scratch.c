// Private temporary files. SQLite opens a file only by name, so they cannot be unlinked at once.
#include "import/scratch.h"

#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/vec.h"

static const int endings[] = {SIGINT, SIGTERM, SIGHUP};
static char **paths;

static void remove_scratch_on_signal(int number) {
    arreach(path, paths) unlink(*path);
    raise(number);
}

// Changes what each of those signals does, unless the process has other plans for it.
static void replace_handlers(void (*from)(int), void (*to)(int)) {
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        struct sigaction now, wanted = {.sa_handler = to, .sa_flags = SA_RESETHAND};
        sigaction(endings[i], NULL, &now);
        if (now.sa_handler == from) sigaction(endings[i], &wanted, NULL);
    }
}

int scratch_create(char **path, Error *error) {
    *path = xasprintf("%s/warpsight-import-XXXXXX", file_temporary_folder());
    int file = mkostemp(*path, O_CLOEXEC);
    if (file < 0) return error_errno(error, "cannot create %s", *path), -1;
    replace_handlers(remove_scratch_on_signal, SIG_DFL); // while the vector moves
    arrput(paths, *path);
    replace_handlers(SIG_DFL, remove_scratch_on_signal);
    return file;
}

void scratch_remove(char *path) {
    for (ptrdiff_t i = 0; i < arrlen(paths); i++) {
        if (paths[i] != path) continue;
        unlink(path);
        arrdelswap(paths, i);
    }
    if (paths && !arrlen(paths)) {
        replace_handlers(remove_scratch_on_signal, SIG_DFL);
        arrfree(paths);
    }
    free(path);
}

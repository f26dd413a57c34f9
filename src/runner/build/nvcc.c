// Runs nvcc so that it tells which files it read.
#include "runner/build/nvcc.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/vec.h"
#include "runner/launch/descendants.h"
#include "runner/launch/held_signals.h"

enum { MESSAGES, LINK_TRACE, RULES, CAPTURES };
enum { PAUSE_NS = 100 * 1000 * 1000, CANNOT_RUN = 127 };

static const char *descriptor_path(Arena *arena, int descriptor) {
    return arena_printf(arena, "/dev/fd/%d", descriptor);
}

// nvcc runs the host's preprocessor several times, and each run appends its rule. Unlike
// DEPENDENCIES_OUTPUT, this variable takes in the headers of -isystem.
static void become_nvcc(Arena *arena, char **argv, const int *captures, const sigset_t *mask) {
    unsetenv("DEPENDENCIES_OUTPUT");
    setenv("SUNPRO_DEPENDENCIES", descriptor_path(arena, captures[RULES]), 1);
    setenv("LANGUAGE", "C", 1); // what the tools say is read
    dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    dup2(captures[LINK_TRACE], STDOUT_FILENO);
    dup2(captures[MESSAGES], STDERR_FILENO);
    sigprocmask(SIG_SETMASK, mask, NULL);
    execv(argv[0], argv);
    dprintf(captures[MESSAGES], "%s: %m\n", argv[0]);
    _exit(CANNOT_RUN);
}

static bool run_nvcc_to_end(Arena *arena, char **argv, const int *captures, int *status,
                            Error *error) {
    sigset_t before;
    held_signals_begin(&before);
    pid_t child = descendants_fork();
    if (child == 0) become_nvcc(arena, argv, captures, &before);
    bool started = child > 0 || error_errno(error, "cannot run %s", argv[0]);
    int ending = 0;
    while (started && !(ending = held_signals_pass_on(PAUSE_NS, child)) &&
           !descendants_reap(child, status))
        continue;
    if (ending) descendants_end(true);
    held_signals_end(&before);
    if (ending) raise(ending);
    return started && (!ending || error_set(error, "a signal ended the build"));
}

static char *read_capture(Arena *arena, int descriptor) {
    Bytes bytes = {(const uint8_t *)"", 0};
    Error ignored;
    file_map(descriptor_path(arena, descriptor), &bytes, &ignored);
    char *text = arena_strndup(arena, (const char *)bytes.data, bytes.size);
    file_unmap(&bytes);
    return text;
}

bool build_run_nvcc(BuildCommand *command, const char *output, NvccRun *run, Error *error) {
    Arena *arena = &command->arena;
    char **argv = NULL;
    arreach(word, command->words) arrput(argv, *word);
    // Other linkers than GNU ld would put their trace among the messages.
    if (!build_command_mentions(command, "-fuse-ld")) arrput(argv, "-Xlinker=--verbose");
    arrput(argv, "-o");
    arrput(argv, (char *)output);
    arrput(argv, NULL);
    int captures[CAPTURES];
    bool ran = true;
    for (int i = 0; i < CAPTURES; i++)
        if ((captures[i] = memfd_create("nvcc", 0)) < 0)
            ran = error_errno(error, "cannot make a temporary file");
    ran = ran && run_nvcc_to_end(arena, argv, captures, &run->status, error);
    if (ran) {
        run->rules = read_capture(arena, captures[RULES]);
        char *printed = read_capture(arena, captures[LINK_TRACE]),
             *linker = strstr(printed, "GNU ld ");
        run->link_trace = linker ? linker : strchr(printed, '\0');
        run->messages = arena_printf(arena, "%.*s%s", (int)(run->link_trace - printed), printed,
                                     read_capture(arena, captures[MESSAGES]));
    }
    for (int i = 0; i < CAPTURES; i++) close(captures[i]);
    arrfree(argv);
    return ran;
}

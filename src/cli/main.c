// Picks what to do from the program's name and its first word.
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "cli/commands.h"
#include "cli/commands/profile/profiling.h"
#include "cli/console.h"

static int run_named_command(int argc, char **argv) {
    bool nvprof = strcmp(basename(argv[0]), "nvprof") == 0;
    if (nvprof) console_act_as_nvprof();
    const Command *command;
    for (unsigned i = 0; !nvprof && argc > 1 && (command = command_at(i)); i++)
        if (strcmp(argv[1], command->syntax.command) == 0) return command->run(argc - 1, argv + 1);
    return profiling_run(argc, argv, nvprof);
}

static void ignore_signal(int number) { (void)number; }

int main(int argc, char **argv) {
    // A write past the limit on file size is then an error. Unlike SIG_IGN, this is not inherited.
    if (signal(SIGXFSZ, ignore_signal) == SIG_IGN) signal(SIGXFSZ, SIG_IGN);
    int status = run_named_command(argc, argv);
    if (fflush(stdout) != 0 || ferror(stdout))
        return console_error(EXIT_FAILURE, "cannot write the output: %s", strerror(errno));
    return status;
}

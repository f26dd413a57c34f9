// Picks what to do from the program's name and its first word.
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "cli/command.h"
#include "cli/commands/profile/profiling.h"
#include "cli/console.h"

static int run_command(const Command *command, int argc, char **argv) {
    // What follows a plain word may be meant for the user's program.
    for (int i = 1; i < argc && argv[i][0] == '-' && strcmp(argv[i], "--") != 0; i++)
        if (strcmp(argv[i], "--help") == 0 || strcmp(argv[i], "-h") == 0)
            return fputs(command->help, stdout), EXIT_SUCCESS;
    return command->run(argc, argv);
}

static int dispatch(int argc, char **argv) {
    bool nvprof = strcmp(basename(argv[0]), "nvprof") == 0;
    if (nvprof) console_act_as_nvprof();
    const Command *command;
    for (unsigned i = 0; !nvprof && argc > 1 && (command = command_at(i)); i++)
        if (strcmp(argv[1], command->name) == 0) return run_command(command, argc - 1, argv + 1);
    return profiling_run(argc, argv, nvprof);
}

static void carry_on(int number) { (void)number; }

int main(int argc, char **argv) {
    // A write past the limit on file size is then an error. Unlike SIG_IGN, this is not inherited.
    if (signal(SIGXFSZ, carry_on) == SIG_IGN) signal(SIGXFSZ, SIG_IGN);
    int status = dispatch(argc, argv);
    if (fflush(stdout) != 0 || ferror(stdout))
        return console_error(EXIT_FAILURE, "cannot write the output: %s", strerror(errno));
    return status;
}

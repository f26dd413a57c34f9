// Claims and writes the files that a command's options name.
#include "cli/output/destination.h"

#include <string.h>
#include <unistd.h>

#include "base/vec.h"
#include "cli/output/guard.h"
#include "cli/output/rank_names.h"

char *destination_path(const Destination *destination, uint32_t pid) {
    return destination->is_pattern ? rank_path_of_pattern(destination->name, pid)
                                   : rank_path(destination->name);
}

// With %p, any process id shows whether the folder can be written.
bool destination_claim(const Destination *destination, Error *error) {
    char *path = destination_path(destination, (uint32_t)getpid());
    bool claimed = guard_claim(destination->kind, path, error);
    free(path);
    return claimed;
}

bool destination_write(const Destination *destination, uint32_t pid, ReportPrinter *print,
                       const void *subject, Error *error) {
    char *path = destination_path(destination, pid);
    OutputFile file;
    bool written = output_open(&file, destination->kind, path, error);
    if (written) {
        print(subject, file.stream);
        written = output_close(&file, error);
    }
    free(path);
    return written;
}

void destinations_add(Destination **destinations, Destination destination) {
    arreach(known, *destinations) {
        if (!strcmp(known->kind, destination.kind) && !strcmp(known->name, destination.name))
            return;
    }
    arrput(*destinations, destination);
}

bool destinations_claim(const Destination *destinations, Error *error) {
    arreach(destination, destinations) if (!destination_claim(destination, error)) return false;
    return true;
}

bool destinations_use_stdout(const Destination *destinations) {
    arreach(destination, destinations) {
        if (guard_standard_stream(destination->name) == stdout) return true;
    }
    return false;
}

bool destinations_write(const Destination *destinations, ReportPrinter *print, const void *subject,
                        Error *error) {
    bool all = true;
    arreach(destination, destinations) {
        all &= destination_write(destination, (uint32_t)getpid(), print, subject, error);
    }
    return all;
}

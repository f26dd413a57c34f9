// Claims and writes the files of a profiling run.
#include "cli/commands/profile/outputs.h"

#include <string.h>

#include "cli/console.h"
#include "cli/output/guard.h"
#include "cli/output/pattern.h"
#include "cli/output/rank_names.h"
#include "profile/store.h"

static bool claim_pattern(const char *kind, const char *pattern, Error *error) {
    if (!pattern || option_is(pattern, "%2")) return true;
    return destination_claim(
        &(Destination){kind, option_is(pattern, "%1") ? "-" : pattern, .is_pattern = true}, error);
}

bool profile_outputs_claim(const Options *options, Error *error) {
    return destinations_claim(options->outputs, error) &&
           (options->quiet || claim_pattern(OUTPUT_LOG, options->log_file, error)) &&
           claim_pattern(OUTPUT_PROFILE, options->export_profile, error);
}

const Writer *profile_output_writer(const Destination *output) {
    size_t i = 0;
    while (strcmp(report_writer(i)->name, output->kind) != 0) i++;
    return report_writer(i);
}

typedef struct {
    const Writer *writer;
    const Report *report;
} ReportInFormat;

static void print_report_in_format(const void *subject, FILE *stream) {
    const ReportInFormat *wanted = subject;
    wanted->writer->write(wanted->report, stream);
}

bool profile_output_write(const Destination *output, const Report *report, uint32_t pid,
                          Error *error) {
    ReportInFormat wanted = {profile_output_writer(output), report};
    bool written = destination_write(output, pid, print_report_in_format, &wanted, error);
    console_progress_end();
    return written;
}

// `only` is the one process to save, or ALL_PROCESSES.
static bool save_profile_file(const Options *options, const Profile *profile, uint32_t pid,
                              int64_t only, Error *error) {
    char *path = rank_path_of_pattern(options->export_profile, pid);
    bool saved = guard_claim(OUTPUT_PROFILE, path, error) &&
                 store_save(profile, only, path, console_progress(), error);
    console_progress_end();
    char *absolute = saved ? realpath(path, NULL) : NULL;
    if (absolute)
        console_status(options->style.live ? pid : 0, "Generated result file: %s", absolute);
    free(absolute);
    free(path);
    return saved;
}

bool profile_output_save(const Options *options, const Profile *profile, uint32_t pid,
                         Error *error) {
    if (!pattern_has(options->export_profile, 'p') || !profile->processes)
        return save_profile_file(options, profile, pid, ALL_PROCESSES, error);
    arreach(process, profile->processes) {
        if (!save_profile_file(options, profile, process->pid, process->pid, error)) return false;
    }
    return true;
}

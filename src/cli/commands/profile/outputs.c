// Where a profiling run's files go.
#include "cli/commands/profile/outputs.h"

#include <unistd.h>

#include "cli/console.h"
#include "cli/output/guard.h"
#include "cli/output/pattern.h"
#include "cli/output/rank_names.h"
#include "profile/store.h"

// With %p, any process id shows whether the folder can be written.
static bool claim(const char *kind, const char *pattern, Error *error) {
    if (!pattern || option_is(pattern, "%2")) return true;
    char *path = rank_path_of_pattern(option_is(pattern, "%1") ? "-" : pattern, (uint32_t)getpid());
    bool claimed = guard_claim(kind, path, error);
    free(path);
    return claimed;
}

bool destinations_check(const Options *options, Error *error) {
    arreach(output, options->outputs) {
        if (!claim(output->writer->name, output->pattern, error)) return false;
    }
    return (options->quiet || claim(OUTPUT_LOG, options->log_file, error)) &&
           claim(OUTPUT_PROFILE, options->export_profile, error);
}

bool destinations_use_stdout(const Options *options) {
    arreach(output, options->outputs) {
        if (guard_standard_stream(output->pattern) == stdout) return true;
    }
    return false;
}

bool destination_write(const Output *output, const Report *report, uint32_t pid, Error *error) {
    char *path = rank_path_of_pattern(output->pattern, pid);
    OutputFile file;
    bool written = output_open(&file, output->writer->name, path, error);
    if (written) {
        output->writer->write(report, file.stream);
        written = output_close(&file, error);
    }
    console_progress_end();
    free(path);
    return written;
}

// `only` is the one process to save, or UNKNOWN.
static bool save(const Options *options, const Profile *profile, uint32_t pid, int64_t only,
                 Error *error) {
    char *path = rank_path_of_pattern(options->export_profile, pid);
    bool saved = guard_claim(OUTPUT_PROFILE, path, error) &&
                 store_save_process(profile, only, path, console_progress(), error);
    console_progress_end();
    char *absolute = saved ? realpath(path, NULL) : NULL;
    if (absolute)
        console_status(options->style.live ? pid : 0, "Generated result file: %s", absolute);
    free(absolute);
    free(path);
    return saved;
}

bool destination_save(const Options *options, const Profile *profile, uint32_t pid, Error *error) {
    if (!pattern_has(options->export_profile, 'p') || !profile->processes)
        return save(options, profile, pid, UNKNOWN, error);
    arreach(process, profile->processes) {
        if (!save(options, profile, process->pid, process->pid, error)) return false;
    }
    return true;
}

// -i: reports on saved profiles.
#include "cli/commands/profile/saved.h"

#include "cli/commands/profile/outputs.h"
#include "cli/commands/profile/present.h"
#include "cli/commands/profile/ranks.h"
#include "cli/commands/profile/requests.h"
#include "cli/console.h"
#include "cli/output/guard.h"
#include "import/import.h"

static Fault load_saved_profile(const Options *options, const char *path, Profile *profile,
                                Error *error) {
    bool loaded = import_file(profile, path, console_progress(), error);
    console_progress_end();
    if (loaded) return requests_resolve_saved(options, profile, error);
    if (options->style.nvprof) {
        console_warning("%s", error->message);
        error_set(error, "Unable to import nvprof generated profile data.");
    }
    return FAULT_CANNOT_IMPORT;
}

static Fault report_on_file(const Options *options, const char *path, Log *log, Error *error) {
    Profile *profile = profile_new(BACKEND_IMPORT);
    Fault fault = load_saved_profile(options, path, profile, error);
    if (!fault) log_start(log);
    if (!fault) present_notices(options, profile);
    if (!fault) fault = present_profile(options, profile, NULL, log, error);
    profile_free(profile);
    return fault;
}

static Fault report_on_inputs(const Options *options, Log *log, Error *error) {
    // nvprof reads only the last.
    if (options->style.nvprof) return report_on_file(options, arrlast(options->inputs), log, error);
    RankFile *files = NULL;
    Fault fault = FAULT_CANNOT_IMPORT;
    bool listed = ranks_list_files(options, &files, error);
    arreach(file, files) guard_add_input(file->path);
    if (listed && !profile_outputs_claim(options, error))
        fault = FAULT_CANNOT_WRITE;
    else if (listed)
        fault = arrlen(files) == 1 ? report_on_file(options, files->path, log, error)
                                   : ranks_report(options, files, log, error);
    ranks_free_files(files);
    return fault;
}

int saved_run(const Options *options, Log *log) {
    Error error;
    Fault fault = report_on_inputs(options, log, &error);
    return fault ? fault_report(fault, &error) : EXIT_SUCCESS;
}

// Where the report's text goes.
#include "cli/commands/profile/log.h"

#include <ctype.h>
#include <string.h>
#include <unistd.h>

#include "cli/console.h"
#include "cli/output/guard.h"
#include "cli/output/pattern.h"
#include "cli/output/rank_names.h"

static void point_console_at(Log *log, FILE *stream) {
    log->stream = stream;
    console_redirect(stream, !log->holding || log->started);
}

static bool open_log_file(Log *log, uint32_t pid, Error *error) {
    log->path = rank_path_of_pattern(log->options->log_file, pid);
    OutputFile file;
    if (!output_open_in_place(&file, OUTPUT_LOG, log->path, error)) return false;
    point_console_at(log, file.stream);
    return true;
}

static bool close_log_file(Log *log, Error *error) {
    FILE *stream = log->stream;
    bool written = true;
    log->holding = false;
    if (stream && stream != stdout && stream != stderr) {
        bool failed = ferror(stream);
        written =
            (fclose(stream) == 0 && !failed) || error_errno(error, "cannot write %s", log->path);
        point_console_at(log, stderr);
    }
    free(log->path);
    log->path = NULL;
    return written;
}

bool log_is_per_process(const Log *log) {
    const Options *options = log->options;
    return !options->quiet && options->log_file && pattern_has(options->log_file, 'p');
}

void log_prepare(Log *log, const Options *options) {
    *log = (Log){.options = options};
    const char *name = options->log_file;
    if (options->quiet) return point_console_at(log, NULL);
    if (option_is(name, "%1") || option_is(name, "-")) return point_console_at(log, stdout);
    if (!name || option_is(name, "%2")) return point_console_at(log, stderr);
    log->holding = true;
    point_console_at(log, open_memstream(&log->held, &log->held_size));
}

bool log_turn_to(Log *log, uint32_t pid, Error *error) {
    bool opened = close_log_file(log, error) && open_log_file(log, pid, error);
    for (const char *line = log->held; *line;) {
        size_t length = strcspn(line, "\n") + 1;
        bool of_another =
            line[0] == '=' && isdigit((unsigned char)line[2]) && strtoul(line + 2, NULL, 10) != pid;
        if (!of_another) fwrite(line, 1, length, log->stream);
        line += length;
    }
    fflush(log->stream);
    return opened;
}

void log_start(Log *log) {
    log->started = true;
    if (!log->holding) return;
    if (log_is_per_process(log)) return point_console_at(log, log->stream);
    log->failed = !log_turn_to(log, 0, &log->failure);
}

bool log_close(Log *log, Error *error) {
    bool unused = log->holding && !log->started;
    // A run that ended early has not named its log yet.
    bool written = !log->holding || unused || log_turn_to(log, (uint32_t)getpid(), error);
    written = close_log_file(log, error) && written;
    if (unused) fputs(log->held, stderr);
    free(log->held);
    if (log->failed) *error = log->failure;
    return written && !log->failed;
}

// What every output format is given, and the table of those that write a file.
#pragma once

#include <stdio.h>

#include "base/json.h"
#include "base/progress.h"
#include "findings/findings.h"

typedef struct {
    const Profile *profile;
    const Metrics *metrics;
    const Findings *findings;
    Progress *progress;    // may be NULL
    const struct Job *job; // if the profile is the sum of a job's ranks
    const char *subject;   // the program or the file, as it was named
    const char *gap;       // why the lack of findings would prove nothing, or NULL
} Report;

// A format behind `--NAME FILE`: the file writer_NAME.c defines `const Writer writer_NAME`.
// The caller checks the stream for write errors.
typedef struct {
    const char *name, *help;
    void (*write)(const Report *report, FILE *stream);
    bool needs_events; // it shows nothing of a profile that holds only totals
} Writer;

// The writers in turn, and then NULL.
const Writer *report_writer(size_t index);

// What --json writes, and the HTML page holds.
void json_report_write(const Report *report, FILE *stream, JsonStyle style);

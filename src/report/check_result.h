// The result of `warpsight check`, beyond its defects' text; docs/check.md describes its forms.
#pragma once

#include <stdio.h>

#include "findings/defect_kinds.h"
#include "profile/profile.h"

#define CHECK_NOT_LOOKED_FOR \
    "paths that this run did not take, and races between host threads or between processes"

// One call's failures for one reason, on one line.
typedef struct {
    struct FailureKey {
        Text call, reason, file;
        uint32_t line;
    } key;
    Text fix;
    int64_t count;
    bool is_launch;
} FailedCall;

typedef struct {
    Text kind;
    int64_t reports;
} IgnoredKind;

typedef struct {
    const Profile *profile;
    const char *program; // as it was named
    int exit_status;     // the program's
    int64_t launches;
    const char *gap; // why the lack of defects would prove nothing, or NULL
    // Vectors. These calls are no defect, since the program looked at their errors. Launches come
    // first.
    FailedCall *failed;
    IgnoredKind *ignored;
} CheckResult;

// Fills in `profile`, `launches` and the vectors, and takes the defects of ignored kinds out of the
// profile.
void check_result_gather(CheckResult *result, Profile *profile, DefectKindSet ignored);
void check_result_free(CheckResult *result);

void check_print_failed_calls(const CheckResult *result, FILE *stream, int width);
// What the verdict should not keep quiet about, as "; 1 failed launch; schedule 7", or "". The
// caller frees it.
char *check_verdict_remarks(const CheckResult *result);
void check_write_json(const CheckResult *result, FILE *stream);
void check_write_sarif(const CheckResult *result, FILE *stream);

// The result of `warpsight check`, beyond its defects' text; docs/check.md describes the JSON.
#pragma once

#include <stdio.h>

#include "profile/profile.h"

#define CHECK_NOT_LOOKED_FOR \
    "paths that this run did not take, and races between host threads or between processes"

typedef struct {
    const Profile *profile;
    int exit_status; // the program's
    int64_t launches;
    const char *gap; // why the lack of defects would prove nothing, or NULL
} CheckResult;

CheckResult check_result_of(const Profile *profile, int exit_status, const char *gap);

// One call's failures for one reason.
typedef struct {
    struct FailureKey {
        Text call, reason;
    } key;
    Text fix, file;
    uint32_t line;
} FailedCall;

// The calls that failed and are no defect, since the program looked at their errors: a map, in the
// order of the failures. The caller frees it.
FailedCall *check_failed_calls(const Profile *profile);

void check_print_failed_calls(const CheckResult *result, FILE *stream, int width);
void check_write_json(const CheckResult *result, FILE *stream);

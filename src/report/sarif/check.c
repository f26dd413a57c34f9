// The result of `warpsight check`, as SARIF.
#include "report/check_result.h"
#include "report/sarif/sarif.h"

static void add_failed_call_result(SarifLog *log, const FailedCall *call) {
    const Profile *profile = log->profile;
    SarifResult result = {
        .rule = "failed-call",
        .meaning = "a call or launch failed, and the program saw the error",
        .level = "note",
        .message = arena_printf(&log->arena, "%s failed, and the program saw the error: %s.%s%s",
                                profile_string(profile, call->key.call),
                                profile_string(profile, call->key.reason),
                                call->fix ? " Fix: " : "", profile_string(profile, call->fix)),
        .place = {profile_string(profile, call->key.file), call->key.line},
        .count = call->count};
    arrput(log->results, result);
}

void check_write_sarif(const CheckResult *result, FILE *stream) {
    SarifLog log = {result->profile, "warpsight check", result->program, .gap = result->gap};
    sarif_add_defects(&log);
    arreach(call, result->failed) add_failed_call_result(&log, call);
    arreach(ignored, result->ignored) {
        arrput(log.remarks, arena_printf(&log.arena, "Left out by --ignore: %lld of the kind %s.",
                                         (long long)ignored->reports,
                                         profile_string(result->profile, ignored->kind)));
    }
    arrput(log.remarks, "Not looked for: " CHECK_NOT_LOOKED_FOR ".");
    sarif_write(&log, stream);
}

// The calls that failed under `warpsight check`, and the remarks of its verdict, as text.
#include "base/memory.h"
#include "base/units.h"
#include "report/check_result.h"
#include "report/text/page.h"

enum { MOST_SHOWN = 10 };

void check_print_failed_calls(const CheckResult *result, FILE *stream, int width) {
    const Profile *profile = result->profile;
    const FailedCall *failed = result->failed;
    Page page = page_for_list(stream, width, 1);
    for (ptrdiff_t i = 0; i < arrlen(failed) && i < MOST_SHOWN; i++) {
        const FailedCall *call = &failed[i];
        const char *file = profile_string(profile, call->key.file);
        fprintf(stream, "%sNote: %s failed%s\n", i || profile->defects ? "" : "\n",
                profile_string(profile, call->key.call), page_place(&page, file, call->key.line));
        page_quote_source(&page, file, call->key.line);
        page_paragraph(&page, arena_printf(&page.arena, "The program saw the error. Its cause: %s.",
                                           profile_string(profile, call->key.reason)));
        if (call->fix)
            page_paragraph(
                &page, arena_printf(&page.arena, "Fix: %s", profile_string(profile, call->fix)));
        fputc('\n', stream);
    }
    if (arrlen(failed) > MOST_SHOWN)
        fprintf(stream, "And %td more failed calls, which --json lists.\n\n",
                arrlen(failed) - MOST_SHOWN);
    arena_free(&page.arena);
}

static const char *remark_on_count(Arena *arena, int64_t count, const char *noun,
                                   const char *plural_ending) {
    if (!count) return "";
    return arena_printf(arena, "; %s %s%s", units_count((uint64_t)count).text, noun,
                        count == 1 ? "" : plural_ending);
}

static const char *remark_on_ignored(Arena *arena, const CheckResult *result) {
    const char *kinds = NULL;
    int64_t reports = 0;
    arreach(ignored, result->ignored) {
        const char *kind = profile_string(result->profile, ignored->kind);
        kinds = kinds ? arena_printf(arena, "%s, %s", kinds, kind) : kind;
        reports += ignored->reports;
    }
    return kinds ? arena_printf(arena, "%s (%s)", remark_on_count(arena, reports, "ignored", ""),
                                kinds)
                 : "";
}

char *check_verdict_remarks(const CheckResult *result) {
    const Profile *profile = result->profile;
    Arena arena = {0};
    int64_t launches = 0, notes = arrlen(profile->defects) - (int64_t)profile_bug_count(profile);
    arreach(call, result->failed) launches += call->is_launch ? call->count : 0;
    char *remarks =
        xasprintf("%s%s%s%s", remark_on_count(&arena, launches, "failed launch", "es"),
                  remark_on_count(&arena, notes, "note", "s"), remark_on_ignored(&arena, result),
                  is_known(profile->schedule)
                      ? arena_printf(&arena, "; schedule %lld", (long long)profile->schedule)
                      : "");
    arena_free(&arena);
    return remarks;
}

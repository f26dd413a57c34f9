// The calls that failed under `warpsight check`, as text.
#include "report/check_result.h"
#include "report/text/page.h"

enum { MOST_SHOWN = 10 };

void check_print_failed_calls(const CheckResult *result, FILE *stream, int width) {
    const Profile *profile = result->profile;
    FailedCall *failed = check_failed_calls(profile);
    Page page = page_for_list(stream, width, 1);
    for (ptrdiff_t i = 0; i < hmlen(failed) && i < MOST_SHOWN; i++) {
        const FailedCall *call = &failed[i];
        const char *file = profile_string(profile, call->file);
        fprintf(stream, "%sNote: %s failed%s\n", i || profile->defects ? "" : "\n",
                profile_string(profile, call->key.call), page_place(&page, file, call->line));
        page_quote_source(&page, file, call->line);
        page_paragraph(&page, arena_printf(&page.arena, "The program saw the error. Its cause: %s.",
                                           profile_string(profile, call->key.reason)));
        if (call->fix)
            page_paragraph(
                &page, arena_printf(&page.arena, "Fix: %s", profile_string(profile, call->fix)));
        fputc('\n', stream);
    }
    if (hmlen(failed) > MOST_SHOWN)
        fprintf(stream, "And %td more failed calls, which --json lists.\n\n",
                hmlen(failed) - MOST_SHOWN);
    arena_free(&page.arena);
    hmfree(failed);
}

// Words the runner's news for the name that warpsight runs under.
#include "cli/run_news.h"

#include "cli/console.h"
#include "cli/launch_progress.h"
#include "cli/output/guard.h"
#include "cli/status_line.h"

static void print_news(NewsKind kind, uint32_t pid, const char *text) {
    bool nvprof = console_is_nvprof();
    switch (kind) {
    case NEWS_STEP: console_note("%s", text); break;
    // warpsight says the rest after its tables, where nvprof adds no line.
    case NEWS_NO_GPU:
        console_status(pid, "%s%s", text, nvprof ? " Times are estimated." : "");
        break;
    case NEWS_PROCESS:
        if (nvprof) console_status(pid, "NVPROF is profiling process %u, command: %s", pid, text);
        break;
    case NEWS_TIMEOUT: console_status(pid, "%s", text); break;
    case NEWS_TOOL_TEXT: fputs(text, stderr); break;
    }
}

RunListener run_news_listener(void) {
    return (RunListener){.on_news = print_news,
                         .on_notice = console_notice,
                         .on_input = guard_add_input,
                         .begin_progress = console_progress,
                         .end_progress = console_progress_end,
                         .on_long_launch = status_line_is_possible() ? launch_progress_show : NULL};
}

// Words a long launch's progress to fit the terminal.
#include "cli/launch_progress.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/console.h"
#include "cli/status_line.h"

enum { REDRAW_NS = 250 * 1000 * 1000, LEAST_NAME_COLUMNS = 12 };

// No finer than an estimate deserves.
static Quantity rough_duration(double seconds) {
    Quantity quantity;
    if (seconds < 90)
        snprintf(quantity.text, sizeof quantity.text, "%.0f s", fmax(seconds, 1));
    else if (seconds < 90 * 60)
        snprintf(quantity.text, sizeof quantity.text, "%.0f min", seconds / 60);
    else if (seconds < 48 * 3600)
        snprintf(quantity.text, sizeof quantity.text, "%.1f h", seconds / 3600);
    else
        snprintf(quantity.text, sizeof quantity.text, "%.0f days", seconds / 86400);
    return quantity;
}

// The caller frees it.
static char *describe_how_far(const LongLaunch *launch) {
    double seconds = (double)launch->elapsed_ns / 1e9;
    char others[32] = "";
    if (launch->others) snprintf(others, sizeof others, " (+%u more)", launch->others);
    if (!launch->blocks_ended)
        return xasprintf(": 0%% after %s, time left unknown%s", rough_duration(seconds).text,
                         others);
    double share = fmin((double)launch->blocks_ended / (double)launch->blocks, 1);
    return xasprintf(": %.0f%%, about %s left%s", floor(100 * share),
                     rough_duration(seconds * (1 - share) / share).text, others);
}

// No character takes more columns than it has bytes.
static void cut_to_columns(char *text, int columns) {
    if ((int)strlen(text) <= columns) return;
    int end = columns - (int)strlen("...");
    while (end > 0 && !text_starts_character(text[end])) end--;
    strcpy(text + (end > 0 ? end : 0), end > 0 ? "..." : "");
}

void launch_progress_show(const LongLaunch *launch) {
    static int64_t next_redraw;
    if (!launch || !console_stream()) return next_redraw = 0, status_line_erase();
    int64_t now = units_now_ns();
    if (now < next_redraw) return;
    next_redraw = now + REDRAW_NS;

    char *name = text_clean(launch->kernel, strlen(launch->kernel));
    char *how_far = describe_how_far(launch);
    int columns = status_line_columns(), for_name = columns - (int)strlen(how_far);
    const char *lead = "Running ";
    if (for_name < (int)strlen(lead) + LEAST_NAME_COLUMNS) lead = "";
    cut_to_columns(name, for_name - (int)strlen(lead));
    char *line = xasprintf("%s%s%s", lead, name, how_far + (*name ? 0 : strlen(": ")));
    cut_to_columns(line, columns);
    status_line_show(line);
    free(line), free(how_far), free(name);
}

// The launcher's own messages and its progress line.
#include "cli/console.h"

#include <stdarg.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/paragraph.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/status_line.h"
#include "record/settings.h"

enum { PROGRESS_DELAY_NS = 500 * 1000 * 1000, PROGRESS_PERIOD_NS = 100 * 1000 * 1000 };

static bool as_nvprof, redirected, repeats_errors, progress_shows;
static FILE *destination;
static int64_t next_progress;

void console_act_as_nvprof(void) { as_nvprof = true; }

bool console_is_nvprof(void) { return as_nvprof; }

void console_redirect(FILE *stream, bool repeat_errors) {
    redirected = true;
    repeats_errors = repeat_errors;
    destination = stream;
}

FILE *console_stream(void) { return redirected ? destination : stderr; }

static void clear_progress(void) {
    if (progress_shows) fputs("\r\033[K", stderr);
    progress_shows = false;
}

static void print_message(FILE *stream, const char *lead, const char *text) {
    if (!stream) return;
    clear_progress();
    status_line_erase();
    char *clean = text_clean(text, strlen(text));
    paragraph_print(stream, lead, clean,
                    as_nvprof || !isatty(fileno(stream)) ? 0 : console_width(stream));
    fflush(stream);
    free(clean);
}

// `kind` is "Warning", "Error" or NULL.
static void print_message_of_kind(FILE *stream, uint32_t pid, const char *kind, const char *text) {
    char lead[64];
    if (!as_nvprof)
        snprintf(lead, sizeof lead, "warpsight: ");
    else
        snprintf(lead, sizeof lead, pid ? "==%u== " : "======== ", pid);
    char *line = kind ? xasprintf("%c%s: %s", as_nvprof ? *kind : *kind | ' ', kind + 1, text)
                      : xstrdup(text);
    print_message(stream, lead, line);
    free(line);
}

#define FORMATTED(text, format)                       \
    char text[8192];                                  \
    va_list arguments;                                \
    va_start(arguments, format);                      \
    vsnprintf(text, sizeof(text), format, arguments); \
    va_end(arguments)

void console_note(const char *format, ...) {
    FORMATTED(text, format);
    if (!as_nvprof) print_message_of_kind(console_stream(), 0, NULL, text);
}

void console_warning(const char *format, ...) {
    FORMATTED(text, format);
    print_message_of_kind(console_stream(), 0, "Warning", text);
}

// nvprof's errors go to the log like all else. warpsight's are seen even so.
static void print_error_message(uint32_t pid, const char *text) {
    FILE *stream = console_stream();
    print_message_of_kind(stream, pid, "Error", text);
    if (!stream || (!as_nvprof && repeats_errors && stream != stderr && stream != stdout))
        print_message_of_kind(stderr, pid, "Error", text);
}

int console_error(int status, const char *format, ...) {
    FORMATTED(text, format);
    print_error_message(0, text);
    return status;
}

void console_status(uint32_t pid, const char *format, ...) {
    FORMATTED(text, format);
    print_message_of_kind(console_stream(), pid, NULL, text);
}

void console_notice(const Profile *profile, const Notice *notice) {
    const char *text = profile_string(profile, notice->text);
    switch (notice->level) {
    case NOTICE_NOTE: return console_note("%s", text);
    case NOTICE_REPLAY: return print_message_of_kind(console_stream(), notice->pid, NULL, text);
    case NOTICE_WARNING:
        return print_message_of_kind(console_stream(), notice->pid, "Warning", text);
    default: return print_error_message(notice->pid, text);
    }
}

static void show_progress(Progress *progress, const char *what, double fraction) {
    (void)progress;
    int64_t now = units_now_ns();
    if (now < next_progress) return;
    next_progress = now + PROGRESS_PERIOD_NS;
    progress_shows = true;
    char *clean = text_clean(what, strlen(what));
    fprintf(stderr, "\r\033[K%.60s", clean);
    if (fraction >= 0) fprintf(stderr, " %.0f%%", 100 * fraction);
    fflush(stderr);
    free(clean);
}

Progress *console_progress(void) {
    static Progress progress = {show_progress};
    next_progress = units_now_ns() + PROGRESS_DELAY_NS;
    return as_nvprof || !console_stream() || !isatty(STDERR_FILENO) ? NULL : &progress;
}

void console_progress_end(void) { clear_progress(); }

int console_width(FILE *stream) {
    enum { NARROWEST = 40, WIDEST = 1000 };
    struct winsize size = {0};
    ioctl(fileno(stream), TIOCGWINSZ, &size);
    int64_t width = setting_number("COLUMNS", size.ws_col);
    return width <= 0 ? 0 : width < NARROWEST ? NARROWEST : width > WIDEST ? WIDEST : (int)width;
}

int console_prose_width(FILE *stream) {
    enum { USUAL = 100 };
    int width = console_width(stream);
    return width && width < USUAL ? width : USUAL;
}

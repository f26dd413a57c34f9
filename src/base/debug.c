// The debug log: its domains, and how a line reaches standard error.
#include "base/debug.h"

#include <errno.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const struct {
    const char *name, *description;
} domains[DEBUG_DOMAINS] = {
    [DEBUG_API] = {"api", "each CUDA call and its result"},
    [DEBUG_MODULE] = {"module", "the loading of code"},
    [DEBUG_MEMORY] = {"memory", "allocations"},
    [DEBUG_SCHEDULE] = {"schedule", "work queued, started and finished"},
    [DEBUG_LAUNCH] = {"launch", "each launch of a kernel"},
    [DEBUG_OPS] = {"ops", "a kernel's decoded ops, and how often each ran"},
    [DEBUG_TIME] = {"time", "what the time model finds that each launch waits for"},
    [DEBUG_COLLECTOR] = {"collector", "on a GPU: CUPTI's loading, tracing, buffers and passes"},
};

#define UNREAD UINT_MAX
#define ALL_DOMAINS ((1u << DEBUG_DOMAINS) - 1)

atomic_uint debug_candidates = UNREAD;

// No more than a pipe takes whole.
typedef struct {
    char text[PIPE_BUF];
    size_t length;
} DebugText;

// Ends the line, with dots if it was cut. Names come from the user's program, so control characters
// are replaced.
static void append_line_v(DebugText *out, const char *format, va_list arguments) {
    static const char cut[] = "...\n";
    if (out->length + sizeof cut > sizeof out->text) return;
    char *start = out->text + out->length;
    size_t room = sizeof out->text - out->length;
    int wanted = vsnprintf(start, room, format, arguments);
    if (wanted < 0) return;
    size_t length = (size_t)wanted < room ? (size_t)wanted : room - strlen(cut);
    for (size_t i = 0; i < length; i++)
        if ((unsigned char)start[i] < ' ' || start[i] == '\x7f') start[i] = '?';
    const char *end = (size_t)wanted < room ? "\n" : cut;
    out->length = (char *)mempcpy(start + length, end, strlen(end)) - out->text;
}

PRINTF_LIKE(2) static void append_line(DebugText *out, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    append_line_v(out, format, arguments);
    va_end(arguments);
}

static void write_to_stderr(const DebugText *out) {
    while (write(STDERR_FILENO, out->text, out->length) < 0 && errno == EINTR) continue;
}

// The bits that a word stands for, or 0.
static unsigned domains_named(const char *word, size_t length) {
    if (length == strlen("all") && !strncmp(word, "all", length)) return ALL_DOMAINS;
    for (unsigned i = 0; i < DEBUG_DOMAINS; i++)
        if (length == strlen(domains[i].name) && !strncmp(word, domains[i].name, length))
            return 1u << i;
    return 0;
}

static void complain_of_domain(const char *word) {
    DebugText out = {.length = 0};
    append_line(&out, "warpsight: " DEBUG_VARIABLE " has no domain '%.*s'. Give all, or any of:",
                (int)strcspn(word, ", "), word);
    for (unsigned i = 0; i < DEBUG_DOMAINS; i++)
        append_line(&out, "  %-10s %s", domains[i].name, domains[i].description);
    write_to_stderr(&out);
}

// Threads may race here: all find the same, and the one that stores it complains.
static void read_debug_variable(void) {
    unsigned chosen = 0, unread = UNREAD;
    const char *unknown = NULL;
    for (const char *word = getenv(DEBUG_VARIABLE); word && *(word += strspn(word, ", "));) {
        size_t length = strcspn(word, ", ");
        unsigned named = domains_named(word, length);
        if (!named && !unknown) unknown = word;
        chosen |= named;
        word += length;
    }
    if (atomic_compare_exchange_strong(&debug_candidates, &unread, chosen) && unknown)
        complain_of_domain(unknown);
}

bool debug_confirm(DebugDomain domain) {
    if (atomic_load(&debug_candidates) == UNREAD) {
        int saved = errno;
        read_debug_variable();
        errno = saved;
    }
    return atomic_load(&debug_candidates) >> domain & 1;
}

void debug_write(DebugDomain domain, const char *format, ...) {
    int saved = errno;
    DebugText out;
    out.length = snprintf(out.text, sizeof out.text, "[warpsight %d/%d %s] ", getpid(), gettid(),
                          domains[domain].name);
    va_list arguments;
    va_start(arguments, format);
    append_line_v(&out, format, arguments);
    va_end(arguments);
    write_to_stderr(&out);
    errno = saved;
}

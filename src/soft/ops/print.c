// printf and assert in kernels. What they print waits here until soft_output_flush.
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "base/vec.h"
#include "soft/decode/family.h"
#include "soft/services.h"

enum {
    MAX_STRING = 1 << 20,  // bytes of a format or of a %s, and a field's width or precision
    MAX_WAITING = 8 << 20, // bytes of output; more is written at once, where a GPU would lose it
    MAX_ARGUMENTS = 32,    // as on a GPU; later conversions print as they are written
};

// ---- Waiting output ----

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static char *printed, *asserted; // vectors

static void append_text(char **text, const char *more, size_t length) {
    if (length) memcpy(arraddnptr(*text, length), more, length);
}

static void write_waiting_text(char **text, FILE *stream) {
    if (!*text) return;
    fwrite(*text, 1, arrlenu(*text), stream);
    fflush(stream);
    arrfree(*text);
}

void soft_output_flush(void) {
    pthread_mutex_lock(&lock);
    write_waiting_text(&printed, stdout);
    write_waiting_text(&asserted, stderr);
    pthread_mutex_unlock(&lock);
}

static void submit_output(char **waiting, const char *text, size_t length) {
    pthread_mutex_lock(&lock);
    append_text(waiting, text, length);
    bool full = arrlen(*waiting) > MAX_WAITING;
    pthread_mutex_unlock(&lock);
    if (full) soft_output_flush();
}

// ---- Formatting ----

typedef struct {
    Warp *warp;
    unsigned lane;
    uint64_t next_argument; // its address
    int arguments;
    char *text; // a vector
    bool failed;
    uint64_t bad_address;
} KernelPrinter;

static void fetch_bytes(KernelPrinter *printer, uint64_t address, void *to, size_t bytes) {
    if (!printer->failed && warp_read(printer->warp, printer->lane, address, to, bytes)) return;
    if (!printer->failed) printer->bad_address = address;
    printer->failed = true;
    memset(to, 0, bytes);
}

// A vector with a NUL at its end.
static char *fetch_string(KernelPrinter *printer, uint64_t address, size_t most) {
    char *string = NULL;
    for (size_t i = 0; i < most; i++) {
        char c;
        fetch_bytes(printer, address + i, &c, 1);
        if (!c) break;
        arrput(string, c);
    }
    arrput(string, '\0');
    return string;
}

static uint64_t fetch_argument(KernelPrinter *printer, unsigned bytes) {
    uint64_t value = 0, address = (printer->next_argument + bytes - 1) / bytes * bytes;
    fetch_bytes(printer, address, &value, bytes);
    printer->next_argument = address + bytes;
    printer->arguments++;
    return value;
}

// A width or precision: digits, or `*`.
static int read_number(KernelPrinter *printer, const char **at) {
    long number = 0;
    if (**at == '*') {
        number = (int32_t)fetch_argument(printer, 4);
        ++*at;
    } else if (**at >= '0' && **at <= '9') {
        number = strtol(*at, (char **)at, 10);
    }
    return number > MAX_STRING ? MAX_STRING : number < -MAX_STRING ? -MAX_STRING : (int)number;
}

// `form` is a conversion such as "%-*.*lld", and `kind` its last letter.
static char *format_argument(KernelPrinter *printer, const char *form, char kind, int width,
                             int precision, bool wide) {
    uint64_t value = fetch_argument(printer, wide || strchr("aAeEfFgGps", kind) ? 8 : 4);
    if (kind == 's') {
        char *string =
            value ? fetch_string(printer, value, precision < 0 ? MAX_STRING : precision) : NULL;
        char *field = xasprintf(form, width, precision, string ? string : "(null)");
        arrfree(string);
        return field;
    }
    if (kind == 'p') return xasprintf(form, width, precision, (void *)(uintptr_t)value);
    if (strchr("aAeEfFgG", kind)) {
        double real;
        memcpy(&real, &value, sizeof real);
        return xasprintf(form, width, precision, real);
    }
    return wide ? xasprintf(form, width, precision, (long long)value)
                : xasprintf(form, width, precision, (int)value);
}

// Prints the conversion that starts at a '%', and returns what follows it.
static const char *print_conversion(KernelPrinter *printer, const char *start) {
    const char *at = start + 1;
    char flags[8] = "";
    for (; *at && strchr("#0- +", *at); at++)
        if (!strchr(flags, *at)) strncat(flags, at, 1);
    int width = read_number(printer, &at), precision = -1;
    if (*at == '.') at++, precision = read_number(printer, &at);
    size_t halves = strspn(at, "h"), longs = strspn(at + halves, "lzjt");
    at += halves + longs;
    char kind = *at;
    if (!kind || !strchr("diouxXcpsaAeEfFgG", kind) || printer->arguments >= MAX_ARGUMENTS) {
        append_text(&printer->text, start, kind == '%' ? 1 : at - start);
        return at + (kind == '%');
    }
    bool integer = strchr("diouxX", kind);
    const char *size = !integer ? "" : longs ? "ll" : halves > 1 ? "hh" : halves ? "h" : "";
    char form[24];
    snprintf(form, sizeof form, "%%%s*.*%s%c", flags, size, kind);
    char *field = format_argument(printer, form, kind, width, precision, integer && longs);
    append_text(&printer->text, field, strlen(field));
    free(field);
    return at + 1;
}

// Hands the text over, or faults if some of it could not be read.
static void finish_printing(KernelPrinter *printer, const Op *op, const char *caller,
                            char **waiting) {
    if (!printer->failed) submit_output(waiting, printer->text, arrlenu(printer->text));
    arrfree(printer->text);
    if (printer->failed)
        warp_fault(printer->warp, op, printer->lane, SOFT_ILLEGAL_ADDRESS,
                   "%s reads from 0x%llx, which the kernel cannot reach", caller,
                   (unsigned long long)printer->bad_address);
}

// ---- The calls ----

static void run_printf(Warp *warp, const Op *op, Mask mask) {
    int32_t *results = op_lanes(warp, op, 0);
    const uint64_t *formats = op_lanes(warp, op, 1), *arguments = op_lanes(warp, op, 2);
    KernelPrinter printer = {.warp = warp};
    EACH_LANE(lane, mask) {
        printer.lane = lane, printer.next_argument = arguments[lane], printer.arguments = 0;
        char *format = fetch_string(&printer, formats[lane], formats[lane] ? MAX_STRING : 0);
        for (const char *at = format; *at;) {
            size_t plain = strcspn(at, "%");
            append_text(&printer.text, at, plain);
            at = at[plain] ? print_conversion(&printer, at + plain) : at + plain;
        }
        arrfree(format);
        results[lane] = formats[lane] ? printer.arguments : -1;
        if (printer.failed) break;
    }
    finish_printing(&printer, op, "printf", &printed);
}

enum { CONDITION, FILE_NAME, LINE, FUNCTION };

static void run_assert(Warp *warp, const Op *op, Mask mask) {
    KernelPrinter printer = {.warp = warp};
    char summary[256] = "";
    EACH_LANE(lane, mask) {
        printer.lane = lane;
        char *strings[FUNCTION + 1] = {0};
        for (unsigned i = 0; i <= FUNCTION; i++)
            if (i != LINE)
                strings[i] =
                    fetch_string(&printer, ((uint64_t *)op_lanes(warp, op, i))[lane], MAX_STRING);
        SoftDim block = warp->block->index, thread = warp_thread(warp, lane);
        char *message = xasprintf(
            "%s:%u: %s: block: [%u,%u,%u], thread: [%u,%u,%u] Assertion `%s` failed.\n",
            strings[FILE_NAME], ((uint32_t *)op_lanes(warp, op, LINE))[lane], strings[FUNCTION],
            block.x, block.y, block.z, thread.x, thread.y, thread.z, strings[CONDITION]);
        append_text(&printer.text, message, strlen(message));
        free(message);
        if (!*summary)
            snprintf(summary, sizeof summary, "assertion `%s` failed", strings[CONDITION]);
        for (unsigned i = 0; i <= FUNCTION; i++) arrfree(strings[i]);
        if (printer.failed) break;
    }
    finish_printing(&printer, op, "assert", &asserted);
    warp_fail_later(warp, op, mask, SOFT_ASSERT, summary);
}

static bool decode_printf(Decoder *decoder, int variant) {
    (void)variant;
    decode_simple(decoder, PTX_S32, PTX_B64, 2);
    decode_effects(decoder, EFFECT_BEYOND_RANGES | EFFECT_IN_TURN);
    return decode_emit(decoder, run_printf, 0);
}

static bool decode_assert(Decoder *decoder, int variant) {
    (void)variant;
    for (unsigned i = 0; i <= FUNCTION; i++)
        decode_source(decoder, decode_operand(decoder, i), i == LINE ? PTX_B32 : PTX_B64);
    decode_may_exit(decoder);
    decode_effects(decoder, EFFECT_BEYOND_RANGES | EFFECT_IN_TURN);
    return decode_emit(decoder, run_assert, 0);
}

static const Opcode opcodes[] = {
    {"call:vprintf", decode_printf, 0},
    {"call:__assertfail", decode_assert, 0},
};
const Family family_print = FAMILY_OF(opcodes);

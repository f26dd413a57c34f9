// Prints the roofline points as a table.
#include "report/text/ceilings.h"

#include <math.h>
#include <string.h>

#include "base/units.h"
#include "profile/source.h"
#include "report/text/sheet.h"

enum {
    DEFAULT_WIDTH = 120,
    COLUMNS_BUT_NAME = 80,
    NARROWEST_NAME = 16,
    KIND_COLUMNS = 12,
    TENSOR_COLUMNS = KIND_COLUMNS + 8
};

static Quantity absent_quantity(void) { return (Quantity){"-"}; }

static Quantity percent_or_absent(double share) {
    Quantity quantity = absent_quantity();
    if (isfinite(share)) snprintf(quantity.text, sizeof quantity.text, "%.0f%%", 100 * share);
    return quantity;
}

static Quantity flop_rate(double flops, bool in_integers) {
    Quantity quantity = absent_quantity();
    bool tera = flops >= 1e12;
    if (isfinite(flops))
        snprintf(quantity.text, sizeof quantity.text, "%.*f %c%s/s", tera,
                 flops / (tera ? 1e12 : 1e9), tera ? 'T' : 'G', in_integers ? "OP" : "FLOP");
    return quantity;
}

static void print_roofline_row(FILE *stream, const RooflinePoint *point, int room, int kind_room) {
    const char *name = point->name;
    double bytes = point->bytes / point->seconds, flops = point->flops / point->seconds;
    int length = (int)strlen(name);
    if (length > room) {
        // The end of a name tells more than its namespaces.
        for (name += length - room + 3; ((unsigned char)*name & 0xC0) == 0x80;) name++;
        fprintf(stream, "  ...%-*s", room - 3, name);
    } else {
        fprintf(stream, "  %-*s", room, name);
    }
    fprintf(stream, " %9s %10s %5s %13s %5s ",
            (isfinite(point->seconds) ? units_time(point->seconds * 1e9) : absent_quantity()).text,
            (isfinite(bytes) ? units_rate(bytes) : absent_quantity()).text,
            percent_or_absent(bytes / point->peak_bytes).text,
            flop_rate(flops, point->in_integers).text,
            percent_or_absent(flops / point->peak_flops).text);
    if (kind_room)
        fprintf(stream, "%-*s %6s ", KIND_COLUMNS, point->arithmetic ?: "",
                (point->tensor_busy > 0 ? percent_or_absent(point->tensor_busy) : absent_quantity())
                    .text);
    fputc(' ', stream);
    if (point->busiest)
        fprintf(stream, "%s%s %s\n", point->latency_bound ? "latency; " : "", point->busiest,
                percent_or_absent(point->busy).text);
    else
        fputs("unknown: counters missing\n", stream);
}

void ceilings_print(const Report *report, const TextStyle *style, FILE *stream) {
    const RooflinePoint *points = report->findings->roofline;
    if (!points || (!points->busiest && !is_known(points->seconds))) return;
    ptrdiff_t rest = style->brief && arrlen(points) > BRIEF_ROWS ? arrlen(points) - BRIEF_ROWS : 0;
    const RooflinePoint *end = points + arrlen(points) - rest;
    int room = (int)strlen("Kernel"), most = (style->width ?: DEFAULT_WIDTH) - COLUMNS_BUT_NAME;
    bool any_cached = false;
    int kind_room = 0; // the kind of arithmetic is shown only where it may be the tensor cores'
    for (const RooflinePoint *point = points; point < end; point++) {
        any_cached |= point->bytes == 0;
        if (point->tensor_busy > 0 || (point->arithmetic && strstr(point->arithmetic, "tensor")))
            kind_room = TENSOR_COLUMNS;
        int length = (int)strlen(point->name);
        if (length > room) room = length;
    }
    most -= kind_room;
    if (most < NARROWEST_NAME) most = NARROWEST_NAME;
    if (room > most) room = most;

    fprintf(stream, "Kernels against the card's ceilings%s:\n",
            profile_counts_are_captured(report->profile)
                ? " (times are measured; traffic and bounds are estimated)"
                : "");
    fprintf(stream, "  %-*s %9s %10s %5s %13s %5s %-*s %s\n", room, "Kernel", "A launch", "Memory",
            "Peak", "Compute", "Peak", kind_room, kind_room ? "of           Tensor" : "",
            "Bound by");
    for (const RooflinePoint *point = points; point < end; point++)
        print_roofline_row(stream, point, room, kind_room);
    if (rest) fprintf(stream, "  ... and %td more (-s shows all)\n", rest);
    if (any_cached)
        fputs("Memory is device memory: 0 B/s means that no access gets that far.\n", stream);
    fputc('\n', stream);
}

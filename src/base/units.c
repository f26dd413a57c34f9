// Quantities as a reader wants them in a sentence.
#include "base/units.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <time.h>

// Three significant digits, in the largest of the NULL-terminated `units` that gives at least 1.
static Quantity in_largest_unit(double value, double step, const char *const *units) {
    const char *const *unit = units;
    for (; fabs(value) >= step - 0.5 && unit[1]; unit++) value /= step;
    int decimals = unit == units || fabs(value) >= 99.95 ? 0 : fabs(value) >= 9.995 ? 1 : 2;
    Quantity quantity;
    snprintf(quantity.text, sizeof quantity.text, "%.*f %s", decimals, value, *unit);
    return quantity;
}

Quantity units_time(double nanoseconds) {
    return in_largest_unit(nanoseconds, 1000, (const char *[]){"ns", "us", "ms", "s", NULL});
}

Quantity units_bytes(double bytes) {
    return in_largest_unit(bytes, 1024, (const char *[]){"B", "KiB", "MiB", "GiB", "TiB", NULL});
}

Quantity units_rate(double bytes_per_second) {
    return in_largest_unit(bytes_per_second, 1000,
                           (const char *[]){"B/s", "kB/s", "MB/s", "GB/s", "TB/s", NULL});
}

Quantity units_count(uint64_t count) {
    char digits[24];
    int length = snprintf(digits, sizeof digits, "%" PRIu64, count), used = 0;
    Quantity quantity = {0};
    for (int i = 0; i < length; i++) {
        if (i && (length - i) % 3 == 0) quantity.text[used++] = ',';
        quantity.text[used++] = digits[i];
    }
    return quantity;
}

int64_t units_now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

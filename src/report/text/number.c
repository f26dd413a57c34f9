// Numbers as nvprof prints them.
#include "report/text/number.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { UNITS = 4, MOST_DECIMALS = 6 };

// Multiplying and dividing differ in the last bit, which decides halves. nvprof multiplies.
static const struct {
    double factors[UNITS];
    const char *names[UNITS];
} scales[] = {
    [SCALE_TIME] = {{1, 1e-3, 1e-6, 1e-9}, {"ns", "us", "ms", "s"}},
    [SCALE_BYTES] = {{1, 0x1p-10, 0x1p-20, 0x1p-30}, {"B", "KB", "MB", "GB"}},
    [SCALE_RATE] = {{1, 0x1p-10, 0x1p-20, 0x1p-30}, {"B/s", "KB/s", "MB/s", "GB/s"}},
};

Quantity number_printf(const char *format, ...) {
    Quantity number;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(number.text, sizeof number.text, format, arguments);
    va_end(arguments);
    return number;
}

Quantity number_fixed(double value, int decimals) {
    double shift = pow(10, decimals);
    return number_printf("%.*f", decimals, floor(value * shift + 0.5) / shift);
}

Quantity number_scientific(double value, int room) {
    int exponent = 0, decimals = room - (int)strlen("1.e+00");
    for (; value >= 10 && isfinite(value); exponent++) value /= 10;
    for (; value < 1 && value > 0; exponent--) value *= 10;
    Quantity digits = number_fixed(value, decimals);
    if (digits.text[1] == '0') { // 9.999 has become 10.00
        digits = number_fixed(1, decimals);
        exponent++;
    }
    return number_printf("%se%+03d", digits.text, exponent);
}

static double scaled_to_unit(Scale scale, double value, unsigned unit) {
    return value * scales[scale].factors[unit];
}

unsigned number_unit_for(Scale scale, double value) {
    unsigned unit = 0;
    while (unit + 1 < UNITS && scaled_to_unit(scale, value, unit) >= 1000) unit++;
    return unit;
}

const char *number_unit_name(Scale scale, unsigned unit) { return scales[scale].names[unit]; }

// Nanoseconds and bytes have no decimals, below 1000.
static bool is_shown_whole(Scale scale, double value, unsigned unit) {
    return scale != SCALE_RATE && !unit && value < 1000;
}

static bool needs_exponent(Scale scale, double value) {
    return value >= (scale == SCALE_RATE ? 1e4 : 1e3);
}

// With as many decimals as there is room for.
static Quantity number_filling_room(double value, int room) {
    int decimals = room - 2 < MOST_DECIMALS ? room - 2 : MOST_DECIMALS;
    Quantity number = number_fixed(value, decimals);
    while ((int)strlen(number.text) > room && decimals) number = number_fixed(value, --decimals);
    return number;
}

Quantity number_with_unit(Scale scale, double value, int room) {
    unsigned unit = number_unit_for(scale, value);
    const char *name = number_unit_name(scale, unit);
    if (is_shown_whole(scale, value, unit)) return number_printf("%.0f%s", floor(value), name);
    value = scaled_to_unit(scale, value, unit);
    room -= (int)strlen(name);
    return number_printf(
        "%s%s",
        (needs_exponent(scale, value) ? number_scientific : number_filling_room)(value, room).text,
        name);
}

Quantity number_in_unit(Scale scale, double value, unsigned unit, int room) {
    if (is_shown_whole(scale, value, unit)) return number_printf("%.0f", floor(value));
    value = scaled_to_unit(scale, value, unit);
    bool tiny = value > 0 && value < 0.01;
    return (needs_exponent(scale, value) || tiny ? number_scientific : number_filling_room)(value,
                                                                                            room);
}

Quantity number_for_csv(Scale scale, double value, unsigned unit) {
    if (is_shown_whole(scale, value, unit)) return number_printf("%.0f", floor(value));
    return number_printf("%f", scaled_to_unit(scale, value, unit));
}

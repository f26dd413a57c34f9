// The values in the cells of an nvprof log.
#include "import/nvprof_log/values.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "import/decimal.h"
#include "import/translate.h"

typedef struct {
    char digits[64];
    size_t length;
    const char *unit;
} CellNumber;

// Takes out the marks between thousands that a spreadsheet may show, and makes the decimal mark a
// point. A mark that could be of either kind stays, unless the number is `whole`.
static void normalise_marks(CellNumber *number, bool decimal_comma, bool whole) {
    char *digits = number->digits, decimal = decimal_comma ? ',' : '.';
    size_t lead = strspn(digits, "0123456789"), end = lead;
    char mark = digits[lead];
    while (mark && mark != decimal && strchr(",. ", mark) && digits[end] == mark &&
           strspn(digits + end + 1, "0123456789") == 3)
        end += 4;
    // A spreadsheet that expects decimal commas makes 688.817.243 of 688.817243.
    bool unsure = (end == lead + 4 || mark == '.') && mark != ' ' && digits[end] != decimal;
    if (lead > 3 || *digits == '0' || (unsure && (!whole || !strcmp(digits + lead + 1, "000"))))
        end = 0;
    char *out = digits;
    for (size_t i = 0; i < number->length; i++)
        if (i >= end || digits[i] != mark) *out++ = digits[i] == decimal ? '.' : digits[i];
    *out = '\0';
    number->length = (size_t)(out - digits);
}

static CellNumber number_in_cell(const LogTable *table, const LogColumn *column, bool whole) {
    CellNumber number = {.length = strspn(column->cell, "0123456789., eE+-")};
    const char *suffix = column->cell + number.length;
    number.unit = *suffix ? suffix : column->unit;
    while (number.length && column->cell[number.length - 1] == ' ') number.length--;
    if (number.length >= sizeof number.digits) number.length = 0;
    memcpy(number.digits, column->cell, number.length);
    // A spreadsheet that separates cells with semicolons writes a decimal comma.
    if (table->separator) normalise_marks(&number, table->separator == ';', whole);
    return number;
}

static bool count_value_or_fault(LogTable *table, const LogColumn *column, bool read,
                                 const char *wanted) {
    table->values += read;
    if (read || table->fault) return read;
    table->fault = column;
    table->wanted = wanted;
    return false;
}

void cell_require(LogTable *table, ColumnKind kind) {
    const LogColumn *column = table_column(table, kind);
    if (!*column->cell) count_value_or_fault(table, column, false, "a value");
}

void cell_reject(LogTable *table, ColumnKind kind, const char *wanted) {
    count_value_or_fault(table, table_column(table, kind), false, wanted);
}

bool cell_lacks_unit(const LogTable *table, ColumnKind kind) {
    CellNumber number = number_in_cell(table, table_column(table, kind), false);
    return number.length && !*number.unit;
}

static int index_of_word(const char *const *words, size_t count, const char *word, size_t length) {
    while (count--)
        if (strlen(words[count]) == length && !memcmp(words[count], word, length))
            return (int)count;
    return -1;
}

Time cell_time(LogTable *table, ColumnKind kind) {
    static const char *const units[] = {"ns", "us", "ms", "s"};
    const LogColumn *column = table_column(table, kind);
    if (!*column->cell) return UNKNOWN(Time);
    CellNumber number = number_in_cell(table, column, false);
    int power = index_of_word(units, COUNT_OF(units), number.unit, strlen(number.unit));
    Time time;
    bool read = power >= 0 && decimal_parse(number.digits, number.length, 3 * power, &time) &&
                time >= 0 && time < DURATION_LIMIT;
    return count_value_or_fault(table, column, read,
                                *number.unit ? "a time" : "a time, with no row of units")
               ? time
               : UNKNOWN(Time);
}

// Unknown if the digits are not a number.
static double parse_real(const CellNumber *number) {
    char *end;
    double value = strtod(number->digits, &end);
    return number->length && !*end && isfinite(value) ? value : UNKNOWN(double);
}

// nvprof's KB is 1024 bytes. Unknown for any other unit.
static double bytes_in_unit(const char *unit, size_t length) {
    static const char *const units[] = {"B", "KB", "MB", "GB", "TB"};
    int power = index_of_word(units, COUNT_OF(units), unit, length);
    return power < 0 ? UNKNOWN(double) : ldexp(1, 10 * power);
}

int64_t cell_bytes(LogTable *table, ColumnKind kind) {
    const LogColumn *column = table_column(table, kind);
    if (!*column->cell) return UNKNOWN(int64_t);
    CellNumber number = number_in_cell(table, column, false);
    double bytes = parse_real(&number) * bytes_in_unit(number.unit, strlen(number.unit));
    bool read = bytes >= 0 && bytes < (double)BYTES_LIMIT;
    return count_value_or_fault(table, column, read, "a size") ? llround(bytes) : UNKNOWN(int64_t);
}

int64_t cell_count(LogTable *table, ColumnKind kind) {
    const LogColumn *column = table_column(table, kind);
    if (!*column->cell) return UNKNOWN(int64_t);
    CellNumber number = number_in_cell(table, column, true);
    double count = parse_real(&number);
    // "2.000" may be two, or two thousand.
    const char *point = strchr(number.digits, '.');
    bool read = count >= 0 && count < (double)BYTES_LIMIT && count == floor(count) &&
                number.unit == column->unit && !(point && strlen(point) == 4);
    return count_value_or_fault(table, column, read, "a count") ? (int64_t)count : UNKNOWN(int64_t);
}

double cell_measure(LogTable *table, const LogColumn *column, MetricUnit kind) {
    if (!*column->cell || *column->cell == '<') return UNKNOWN(double); // <OVERFLOW>, <INVALID>
    LogColumn level = *column;                                          // "Low (1)"
    const char *bracket = strchr(column->cell, '(');
    if (bracket) level.cell = bracket + 1;
    CellNumber number = number_in_cell(table, &level, kind == UNIT_COUNT || kind == UNIT_EVENT);
    bool percent = kind == UNIT_PERCENT;
    double value = parse_real(&number);
    size_t unit = strlen(number.unit);
    if (unit > 2 && !strcmp(number.unit + unit - 2, "/s"))
        value *= bytes_in_unit(number.unit, unit - 2);
    else if (unit && strcmp(number.unit, bracket ? ")" : "%") != 0)
        value = UNKNOWN(double);
    // A spreadsheet turns 12.5% into 0.125.
    if (percent && *number.unit != '%') value = UNKNOWN(double);
    return count_value_or_fault(table, column, isfinite(value),
                                percent ? "a percentage" : "a number")
               ? value
               : UNKNOWN(double);
}

// Reads and writes card files.
#include "gpu/card_file.h"

#include <locale.h>
#include <math.h>
#include <string.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/text.h"

enum { LARGEST_FILE = 1 << 20, LONGEST_NAME = 100, NAME_WIDTH = 30, VALUE_WIDTH = 11 };
static const char BLANKS[] = " \t", BYTE_ORDER_MARK[] = "\xef\xbb\xbf";

typedef struct {
    const char *name;
    size_t value, source; // offsets in a GpuModel
    ConstantRange range;
} CardProperty;

#define PROPERTY_ROW(name, least, most) \
    {#name, offsetof(GpuModel, name), offsetof(GpuModel, sources.name), {least, most}},
static const CardProperty properties[] = {CARD_PROPERTY_TABLE(PROPERTY_ROW)};

#define MEMBER_AT(type, model, offset) (*(type *)((char *)(model) + (offset)))

// ---- Reading ----

typedef struct {
    const char *name, *value, *source;
} CardLine;

static char *trim_blanks(char *text) {
    text += strspn(text, BLANKS);
    for (size_t end = strlen(text); end && strchr(BLANKS, text[end - 1]);) text[--end] = '\0';
    return text;
}

static CardLine split_card_line(char *text) {
    char *rest = trim_blanks(strsep(&text, "#")), *name = strsep(&rest, BLANKS);
    return (CardLine){name, rest ? trim_blanks(rest) : "", text ? trim_blanks(text) : ""};
}

// The program that the software device is in may have chosen a locale with a decimal comma.
static bool read_card_number(const CardLine *line, ConstantRange range, double *value,
                             Error *error) {
    char *end;
    locale_t plain = newlocale(LC_NUMERIC_MASK, "C", NULL);
    *value = strtod_l(line->value, &end, plain);
    freelocale(plain);
    if (*end)
        return error_set(error,
                         "%s takes a plain number such as 1500 or 2.5e9, with no unit, not '%.40s'",
                         line->name, line->value);
    return (*value >= range.least && *value <= range.most) ||
           error_set(error, "%s must be from %.9g to %.9g, not %.40s", line->name, range.least,
                     range.most, line->value);
}

static bool keep_once(const char **kept, const char *text, const CardLine *line, Error *error) {
    if (*kept) return error_set(error, "%s is given twice", line->name);
    *kept = text;
    return *line->value || error_set(error, "%s has no value", line->name);
}

static bool read_card_name(const CardLine *line, GpuModel *model, Error *error) {
    char *clean = text_clean(line->value, strlen(line->value));
    bool is_plain = strcmp(clean, line->value) == 0 && strlen(clean) <= LONGEST_NAME;
    free(clean);
    return keep_once(&model->name, line->value, line, error) &&
           (is_plain ||
            error_set(error, "the name must be plain text of up to %d bytes", LONGEST_NAME));
}

static bool read_capability(const CardLine *line, GpuModel *model, Error *error) {
    double value;
    if (!keep_once(&model->sources.compute_capability, line->source, line, error) ||
        !read_card_number(line, (ConstantRange){7, 50}, &value, error))
        return false;
    long tenths = lround(10 * value);
    model->major = (int)(tenths / 10);
    model->minor = (int)(tenths % 10);
    return fabs(10 * value - (double)tenths) < 1e-6 ||
           error_set(error, "compute_capability has one decimal, as in 8.9, not %.40s",
                     line->value);
}

static bool read_card_property(const CardLine *line, const CardProperty *property, GpuModel *model,
                               Error *error) {
    double value;
    if (!keep_once(&MEMBER_AT(const char *, model, property->source), line->source, line, error) ||
        !read_card_number(line, property->range, &value, error))
        return false;
    MEMBER_AT(int, model, property->value) = (int)value;
    return value == floor(value) ||
           error_set(error, "%s must be a whole number, not %.40s", line->name, line->value);
}

static bool refuse_card_name(const char *name, Error *error) {
    Suggestion near = {.word = name};
    text_suggest(&near, "name");
    text_suggest(&near, "compute_capability");
    for (size_t i = 0; i < COUNT_OF(properties); i++) text_suggest(&near, properties[i].name);
    for (int i = 0; i < CARD_CONSTANTS; i++) text_suggest(&near, card_constant_name(i));
    if (near.best)
        return error_set(error, "a card has no '%.40s'; did you mean %s?", name, near.best);
    return error_set(error, "a card has no '%.40s'. A line is NAME VALUE, or a comment after #",
                     name);
}

static bool read_card_line(const CardLine *line, GpuModel *model, Error *error) {
    if (!*line->name) return true;
    if (strcmp(line->name, "name") == 0) return read_card_name(line, model, error);
    if (strcmp(line->name, "compute_capability") == 0) return read_capability(line, model, error);
    for (size_t i = 0; i < COUNT_OF(properties); i++)
        if (strcmp(line->name, properties[i].name) == 0)
            return read_card_property(line, &properties[i], model, error);
    int index = card_constant_index(line->name);
    if (index < 0) return refuse_card_name(line->name, error);
    return keep_once(&model->sources.constants[index], line->source, line, error) &&
           read_card_number(line, card_constant_range(index), &model->constants[index], error);
}

static bool read_card_lines(char *text, GpuModel *model, Error *error) {
    if (text_starts_with(text, BYTE_ORDER_MARK)) text += strlen(BYTE_ORDER_MARK);
    for (int number = 1; *text; number++) {
        char *end = text + strcspn(text, "\r\n");
        char *next = end + (text_starts_with(end, "\r\n") ? 2 : *end != '\0');
        *end = '\0';
        CardLine line = split_card_line(text);
        if (!read_card_line(&line, model, error)) return error_prefix(error, "line %d", number);
        text = next;
    }
    return true;
}

static const char *missing_property(const GpuModel *model) {
    if (!model->name) return "name";
    if (!model->sources.compute_capability) return "compute_capability";
    for (size_t i = 0; i < COUNT_OF(properties); i++)
        if (!MEMBER_AT(const char *, model, properties[i].source)) return properties[i].name;
    return NULL;
}

bool card_file_parse(char *text, GpuModel *model, Error *error) {
    *model = (GpuModel){.text = text};
    if (read_card_lines(text, model, error) &&
        (!missing_property(model) ||
         error_set(error, "it has no line for %s", missing_property(model))))
        return true;
    free(text);
    return false;
}

bool card_file_read(const char *path, GpuModel *model, Error *error) {
    Bytes file;
    if (!file_map(path, &file, error)) return false;
    const char *data = file.size ? (const char *)file.data : "";
    bool is_text = file.size <= LARGEST_FILE && !memchr(data, 0, file.size);
    bool read = is_text ? card_file_parse(xasprintf("%.*s", (int)file.size, data), model, error)
                        : error_set(error, "it is not a card file, which is text in UTF-8");
    file_unmap(&file);
    return read || error_prefix(error, "%s", path);
}

// ---- Writing ----

static void write_card_line(FILE *stream, const char *name, const char *value, const char *source) {
    char *clean = text_clean(source, strlen(source));
    fprintf(stream, "%-*s %-*s%s%s\n", NAME_WIDTH, name, *clean ? VALUE_WIDTH : 0, value,
            *clean ? " # " : "", clean);
    free(clean);
}

void card_file_write(const GpuModel *model, FILE *stream) {
    char value[32];
    fputs(CARD_FILE_HEADING ", for --gpu FILE. After each value is where it comes from.\n\n",
          stream);
    write_card_line(stream, "name", model->name, "");
    snprintf(value, sizeof value, "%d.%d", model->major, model->minor);
    write_card_line(stream, "compute_capability", value, model->sources.compute_capability);
    for (size_t i = 0; i < COUNT_OF(properties); i++) {
        snprintf(value, sizeof value, "%d", MEMBER_AT(int, model, properties[i].value));
        write_card_line(stream, properties[i].name, value,
                        MEMBER_AT(const char *, model, properties[i].source));
    }
    for (int i = 0; i < CARD_CONSTANTS; i++) {
        if (i == 0)
            fputs("\n# Kernels. Latencies are in an SM's cycles, and rates are a second.\n",
                  stream);
        if (i == KERNEL_CONSTANTS) fputs("\n# Calls, copies and managed memory.\n", stream);
        snprintf(value, sizeof value, "%.5g", model->constants[i]);
        write_card_line(stream, card_constant_name(i), value, model->sources.constants[i]);
    }
}

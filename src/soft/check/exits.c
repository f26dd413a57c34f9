// Reads a kernel's source, to learn whether a thread can return on its way to a barrier.
#include <ctype.h>
#include <string.h>

#include "base/file.h"
#include "base/memory.h"
#include "soft/check/analysis.h"

typedef struct {
    const char *from, *to;
} SourceStretch;

// The file with its comments and strings blanked, or NULL.
static char *read_source_code(const char *path) {
    Bytes source;
    Error error;
    if (!path || !file_map(path, &source, &error)) return NULL;
    char *text = xcalloc(source.size + 1, 1);
    if (source.size) memcpy(text, source.data, source.size);
    file_unmap(&source);
    for (char *at = text, *end; *at; at = end) {
        if (at[0] == '/' && at[1] == '*') {
            end = strstr(at + 2, "*/");
            end = end ? end + 2 : at + strlen(at);
        } else if (at[0] == '/' && at[1] == '/') {
            end = strchrnul(at, '\n');
        } else if (*at == '"') {
            for (end = at + 1; *end && *end != '\n' && *end++ != '"';)
                end += end[-1] == '\\' && *end;
        } else {
            end = at + 1;
            continue;
        }
        for (; at < end; at++) *at = *at == '\n' ? '\n' : ' ';
    }
    return text;
}

static const char *start_of_line(const char *text, uint32_t line) {
    for (const char *next; line > 1 && (next = strchr(text, '\n')); line--) text = next + 1;
    return text;
}

static bool is_word_character(char c) { return isalnum((unsigned char)c) || c == '_'; }

// The first that starts at or after `at` and within the stretch, or NULL.
static const char *find_word(SourceStretch stretch, const char *at, const char *word) {
    size_t length = strlen(word);
    for (; at < stretch.to && (at = memmem(at, stretch.to - at, word, length)); at++)
        if ((at == stretch.from || !is_word_character(at[-1])) && !is_word_character(at[length]))
            return at;
    return NULL;
}

// Of the first braces from here on.
static const char *end_of_body(const char *at) {
    for (int depth = 0; *at; at++) {
        depth += (*at == '{') - (*at == '}');
        if (*at == '}' && depth <= 0) break;
    }
    return at;
}

// Empty unless a kernel's text holds the place.
static SourceStretch kernel_around(const char *text, const char *place) {
    SourceStretch before = {text, strchrnul(place, '\n')}, kernel = {place, place};
    for (const char *at = text; (at = find_word(before, at, "__global__")); at++) kernel.from = at;
    if (kernel.from != place || find_word(before, place, "__global__"))
        kernel.to = end_of_body(kernel.from);
    return kernel.to < place ? (SourceStretch){place, place} : kernel;
}

// A thread can go round any loop that holds an end of the stretch.
static SourceStretch widen_to_loops(SourceStretch kernel, SourceStretch way) {
    static const char *const loops[] = {"for", "while", "do"};
    if (find_word(kernel, kernel.from, "goto")) return kernel;
    SourceStretch wider = way;
    for (size_t i = 0; i < COUNT_OF(loops); i++)
        for (const char *at = kernel.from; (at = find_word(kernel, at, loops[i])); at++) {
            const char *end = end_of_body(at);
            if (at < wider.from && end >= way.from) wider.from = at;
            if (at < way.to && end > wider.to) wider.to = end;
        }
    return wider;
}

// A statement that starts with a name in capitals, which may be a macro that returns.
static bool has_macro_statement(SourceStretch way) {
    for (const char *at = way.from; at < way.to; at++) {
        if (!strchr(";{})", *at)) continue;
        const char *name = at + 1 + strspn(at + 1, " \t\r\n");
        const char *end = name + strspn(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789");
        if (end <= way.to && end - name > 1 && (*end == '(' || *end == ';')) return true;
    }
    return false;
}

static Exits exits_in_stretch(SourceStretch way) {
    Exits exits = EXITS_NONE;
    for (const char *at = way.from; (at = find_word(way, at, "return")); at++) {
        const char *before = at;
        while (before > way.from && (isspace((unsigned char)before[-1]) || before[-1] == '{'))
            before--;
        if (before == way.from || before[-1] != ')') return EXITS_OTHER;
        exits = EXITS_GUARDS;
    }
    bool hidden = find_word(way, way.from, "assert") || find_word(way, way.from, "asm") ||
                  has_macro_statement(way);
    return hidden ? EXITS_GUARDS : exits;
}

Exits exits_between(SoftPlace since, SoftPlace barrier) {
    char *text = read_source_code(barrier.file);
    if (!text) return EXITS_UNKNOWN;
    const char *line = start_of_line(text, barrier.line);
    SourceStretch kernel = kernel_around(text, line), way = {kernel.from, strchrnul(line, '\n')};
    if (since.file && strcmp(since.file, barrier.file) == 0) {
        const char *earlier =
            start_of_line(text, since.line < barrier.line ? since.line : barrier.line);
        if (earlier > kernel.from) way.from = earlier;
    }
    Exits exits =
        kernel.from == kernel.to ? EXITS_UNKNOWN : exits_in_stretch(widen_to_loops(kernel, way));
    free(text);
    return exits;
}

// Strings.
#include "base/text.h"

#include <ctype.h>
#include <setjmp.h>
#include <stdio.h>
#include <string.h>

#include "base/memory.h"

// From libsupc++: __cxa_demangle, giving the name a piece at a time. It allocates nothing.
int __gcclibcxx_demangle_callback(const char *symbol, void (*take)(const char *, size_t, void *),
                                  void *context);

// A symbol refers back to its own parts, so its name can double with every few characters.
enum { LONGEST_WORD = 128, LONGEST_NAME = 1 << 16 };

bool text_starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool text_ends_with(const char *text, const char *suffix) {
    size_t length = strlen(text), tail = strlen(suffix);
    return length >= tail && strcmp(text + length - tail, suffix) == 0;
}

// The marks, overrides and isolates that turn the direction of what follows, and the separators of
// lines and paragraphs.
static bool is_direction_or_line_mark(unsigned code) {
    return code == 0x61c || code == 0x200e || code == 0x200f ||
           (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
}

// The bytes of the printable UTF-8 character at `text`, or 0 if there is none.
static size_t printable_length(const unsigned char *text, size_t left) {
    if (text[0] < 0x80) return text[0] >= 0x20 && text[0] != 0x7f;
    size_t length = text[0] >= 0xf8 ? 0 : text[0] >= 0xf0 ? 4 : text[0] >= 0xe0 ? 3 : 2;
    if (text[0] < 0xc0 || !length || length > left) return 0;
    unsigned code = text[0] & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((text[i] & 0xc0) != 0x80) return 0;
        code = code << 6 | (text[i] & 0x3f);
    }
    // Below 0xa0 lie the C1 controls, which terminals obey too.
    static const unsigned least[] = {[2] = 0xa0, [3] = 0x800, [4] = 0x10000};
    bool surrogate = code >= 0xd800 && code <= 0xdfff;
    return code < least[length] || code > 0x10ffff || surrogate || is_direction_or_line_mark(code)
               ? 0
               : length;
}

char *text_clean(const char *text, size_t length) {
    char *clean = xmalloc(4 * length + 1), *end = clean;
    for (size_t i = 0; i < length;) {
        size_t bytes = printable_length((const unsigned char *)text + i, length - i);
        if (!bytes) end += sprintf(end, "\\x%02x", (unsigned char)text[i++]);
        while (bytes--) *end++ = text[i++];
    }
    *end = '\0';
    return clean;
}

// The edits (insert, delete, replace) between two short words, ignoring case.
static size_t text_distance(const char *a, const char *b) {
    size_t columns = strnlen(b, LONGEST_WORD), row[LONGEST_WORD + 1];
    for (size_t j = 0; j <= columns; j++) row[j] = j;
    for (size_t i = 0; i < LONGEST_WORD && a[i]; i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 0; j < columns; j++) {
            bool differ = tolower((unsigned char)a[i]) != tolower((unsigned char)b[j]);
            size_t replace = diagonal + differ;
            diagonal = row[j + 1];
            size_t shift = (row[j] < diagonal ? row[j] : diagonal) + 1;
            row[j + 1] = replace < shift ? replace : shift;
        }
    }
    return row[columns];
}

void text_suggest(Suggestion *suggestion, const char *candidate) {
    size_t distance = text_distance(suggestion->word, candidate);
    if (distance > 1 + strlen(suggestion->word) / 3) return;
    if (suggestion->best && distance >= suggestion->distance) return;
    suggestion->best = candidate;
    suggestion->distance = distance;
}

typedef struct {
    char *text;
    size_t length;
    jmp_buf too_long;
} DemangledName;

static void append_demangled_piece(const char *piece, size_t length, void *context) {
    DemangledName *name = context;
    if (name->length + length > LONGEST_NAME) longjmp(name->too_long, 1);
    name->text = xrealloc(name->text, name->length + length + 1);
    *(char *)mempcpy(name->text + name->length, piece, length) = '\0';
    name->length += length;
}

static bool demangle_within_limit(const char *symbol, DemangledName *name) {
    if (setjmp(name->too_long)) return false;
    return __gcclibcxx_demangle_callback(symbol, append_demangled_piece, name) == 0;
}

// With -rdc=true, nvcc puts "__nv_static_N_", N characters and "_" before a static kernel's symbol.
static const char *without_file_prefix(const char *symbol) {
    static const char prefix[] = "__nv_static_";
    if (!text_starts_with(symbol, prefix)) return symbol;
    char *rest;
    size_t length = strtoul(symbol + strlen(prefix), &rest, 10);
    return length < strlen(rest) && rest[1 + length] == '_' ? rest + length + 2 : symbol;
}

static void cut_out(char *start, size_t length) {
    memmove(start, start + length, strlen(start + length) + 1);
}

// Numba tags a function with a version and its compiler's flags, and escapes Python's "<locals>".
static char *without_numbas_marks(char *name) {
    static const char *const scopes[] = {"__main__::", "_3clocals_3e::"};
    char *at = strstr(name, "[abi:v");
    if (!at || !isdigit((unsigned char)at[strlen("[abi:v")])) return name;
    while (text_starts_with(at, "[abi:") && strchr(at, ']')) cut_out(at, strcspn(at, "]") + 1);
    for (size_t i = 0; i < COUNT_OF(scopes); i++)
        while ((at = strstr(name, scopes[i]))) cut_out(at, strlen(scopes[i]));
    return name;
}

char *text_demangle(const char *symbol) {
    DemangledName name = {.text = NULL};
    symbol = without_file_prefix(symbol);
    // Without the prefix test, a C kernel named "f" would come back as "float".
    if (text_starts_with(symbol, "_Z") && demangle_within_limit(symbol, &name))
        return without_numbas_marks(name.text);
    free(name.text);
    return xstrdup(symbol);
}

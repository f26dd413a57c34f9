// Kernel names as the tables show them.
#include "report/text/names.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"

static bool ends_argument(char next) { return next == ',' || next == '>'; }

// Writes a template argument that is a value, such as 32u or (Mode)1, as TYPE=VALUE. Returns the
// characters that it took: 0 if `at` is something else.
static size_t put_template_literal(FILE *out, const char *at) {
    static const char *const suffixes[][2] = {{"", "int"},       {"u", "unsigned int"},
                                              {"l", "long"},     {"ul", "unsigned long"},
                                              {"ll", "__int64"}, {"ull", "__int64"}};
    for (int truth = 0; truth < 2; truth++) {
        const char *word = truth ? "true" : "false";
        if (text_starts_with(at, word) && ends_argument(at[strlen(word)]))
            return fprintf(out, "bool=%d", truth), strlen(word);
    }
    size_t cast = *at == '(' ? strcspn(at, ")") : 0;
    const char *number = at + cast + (cast && at[cast]);
    int digits = (int)strspn(number, "-0123456789");
    size_t suffix = strspn(number + digits, "ul");
    if (!digits || !ends_argument(number[digits + suffix])) return 0;
    if (cast) fprintf(out, "%.*s", (int)cast - 1, at + 1);
    for (size_t i = 0; i < COUNT_OF(suffixes) && !cast; i++)
        if (strlen(suffixes[i][0]) == suffix && text_starts_with(number + digits, suffixes[i][0]))
            fputs(suffixes[i][1], out);
    fprintf(out, "=%.*s", digits, number);
    return (size_t)(number - at) + (size_t)digits + suffix;
}

// nvprof shows an anonymous namespace by the name that the compiler gave it.
static void put_anonymous_namespace(FILE *out, const char *symbol) {
    const char *name = strstr(symbol, "_GLOBAL__N"), *length = name;
    while (length && length > symbol && isdigit((unsigned char)length[-1])) length--;
    if (name) fprintf(out, "%.*s", (int)strtol(length, NULL, 10), name);
}

static bool is_word_character(char c) { return isalnum((unsigned char)c) || c == '_'; }

static bool continues_word(const char *at) {
    return is_word_character(at[-1]) && is_word_character(*at);
}

static size_t put_in_nvprof_spelling(FILE *out, const char *at) {
    static const char *const spellings[][2] = {{" >", ">"},
                                               {" const ", " const "},
                                               {" const", " const "},
                                               {" volatile ", " volatile "},
                                               {" volatile", " volatile "},
                                               {"()", "(void)"},
                                               {"(*)(", "(*) ("},
                                               {"unsigned long long", "__int64"},
                                               {"long long", "__int64"}};
    for (size_t i = 0; i < COUNT_OF(spellings); i++)
        if (text_starts_with(at, spellings[i][0]) && !continues_word(at + strlen(spellings[i][0])))
            return fputs(spellings[i][1], out), strlen(spellings[i][0]);
    fputc(*at, out);
    return 1;
}

char *name_as_nvprof(const char *symbol, const char *demangled) {
    static const char anonymous[] = "(anonymous namespace)";
    if (strcmp(symbol, demangled) == 0) return xstrdup(symbol);
    char *name;
    size_t size;
    FILE *out = open_memstream(&name, &size);
    for (const char *at = demangled; *at;) {
        size_t taken = at > demangled && strchr("< ", at[-1]) ? put_template_literal(out, at) : 0;
        if (!taken && text_starts_with(at, anonymous))
            put_anonymous_namespace(out, symbol), taken = strlen(anonymous);
        at += taken ? taken : put_in_nvprof_spelling(out, at);
    }
    fclose(out);
    return name;
}

int name_prefix_bytes(const char *text, int characters) {
    int bytes = 0;
    while (text[bytes] && ((text[bytes] & 0xc0) == 0x80 || characters-- > 0)) bytes++;
    return bytes;
}

static bool name_fits(const char *name, int room) { return !name[name_prefix_bytes(name, room)]; }

// Takes out each "name::" that stands before another name.
static void drop_scopes(char *name) {
    static const char anonymous[] = "(anonymous namespace)::";
    char *out = name;
    for (const char *at = name; *at;) {
        if (text_starts_with(at, anonymous)) {
            at += strlen(anonymous);
        } else if (text_starts_with(at, "::") && out > name && is_word_character(out[-1]) &&
                   (is_word_character(at[2]) || text_starts_with(at + 2, anonymous)) &&
                   !text_starts_with(at + 2, "operator")) {
            while (out > name && is_word_character(out[-1])) out--;
            at += strlen("::");
        } else {
            *out++ = *at++;
        }
    }
    *out = '\0';
}

// Puts "..." for what lies in the brackets that end a name, if that is shorter.
static void drop_parameters(char *name) {
    char *at = strchr(name, '\0');
    if (at == name || at[-1] != ')') return;
    int level = 0;
    do {
        at--;
        level += (*at == ')') - (*at == '(');
    } while (at > name && level);
    if (!level && strlen(at) > strlen("(...)")) memcpy(at, "(...)", sizeof "(...)");
}

char *name_shortened(const char *whole, int room) {
    if (!room || name_fits(whole, room)) return xstrdup(whole);
    char *name = xstrdup(whole + (text_starts_with(whole, "void ") ? strlen("void ") : 0));
    if (!name_fits(name, room)) drop_parameters(name);
    if (!name_fits(name, room)) drop_scopes(name);
    if (name_fits(name, room)) return name;
    char *cut = xasprintf("%.*s...", name_prefix_bytes(name, room - 3), name);
    free(name);
    return cut;
}

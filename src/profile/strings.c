// A profile's strings, and the readable names of its kernels.
#include <ctype.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "profile/index.h"
#include "record/command_line.h"

static bool is_printable_ascii(const char *text, size_t length) {
    bool plain = true;
    for (size_t i = 0; i < length; i++) plain &= (unsigned char)(text[i] - ' ') <= '~' - ' ';
    return plain;
}

static Text intern_clean_text(struct ProfileIndex *index, const char *clean) {
    ptrdiff_t found = shgeti(index->numbers, clean);
    if (found >= 0) return index->numbers[found].value;
    char *kept = arena_strdup(&index->arena, clean);
    Text number = (Text)arrlen(index->strings);
    arrput(index->strings, (ProfileString){.text = kept});
    shput(index->numbers, kept, number);
    return number;
}

Text profile_text(Profile *profile, const char *text, size_t length) {
    struct ProfileIndex *index = profile->index;
    if (!is_printable_ascii(text, length)) {
        char *clean = text_clean(text, length);
        Text number = intern_clean_text(index, clean);
        free(clean);
        return number;
    }
    arrsetlen(index->scratch, length + 1);
    if (length) memcpy(index->scratch, text, length);
    index->scratch[length] = '\0';
    return intern_clean_text(index, index->scratch);
}

Text profile_text_of(Profile *profile, const char *text) {
    return text ? profile_text(profile, text, strlen(text)) : 0;
}

// In place, since a profile's file holds all its strings, and not only those that are in use.
void profile_mask_command(Profile *profile, Text command) {
    ProfileString *string = &profile->index->strings[command];
    size_t length = strlen(string->text), room = 3 * length + 1;
    char *masked = xmalloc(room);
    command_line_mask(string->text, length, masked, room);
    if (strcmp(masked, string->text) != 0)
        string->text = arena_strdup(&profile->index->arena, masked);
    free(masked);
}

Text profile_find_text(const Profile *profile, const char *text) {
    return shget(profile->index->numbers, text);
}

const char *profile_string(const Profile *profile, Text text) {
    return profile->index->strings[text].text;
}

size_t profile_text_count(const Profile *profile) { return arrlenu(profile->index->strings); }

const char *profile_kernel_name(const Profile *profile, Text symbol) {
    ProfileString *string = &profile->index->strings[symbol];
    if (!string->kernel_name) {
        // Demangling moves bytes about by the counts in the symbol, and so can split a character.
        char *name = text_demangle(string->text), *clean = text_clean(name, strlen(name));
        string->kernel_name = arena_strdup(&profile->index->arena, clean);
        free(clean);
        free(name);
    }
    return string->kernel_name;
}

// Copies what lies outside all brackets, up to the parameters.
static char *outside_brackets(const char *name) {
    static const char anonymous[] = "(anonymous namespace)::";
    char *outside = xmalloc(strlen(name) + 1), *end = outside;
    int depth = 0;
    for (const char *at = name; *at; at++) {
        if (text_starts_with(at, anonymous))
            at += strlen(anonymous) - 1;
        else if (*at == '(' && !depth)
            break;
        else if (*at == '<' || *at == '(')
            depth++;
        else if ((*at == '>' || *at == ')') && depth)
            depth--;
        else if (!depth)
            *end++ = *at;
    }
    while (end > outside && end[-1] == ' ') end--;
    *end = '\0';
    return outside;
}

// The namespaces and the function that a symbol begins with. The demangler refuses a symbol of over
// 1024 characters, as CUTLASS's are.
static char *leading_names(const char *symbol) {
    char *names = xmalloc(2 * strlen(symbol) + 1), *end = names,
         *at = (char *)symbol + strlen("_Z");
    bool nested = *at == 'N';
    for (at += nested; isdigit((unsigned char)*at) && (nested || end == names);) {
        size_t length = strtoul(at, &at, 10);
        if (length > strlen(at) || (at[length] & 0xc0) == 0x80) break;
        end = mempcpy(end > names ? stpcpy(end, "::") : end, at, length);
        at += length;
    }
    *end = '\0';
    return names;
}

const char *profile_kernel_short_name(const Profile *profile, Text symbol) {
    const char *name = profile_kernel_name(profile, symbol);
    ProfileString *string = &profile->index->strings[symbol];
    if (!string->short_name) {
        char *outside = text_starts_with(name, "_Z") ? leading_names(name) : outside_brackets(name);
        const char *bare = outside + (text_starts_with(outside, "void ") ? strlen("void ") : 0);
        // Any template's name has its return type.
        if (strstr(name, ">(") && strchr(bare, ' ')) bare = strrchr(bare, ' ') + 1;
        string->short_name = *bare ? arena_strdup(&profile->index->arena, bare) : name;
        free(outside);
    }
    return string->short_name;
}

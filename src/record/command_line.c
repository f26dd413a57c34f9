// Masks the secrets in a command line: see command_line.h.
#include "record/command_line.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MASK "***"

enum { LONGEST_NAME = 128, LONGEST_COUNT = 9, LONGEST_WORDS = 1 << 17 };

typedef enum {
    NAME_PLAIN,
    NAME_DOUBTFUL, // a secret, unless its value is a count: --max-tokens, --key-size
    NAME_SECRET,
} NameKind;

typedef struct {
    const char *start, *end; // of the words
    bool is_split;           // into its words, so that a space does not end one
} CommandWords;

// The bytes from `from` up to `to`. NULL for none.
typedef struct {
    const char *from, *to;
} SecretSpan;

static bool is_name_character(char letter) {
    return isalnum((unsigned char)letter) || letter == '_' || letter == '-' || letter == '.';
}

static bool is_secret_part(const char *part, size_t length) {
    // A part may end with one that has a star: "mytoken" is a token, but "monkey" is no key.
    static const char *const names[] = {
        "*token",     "*secret",    "*password",   "*passwd",  "*passphrase",  "*apikey",
        "*accesskey", "*secretkey", "*privatekey", "*authkey", "*licensekey",  "*credential",
        "key",        "pass",       "pwd",         "auth",     "authorization"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        bool starred = *names[i] == '*';
        size_t size = strlen(names[i] + starred);
        if ((starred ? length >= size : length == size) &&
            strncasecmp(part + length - size, names[i] + starred, size) == 0)
            return true;
    }
    return false;
}

// A name's parts are its runs of letters, each capital after a small letter starting another.
static NameKind kind_of_name(const char *name, const char *end) {
    NameKind kind = NAME_PLAIN;
    for (const char *part = name, *next; part < end; part = next) {
        next = part + 1;
        if (!isalpha((unsigned char)*part)) continue;
        while (next < end && isalpha((unsigned char)*next) &&
               !(isupper((unsigned char)*next) && islower((unsigned char)next[-1])))
            next++;
        size_t length = (size_t)(next - part);
        if (is_secret_part(part, length))
            kind = NAME_SECRET;
        else if (kind || ((next[-1] | ' ') == 's' && is_secret_part(part, length - 1)))
            kind = NAME_DOUBTFUL;
    }
    return kind;
}

// What signs a URL is as good as a password.
static bool is_signature(const char *name, const char *end) {
    size_t length = (size_t)(end - name), size = strlen("signature");
    return (length == 3 && !strncmp(name, "sig", 3)) ||
           (length >= size && !strncasecmp(end - size, "signature", size));
}

// A value inside a word, as in a shell's command or a JSON text.
static SecretSpan inner_value(const char *from, const char *stops) {
    if (*from != '"' && *from != '\'') return (SecretSpan){from, from + strcspn(from, stops)};
    const char *to = from + 1;
    while (*to && *to != *from) to += *to == '\\' && to[1] ? 2 : 1;
    return (SecretSpan){from + 1, to};
}

// The value that follows the name from `name` up to `after`.
static SecretSpan value_after_name(const CommandWords *words, const char *name, const char *after,
                                   bool in_query) {
    bool starts_word = words->is_split && (name == words->start || !name[-1]);
    const char *rest = after + (*after == '"' || *after == '\'');
    if (*rest == ':') return inner_value(rest + 1 + strspn(rest + 1, " "), "\"',}");
    if (*after == '=' && !starts_word) return inner_value(after + 1, in_query ? " &#" : " ");
    if (*after == '=') return (SecretSpan){after + 1, strchr(after + 1, '\0')};
    if (*name != '-' || after == words->end || (*after && *after != ' ')) return (SecretSpan){0};
    const char *next = after + 1 + (*after ? strspn(after + 1, " ") : 0);
    // The option was a switch.
    if (next[0] == '-' && next[1] == '-') return (SecretSpan){0};
    return *after ? inner_value(next, " ") : (SecretSpan){next, strchr(next, '\0')};
}

static SecretSpan named_secret(const CommandWords *words, const char *name, const char *after) {
    if (after - name > LONGEST_NAME) name = after - LONGEST_NAME;
    bool in_query = name > words->start && (name[-1] == '?' || name[-1] == '&');
    NameKind kind = in_query && is_signature(name, after) ? NAME_SECRET : kind_of_name(name, after);
    SecretSpan value = kind ? value_after_name(words, name, after, in_query) : (SecretSpan){0};
    if (value.from == value.to) return (SecretSpan){0};
    if (strncmp(value.from, MASK, strlen(MASK)) == 0 && value.from[strlen(MASK)] == ' ')
        value.to = value.from + strlen(MASK);
    size_t length = (size_t)(value.to - value.from);
    bool is_count = length <= LONGEST_COUNT && strspn(value.from, "0123456789") >= length;
    return kind == NAME_DOUBTFUL && is_count ? (SecretSpan){0} : value;
}

// What stands before the @ of a URL whose "://" ends at `from`.
static SecretSpan url_credentials(const char *from) {
    enum { LONGEST = 4096 };
    size_t length = 0, host = 0;
    while (length < LONGEST && from[length] && from[length] != ' ') length++;
    while (host < length && from[host] != '/') host++;
    const char *at = memrchr(from, '@', host), *colon = memchr(from, ':', host);
    // A password may hold a slash, though it should not. A port is all digits.
    if (!at && colon && *from != '[' && colon + 1 + strspn(colon + 1, "0123456789") < from + host)
        at = memrchr(from, '@', length);
    return at && at > from ? (SecretSpan){from, at} : (SecretSpan){0};
}

static char *append_joined(char *out, const char *limit, const char *from, const char *to) {
    for (; from < to && out < limit; from++) *out++ = *from ? *from : ' ';
    return out;
}

void command_line_mask(const char *words, size_t length, char *line, size_t room) {
    CommandWords all = {words, words + length, strlen(words) < length};
    const char *limit = line + room - 1, *mask = MASK;
    for (const char *at = words, *after; at < all.end && line < limit; at = after) {
        for (after = at; is_name_character(*after);) after++;
        SecretSpan secret = strncmp(after, "://", 3) == 0 ? url_credentials(after + 3)
                            : after > at                  ? named_secret(&all, at, after)
                                                          : (SecretSpan){0};
        after += after == at;
        line = append_joined(line, limit, at, secret.from ? secret.from : after);
        if (!secret.from) continue;
        line = append_joined(line, limit, mask, mask + strlen(mask));
        after = secret.to;
    }
    *line = '\0';
}

void command_line_own(char *line, size_t room) {
    *line = '\0';
    char *words = calloc(LONGEST_WORDS + 1, 1);
    FILE *file = words ? fopen("/proc/self/cmdline", "re") : NULL;
    if (file) {
        size_t length = fread(words, 1, LONGEST_WORDS, file);
        fclose(file);
        command_line_mask(words, length - (length && !words[length - 1]), line, room);
    }
    free(words);
}

// Reads a command line by a command's table, with getopt_long.
#include "cli/option_parser.h"

#include <getopt.h>
#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "base/vec.h"

// What getopt_long returns for a plain word, and for the long name of a table's first row.
enum { CODE_OPERAND = 1, CODE_FIRST_ROW = 256 };

typedef struct {
    const Syntax *syntax;
    int argc;
    char **argv;
    bool nvprof, wants_help;
    void *settings;
    const Option *gatherer; // the option that takes plain words, once it is given
    // The first mistake. What follows it is read only for --help.
    Fault fault;
    Error *error;
} CommandLine;

// nvprof has one message for all of these.
static void refuse_word(CommandLine *line, const char *word) {
    if (line->nvprof) error_set(line->error, "Encountered invalid option : %s", word);
    line->fault = FAULT_BAD_OPTION;
}

static const Option *option_named_by(const CommandLine *line, const char *word) {
    size_t length = strcspn(word + 2, "=");
    for (const Option *option = line->syntax->options; option->name; option++)
        if (strlen(option->name) == length && !strncmp(option->name, word + 2, length))
            return option;
    return NULL;
}

static const Option *option_with_letter(const CommandLine *line, int letter) {
    for (const Option *option = line->syntax->options; option->name; option++)
        if (option->letter && option->letter == letter) return option;
    return NULL;
}

// One that is spelt nearly so, or else the first that starts so; or NULL.
static const char *nearest_name(const Option *options, const char *name) {
    Suggestion near = {.word = name};
    const char *longer = NULL;
    for (const Option *option = options; option->name; option++) {
        text_suggest(&near, option->name);
        if (!longer && *name && text_starts_with(option->name, name)) longer = option->name;
    }
    return near.best ? near.best : longer;
}

static void refuse_unknown_option(CommandLine *line, const char *word) {
    char *name = xasprintf("%.*s", (int)strcspn(word, "="), word);
    const char *near = name[1] == '-' ? nearest_name(line->syntax->options, name + 2) : NULL;
    if (near)
        error_set(line->error, "unknown option '%s'. Did you mean --%s?", name, near);
    else
        error_set(line->error, "unknown option '%s'", name);
    free(name);
    refuse_word(line, word);
}

static void take_option(CommandLine *line, const Option *option, const char *spelling,
                        const char *value) {
    line->wants_help |= !option->take;
    if (option->takes_operands && !line->nvprof) line->gatherer = option;
    if (line->fault || !option->take) return;
    GivenOption given = {line->syntax->command,
                         option,
                         spelling,
                         value,
                         line->settings,
                         (char *)line->settings + option->offset,
                         line->nvprof};
    line->fault = option->take(&given, line->error);
    if (line->fault == FAULT_BAD_VALUE) refuse_word(line, value);
}

static const char ***operands_of(const CommandLine *line) {
    return (const char ***)((char *)line->settings + line->syntax->operands);
}

static void take_operand(CommandLine *line, const char *word) {
    const Syntax *syntax = line->syntax;
    if (line->gatherer) return take_option(line, line->gatherer, word, word);
    if (line->fault) return;
    if (syntax->runs_program ||
        (syntax->operand_count && arrlen(*operands_of(line)) < syntax->operand_count)) {
        arrput(*operands_of(line), word);
        return;
    }
    error_set(line->error, "unexpected argument '%s'", word);
    refuse_word(line, word);
}

static bool is_joined_for_nvprof(const CommandLine *line, const Option *option, const char *word) {
    return line->nvprof && (word[1] == '-' ? strchr(word, '=') && !option->ours : word[2] != '\0');
}

// `code` is what getopt_long made of `word`. It would also take the start of a name, which a later
// option could make ambiguous; so the name is looked up here.
static void take_option_word(CommandLine *line, const char *word, int code) {
    bool is_long = word[1] == '-', is_mistake = code == '?' || code == ':';
    const Option *option = is_long ? option_named_by(line, word)
                                   : option_with_letter(line, is_mistake ? optopt : code);
    if (!option || is_joined_for_nvprof(line, option, word)) {
        if (!line->fault) refuse_unknown_option(line, word);
        return;
    }
    char *spelling = is_long ? xasprintf("--%s", option->name) : xasprintf("-%c", option->letter);
    if (!is_mistake) {
        const char *value = option->value ? optarg : NULL;
        if (option->is_value && !value && optind < line->argc &&
            option->is_value(line->argv[optind]))
            value = line->argv[optind++];
        take_option(line, option, spelling, value);
    } else if (!line->fault && code == ':') {
        error_set(line->error,
                  line->nvprof ? "Missing argument for option : %s" : "%s needs a value", spelling);
        line->fault = FAULT_MISSING_VALUE;
    } else if (!line->fault) {
        error_set(line->error, "%s takes no value", spelling);
        refuse_word(line, word);
    }
    free(spelling);
}

static void take_words(CommandLine *line, const char *letters, const struct option *names) {
    optind = 0; // starts afresh, at 1
    for (int at = 1; at < line->argc; at = optind) {
        int code = getopt_long(line->argc, line->argv, letters, names, NULL);
        if (code == -1) break;
        if (code != CODE_OPERAND) {
            take_option_word(line, line->argv[at], code);
            continue;
        }
        take_operand(line, line->argv[at]);
        if (line->syntax->runs_program && !line->gatherer) break;
    }
    for (int at = optind ? optind : 1; at < line->argc; at++) take_operand(line, line->argv[at]);
}

static void read_command_line(CommandLine *line) {
    struct option *names = NULL;
    // Plain words come in their turn, and a missing value is told from an unknown option.
    char *letters = NULL;
    memcpy(arraddnptr(letters, 2), "-:", 2);
    for (const Option *option = line->syntax->options; option->name; option++) {
        int value = option->is_value ? optional_argument
                    : option->value  ? required_argument
                                     : no_argument;
        int code = CODE_FIRST_ROW + (int)(option - line->syntax->options);
        arrput(names, ((struct option){option->name, value, NULL, code}));
        if (option->letter) arrput(letters, option->letter);
        if (option->letter && value == required_argument) arrput(letters, ':');
    }
    arrput(names, (struct option){0});
    arrput(letters, '\0');
    take_words(line, letters, names);
    arrfree(letters);
    arrfree(names);
}

// Not after a whole sentence, which has said what to do.
static void point_to_help(const Syntax *syntax, Error *error) {
    if (text_ends_with(error->message, "?") || text_ends_with(error->message, ".")) return;
    Error cause = *error;
    error_set(error, "%s; see `warpsight %s%s--help`", cause.message,
              syntax->command ? syntax->command : "", syntax->command ? " " : "");
}

Fault options_parse(const Syntax *syntax, int argc, char **argv, bool nvprof, void *settings,
                    bool *wants_help, Error *error) {
    CommandLine line = {syntax, argc, argv, nvprof, .settings = settings, .error = error};
    read_command_line(&line);
    *wants_help = line.wants_help && !(nvprof && line.fault);
    if (*wants_help) return FAULT_NONE;
    if (!line.fault && syntax->operand_count &&
        arrlen(*operands_of(&line)) < syntax->operand_count) {
        error_set(error, "%s", syntax->lacking);
        line.fault = FAULT_NO_APPLICATION;
    }
    if (!line.fault && syntax->conclude) line.fault = syntax->conclude(settings, error);
    if (line.fault && !nvprof) point_to_help(syntax, error);
    return line.fault;
}

// Prose, wrapped at spaces.
#include "base/paragraph.h"

#include <string.h>

#include "base/text.h"

static int count_columns(const char *text, size_t length) {
    int columns = 0;
    for (size_t i = 0; i < length; i++) columns += text_starts_character(text[i]);
    return columns;
}

static size_t word_length(const char *word, bool whole_commands) {
    const char *closing = whole_commands && *word == '`' ? strchr(word + 1, '`') : NULL;
    size_t quoted = closing ? (size_t)(closing - word) : 0;
    return quoted + strcspn(word + quoted, " ");
}

int paragraph_flow(FILE *stream, const char *text, int column, Wrapping wrapping) {
    for (bool first = true; *text; first = false) {
        size_t gap = strspn(text, " "), word = word_length(text + gap, wrapping.whole_commands);
        if (!first && wrapping.width && column + count_columns(text, gap + word) > wrapping.width) {
            fprintf(stream, "\n%*s", wrapping.indent, "");
            column = wrapping.indent;
            text += gap;
            gap = 0;
        }
        fwrite(text, 1, gap + word, stream);
        column += count_columns(text, gap + word);
        text += gap + word;
    }
    return column;
}

void paragraph_print(FILE *stream, const char *lead, const char *text, int width) {
    int indent = (int)strlen(lead);
    fputs(lead, stream);
    paragraph_flow(stream, text, indent, (Wrapping){.indent = indent, .width = width});
    fputc('\n', stream);
}

// An input as lines of text.
#include "import/nvprof_log/lines.h"

#include <string.h>

#include "base/memory.h"

enum { PIECE = 256 << 10 };

bool lines_read(Input *input, LineHandler *take, void *context, Error *error) {
    char *text = xmalloc(LINE_LIMIT + PIECE + 1); // of which only the longest line is touched
    size_t held = 0;
    bool after_return = false;
    ssize_t length = 0;
    while (held <= LINE_LIMIT && (length = input_read(input, text + held, PIECE, error)) > 0) {
        char *line = text, *end = text + held + length;
        for (char *at = text + held; at < end; at++) {
            char byte = *at;
            if (byte == '\n' || byte == '\r') {
                *at = '\0';
                if (byte == '\r' || !after_return) take(context, line, true);
                line = at + 1;
            }
            after_return = byte == '\r';
        }
        held = (size_t)(end - line);
        if (line != text) memmove(text, line, held);
    }
    bool done = held <= LINE_LIMIT && length == 0;
    if (held > LINE_LIMIT)
        error_set(error, "a line is longer than the limit of %d MiB", LINE_LIMIT >> 20);
    text[held] = '\0';
    if (done && held) take(context, text, false);
    free(text);
    return done;
}

// An input as lines of text, whichever of LF, CRLF and CR ends them.
#pragma once

#include "import/input.h"

enum { LINE_LIMIT = 16 << 20 };

// `line` has no ending, and may be changed. `ended` is false for a last line that had none.
typedef void LineHandler(void *context, char *line, bool ended);

bool lines_read(Input *input, LineHandler *take, void *context, Error *error);

// Tells the kinds of program apart.
#include "runner/request.h"

#include <unistd.h>

#include "base/file.h"
#include "binary/bytes.h"

bool runner_is_plain_script(const char *program) {
    Bytes text;
    if (!text_ends_with(program, ".py") || !file_map(program, &text, &(Error){0})) return false;
    bool runs_itself =
        strchr(program, '/') && bytes_start_with(text, "#!") && access(program, X_OK) == 0;
    file_unmap(&text);
    return !runs_itself;
}

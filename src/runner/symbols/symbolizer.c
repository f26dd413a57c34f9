// Runs addr2line, and reads its answer.
#include "runner/symbols/symbolizer.h"

#include <inttypes.h>
#include <string.h>

#include "base/memory.h"
#include "base/process.h"
#include "base/text.h"
#include "base/vec.h"

// "FILE:LINE", perhaps with " (discriminator N)" after it; LINE is 0 or "?" if not known.
static void read_position(const char *text, SourceFrame *frame, Arena *arena) {
    const char *colon = strrchr(text, ':');
    frame->line = colon ? (uint32_t)strtoul(colon + 1, NULL, 10) : 0;
    if (frame->line) frame->file = arena_strndup(arena, text, colon - text);
}

// Each address is echoed, and followed by two lines for each frame.
static SourceFrame **read_answers(char *answers, Arena *arena) {
    SourceFrame **all = NULL;
    bool position_next = false;
    for (char *text; (text = strsep(&answers, "\n"));) {
        if (!*text || text_starts_with(text, "addr2line: ")) continue;
        if (position_next) {
            read_position(text, &arrlast(arrlast(all)), arena);
            position_next = false;
        } else if (text_starts_with(text, "0x")) {
            arrput(all, NULL);
        } else if (all) {
            SourceFrame frame = {.function = *text == '?' ? NULL : arena_strdup(arena, text)};
            arrput(arrlast(all), frame);
            position_next = true;
        }
    }
    return all;
}

SourceFrame **symbolize(const char *module, const uint64_t *addresses, Arena *arena) {
    if (!addresses) return NULL;
    const char *start[] = {"addr2line", "--addresses", "--functions", "--inlines", "--exe", module};
    const char **argv = NULL;
    memcpy(arraddnptr(argv, COUNT_OF(start)), start, sizeof start);
    arreach(address, addresses) arrput(argv, arena_printf(arena, "%#" PRIx64, *address));
    arrput(argv, NULL);
    int status;
    Error error;
    char *answers = process_output(argv, &status, &error);
    SourceFrame **frames = answers ? read_answers(answers, arena) : NULL;
    free(answers);
    arrfree(argv);
    return frames;
}

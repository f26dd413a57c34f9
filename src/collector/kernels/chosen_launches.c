// Reads the lines that the launcher sends.
#include "collector/kernels/chosen_launches.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/vec.h"
#include "record/settings.h"

static ChosenShape *shapes;
static char *text;

static void read_chosen_shapes(void) {
    const char *setting = getenv(SETTING_ONLY_LAUNCHES);
    char *rest = text = setting ? xstrdup(setting) : NULL;
    for (char *line; (line = strsep(&rest, "\n"));) {
        ChosenShape shape = {.counts_lines = *line == '*'};
        shape.blocks = strtoull(line + shape.counts_lines, &line, 10);
        shape.threads = strtoull(line, &line, 10);
        shape.duration = strtoll(line, &line, 10);
        shape.symbol = line + 1;
        if (*line == ' ') arrput(shapes, shape);
    }
}

ChosenShape *chosen_shapes(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_chosen_shapes);
    return shapes;
}

ChosenShape *chosen_shape_of(const KernelLaunch *launch) {
    ChosenShape *all = chosen_shapes();
    arreach(shape, all) {
        if (shape->blocks == sample_blocks(&launch->sample) &&
            shape->threads == sample_block_threads(&launch->sample) &&
            !strcmp(shape->symbol, launch->symbol))
            return shape;
    }
    return NULL;
}

// Reads the lines "BLOCKS THREADS SYMBOL" that the launcher sends.
#include "collector/chosen_launches.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/vec.h"
#include "record/settings.h"

typedef struct {
    uint64_t blocks, threads;
    const char *symbol;
} Choice;

static Choice *choices;
static char *text;

static void read_chosen_launches(void) {
    const char *setting = getenv(SETTING_ONLY_LAUNCHES);
    char *rest = text = setting ? xasprintf("%s", setting) : NULL;
    for (char *line; (line = strsep(&rest, "\n"));) {
        Choice choice = {.blocks = strtoull(line, &line, 10)};
        choice.threads = strtoull(line, &line, 10);
        choice.symbol = line + 1;
        if (*line == ' ') arrput(choices, choice);
    }
}

const char *first_chosen_symbol(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_chosen_launches);
    return choices ? choices->symbol : NULL;
}

bool launch_is_chosen(const Sample *launch, const char *symbol) {
    if (!first_chosen_symbol()) return true;
    uint64_t blocks = (uint64_t)launch->grid_x * launch->grid_y * launch->grid_z;
    uint64_t threads = (uint64_t)launch->block_x * launch->block_y * launch->block_z;
    arreach(choice, choices) {
        if (choice->blocks == blocks && choice->threads == threads &&
            !strcmp(choice->symbol, symbol))
            return true;
    }
    return false;
}

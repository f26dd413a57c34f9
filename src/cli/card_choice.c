// Reads the value of --gpu: a model, a card file, or a list of them.
#include "cli/card_choice.h"

#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/vec.h"
#include "cli/output/guard.h"

enum { MOST_CARDS = 16 };

static bool add_card(const GpuModel ***cards, const char *word, Error *error) {
    if (!*word)
        return error_set(error, "it takes a model or a card file, or several with commas between");
    const GpuModel *card = model_find(word, error);
    if (!card) return false;
    arreach(earlier, *cards) if (strcmp((*earlier)->id, card->id) == 0) return true;
    arrput(*cards, card);
    return arrlen(*cards) <= MOST_CARDS || error_set(error, "it takes up to %d cards", MOST_CARDS);
}

Fault option_keep_cards(const GivenOption *given, Error *error) {
    const GpuModel ***cards = given->member;
    arrfree(*cards);
    // A file's name may hold a comma.
    const char *separators = access(given->value, F_OK) == 0 ? "" : ",";
    char *list = xstrdup(given->value), *rest = list;
    bool added = true;
    while (added && rest) {
        const char *word = strsep(&rest, separators);
        added = add_card(cards, word + strspn(word, " "), error);
    }
    free(list);
    return added ? FAULT_NONE : (error_prefix(error, "%s", given->spelling), FAULT_BAD_VALUE);
}

void card_choice_apply(const GpuModel *const *cards) {
    if (cards) model_choose(cards[0]);
    arreach(card, cards) if ((*card)->id[0] == '/') guard_add_input((*card)->id);
    if (!cards && getenv(MODEL_VARIABLE)) guard_add_input(getenv(MODEL_VARIABLE));
}

// The cards that a profile was modelled on, and each kernel's time on each.
#pragma once

#include "profile/profile.h"

// The card of the run itself; NULL if it was not modelled.
const ModelledCard *card_of_run(const Profile *profile);
// "h100", or a card file's name without its folder.
const char *card_label(const Profile *profile, const ModelledCard *card);
// A sentence that says how much of the card was not measured, in `text`; NULL if all was.
const char *card_caveat(const ModelledCard *card, Error *text);

typedef struct {
    const ModelledCard *card;
    Total *kernels; // a vector, in the same order on every card. One that did not run has no calls
} CardColumn;

// A vector, which starts with the card of the run; NULL unless there were others.
CardColumn *card_columns_of(const Profile *profile);
void card_columns_free(CardColumn *columns);

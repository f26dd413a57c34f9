// --gpu: the cards that the software device poses as.
#pragma once

#include "cli/option_parser.h"
#include "gpu/model.h"

// Its member is a vector of const GpuModel *, which a later --gpu replaces.
OptionTaker option_keep_cards;

// Makes the first of that vector the software device's model, and keeps outputs off card files.
void card_choice_apply(const GpuModel *const *cards);

// What the text report says of modelled cards.
#pragma once

#include "report/text/sheet.h"

// The report's first lines: the card of the run. Nothing, if it was a real one.
void print_modelled_card(const Sheet *sheet);
// For a list of cards, each kernel's time on each.
void print_card_times(const Sheet *sheet);

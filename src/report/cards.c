// Lines up the kernels' times of the cards that a program was run as.
#include "report/cards.h"

#include <string.h>

const ModelledCard *card_of_run(const Profile *profile) {
    arreach(card, profile->cards) if (card->place == 0) return card;
    return NULL;
}

const char *card_label(const Profile *profile, const ModelledCard *card) {
    return basename(profile_string(profile, card->model));
}

const char *card_caveat(const ModelledCard *card, Error *text) {
    if (card->constants && card->measured >= card->constants) return NULL;
    if (!card->constants)
        error_set(text, "The file does not say whether its constants were measured.");
    else if (card->measured)
        error_set(text, "Of its %u constants for kernels, %u %s not measured on a card.",
                  card->constants, card->constants - card->measured,
                  card->constants - card->measured == 1 ? "was" : "were");
    else
        error_set(text, "Its constants were not measured on a card: expect larger errors.");
    return text->message;
}

static Total kernel_not_run(Text symbol) { return (Total){.time = UNKNOWN(Time), .name = symbol}; }

// Adds a row to every column, if the kernel is new.
static size_t row_of_kernel(CardColumn *columns, Text symbol) {
    size_t rows = arrlenu(columns->kernels);
    for (size_t row = 0; row < rows; row++)
        if (columns->kernels[row].name == symbol) return row;
    arreach(column, columns) arrput(column->kernels, kernel_not_run(symbol));
    return rows;
}

CardColumn *card_columns_of(const Profile *profile) {
    CardColumn *columns = NULL;
    CardColumn first = {card_of_run(profile), NULL};
    if (!first.card) return NULL;
    arrput(columns, first);
    arreach(card, profile->cards) if (card->place) arrput(columns, ((CardColumn){card, NULL}));
    if (arrlen(columns) == 1) return arrfree(columns), NULL;
    columns->kernels = profile_totals(profile, TOTAL_KERNEL, ALL_PROCESSES);
    for (CardColumn *column = columns + 1; column < columns + arrlen(columns); column++)
        arreach(total, columns->kernels) arrput(column->kernels, kernel_not_run(total->name));
    arreach(time, profile->card_times) {
        arreach(column, columns) {
            if (column->card->place != time->place) continue;
            size_t row = row_of_kernel(columns, time->kernel);
            column->kernels[row].calls = time->calls;
            column->kernels[row].time = time->time;
        }
    }
    return columns;
}

void card_columns_free(CardColumn *columns) {
    arreach(column, columns) arrfree(column->kernels);
    arrfree(columns);
}

// The card that a run was modelled on, and the kernels' times on each card of a list.
#include "report/json/cards.h"

#include "report/cards.h"

static void put_card_identity(JsonWriter *json, const Profile *profile, const ModelledCard *card) {
    Error text;
    const char *caveat = card_caveat(card, &text);
    json_string(json, "model", card_label(profile, card));
    json_string(json, "name", profile_string(profile, card->name));
    json_bool(json, "measured", !caveat);
    json_string(json, "caveat", caveat);
}

static void put_card_column(JsonWriter *json, const Profile *profile, const CardColumn *column) {
    Text failure = column->card->failure;
    json_begin_object(json, NULL);
    put_card_identity(json, profile, column->card);
    json_string(json, "failure", failure ? profile_string(profile, failure) : NULL);
    json_begin_array(json, "kernels");
    arreach(kernel, column->kernels) {
        json_begin_object(json, NULL);
        json_string(json, "name", profile_kernel_name(profile, kernel->name));
        json_amount(json, "calls", kernel->calls);
        json_amount(json, "total_ns", kernel->time);
        json_end_object(json);
    }
    json_end_array(json);
    json_end_object(json);
}

void cards_write_json(const Profile *profile, JsonWriter *json) {
    const ModelledCard *card = card_of_run(profile);
    if (card) {
        json_begin_object(json, "card");
        put_card_identity(json, profile, card);
        json_end_object(json);
    } else {
        json_string(json, "card", NULL);
    }
    CardColumn *columns = card_columns_of(profile);
    json_begin_array(json, "cards");
    arreach(column, columns) put_card_column(json, profile, column);
    json_end_array(json);
    card_columns_free(columns);
}

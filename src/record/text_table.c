// Numbers strings, with open addressing.
#include "record/text_table.h"

#include <stdlib.h>
#include <string.h>

static Text *slot_of_text(const TextTable *table, const char *text) {
    uint64_t hash = 0;
    for (const char *at = text; *at; at++) hash = hash * 31 + (unsigned char)*at;
    for (size_t i = hash * 0x9e3779b97f4a7c15 >> 32;; i++) {
        Text *slot = &table->slots[i & (table->slot_count - 1)];
        if (!*slot || strcmp(table->strings[*slot - 1], text) == 0) return slot;
    }
}

static bool grow_text_table(TextTable *table) {
    size_t slot_count = table->slot_count ? 2 * table->slot_count : 256;
    char **strings = realloc(table->strings, slot_count / 2 * sizeof *strings);
    if (!strings) return false;
    table->strings = strings;
    Text *slots = calloc(slot_count, sizeof *slots);
    if (!slots) return false;
    free(table->slots);
    table->slots = slots;
    table->slot_count = slot_count;
    for (Text text = 1; text <= table->count; text++)
        *slot_of_text(table, strings[text - 1]) = text;
    return true;
}

Text text_table_intern(TextTable *table, const char *text) {
    if (table->count == table->slot_count / 2 && !grow_text_table(table)) return 0;
    Text *slot = slot_of_text(table, text);
    if (!*slot && (table->strings[table->count] = strdup(text))) *slot = ++table->count;
    return *slot;
}

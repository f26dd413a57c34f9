// Seeded random records of every type.
#include "random_profile.h"

#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "record/layout.h"
#include "unit.h"

static int64_t random_bits(unsigned *seed) {
    uint64_t bits = 0;
    for (int i = 0; i < 4; i++) bits = bits << 16 | (rand_r(seed) & 0xffff);
    return (int64_t)bits;
}

static Text random_text(unsigned *seed, Text (*text)(const char *)) {
    static const char *const stems[] = {"_Z4scanPi", "'); DROP TABLE kernels; --", "größe", "=1+"};
    char string[64];
    snprintf(string, sizeof string, "%s%d", stems[rand_r(seed) % COUNT_OF(stems)],
             rand_r(seed) % 20);
    return text(rand_r(seed) % 8 ? string : "");
}

static bool is_one_of(const char *name, const char *names) {
    char word[64];
    snprintf(word, sizeof word, " %s ", name);
    return strstr(names, word) != NULL;
}

static int64_t random_integer(const Field *field, unsigned *seed) {
    static const char enumerations[] = " kind subkind level source cause memory from_memory "
                                       "to_memory api space ";
    if (is_one_of(field->name, enumerations)) return rand_r(seed) % 2;
    if (strcmp(field->name, "pid") == 0) return 1 + rand_r(seed) % 3;
    // These are summed, so they stay far from overflowing.
    if (field->kind == FIELD_TIME || field->kind == FIELD_INT64)
        return rand_r(seed) % 8 ? random_bits(seed) & ((1LL << 50) - 1) : UNKNOWN(int64_t);
    return random_bits(seed);
}

AnyRecord random_record(RecordType type, unsigned *seed, Text (*text)(const char *)) {
    AnyRecord record;
    memset(&record, 0, sizeof record);
    const RecordLayout *layout = record_layout(type);
    for (const Field *field = layout->fields; field < layout->fields + layout->field_count;
         field++) {
        void *at = (char *)&record + field->offset;
        if (field->kind == FIELD_DOUBLE)
            *(double *)at = (double)random_bits(seed) / 7;
        else if (field->kind == FIELD_LANES)
            for (int lane = 0; lane < 32; lane++) ((uint32_t *)at)[lane] = rand_r(seed);
        else
            field_set(field, &record,
                      field->kind == FIELD_TEXT ? random_text(seed, text)
                                                : random_integer(field, seed));
    }
    // With an id it would be half of a range.
    if (type == RECORD_RANGE) record.ranges.id = 0;
    return record;
}

void assert_same_records(const Profile *left, const Profile *right, RecordType type) {
    const RecordLayout *layout = record_layout(type);
    size_t count, right_count;
    const char *a = profile_records(left, type, &count);
    const char *b = profile_records(right, type, &right_count);
    assert_int_equal(count, right_count);
    for (; count--; a += layout->size, b += layout->size) {
        for (const Field *field = layout->fields; field < layout->fields + layout->field_count;
             field++) {
            if (field->kind == FIELD_TEXT)
                assert_string_equal(profile_string(left, field_get(field, a)),
                                    profile_string(right, field_get(field, b)));
            else if (field->kind == FIELD_LANES)
                assert_memory_equal(a + field->offset, b + field->offset, sizeof(Lanes));
            else
                assert_int_equal(field_get(field, a), field_get(field, b));
        }
    }
}

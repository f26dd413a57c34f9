// The fields of each record type as data, for code that treats all types alike.
#pragma once

#include "record/record.h"

typedef enum {
    FIELD_TIME,
    FIELD_TEXT,
    FIELD_INT32,
    FIELD_INT64,
    FIELD_UINT8,
    FIELD_UINT32,
    FIELD_UINT64,
    FIELD_DOUBLE,
    FIELD_LANES,
} FieldKind;

typedef struct {
    const char *name;
    FieldKind kind;
    size_t offset;
} Field;

typedef struct {
    const char *table;
    size_t size, pid_offset, field_count;
    const Field *fields;
} RecordLayout;

const RecordLayout *record_layout(RecordType type);

static inline uint32_t record_pid(RecordType type, const void *record) {
    return *(const uint32_t *)((const char *)record + record_layout(type)->pid_offset);
}

// A field of any kind but FIELD_DOUBLE and FIELD_LANES.
int64_t field_get(const Field *field, const void *record);
void field_set(const Field *field, void *record, int64_t value);

// Checks a record from a file, and renumbers its strings through `texts`. False if a time, an
// enumeration or a string is out of range.
bool record_check_and_renumber(RecordType type, AnyRecord *record, const Text *texts,
                               size_t text_count);

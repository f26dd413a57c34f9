// The fields of each record type as data.
#include "record/layout.h"

// Later than any clock, and small enough that a sum of two times cannot overflow.
#define LATEST_TIME (INT64_MAX / 2)

#define KIND_OF_Time FIELD_TIME
#define KIND_OF_Text FIELD_TEXT
#define KIND_OF_int32_t FIELD_INT32
#define KIND_OF_int64_t FIELD_INT64
#define KIND_OF_uint8_t FIELD_UINT8
#define KIND_OF_uint32_t FIELD_UINT32
#define KIND_OF_uint64_t FIELD_UINT64
#define KIND_OF_double FIELD_DOUBLE
#define KIND_OF_Lanes FIELD_LANES

#define FIELD_ROW(type, field) {#field, KIND_OF_##type, offsetof(Record, field)},
#define LAYOUT_CASE(id, Struct, table, FIELDS)                                             \
    case id: {                                                                             \
        typedef Struct Record;                                                             \
        static const Field fields[] = {FIELDS(FIELD_ROW)};                                 \
        static const RecordLayout layout = {#table, sizeof(Record), offsetof(Record, pid), \
                                            sizeof fields / sizeof *fields, fields};       \
        return &layout;                                                                    \
    }

const RecordLayout *record_layout(RecordType type) {
    switch (type) {
        RECORD_TABLE(LAYOUT_CASE)
    default: return NULL;
    }
}

int64_t field_get(const Field *field, const void *record) {
    const void *at = (const char *)record + field->offset;
    switch (field->kind) {
    case FIELD_INT32: return *(const int32_t *)at;
    case FIELD_UINT8: return *(const uint8_t *)at;
    case FIELD_TEXT:
    case FIELD_UINT32: return *(const uint32_t *)at;
    default: return *(const int64_t *)at;
    }
}

void field_set(const Field *field, void *record, int64_t value) {
    void *at = (char *)record + field->offset;
    switch (field->kind) {
    case FIELD_UINT8: *(uint8_t *)at = (uint8_t)value; break;
    case FIELD_TEXT:
    case FIELD_INT32:
    case FIELD_UINT32: *(uint32_t *)at = (uint32_t)value; break;
    default: *(int64_t *)at = value;
    }
}

static bool total_in_range(const Total *total) {
    unsigned subkinds = total->kind == TOTAL_MANAGED ? MANAGED_KINDS : COPY_KINDS;
    return total->kind <= TOTAL_MANAGED && total->subkind < subkinds;
}

static bool enumerations_in_range(RecordType type, const AnyRecord *record) {
    switch (type) {
    case RECORD_STREAM: return record->streams.kind <= STREAM_DEFAULT;
    case RECORD_COPY:
        return record->copies.kind < COPY_KINDS && record->copies.from_memory < MEMORY_KINDS &&
               record->copies.to_memory < MEMORY_KINDS;
    case RECORD_MANAGED:
        return record->managed.kind < MANAGED_KINDS && record->managed.cause <= CAUSE_EVICTION;
    case RECORD_SYNC: return record->syncs.kind <= SYNC_EVENT_RECORD;
    case RECORD_ALLOCATION: return record->allocations.memory < MEMORY_KINDS;
    case RECORD_RANGE: return record->ranges.kind <= RANGE_FUNCTION;
    case RECORD_OVERHEAD: return record->overheads.kind <= OVERHEAD_QUEUE_FULL;
    case RECORD_SENSOR: return record->sensors.kind < SENSOR_KINDS;
    case RECORD_TOTAL: return total_in_range(&record->given_totals);
    case RECORD_NOTICE: return record->notices.level <= NOTICE_REPLAY;
    default: return true;
    }
}

bool record_check_and_renumber(RecordType type, AnyRecord *record, const Text *texts,
                               size_t text_count) {
    const RecordLayout *layout = record_layout(type);
    for (const Field *field = layout->fields; field < layout->fields + layout->field_count;
         field++) {
        if (field->kind != FIELD_TIME && field->kind != FIELD_TEXT) continue;
        int64_t value = field_get(field, record);
        if (field->kind == FIELD_TIME) {
            if (value < UNKNOWN(Time) || value > LATEST_TIME) return false;
        } else {
            if ((size_t)value >= text_count) return false;
            field_set(field, record, texts[value]);
        }
    }
    return enumerations_in_range(type, record);
}

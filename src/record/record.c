// The names of the records' enumerations.
#include "record/record.h"

#define NAME_IN(names, index) \
    ((index) < sizeof(names) / sizeof *(names) ? (names)[index] : "unknown")

const char *copy_kind_name(unsigned kind) {
    static const char *const names[] = {"unknown", "HtoD", "DtoH", "HtoA", "AtoH", "AtoA",
                                        "AtoD",    "DtoA", "DtoD", "HtoH", "PtoP", "memset"};
    return NAME_IN(names, kind);
}

const char *memory_kind_name(unsigned kind) {
    static const char *const names[] = {"Unknown", "Pageable", "Pinned", "Device",
                                        "Array",   "Managed",  "Device", "Managed"};
    return NAME_IN(names, kind);
}

const char *source_name(unsigned source) {
    static const char *const names[] = {"measured", "counted", "estimated", "absent"};
    return NAME_IN(names, source);
}

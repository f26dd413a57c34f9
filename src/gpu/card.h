// All that the software device knows of a model of card: what it is, and what work costs on it.
#pragma once

#include <stdbool.h>

#include "gpu/costs.h"
#include "gpu/host_costs.h"
#include "record/record.h"

// X(name, least, most). The limits keep every product of them in range.
#define CARD_PROPERTY_TABLE(X)            \
    X(sm_count, 1, 1024)                  \
    X(clock_khz, 50000, 20000000)         \
    X(memory_clock_khz, 50000, 100000000) \
    X(memory_bus_bits, 32, 65536)         \
    X(memory_mib, 256, 1 << 20)           \
    X(l2_kib, 256, 1 << 20)               \
    X(copy_engines, 1, 16)                \
    X(pcie_generation, 1, 7)              \
    X(ecc, 0, 1)

enum {
    KERNEL_CONSTANTS = sizeof(GpuCosts) / sizeof(double),
    CARD_CONSTANTS = KERNEL_CONSTANTS + sizeof(HostCosts) / sizeof(double),
};

#define CARD_MEMBER(name, least, most) int name;
#define CARD_SOURCE(name, least, most) const char *name;
typedef struct {
    const char *id;   // "h100", or a file's absolute path: what WARPSIGHT_SOFT_MODEL takes
    const char *name; // the card's own
    int major, minor;
    CARD_PROPERTY_TABLE(CARD_MEMBER)
    union {
        struct {
            GpuCosts costs;
            HostCosts host_costs;
        };
        double constants[CARD_CONSTANTS];
    };
    // Where each value is from, in words. NULL for one that the model does not have yet.
    struct {
        const char *compute_capability;
        CARD_PROPERTY_TABLE(CARD_SOURCE)
        const char *constants[CARD_CONSTANTS];
    } sources;
    char *text; // of its file, in which its strings lie
} GpuModel;
#undef CARD_MEMBER
#undef CARD_SOURCE

// The source of a constant that `warpsight bench` measured on the card.
#define CARD_MEASURED "measured"

const char *card_constant_name(int index);
// -1 if there is none of that name.
int card_constant_index(const char *name);

typedef struct {
    double least, most;
} ConstantRange;
// Wide enough for any card. It leaves out 0, and most values that are in the wrong unit.
ConstantRange card_constant_range(int index);
bool card_constant_can_be(int index, double value);

bool card_constant_is_measured(const GpuModel *model, int index);
// Of the first `count`.
int card_measured_constants(const GpuModel *model, int count);
// With its counts, for the caller to add the rest.
ModelledCard card_record(const GpuModel *model);

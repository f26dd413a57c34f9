// A card's constants, by name.
#include "gpu/card.h"

#include <string.h>

#include "base/text.h"

#define CONSTANT_NAME(name, rule) #name,
static const char *const names[CARD_CONSTANTS] = {COST_TABLE(CONSTANT_NAME)
                                                      HOST_COST_TABLE(CONSTANT_NAME)};

const char *card_constant_name(int index) { return names[index]; }

int card_constant_index(const char *name) {
    for (int i = 0; i < CARD_CONSTANTS; i++)
        if (strcmp(names[i], name) == 0) return i;
    return -1;
}

ConstantRange card_constant_range(int index) {
    const char *name = names[index];
    if (text_ends_with(name, "_rate")) return (ConstantRange){1e6, 1e16};
    if (text_ends_with(name, "_hz")) return (ConstantRange){1e7, 1e11};
    if (text_ends_with(name, "_bytes")) return (ConstantRange){1e4, 1e10};
    if (text_ends_with(name, "_ns")) return (ConstantRange){1, 1e9};
    return (ConstantRange){0.01, 1e5};
}

bool card_constant_can_be(int index, double value) {
    ConstantRange range = card_constant_range(index);
    return value >= range.least && value <= range.most;
}

bool card_constant_is_measured(const GpuModel *model, int index) {
    const char *source = model->sources.constants[index];
    return source && strcmp(source, CARD_MEASURED) == 0;
}

int card_measured_constants(const GpuModel *model, int count) {
    int measured = 0;
    for (int i = 0; i < count; i++) measured += card_constant_is_measured(model, i);
    return measured;
}

ModelledCard card_record(const GpuModel *model) {
    return (ModelledCard){.constants = KERNEL_CONSTANTS,
                          .measured = (uint32_t)card_measured_constants(model, KERNEL_CONSTANTS)};
}

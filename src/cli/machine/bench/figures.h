// The probe's figures, and the card that they describe.
#pragma once

#include "gpu/card.h"
#include "machine/nvml.h"
#include "machine/properties.h"

// A line of the probe's output: see probe/probe.h.
typedef struct {
    char name[48];
    int64_t parameter; // bytes, streams or a peer's ordinal
    double value;
} CardFigure;

// A vector of the lines that are figures, whose values are finite and positive.
CardFigure *figures_parse(const char *text);
// The value with the highest parameter under that name, or unknown.
double figures_value(const CardFigure *figures, const char *name);

// With all its constants: those that were not measured are derived. The caller frees its `text`.
GpuModel figures_card(const CardFigure *figures, const Gpu *gpu, PcieLink link);

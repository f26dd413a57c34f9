// The constants that a card's file lacks, from those of a card that was measured.
#pragma once

#include "gpu/card.h"

// Each gets the rule that gave it as its source.
void derive_missing_constants(GpuModel *model, const GpuModel *h100);

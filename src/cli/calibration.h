// The figures with which findings price a fix: the modelled card's, or those that `warpsight bench`
// keeps for a real one.
#pragma once

#include "findings/findings.h"
#include "gpu/card.h"

// Keeps a card file in the user's cache. Returns its path, which the caller frees, or NULL.
char *calibration_save(const GpuModel *card, Error *error);
// All unknown for a real card that has not been measured.
Calibration calibration_of(const Profile *profile);

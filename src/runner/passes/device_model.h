// The software device's model of a real card.
#pragma once

#include "gpu/model.h"
#include "profile/profile.h"

// A built-in one, or else one derived from the card's properties. For that it writes a card file,
// whose path it gives in `*written`, for the caller to remove and free.
const GpuModel *device_model_of(const Profile *profile, const Device *device, char **written,
                                Error *error);

// The modelled cards, in a report's JSON.
#pragma once

#include "base/json.h"
#include "profile/profile.h"

// Writes "card" and "cards".
void cards_write_json(const Profile *profile, JsonWriter *json);

// The link between the host and a card.
#pragma once

#include <math.h>

#include "record/record.h"

static inline bool link_is_known(const Device *device) {
    return device->pcie_generation && device->pcie_lanes;
}

// Bytes a nanosecond each way, on the card's link or else on the usual one of such a card. A PCIe 3
// lane carries 0.985, and each generation doubles that. Packet headers and flow control take a
// fifth.
static inline double link_nominal_rate(const Device *device) {
    unsigned usual = device->major >= 9 ? 5 : device->major == 8 ? 4 : 3;
    unsigned generation = link_is_known(device) ? device->pcie_generation : usual;
    unsigned lanes = link_is_known(device) ? device->pcie_lanes : 16;
    return 0.8 * 0.985 * lanes * exp2(fmin(generation, 7) - 3);
}

// The two ways to print a topology.
#pragma once

#include "machine/gpudirect.h"

void topo_print_text(const Topology *topology);
void topo_print_json(const Topology *topology);

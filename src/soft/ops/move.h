// A plain move, for instructions that come down to one.
#pragma once

#include "soft/code/lanes.h"
#include "soft/decode/builder.h"

// Makes the op copy operand 1 to operand 0, if it is needed at all. Returns true.
bool PER_ISA(emit_move)(Decoder *decoder, ValueKind kind);

// Why a kernel has too few registers, told from how many it has and the size of its blocks.
#pragma once

#include "findings/kernel/subject.h"

// Whether it has all the registers that any thread can, or that a block of its size can.
bool registers_are_exhausted(const Subject *subject);

typedef struct {
    const char *cause; // ends the sentence "A thread has 64 registers, ..."
    const char *fix;
} RegisterLimit;

// The subject must have a shape.
RegisterLimit register_limit_of(Arena *arena, const Subject *subject);

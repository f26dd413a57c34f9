// Mirrors: device memory that stands for a tensor in the host's, which on a GPU would have been in
// the card's all along. So nothing here is recorded, or takes time on the clock.
#pragma once

#include "device/caller.h"
#include "device/objects/context.h"

Status mirror_new(Context *context, uint64_t bytes, uint64_t *address);
Status mirror_free(uint64_t address);

// Before a launch, and after it: these wait until no work is left, and copy what differs, so that
// a launch that repeats an earlier one can still be skipped. `address` and `host` are equal modulo
// 8. Messages call the tensor `name`.
Status mirror_load(uint64_t address, const void *host, uint64_t bytes, const char *name);
// It gives the fault of the mirror's context, if there is one.
Status mirror_store(DeviceCaller *caller, uint64_t address, void *host, uint64_t bytes);

// Fills a new tensor with a mark. Whatever writes to it, and however, takes the mark away; so the
// words that still have it need not be loaded, and are unwritten to `check`.
void mirror_mark_unwritten(void *host, uint64_t bytes);

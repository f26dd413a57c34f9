// Stream-ordered allocation, and the pools that it draws on.
#pragma once

#include "device/objects/work.h"

void pool_give_back(cudaMemPool_t pool, size_t bytes);

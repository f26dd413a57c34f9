// What `warpsight info` tells of a GPU, whether a real one or a model of the software device.
#pragma once

#include "gpu/model.h"
#include "machine/driver.h"

// F(field, CU_DEVICE_ATTRIBUTE_...). The fields' names are those of the JSON.
// clang-format off
#define PROPERTY_AMOUNTS(F)                                        \
    F(major, COMPUTE_CAPABILITY_MAJOR)                             \
    F(minor, COMPUTE_CAPABILITY_MINOR)                             \
    F(sm_count, MULTIPROCESSOR_COUNT)                              \
    F(clock_khz, CLOCK_RATE)                                       \
    F(memory_clock_khz, MEMORY_CLOCK_RATE)                         \
    F(memory_bus_bits, GLOBAL_MEMORY_BUS_WIDTH)                    \
    F(l2_bytes, L2_CACHE_SIZE)                                     \
    F(constant_bytes, TOTAL_CONSTANT_MEMORY)                       \
    F(copy_engines, ASYNC_ENGINE_COUNT)                            \
    F(warp_size, WARP_SIZE)                                        \
    F(threads_per_sm, MAX_THREADS_PER_MULTIPROCESSOR)              \
    F(blocks_per_sm, MAX_BLOCKS_PER_MULTIPROCESSOR)                \
    F(registers_per_sm, MAX_REGISTERS_PER_MULTIPROCESSOR)          \
    F(shared_bytes_per_sm, MAX_SHARED_MEMORY_PER_MULTIPROCESSOR)   \
    F(threads_per_block, MAX_THREADS_PER_BLOCK)                    \
    F(registers_per_block, MAX_REGISTERS_PER_BLOCK)                \
    F(shared_bytes_per_block, MAX_SHARED_MEMORY_PER_BLOCK)         \
    F(shared_bytes_per_block_optin, MAX_SHARED_MEMORY_PER_BLOCK_OPTIN) \
    F(max_block_x, MAX_BLOCK_DIM_X)                                \
    F(max_block_y, MAX_BLOCK_DIM_Y)                                \
    F(max_block_z, MAX_BLOCK_DIM_Z)                                \
    F(max_grid_x, MAX_GRID_DIM_X)                                  \
    F(max_grid_y, MAX_GRID_DIM_Y)                                  \
    F(max_grid_z, MAX_GRID_DIM_Z)
#define PROPERTY_SWITCHES(F)                                       \
    F(ecc, ECC_ENABLED)                                            \
    F(integrated, INTEGRATED)                                      \
    F(kernel_time_limit, KERNEL_EXEC_TIMEOUT)                      \
    F(concurrent_kernels, CONCURRENT_KERNELS)                      \
    F(cooperative_launch, COOPERATIVE_LAUNCH)                      \
    F(unified_addressing, UNIFIED_ADDRESSING)                      \
    F(managed_memory, MANAGED_MEMORY)                              \
    F(concurrent_managed_access, CONCURRENT_MANAGED_ACCESS)        \
    F(pageable_memory_access, PAGEABLE_MEMORY_ACCESS)
// clang-format on

// Any number may be unknown.
#define PROPERTY_MEMBER(field, attribute) int field;
typedef struct {
    PROPERTY_AMOUNTS(PROPERTY_MEMBER)
    PROPERTY_SWITCHES(PROPERTY_MEMBER)
    const Architecture *architecture; // or NULL
    int64_t memory_bytes, memory_bytes_per_second;
    int64_t fp32_flops, fp64_flops; // at the top clock, without tensor cores
} Properties;

Properties properties_of_gpu(const Gpu *gpu);
Properties properties_of_model(const GpuModel *model);

// The software device: loads PTX and runs its kernels on the CPU, counting what a GPU would count.
//
// All functions are safe across threads, and launches may overlap. See also memory.h and texture.h.
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/error.h"
#include "record/counts.h"
#include "record/record.h"
#include "soft/memory.h"

// ---- Programs ----

// Modules linked together, with their variables on one device.
typedef struct SoftProgram SoftProgram;

typedef struct {
    const char *text; // copied; may end in NULs
    size_t length;
} SoftSource;

// One source for an ordinary fat binary; one for each translation unit of an -rdc program.
SoftProgram *soft_load(const SoftSource *sources, size_t count, int device, Error *error);
// Fails as a linker would, for a name that a kernel needs and nothing defines, or that two sources
// define. soft_load lets both pass.
bool soft_check_links(SoftProgram *program, bool first_definition_wins, Error *error);
// Frees its kernels and variables too.
void soft_unload(SoftProgram *program);

// A __device__, __constant__ or __managed__ variable by its symbol, holding its first value, or
// NULL.
SoftAllocation *soft_variable(SoftProgram *program, const char *name);
// Makes a variable that nothing has used yet live in `allocation`, which stays the caller's: how
// the programs of several devices share a __managed__ variable.
bool soft_bind_variable(SoftProgram *program, const char *name, SoftAllocation *allocation);

typedef struct {
    uint32_t offset, bytes;
} SoftParameter;

typedef struct {
    const char *name;
    const SoftParameter *parameters;
    uint32_t parameter_count, parameter_bytes;
    uint32_t static_shared_bytes, local_bytes;
    uint32_t max_threads, required_block[3]; // from __launch_bounds__ and the like, or 0
    uint32_t required_cluster[3];            // from __cluster_dims__, or 0
    uint32_t estimated_registers;            // for when no cubin gives the real number
    unsigned ptx_target;                     // 75 for sm_75
    bool keeps_time;                         // it reads a clock, or sleeps
    bool calls_runtime;                      // as to launch another: see runtime_call.h
    struct Code *code;
} SoftKernel;

// Decodes the kernel and all that it calls, at the first request. An instruction that the device
// lacks is no error here: it faults, by name, if a thread reaches it.
const SoftKernel *soft_kernel(SoftProgram *program, const char *name, Error *error);

// Vectors of the names of its kernels and of its __managed__ variables, which the caller frees.
const char **soft_kernel_names(SoftProgram *program);
const char **soft_managed_names(SoftProgram *program);

// The name of the kernel that has this address in the program's device code, or NULL.
const char *soft_kernel_name_at(SoftProgram *program, uint64_t address);

// ---- Launches ----

typedef struct {
    uint32_t x, y, z;
} SoftDim;

enum { SOFT_MAX_CLUSTER = 16 }; // blocks

// How the names of the device runtime's functions start.
#define SOFT_RUNTIME_PREFIX "__cudaCDP2"

// Whether a block's warps run together, which is faster and the same for a kernel with no race.
typedef enum { LOCKSTEP_IF_IT_PAYS, LOCKSTEP_IF_IT_CAN, LOCKSTEP_NEVER } SoftLockstep;

// The caller has checked the shape against the device's limits.
typedef struct {
    const SoftKernel *kernel;
    SoftDim grid, block;
    SoftDim cluster; // divides the grid; 0 without clusters
    uint32_t dynamic_shared_bytes;
    const void *parameters; // `parameter_bytes`, laid out as the kernel says
    int device;
    uint32_t context; // a small number; each has its own heap
    uint32_t sm_count;
    unsigned capability; // the card's, as 90 for sm_90: it chooses the tensor cores' arithmetic
    uint32_t
        resident_blocks;    // that the whole device holds at once, and that may wait for each other
    uint32_t blocks_per_sm; // for the time model, at least 1
    Time start;             // what its clocks count from
    double clock_hz;
    uint64_t heap_bytes; // cudaLimitMallocHeapSize
    uint64_t peers;      // a bit for each other device whose memory the kernel may reach
    // Unless 0, a larger grid runs only about so many blocks, if they can do without the others.
    // Its counts and its demand are scaled to the whole, and its results are of no use.
    uint64_t most_blocks;
    bool cooperative;
    bool counting;
    SoftLockstep lockstep;
    const struct Observer *observer;   // the checker's, or NULL
    const struct SoftRuntime *runtime; // answers the kernel's calls, or NULL
    const struct AccessWatcher *watchers;
    uint32_t watcher_count;
    // If set, grows by the blocks that end, some at a time. Any thread may read it.
    _Atomic uint64_t *blocks_ended;
    // Unless 0, the seed of the order in which blocks, warps and diverged lanes take turns, all on
    // the calling thread, and of the garbage in shared and local memory and the heap.
    uint64_t schedule;
    // With a schedule, if set: called now and then between turns, to let other work go on. It is
    // `stalled` if its threads may all be waiting for that.
    void (*give_way)(bool stalled);
} SoftLaunch;

typedef enum {
    SOFT_OK,
    SOFT_ILLEGAL_ADDRESS,
    SOFT_MISALIGNED_ADDRESS,
    SOFT_INVALID_ADDRESS_SPACE,
    SOFT_INVALID_PC, // a call through a bad pointer
    SOFT_ILLEGAL_INSTRUCTION,
    SOFT_ABSENT_BLOCK, // a copy to a block that the cluster does not have
    SOFT_STACK_OVERFLOW,
    SOFT_TRAP,
    SOFT_ASSERT,
    SOFT_DEADLOCK,    // every thread waits at a barrier that cannot open; a GPU would hang
    SOFT_UNSUPPORTED, // no fault of the kernel: this device cannot run it
    SOFT_INTERRUPTED, // by soft_interrupt
} SoftStatus;

// Strings live as long as the program. `file` is NULL without line information.
typedef struct {
    const char *file;
    uint32_t line;
} SoftPlace;

typedef struct {
    SoftStatus status;
    SoftPlace place;
    SoftDim block, thread;
    char text[512]; // "4-byte global store at 0x10, which is in no allocation"; no place or thread
} SoftFault;

typedef struct {
    SoftPlace place;
    uint64_t counts[COUNT_KINDS];
    // The most wasteful access by Space and by load (0) or store (1), but for its pid, kernel and
    // file. Its `mask` is 0 if no access wasted anything.
    Access worst[2][2];
    uint32_t worst_waste[2][2]; // its sectors or wavefronts beyond the ideal
} SoftLine;

// What the time model needs of a launch: see timing.h.
typedef struct SoftDemand SoftDemand;

// Global or constant memory, within one allocation or the margin round it (see reach.h).
typedef struct {
    uint64_t address, bytes;
} SoftRange;

typedef struct {
    SoftFault fault;
    // Vectors, in order of address and with no overlap. They cover every byte that the launch read
    // or wrote, and the gaps between those that one instruction reached in one allocation. An
    // atomic does both, and a fetch reads all of a texture that lies in global memory.
    SoftRange *read, *written;
    // Whether it did more than turn the bytes read into the bytes written: it printed, used the
    // heap, a clock, its own number, an atomic, a texture or a surface, or accessed volatile memory
    // that is not its block's own.
    bool had_effects;
    // With `counting`; after a fault, as far as the kernel came.
    uint64_t counts[COUNT_KINDS];
    SoftLine *lines; // those that ran
    size_t line_count;
    uint64_t sampled_blocks; // that ran, if not all did
    SoftDemand *demand;      // a reference, with `counting` and a kernel that has a target
} SoftResult;

// Runs the whole grid, on the calling thread and the device's own. False after a fault. Either
// way, release the result.
bool soft_launch(const SoftLaunch *launch, SoftResult *result);
void soft_result_free(SoftResult *result);

// Ends running and later launches within milliseconds, with SOFT_INTERRUPTED and the place where a
// thread was. Returns whether one was running. Safe in a signal handler.
bool soft_interrupt(void);
bool soft_was_interrupted(void);

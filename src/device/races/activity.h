// What may race: a piece of work, or an access by the host. And what orders two of them.
//
// Everything has a number, from one counter, in the order in which the host did it. Work is retired
// when any thread of the host learns that it is over, and it then precedes all with a later number:
// threads order themselves in ways that cannot all be seen.
#pragma once

#include "device/races/order_clock.h"
#include "soft/touch.h"

#define NOT_YET UINT64_MAX

// clang-format off
typedef enum {
    ACTIVITY_KERNEL, ACTIVITY_COPY, ACTIVITY_FILL, ACTIVITY_ALLOCATION, ACTIVITY_FREE,
    ACTIVITY_FUNCTION, // a host function; its accesses are activities of their own
    ACTIVITY_HOST,
} ActivityKind;
// clang-format on

// A site is a correlation that stands for every call from one stack, or 0.
typedef struct {
    uint32_t id, site;
    StreamKind kind;
    int device;
} StreamLabel;

typedef struct {
    struct RaceRegion *region; // a reference
    MemoryTouch touch;         // its `allocation` may have been freed
} RegionTouch;

typedef struct Activity {
    ActivityKind kind;
    unsigned references;
    uint64_t number, retired_at, ended_at;
    OrderClock *clock;  // of work: it, and all that it follows
    OrderClock *before; // of a host function: all that it follows
    uint32_t chain;

    const char *name; // of the kernel or the call
    uint32_t site;
    StreamLabel stream;
    uint32_t graph_launch, graph_site; // for a node: that call's correlation, and its site

    // Of the host.
    struct Activity *function; // a reference: the host function that made the access, or NULL
    bool is_main_thread;
    bool polls;     // it waits for the bytes to change
    bool is_unseen; // it stands for any accesses to the bytes, or for none
    bool is_scan;   // it reads only some of the bytes, so it races only with a write to all

    RegionTouch *touches; // a vector, until it is judged
    bool touches_are_known;
    struct Guard **guards, **borrowed; // vectors: those that it closes, and that are lent to it
    Defect *doubts;                    // a vector: see judge_doubt
    bool has_racy_read;
    struct Activity *next_in_chain, *next_to_judge, *next_doubtful;
} Activity;

// The caller gets a reference to either. Work follows `*clock`, which becomes its own. `*chain` is
// for the work of one stream to pass on to the next, and starts as 0.
Activity *activity_of_work(ActivityKind kind, OrderClock **clock, uint32_t *chain);
Activity *activity_of_host(Activity *function);
// These take NULL.
Activity *activity_keep(Activity *activity);
void activity_release(Activity *activity);

void activity_end(Activity *activity);
// The highest number so far.
uint64_t activities_now(void);
// How many pieces of work there have been.
uint64_t activities_of_work(void);

// Whether any two pieces of work have been unordered so far.
bool activities_have_forked(void);

// Retires the work in a clock, and tells `visit` of each piece.
void activities_retire(OrderClock *clock, void (*visit)(Activity *activity));

// Whether `a` is over before `b` starts, on any GPU. Everything precedes itself.
bool activity_precedes(const Activity *a, const Activity *b);

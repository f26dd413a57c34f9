// Vector clocks: for each chain of work, the number of the latest piece that is known to be over.
//
// A clock never changes, and shares most of its memory with those that it was made from, so an
// operation costs in step with how much two clocks differ, not with how many chains there are. NULL
// is the empty clock. A clock may forget an entry once that has been retired.
#pragma once

#include <stdint.h>

typedef struct OrderClock OrderClock;

OrderClock *order_clock_keep(OrderClock *clock);
void order_clock_release(OrderClock *clock);

// These replace the reference in `place`.
void order_clock_join(OrderClock **place, OrderClock *other);
void order_clock_raise(OrderClock **place, uint32_t chain, uint64_t number);

// 0 if there is none.
uint64_t order_clock_entry(const OrderClock *clock, uint32_t chain);
uint64_t order_clock_latest(const OrderClock *clock);

// Retires all entries. `visit` gets at least those that were not retired.
void order_clock_retire(OrderClock *clock, void (*visit)(uint32_t chain, uint64_t number));

// Holds back work that the host can watch, as a GPU's latency would.
//
// A host function may tell the host that earlier work is over, and a host that spins on a word
// shows that by reading it again. Neither can be told from a race if the simulation gets there
// first by chance. So such work starts when the host waits for it, or has done neither for a while.
#pragma once

#include <stdint.h>

// Gives up the lock until the work with this number may start.
void holds_await_release(uint64_t number);
// The host needs all work up to this number.
void holds_release_up_to(uint64_t number);

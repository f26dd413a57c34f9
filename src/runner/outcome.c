// Says what a run's end leaves unseen.
#include "runner/outcome.h"

#include <string.h>

bool outcome_is_whole(const Outcome *outcome, Error *why) {
    int number = outcome->signal ? outcome->signal : outcome->interrupt;
    if (outcome->timed_out) return error_set(why, "it ran out of time");
    if (number) return error_set(why, "a signal ended it (%s)", strsignal(number));
    return !outcome->left_running ||
           error_set(why,
                     "it left process %u running, which may yet use CUDA: wait for that, or end it",
                     outcome->left_running);
}

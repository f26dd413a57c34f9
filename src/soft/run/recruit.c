// When a launch asks other cores to help.
#include "base/units.h"
#include "soft/gang/screening.h"
#include "soft/run/pool.h"
#include "soft/run/state.h"

// Waking another core takes about this long, so shorter launches do without. An observer's
// findings are the same on every run while it has one core, so that is kept for longer.
enum { RECRUIT_AFTER_NS = 50000, OBSERVED_RECRUIT_AFTER_NS = 5000000 };

void grid_recruit(Worker *worker) {
    Grid *grid = worker->grid;
    screening_end(worker);
    if (grid->recruited || grid->cores == 1 || grid->next_block >= grid->block_count ||
        units_now_ns() - grid->started_ns <
            (grid->observer ? OBSERVED_RECRUIT_AFTER_NS : RECRUIT_AFTER_NS))
        return;
    grid->recruited = true; // before the helpers look
    if (!pool_offer(grid->help, grid, grid->cores - 1)) grid->recruited = false;
}

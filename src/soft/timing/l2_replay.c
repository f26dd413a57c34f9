// Follows each sampled line through L2, to find what a launch moves to and from device memory.
//
// A line is still there at a visit if few enough other lines were used since its last. How few
// differs from line to line, as the card's curve of hits against size says. L2 fetches sectors in
// pairs, and must fetch one that is written in part before it writes it back.
#include <math.h>

#include "base/memory.h"
#include "base/vec.h"
#include "soft/run/site.h"
#include "soft/timing/demand.h"

// With fewer sampled lines than this in its range, a region is judged by that range.
enum { FEWEST_SAMPLED_LINES = 16 };

// A smooth step from the one size to the other.
double l2_survival(const GpuCosts *costs, double bytes) {
    double left =
        (costs->l2_no_hit_bytes - bytes) / (costs->l2_no_hit_bytes - costs->l2_all_hit_bytes);
    return bytes <= costs->l2_all_hit_bytes ? 1 : left > 0 ? left * left * (3 - 2 * left) : 0;
}

static bool is_same_line(const LineVisit *a, const LineVisit *b) {
    return a->line == b->line && a->allocation == b->allocation;
}

typedef struct {
    uint64_t moment;
    uint32_t line, visit;
} TimedVisit;

static int by_moment(const void *a, const void *b) {
    const TimedVisit *x = a, *y = b;
    return COMPARE(x->moment, y->moment)
               ?: COMPARE(pair_key(x->line, x->visit), pair_key(y->line, y->visit));
}

// For each visit, the different lines visited since its line last was. A Fenwick tree over the
// moments marks each line's latest visit.
static uint32_t *find_reuse_distances(const LineVisit *visits) {
    uint32_t count = (uint32_t)arrlenu(visits), *distances = xcalloc(count, sizeof *distances);
    uint32_t *places = xcalloc(count, sizeof *places), *tree = xcalloc(count + 1, sizeof *tree),
             lines = 0;
    TimedVisit *order = xcalloc(count, sizeof *order);
    for (uint32_t i = 0; i < count; i++)
        order[i] = (TimedVisit){pair_key(visits[i].wave, visits[i].tick), visits[i].line, i};
    qsort(order, count, sizeof *order, by_moment);
    for (uint32_t place = 1; place <= count; place++) {
        uint32_t visit = order[place - 1].visit;
        places[visit] = place;
        if (visit && is_same_line(&visits[visit - 1], &visits[visit])) {
            distances[visit] = lines--;
            for (uint32_t at = places[visit - 1]; at; at -= at & -at) distances[visit] -= tree[at];
            for (uint32_t at = places[visit - 1]; at <= count; at += at & -at) tree[at]--;
        }
        for (uint32_t at = place; at <= count; at += at & -at) tree[at]++;
        lines++;
    }
    free(order);
    free(tree);
    free(places);
    return distances;
}

// A line, from when it comes into L2 until it leaves.
typedef struct {
    DramTraffic *traffic;
    unsigned fetched; // a bit for each sector
    uint32_t written; // a bit for each word
} LineStay;

static unsigned whole_sectors(uint32_t words) { return sectors_of_words(~words) ^ 0xf; }

static void add_fetch(DramTraffic *traffic, unsigned sectors, double weight) {
    int count = __builtin_popcount(sectors);
    if (count && (sectors < 4 || !(sectors & 3)))
        traffic->lone_reads += weight;
    else
        traffic->dense_read_sectors += weight * count;
}

static void visit_line(LineStay *stay, const LineVisit *visit, double weight) {
    unsigned missing =
        sectors_of_words(visit->read) & ~stay->fetched & ~whole_sectors(stay->written);
    unsigned pairs = (missing & 3 ? 3 : 0) | (missing & 12 ? 12 : 0);
    stay->traffic->missed_sectors += weight * __builtin_popcount(missing);
    add_fetch(stay->traffic, pairs, weight);
    stay->fetched |= pairs;
    stay->written |= visit->written;
}

static void end_line_stay(const LineStay *stay, double weight) {
    unsigned dirty = sectors_of_words(stay->written);
    add_fetch(stay->traffic, dirty & ~whole_sectors(stay->written) & ~stay->fetched, weight);
    if (__builtin_popcount(dirty) == 1)
        stay->traffic->lone_writes += weight;
    else
        stay->traffic->dense_write_sectors += weight * __builtin_popcount(dirty);
}

// Each sampled line stands for `weight`. Returns the visit after the line's last.
static const LineVisit *follow_line(Region *region, const GpuCosts *costs, const LineVisit *visits,
                                    const LineVisit *first, const uint32_t *distances,
                                    double weight) {
    // From 0 to 1, evenly over the lines: the fraction of the line's number times root 2.
    uint32_t fraction = first->line / LINE_PERIOD * 0x6a09e667U;
    double luck = (fraction + 0.5) / 0x1p32;
    LineStay stay = {.traffic = &region->first};
    uint32_t read = 0, used = 0;
    const LineVisit *visit = first;
    for (; visit < visits + arrlen(visits) && is_same_line(visit, first); visit++) {
        if (distances &&
            l2_survival(costs, distances[visit - visits] * weight * LINE_BYTES) < luck) {
            end_line_stay(&stay, weight);
            stay = (LineStay){.traffic = &region->again};
        }
        visit_line(&stay, visit, weight);
        read |= visit->read;
        used |= visit->read | visit->written;
    }
    end_line_stay(&stay, weight);
    region->distinct_lines += weight;
    region->distinct_read_sectors += weight * __builtin_popcount(sectors_of_words(read));
    region->distinct_sectors += weight * __builtin_popcount(sectors_of_words(used));
    return visit;
}

static double lines_in_range(const Region *region) {
    uint64_t lines = (region->end - 1) / LINE_BYTES - region->low / LINE_BYTES + 1;
    return (double)lines;
}

// Its accesses are taken to be new until they have covered its range.
static void judge_by_range(Region *region) {
    double sectors = ceil((double)(region->end - region->low) / SECTOR_BYTES);
    double read = fmin(sectors, region->read_sectors),
           written = fmin(sectors, region->written_sectors);
    region->distinct_lines = fmin(lines_in_range(region), region->request_lines);
    region->distinct_read_sectors = read;
    region->distinct_sectors = fmax(read, written);
    region->first = (DramTraffic){
        .missed_sectors = read, .dense_read_sectors = read, .dense_write_sectors = written};
}

void dram_traffic_add(DramTraffic *sum, const DramTraffic *more, double weight) {
    sum->missed_sectors += weight * more->missed_sectors;
    sum->dense_read_sectors += weight * more->dense_read_sectors;
    sum->lone_reads += weight * more->lone_reads;
    sum->dense_write_sectors += weight * more->dense_write_sectors;
    sum->lone_writes += weight * more->lone_writes;
}

void dram_traffic_scale(DramTraffic *traffic, double factor) {
    traffic->missed_sectors *= factor;
    traffic->dense_read_sectors *= factor;
    traffic->lone_reads *= factor;
    traffic->dense_write_sectors *= factor;
    traffic->lone_writes *= factor;
}

// The sample can be off by a line, which is much in a small region. Where it has every line that it
// could have, the range says how many there are.
static void correct_by_range(Region *region, double weight) {
    double range = lines_in_range(region), lines = region->distinct_lines;
    double factor = fmin(lines + weight > range ? range : lines, region->request_lines) / lines;
    region->distinct_lines *= factor;
    region->distinct_read_sectors *= factor;
    region->distinct_sectors *= factor;
    dram_traffic_scale(&region->first, factor);
    dram_traffic_scale(&region->again, factor);
}

void replay_l2(SoftDemand *demand, VisitLog *log, bool is_sample) {
    visit_log_compact(log);
    const GpuCosts *costs = costs_of(demand);
    const LineVisit *visits = log->visits, *visit = visits;
    double weight = ldexp(LINE_PERIOD, (int)log->thinning), bytes = 0;
    arreach(each, visits) bytes +=
        each == visits || !is_same_line(each, each - 1) ? weight * LINE_BYTES : 0;
    uint32_t *distances = l2_survival(costs, bytes) < 1 ? find_reuse_distances(visits) : NULL;
    size_t left = arrlenu(visits);
    arreach(region, demand->regions) {
        while (left && visit->allocation <= region->allocation) {
            const LineVisit *next =
                visit->allocation == region->allocation
                    ? follow_line(region, costs, visits, visit, distances, weight)
                    : visit + 1;
            left -= (size_t)(next - visit);
            visit = next;
        }
        // A sample of blocks uses little of its range.
        double lines = is_sample ? region->distinct_lines : lines_in_range(region);
        if (!region->distinct_lines || lines < FEWEST_SAMPLED_LINES * weight)
            judge_by_range(region);
        else
            correct_by_range(region, weight);
    }
    free(distances);
}

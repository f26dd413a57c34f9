// mapped-memory: kernels use host memory where it lies, and take the same bytes across the link
// again and again, within a launch or in one launch after another.
#include "base/memory.h"
#include "findings/kernel/allocated.h"
#include "findings/kernel/evidence.h"
#include "findings/timeline/timeline.h"

enum {
    // Copies would move each byte once each way. The kernels must move this many times as much.
    LEAST_CROSSINGS = 3,
    // After a wait, the host may refill or read the memory. It does so at no more than this many
    // bytes a nanosecond, and a pause that is shorter than the second may have gone unseen.
    FASTEST_HOST_RATE = 40,
    SHORTEST_PAUSE_NS = STALL_NS,
};

// Of a launch's time. The driver has any launch write a few sectors, and a flag takes no more.
static const double LEAST_LINK_BUSY = 0.05;

// One process's launches, between which the host cannot have used the memory. Amounts are bytes.
typedef struct {
    Change *changes;
    double read, written;
    double distinct;  // summed over the launches, or unknown
    double allocated; // or unknown
    bool waited;      // since the latest launch
    Time host_time;   // since that wait
    int waits;        // between its launches
} MappedStretch;

typedef struct {
    const Subject *subject;
    double bytes;
} MappedKernel;

typedef struct {
    Diagnosis *diagnosis;
    struct {
        struct SampleKey {
            uint32_t pid, correlation;
            Text kernel;
        } key;
        const Sample *value;
    } * samples;
    struct {
        Text key;
        MappedKernel value; // its bytes are those of the stretches that offend
    } * kernels;
    Change *changes;
    double crossed, needed, time, stretches;
} MappedSearch;

static double crossing_bytes(const Load *load) {
    return (load->host_read_sectors + load->host_write_sectors) * SECTOR_BYTES;
}

// A launch that was not counted is like the average one, if it took long enough for that.
static Load load_of_launch(MappedSearch *search, const Subject *subject, const Kernel *kernel) {
    struct SampleKey key = {kernel->pid, kernel->correlation, kernel->name};
    const Sample *sample = hmget(search->samples, key);
    if (sample) return load_from_sample(search->diagnosis->metrics, sample, subject->device);
    Load load = load_unknown();
    double on_link = load_busy(&subject->load, PART_HOST_LINK) * as_double(subject->time) /
                     (double)subject->launches;
    if (as_double(DURATION(kernel)) >= on_link / 2)
        load_add(&load, &subject->load, 1 / subject->counted_launches);
    return load;
}

static void end_mapped_stretch(MappedSearch *search, MappedStretch *stretch) {
    const Model *model = search->diagnosis->model;
    double data = fmin(stretch->distinct, stretch->allocated);
    double needed = fmin(stretch->read, data) + fmin(stretch->written, data);
    double crossed = stretch->read + stretch->written;
    if (stretch->changes && !is_known(data))
        rule_lacks(search->diagnosis, "The trace does not show how much host memory is mapped. "
                                      "--backend soft counts what each launch uses.");
    // It takes a habit to show that the host does nothing after its waits.
    bool is_sure = !stretch->waits || arrlen(stretch->changes) >= HABIT;
    if (stretch->changes && is_sure && crossed >= LEAST_CROSSINGS * needed) {
        arreach(change, stretch->changes) {
            const Step *step = &model->steps[change->step];
            hmgetp(search->kernels, step_kernel(model, step)->name)->value.bytes +=
                crossed / (double)arrlen(stretch->changes);
            search->time += (double)step->duration;
            arrput(search->changes, *change);
        }
        search->crossed += crossed;
        search->needed += needed;
        search->stretches++;
    }
    arrfree(stretch->changes);
    *stretch = (MappedStretch){.allocated = stretch->allocated};
}

static void add_mapped_launch(MappedSearch *search, MappedStretch *stretch, const Step *step) {
    const Model *model = search->diagnosis->model;
    const Kernel *kernel = step_kernel(model, step);
    const Subject *subject = hmget(search->kernels, kernel->name).subject;
    if (!subject) return;
    Load load = load_of_launch(search, subject, kernel);
    if (!(load_busy(&load, PART_HOST_LINK) >= LEAST_LINK_BUSY)) return;
    double distinct = load.distinct_host_sectors * SECTOR_BYTES;
    double data = fmin(known_or(distinct, crossing_bytes(&load)), stretch->allocated);
    if (stretch->waited &&
        (double)later(stretch->host_time, SHORTEST_PAUSE_NS) * FASTEST_HOST_RATE >= data)
        end_mapped_stretch(search, stretch);
    stretch->waits += stretch->waited && stretch->changes;
    stretch->waited = false;
    stretch->host_time = 0;
    stretch->read += load.host_read_sectors * SECTOR_BYTES;
    stretch->written += load.host_write_sectors * SECTOR_BYTES;
    stretch->distinct += distinct;
    double share = known_or(load_saving(&load, (Relief){.of[PART_HOST_LINK] = 1}), 0);
    change_add(&stretch->changes, model, step, 1, (float)(1 - share), 0);
}

// The recorded pause, since the model leaves out those that are not regular.
static void follow_host_in_stretch(const Model *model, MappedStretch *stretch, const Step *step) {
    if (stretch->waited && step->prior) {
        Time pause =
            step_call(model, step)->start - step_call(model, step_issuer(model, step))->end;
        stretch->host_time = earlier(stretch->host_time + later(pause, 0), TIME_LIMIT);
    }
    stretch->waited |= step->role == ROLE_QUERY || role_is_sync(step->role) ||
                       (step->wait && step->role != ROLE_LAUNCH);
}

static void follow_mapped_launches(MappedSearch *search) {
    const Model *model = search->diagnosis->model;
    size_t processes = arrlenu(model->processes);
    MappedStretch *stretches = xcalloc(processes, sizeof *stretches);
    for (size_t i = 0; i < processes; i++)
        stretches[i].allocated = allocated_bytes(model->profile, model->processes[i].pid, true);
    model_each(model, step) {
        if (step_on_host(step)) {
            follow_host_in_stretch(model, &stretches[model->threads[step->thread].process], step);
            continue;
        }
        MappedStretch *stretch = &stretches[step_device(model, step)->process];
        const Copy *copy = step_copy(model, step);
        if (step->kind == STEP_KERNEL)
            add_mapped_launch(search, stretch, step);
        else if (copy && copy->to_memory == MEMORY_PINNED)
            end_mapped_stretch(search, stretch);
    }
    for (size_t i = 0; i < processes; i++) end_mapped_stretch(search, &stretches[i]);
    free(stretches);
}

static void locate_host_accesses(const Diagnosis *diagnosis, const Subject *subject,
                                 Finding *finding) {
    double most = 0;
    arreach(line, subject->lines) {
        if (!line->line || line->host_sectors <= most) continue;
        most = line->host_sectors;
        finding->file = profile_string(diagnosis->profile, line->file);
        finding->line = line->line;
    }
}

static void propose_device_memory(const MappedSearch *search) {
    Diagnosis *diagnosis = search->diagnosis;
    MappedKernel worst = search->kernels->value;
    int offenders = 0;
    for (ptrdiff_t i = 0; i < hmlen(search->kernels); i++) {
        offenders += search->kernels[i].value.bytes > 0;
        if (search->kernels[i].value.bytes > worst.bytes) worst = search->kernels[i].value;
    }
    size_t launches = arrlenu(search->changes);
    Finding finding = {
        .title = arena_printf(diagnosis->arena, "Host memory used again and again in %s()%s",
                              worst.subject->name, offenders > 1 ? " and other kernels" : ""),
        .evidence = arena_printf(
            diagnosis->arena,
            "%s %s %s of mapped host memory across the link, where copies of %s would do: the "
            "card does not keep what it fetches from there.",
            units_count(launches).text, launches == 1 ? "launch takes" : "launches take",
            units_bytes(search->crossed).text, units_bytes(search->needed).text),
        .fix = "keep that data in device memory (cudaMalloc): copy it there once before the "
               "launches, and copy results back once after them. Mapped memory pays only for "
               "data that crosses once.",
        .kernel = worst.subject->symbol,
        .cost = as_time(search->time)};
    locate_host_accesses(diagnosis, worst.subject, &finding);
    Time copies = as_time(search->needed / link_rates(diagnosis).upload +
                          2 * search->stretches * USUAL_LAUNCH_CALL_NS);
    rule_propose_with_outlay(diagnosis, &finding, search->changes, (Outlay){copies, copies});
}

static bool shows_host_sectors(const Subject *subject) {
    return is_known(crossing_bytes(&subject->load));
}

static void find_mapped_memory(Diagnosis *diagnosis) {
    check_traffic(diagnosis, shows_host_sectors, NULL);
    MappedSearch search = {.diagnosis = diagnosis};
    arreach(subject, diagnosis->subjects) {
        if (!subject->in_library && load_busy(&subject->load, PART_HOST_LINK) > 0)
            hmput(search.kernels, subject->symbol, ((MappedKernel){subject, 0}));
    }
    if (!search.kernels) return;
    arreach(sample, diagnosis->profile->samples) {
        struct SampleKey key = {sample->pid, sample->correlation, sample->kernel};
        if (sample->correlation) hmput(search.samples, key, sample);
    }
    if (diagnosis->model && diagnosis->model->timed)
        follow_mapped_launches(&search);
    else
        rule_lacks(diagnosis, LACKS_TIMELINE);
    if (search.changes) propose_device_memory(&search);
    hmfree(search.samples);
    hmfree(search.kernels);
}

const Rule rule_mapped_memory = {
    .id = "mapped-memory",
    .meaning = "kernels that use mapped host memory where a copy would move less",
    .example = "examples/zero_copy.cu",
    .run = find_mapped_memory,
    .stage = STAGE_CAUSE};

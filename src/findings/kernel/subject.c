// Gathers each kernel's launches, samples and lines.
#include "findings/kernel/subject.h"

#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "findings/kernel/counts_from.h"
#include "findings/overview/classes.h"
#include "findings/replay/model.h"
#include "profile/source.h"

// Less could come of a clock that is slower than the card's peak.
static const double LEAST_STALL_FACTOR = 1.5;

typedef struct {
    uint64_t blocks;
    int64_t dynamic_shared;
    uint32_t threads;
    Text kernel;
} ShapeKey;

typedef struct {
    Diagnosis *diagnosis;
    struct {
        Text key;
        size_t value;
    } * subjects;
    struct {
        ShapeKey key;
        size_t value;
    } * shapes;
    // The dynamic shared memory of each launch, and with no correlation of the first of its kind.
    struct {
        struct LaunchKey {
            ShapeKey shape;
            uint32_t pid, correlation;
        } key;
        int32_t value;
    } * dynamic_shared;
    struct {
        struct SubjectLineKey {
            Text kernel, file;
            uint32_t line;
        } key;
        size_t value;
    } * lines;
} SubjectIndex;

static Subject *subject_of(SubjectIndex *gathering, Text symbol) {
    Diagnosis *diagnosis = gathering->diagnosis;
    ptrdiff_t at = hmgeti(gathering->subjects, symbol);
    if (at >= 0) return &diagnosis->subjects[gathering->subjects[at].value];
    hmput(gathering->subjects, symbol, arrlenu(diagnosis->subjects));
    Subject subject = {.symbol = symbol,
                       .name = profile_kernel_short_name(diagnosis->profile, symbol),
                       .time = UNKNOWN(Time),
                       .counts = counts_unknown(),
                       .load = load_unknown()};
    subject.in_library = kernel_is_in_library(diagnosis->profile, diagnosis->framework, symbol);
    arreach(parent, diagnosis->profile->untraced_parents) subject.hides_children |=
        parent->kernel == symbol;
    arrput(diagnosis->subjects, subject);
    return &arrlast(diagnosis->subjects);
}

static void set_device(Subject *subject, const Device *device) {
    if (subject->device || !device) return;
    subject->device = device;
    subject->architecture = architecture_find((int)device->major, (int)device->minor);
}

// Of a Kernel or a Sample, but for its dynamic shared memory.
#define SHAPE_KEY(record, symbol)                                                    \
    ((ShapeKey){(uint64_t)(record)->grid_x * (record)->grid_y * (record)->grid_z, 0, \
                (record)->block_x * (record)->block_y * (record)->block_z, symbol})

static LaunchShape *shape_of(SubjectIndex *gathering, ShapeKey key) {
    Subject *subject = subject_of(gathering, key.kernel);
    ptrdiff_t at = hmgeti(gathering->shapes, key);
    if (at >= 0) return &subject->shapes[gathering->shapes[at].value];
    hmput(gathering->shapes, key, arrlenu(subject->shapes));
    LaunchShape shape = {.blocks = (double)key.blocks,
                         .time = UNKNOWN(Time),
                         .counts = counts_unknown(),
                         .load = load_unknown()};
    if (key.threads <= ARCHITECTURE_THREADS_PER_BLOCK) shape.threads = (int)key.threads;
    arrput(subject->shapes, shape);
    return &arrlast(subject->shapes);
}

static LaunchShape *shape_of_launch(SubjectIndex *gathering, const Kernel *kernel) {
    ShapeKey key = SHAPE_KEY(kernel, kernel->name);
    key.dynamic_shared = known_or(kernel->dynamic_shared, 0);
    return shape_of(gathering, key);
}

static void remember_dynamic_shared(SubjectIndex *gathering, const Kernel *kernel) {
    struct LaunchKey first = {.shape = SHAPE_KEY(kernel, kernel->name)};
    struct LaunchKey own = {first.shape, kernel->pid, kernel->correlation};
    int bytes = known_or(kernel->dynamic_shared, 0);
    if (hmgeti(gathering->dynamic_shared, first) < 0)
        hmput(gathering->dynamic_shared, first, bytes);
    if (hmget(gathering->dynamic_shared, first) != bytes && kernel->correlation)
        hmput(gathering->dynamic_shared, own, bytes);
}

static LaunchShape *shape_of_sample(SubjectIndex *gathering, const Sample *sample) {
    ShapeKey key = SHAPE_KEY(sample, sample->kernel);
    struct LaunchKey launch = {key, sample->pid, sample->correlation};
    if (hmgeti(gathering->dynamic_shared, launch) < 0) launch.pid = launch.correlation = 0;
    key.dynamic_shared = hmget(gathering->dynamic_shared, launch);
    return shape_of(gathering, key);
}

static void copy_first_launch(LaunchShape *shape, const Kernel *kernel) {
    shape->needs = (KernelNeeds){.registers = known_or(kernel->registers, 0),
                                 .static_shared = known_or(kernel->static_shared, 0),
                                 .dynamic_shared = known_or(kernel->dynamic_shared, 0)};
    shape->local_bytes = known_or(kernel->local_bytes, 0);
    shape->pid = kernel->pid;
    shape->stream = kernel->stream;
    shape->correlation = kernel->correlation;
    shape->is_child = kernel->child;
}

// Of the parts that are known. Sums of a damaged file's times stay within a Time.
static Time add_saturating(Time sum, Time more) {
    if (more <= 0) return sum;
    sum = known_or(sum, 0);
    return more > INT64_MAX - sum ? INT64_MAX : sum + more;
}

static void gather_launches(SubjectIndex *gathering) {
    const Profile *profile = gathering->diagnosis->profile;
    struct {
        uint64_t key;        // a process and a device
        const Kernel *value; // of those begun there, the one that ends last
    } *running = NULL;
    arreach(kernel, profile->kernels) {
        if (!kernel->name) continue;
        if (profile->samples) remember_dynamic_shared(gathering, kernel);
        LaunchShape *shape = shape_of_launch(gathering, kernel);
        if (!shape->launches++) copy_first_launch(shape, kernel);
        shape->in_several_streams |= kernel->stream != shape->stream;
        if (!is_known(DURATION(kernel))) continue;
        shape->time = add_saturating(shape->time, DURATION(kernel));
        shape->timed++;

        uint64_t place = pair_key(kernel->pid, kernel->device);
        const Kernel *other = hmget(running, place);
        if (!other || kernel->end > other->end) hmput(running, place, kernel);
        if (!other || other->end <= kernel->start) continue;
        Time both = (other->end < kernel->end ? other->end : kernel->end) - kernel->start;
        shape->overlapped = add_saturating(shape->overlapped, both);
        shape = shape_of_launch(gathering, other);
        shape->overlapped = add_saturating(shape->overlapped, both);
    }
    hmfree(running);
}

static void gather_totals(SubjectIndex *gathering) {
    const Profile *profile = gathering->diagnosis->profile;
    arreach(total, profile->totals) {
        if (total->kind != TOTAL_KERNEL || !total->name) continue;
        Subject *subject = subject_of(gathering, total->name);
        subject->launches = add_saturating(subject->launches, total->calls);
        subject->time = add_saturating(subject->time, total->time);
        set_device(subject, profile_device(profile, total->pid, total->device));
    }
    arreach(total, profile->metric_totals) {
        Subject *subject = subject_of(gathering, total->kernel);
        if (subject->launches < total->launches) subject->launches = total->launches;
    }
}

// Unknown if the sample lacks it, or it is too large for what it counts.
static double launch_counter(const Diagnosis *diagnosis, const Sample *sample, const char *name,
                             double limit) {
    double value;
    bool given = metrics_of_sample(diagnosis->metrics, sample, name, &value, NULL);
    return given && value >= 0 && value < limit ? value : UNKNOWN(double);
}

// Where launches have no Kernel records, their sample says what those would.
static LaunchShape *shape_of_untraced(SubjectIndex *gathering, const Sample *sample,
                                      double launches) {
    const char *const names[] = {COUNTER_REGISTERS, COUNTER_STATIC_SHARED, COUNTER_DYNAMIC_SHARED};
    int32_t needs[COUNT_OF(names)];
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        double value = launch_counter(gathering->diagnosis, sample, names[i], INT32_MAX);
        needs[i] = (int32_t)known_or(value, -1);
    }
    ShapeKey key = SHAPE_KEY(sample, sample->kernel);
    key.dynamic_shared = known_or(needs[2], 0);
    LaunchShape *shape = shape_of(gathering, key);
    if (!shape->launches)
        copy_first_launch(shape, &(Kernel){.pid = sample->pid,
                                           .stream = sample->stream,
                                           .registers = needs[0],
                                           .static_shared = needs[1],
                                           .dynamic_shared = needs[2]});
    shape->launches += (int64_t)launches;
    // Such launches were run one at a time, so only their streams show that they may run together.
    shape->in_several_streams |= sample->stream != shape->stream;
    double time = launches * launch_counter(gathering->diagnosis, sample, COUNTER_TIME, 0x1p52);
    if (time < 0x1p62) shape->time = add_saturating(shape->time, (Time)time);
    if (shape->in_several_streams) shape->overlapped = shape->time;
    return shape;
}

// What the rules on a launch's shape may go by, where its counters are another tool's choice. They
// advise more with a load than without, and count on knowing a kernel for the tensor cores. So
// without that, a load may only show that there is nothing to gain.
static Load load_for_shape(const Diagnosis *diagnosis, const Sample *sample, Load load,
                           const Counts *counts) {
    enum { SURELY_PRODUCTS = 10 };
    if (is_known(load_busy(&load, load_busiest(&load))) &&
        (counts_tensor_element_bits(counts) ||
         100 * load_busy(&load, PART_TENSOR) < SURELY_PRODUCTS))
        return load;
    double busy = fmax(launch_counter(diagnosis, sample, COUNTER_SM_BUSY, INFINITY),
                       launch_counter(diagnosis, sample, COUNTER_MEMORY_BUSY, INFINITY)) /
                  100;
    if (!(busy >= LOAD_SATURATED)) return load_unknown();
    Load coarse = {.clocks = 1};
    coarse.busy[PART_MEMORY] = fmin(busy, 1);
    return coarse;
}

static void gather_samples(SubjectIndex *gathering) {
    const Diagnosis *diagnosis = gathering->diagnosis;
    arreach(sample, diagnosis->profile->samples) {
        double untraced = launch_counter(diagnosis, sample, COUNTER_UNTRACED_LAUNCHES, 0x1p32);
        LaunchShape *shape = untraced >= 1 ? shape_of_untraced(gathering, sample, untraced)
                                           : shape_of_sample(gathering, sample);
        int64_t launches = untraced >= 1 ? (int64_t)untraced : 1;
        Counts counts = counts_from_sample(diagnosis->metrics, sample);
        const Device *device = profile_device(diagnosis->profile, sample->pid, sample->device);
        Load load = load_from_sample(diagnosis->metrics, sample, device);
        Subject *subject = subject_of(gathering, sample->kernel);
        if (untraced >= 1) {
            load_add(&subject->load, &load, untraced);
            load = load_for_shape(diagnosis, sample, load, &counts);
            shape->is_untraced = true;
        }
        counts_add(&shape->counts, &counts, (double)launches);
        load_add(&shape->load, &load, (double)launches);
        shape->samples += launches;
        if (sample->source != SOURCE_MEASURED) subject->load_source = SOURCE_ESTIMATED;
        double ns;
        if (diagnosis->model && diagnosis->model->broods &&
            metrics_of_sample(diagnosis->metrics, sample, COUNTER_TIME, &ns, NULL))
            shape->sampled_ns += ns;
        set_device(subject, device);
        Variant variant = {.key = {counts, sample->block_x, sample->block_y}};
        if (hmgeti(subject->variants, variant.key) < 0) hmputs(subject->variants, variant);
        hmgetp(subject->variants, variant.key)->launches += launches;
    }
}

static void gather_lines(SubjectIndex *gathering) {
    const Profile *profile = gathering->diagnosis->profile;
    Text names[COUNT_KINDS];
    for (int i = 0; i < COUNT_KINDS; i++) names[i] = profile_find_text(profile, count_name(i));
    Text host_sectors = profile_find_text(profile, COUNTER_HOST_SECTORS);
    arreach(record, profile->line_counts) {
        int count = 0;
        while (count < COUNT_KINDS && names[count] != record->name) count++;
        if (!record->name || (count == COUNT_KINDS && record->name != host_sectors)) continue;
        Subject *subject = subject_of(gathering, record->kernel);
        struct SubjectLineKey key = {record->kernel, record->file, record->line};
        if (hmgeti(gathering->lines, key) < 0) {
            hmput(gathering->lines, key, arrlenu(subject->lines));
            arrput(subject->lines, ((Line){.file = record->file, .line = record->line}));
        }
        Line *line = &subject->lines[hmget(gathering->lines, key)];
        *(count < COUNT_KINDS ? &line->counts.of[count] : &line->host_sectors) += record->value;
    }
}

// A launch that waits for managed pages takes far longer than its counters show. That time is
// managed-faults' to report, and no change to the kernel shortens it. Nor is a parent's time in
// launches that of its own code.
static void leave_out_waits(Subject *subject) {
    if (!subject->device || !subject->device->clock_khz) return;
    arreach(shape, subject->shapes) {
        double sampled = shape->sampled_ns > 0
                             ? shape->sampled_ns
                             : shape->load.clocks * 1e6 / subject->device->clock_khz;
        double own = sampled / (double)shape->samples * (double)shape->launches;
        if (!(own >= 1 && as_double(shape->time) > LEAST_STALL_FACTOR * own) ||
            subject->time < shape->time)
            continue;
        subject->time -= shape->time - (Time)own;
        shape->time = (Time)own;
    }
}

// Each shape's samples stand for all of its launches.
static void sum_shapes(Subject *subject) {
    int64_t launches = 0;
    Time time = UNKNOWN(Time);
    arreach(shape, subject->shapes) {
        // The others had not ended when the run was stopped.
        if (shape->timed && !shape->is_untraced) shape->launches = shape->timed;
        if (shape->launches < shape->samples) shape->launches = shape->samples;
        time = add_saturating(time, shape->time);
        launches += shape->launches;
        if (!shape->samples) continue;
        double weight = (double)shape->launches / (double)shape->samples;
        subject->counted_launches += (double)shape->launches;
        counts_scale(&shape->counts, weight);
        counts_add(&subject->counts, &shape->counts, 1);
        if (!shape->is_untraced) load_add(&subject->load, &shape->load, weight);
    }
    if (subject->launches < launches) subject->launches = launches;
    if (arrlen(subject->shapes) && subject->shapes->timed)
        subject->time = known_or(subject->time, time);
}

double lines_sum(const Subject *subject, Count count) {
    double sum = 0;
    arreach(line, subject->lines) sum += line->counts.of[count];
    return sum;
}

// Lines may have been counted on other launches than the kernel's totals were.
static void scale_lines(Subject *subject) {
    double factor = subject->counts.of[COUNT_INSTRUCTIONS] / lines_sum(subject, COUNT_INSTRUCTIONS);
    if (!isfinite(factor)) return;
    arreach(line, subject->lines) counts_scale(&line->counts, factor);
}

static void complete_subject(const Diagnosis *diagnosis, Subject *subject) {
    sum_shapes(subject);
    if (diagnosis->profile->managed || (diagnosis->model && diagnosis->model->broods))
        leave_out_waits(subject);
    if (counts_steps(&subject->counts) == 0 &&
        profile_has_trait(diagnosis->profile, TRAIT_READY_METRICS)) {
        Counts launch = counts_from_nvprof(diagnosis->metrics, subject->symbol);
        counts_add(&subject->counts, &launch, (double)subject->launches);
    }
    scale_lines(subject);
    if (!counts_are_close(&subject->counts))
        arreach(line, subject->lines) counts_estimate_scattered(&line->counts, USUAL_BYTES);
    // By line, the hardware tells conversions of doubles from the others.
    if (subject->lines)
        subject->counts.of[COUNT_DOUBLE_CONVERSIONS] = lines_sum(subject, COUNT_DOUBLE_CONVERSIONS);
}

static void set_importance(Subject *subjects) {
    double time = 0, steps = 0;
    arreach(subject, subjects) {
        time += (double)known_or(subject->time, 0);
        steps += counts_steps(&subject->counts);
    }
    arreach(subject, subjects) {
        subject->importance = time > 0    ? (double)known_or(subject->time, 0) / time
                              : steps > 0 ? counts_steps(&subject->counts) / steps
                                          : 1;
    }
}

// Instances of one template get their arguments, where those are short enough to read.
static void tell_instances_apart(Diagnosis *diagnosis) {
    enum { LONGEST_ARGUMENTS = 40 };
    struct {
        const char *key;
        int value;
    } *uses = NULL;
    arreach(subject, diagnosis->subjects) {
        int count = shget(uses, subject->name) + 1;
        shput(uses, subject->name, count);
    }
    arreach(subject, diagnosis->subjects) {
        const char *whole = profile_kernel_name(diagnosis->profile, subject->symbol);
        const char *start = strchr(whole, '<'), *end = start ? strstr(start, ">(") : NULL;
        if (shget(uses, subject->name) > 1 && end && end - start < LONGEST_ARGUMENTS)
            subject->name =
                arena_printf(diagnosis->arena, "%s%.*s>", subject->name, (int)(end - start), start);
    }
    shfree(uses);
}

// Its lines are all a package's. Or it has none, and is built into CuPy: what CuPy loads for the
// user goes through its module for the driver.
static bool is_python_packages_kernel(const Diagnosis *diagnosis, const Subject *subject) {
    const Profile *profile = diagnosis->profile;
    const LaunchLine *launches = script_lines_of_kernel(diagnosis->launch_lines, subject->symbol);
    bool has_lines = false;
    arreach(line, launches ? subject->lines : NULL) {
        if (line->file && !script_file_is_packages(profile_string(profile, line->file)))
            return false;
        has_lines |= line->file != 0;
    }
    return has_lines ||
           (launches && script_stack_of_site(profile, launches->site) == STACK_CUPY &&
            !strstr(profile_string(profile, launches->site->module), "/cuda/api/driver"));
}

void subjects_gather(Diagnosis *diagnosis) {
    SubjectIndex gathering = {.diagnosis = diagnosis};
    gather_totals(&gathering);
    gather_launches(&gathering);
    gather_samples(&gathering);
    gather_lines(&gathering);
    arreach(subject, diagnosis->subjects) {
        subject->in_library |= is_python_packages_kernel(diagnosis, subject);
        complete_subject(diagnosis, subject);
    }
    set_importance(diagnosis->subjects);
    tell_instances_apart(diagnosis);
    hmfree(gathering.subjects);
    hmfree(gathering.shapes);
    hmfree(gathering.dynamic_shared);
    hmfree(gathering.lines);
}

void subjects_free(Diagnosis *diagnosis) {
    arreach(subject, diagnosis->subjects) {
        arrfree(subject->shapes);
        hmfree(subject->variants);
        arrfree(subject->lines);
    }
    arrfree(diagnosis->subjects);
}

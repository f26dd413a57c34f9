// The scheduler: the order and the times of work in random programs, and the pool of threads.
#include <dirent.h>
#include <stdlib.h>
#include <unistd.h>

#include "bare_device.h"
#include "device/calls/contexts.h"
#include "device/platform.h"

// Work that does not end until it is opened.
typedef struct {
    atomic_bool open, started;
    Time lasts; // on the clock
} Gate;

static Time wait_at_gate(const HostWork *host, cudaError_t fault, Time start) {
    (void)fault, (void)start;
    Gate *gate = host->data;
    gate->started = true;
    while (!gate->open) usleep(20);
    return gate->lasts;
}

static Task *queue_gate(Queue *queue, Gate *gate) {
    DeviceWork work = {.kind = WORK_HOST, .host = {.invoke = wait_at_gate, .data = gate}};
    return queue_add(&caller, queue, work, SUBMIT_ASYNC);
}

static Queue *new_stream(Context *context, unsigned flags) {
    Queue *queue;
    assert_ok(stream_create(context, flags, 0, &queue));
    return queue;
}

// ---- Random programs, beside a model that compares every pair of steps ----

enum { SECOND = 1000 * 1000 * 1000, SEEDS = 60, STEPS = 40, STREAMS = 5, EVENTS = 2 };
typedef enum { GATE, RECORD, AWAIT } StepKind;

typedef struct {
    StepKind kind;
    int stream, mark; // `mark` is the step that an AWAIT follows, or -1
    Task *task;
    Gate gate;
    bool done; // by the model
} Step;

// Stream 0 is the legacy one, 1 and 2 are blocking, and the rest are not.
static bool streams_are_ordered(int one, int other) {
    return one == other || (one <= 2 && other <= 2 && (!one || !other));
}

static bool model_says_ready(const Step *steps, int index) {
    for (int i = 0; i < index; i++)
        if (!steps[i].done &&
            (streams_are_ordered(steps[i].stream, steps[index].stream) || i == steps[index].mark))
            return false;
    return true;
}

static void let_workers_run(void) {
    pthread_mutex_unlock(&device_lock);
    usleep(20);
    pthread_mutex_lock(&device_lock);
}

// Exactly what the model allows has started, or soon does.
static void compare_with_model(Step *steps, int count) {
    for (int i = 0; i < count; i++) {
        bool ready = model_says_ready(steps, i);
        if (steps[i].kind != GATE) steps[i].done = ready;
        while (steps[i].kind == GATE && ready && !steps[i].gate.started) let_workers_run();
    }
    for (int i = 0; i < count; i++) {
        assert_int_equal(task_is_done(steps[i].task), steps[i].done);
        if (steps[i].kind == GATE)
            assert_int_equal(steps[i].gate.started, model_says_ready(steps, i));
    }
}

// Gates last whole seconds, beside which the costs of calls vanish.
static void compare_times_with_model(const Step *steps, Time began) {
    Time ends[STEPS];
    for (int i = 0; i < STEPS; i++) {
        ends[i] = 0;
        for (int j = 0; j < i; j++)
            if (ends[j] > ends[i] &&
                (streams_are_ordered(steps[j].stream, steps[i].stream) || j == steps[i].mark))
                ends[i] = ends[j];
        ends[i] += steps[i].gate.lasts;
        assert_true(steps[i].task->timed);
        assert_in_range(steps[i].task->end - began, ends[i], ends[i] + SECOND / 100);
    }
}

static void open_some_gate(Step *steps, int count, unsigned *seed) {
    for (int tries = 0, i = rand_r(seed) % count; tries < count; tries++, i = (i + 1) % count) {
        if (steps[i].done || !steps[i].gate.started) continue;
        steps[i].gate.open = steps[i].done = true;
        return task_wait(steps[i].task);
    }
}

static void run_random_program(unsigned seed) {
    Context *context = context_new(0);
    Queue *queues[STREAMS] = {queue_legacy(context)};
    for (int i = 1; i < STREAMS; i++) queues[i] = new_stream(context, i > 2);
    Event *events[EVENTS];
    int marks[EVENTS];
    for (int i = 0; i < EVENTS; i++) marks[i] = -1, assert_ok(event_new(context, 0, &events[i]));

    Step steps[STEPS] = {0};
    Time began = caller.now;
    for (int i = 0; i < STEPS; i++) {
        Step *step = &steps[i];
        int event = rand_r(&seed) % EVENTS;
        step->kind = rand_r(&seed) % 2 ? GATE : rand_r(&seed) % 2 ? RECORD : AWAIT;
        step->stream = rand_r(&seed) % STREAMS;
        step->mark = step->kind == AWAIT ? marks[event] : -1;
        Queue *queue = queues[step->stream];
        if (step->kind == GATE) step->gate.lasts = (1 + rand_r(&seed) % 9) * (Time)SECOND;
        if (step->kind == GATE) task_release(queue_gate(queue, &step->gate));
        if (step->kind == RECORD) event_mark(&caller, events[event], queue), marks[event] = i;
        if (step->kind == AWAIT) event_await(&caller, events[event], queue);
        step->task = task_keep(queue->last);
        compare_with_model(steps, i + 1);
        if (rand_r(&seed) % 3 == 0)
            open_some_gate(steps, i + 1, &seed), compare_with_model(steps, i + 1);
    }
    while (!tasks_are_all_done())
        open_some_gate(steps, STEPS, &seed), compare_with_model(steps, STEPS);

    compare_times_with_model(steps, began);
    for (int i = 0; i < STEPS; i++) assert_true(steps[i].done), task_release(steps[i].task);
    for (int i = 0; i < EVENTS; i++) event_free(events[i]);
    for (int i = 1; i < STREAMS; i++) stream_destroy(queues[i]);
}

static void work_starts_when_the_rules_allow_and_no_sooner(void **state) {
    (void)state;
    for (unsigned seed = 1; seed <= SEEDS; seed++) run_random_program(seed);
}

// ---- The pool ----

static int thread_count(void) {
    DIR *tasks = opendir("/proc/self/task");
    int count = -2;
    while (readdir(tasks)) count++;
    closedir(tasks);
    return count;
}

// Every stream's work blocks until a kernel that was queued after all of them has run.
static void ten_thousand_blocked_streams_take_few_threads_and_stop_no_kernel(void **state) {
    (void)state;
    Context *context = context_new(0);
    Gate gate = {0};
    for (int i = 0; i < 10000; i++) {
        Queue *queue = new_stream(context, cudaStreamDefault);
        task_release(queue_gate(queue, &gate));
        stream_destroy(queue);
    }
    Queue *last = new_stream(context, cudaStreamDefault);
    int *result = pinned_ints(context, 1);
    assert_ok(launch_kernel(last, "store", address_of(result)));
    assert_ok(stream_synchronize(&caller, last, true));
    assert_int_equal(*result, 1);
    assert_in_range(thread_count(), 2, 40);
    assert_int_equal(status_code(stream_synchronize(&caller, queue_legacy(context), false)),
                     cudaErrorNotReady);
    gate.open = true;
    assert_ok(context_synchronize(&caller, context));
    assert_true(tasks_are_all_done());
}

static void kernels_that_wait_for_each_other_all_get_to_run(void **state) {
    (void)state;
    enum { KERNELS = 12 };
    Context *context = context_new(0);
    int *meeting = pinned_ints(context, 2);
    meeting[1] = KERNELS;
    for (int i = 0; i < KERNELS; i++)
        assert_ok(
            launch_kernel(new_stream(context, cudaStreamDefault), "meet", address_of(meeting)));
    assert_ok(context_synchronize(&caller, context));
    assert_int_equal(meeting[0], KERNELS);
}

int main(void) {
    alarm(120); // a wrong order shows as a hang
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(work_starts_when_the_rules_allow_and_no_sooner),
        cmocka_unit_test(ten_thousand_blocked_streams_take_few_threads_and_stop_no_kernel),
        cmocka_unit_test(kernels_that_wait_for_each_other_all_get_to_run),
    };
    return cmocka_run_group_tests(tests, start_device, stop_device);
}

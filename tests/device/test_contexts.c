// Several contexts on one device: what each has of its own, and what they share.
#include "bare_device.h"
#include "device/calls/contexts.h"
#include "device/calls/memory.h"
#include "device/platform.h"

static int counter_in(Context *context) {
    SoftAllocation *variable;
    assert_ok(context_synchronize(&caller, context));
    assert_ok(variable_load(test_library(), "counter", context, &variable));
    return *(int *)variable->host;
}

static void each_has_its_own_variables(void **state) {
    (void)state;
    Context *one = context_new(0), *other = context_new(0);
    assert_int_not_equal(one->id, other->id);
    for (int i = 0; i < 3; i++) assert_ok(launch_kernel(queue_legacy(i ? one : other), "count", 0));
    assert_int_equal(counter_in(one), 2);
    assert_int_equal(counter_in(other), 1);
    context_reset(&caller, one);
    assert_int_equal(counter_in(one), 0);
    assert_int_equal(counter_in(other), 1);
}

static void a_fault_stops_only_its_own_context(void **state) {
    (void)state;
    Context *one = context_new(0), *other = context_new(0);
    int *result = pinned_ints(other, 1);
    assert_ok(launch_kernel(queue_legacy(one), "store", 16));
    assert_int_equal(status_code(context_synchronize(&caller, one)), cudaErrorIllegalAddress);
    assert_int_equal(status_code(context_start(one)), cudaErrorIllegalAddress);
    assert_ok(launch_kernel(queue_legacy(other), "store", address_of(result)));
    assert_ok(context_synchronize(&caller, other));
    assert_int_equal(*result, 1);
}

// Neither kernel ends before the other has started.
static void their_default_streams_do_not_wait_for_each_other(void **state) {
    (void)state;
    Context *one = context_new(0), *other = context_new(0);
    int *meeting = pinned_ints(one, 2);
    meeting[1] = 2;
    assert_ok(launch_kernel(queue_legacy(one), "meet", address_of(meeting)));
    assert_ok(launch_kernel(queue_legacy(other), "meet", address_of(meeting)));
    queues_wait_everywhere(&caller);
    assert_int_equal(meeting[0], 2);
}

static void they_share_the_devices_memory_but_free_only_their_own(void **state) {
    (void)state;
    Context *one = context_new(0), *other = context_new(0);
    uint64_t room = device_free_bytes(0);
    SoftAllocation *large, *small, *refused;
    assert_ok(memory_allocate(&caller, one, MEMORY_DEVICE, 3 << 20, &large));
    assert_ok(memory_allocate(&caller, other, MEMORY_DEVICE, 1 << 20, &small));
    Status full = memory_allocate(&caller, other, MEMORY_DEVICE, room - (2 << 20), &refused);
    assert_int_equal(status_code(full), cudaErrorMemoryAllocation);
    assert_non_null(full->reason);
    context_reset(&caller, one);
    assert_true(large->freed);
    assert_false(small->freed);
    assert_int_equal(device_free_bytes(0), room - (1 << 20));
}

static void what_the_code_lacks_is_refused_by_name(void **state) {
    (void)state;
    Context *context = context_primary(0);
    Function *function;
    SoftAllocation *variable;
    assert_int_equal(status_code(launch_kernel(queue_legacy(context), "absent", 0)),
                     cudaErrorInvalidPtx);
    assert_int_equal(status_code(variable_load(test_library(), "absent", context, &variable)),
                     cudaErrorInvalidSymbol);
    LibraryKernel *in_garbage =
        library_kernel(library_new("neither PTX nor a fat binary"), "store");
    assert_int_equal(status_code(function_load(in_garbage, context, &function)),
                     cudaErrorInvalidKernelImage);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_has_its_own_variables),
        cmocka_unit_test(a_fault_stops_only_its_own_context),
        cmocka_unit_test(their_default_streams_do_not_wait_for_each_other),
        cmocka_unit_test(they_share_the_devices_memory_but_free_only_their_own),
        cmocka_unit_test(what_the_code_lacks_is_refused_by_name),
    };
    return cmocka_run_group_tests(tests, start_device, stop_device);
}

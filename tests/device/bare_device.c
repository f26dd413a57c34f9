#include "bare_device.h"

#include "device/calls/memory.h"
#include "device/objects/launch.h"
#include "device/platform.h"

DeviceCaller caller = {.name = "test"};

#define KERNEL(name, body)                                \
    ".visible .entry " name "(.param .u64 p) {\n"         \
    ".reg .b64 %a; .reg .b32 %x, %y; .reg .pred %more;\n" \
    "ld.param.u64 %a, [p];\n" body "\nret; }\n"

static const char PTX[] =
    ".version 8.0\n.target sm_75\n.address_size 64\n.visible .global .u32 counter;\n" //
    KERNEL("store", "st.global.u32 [%a], 1;")                                         //
    KERNEL("count", "atom.global.add.u32 %x, [counter], 1;")                          //
    KERNEL("meet", "atom.global.add.u32 %x, [%a], 1; ld.global.u32 %y, [%a+4];\n"
                   "again: atom.global.add.u32 %x, [%a], 0;\n"
                   "setp.lt.u32 %more, %x, %y; @%more bra again;");

int start_device(void **state) {
    (void)state;
    Error error;
    platform = (Platform){.model = model_find("t4", &error), .device_count = 1};
    context_new(0);
    return pthread_mutex_lock(&device_lock);
}

int stop_device(void **state) {
    (void)state;
    return pthread_mutex_unlock(&device_lock);
}

Library *test_library(void) {
    static Library *library;
    if (!library) library = library_new(PTX);
    return library;
}

Status launch_kernel(Queue *queue, const char *name, uint64_t pointer) {
    LaunchRequest request = {
        .grid = {1, 1, 1}, .block = {1, 1, 1}, .arguments = (void *[]){&pointer}};
    DeviceWork work;
    TRY(function_load(library_kernel(test_library(), name), queue->context, &request.function));
    return launch_describe(&request, &work) ?: stream_submit_launch(&caller, queue, work);
}

int *pinned_ints(Context *context, size_t count) {
    SoftAllocation *memory;
    assert_ok(memory_allocate(&caller, context, MEMORY_PINNED, count * sizeof(int), &memory));
    return pointer_to(memory->address);
}

// See small_kernel.h.
#include "soft/small_kernel.h"

#include <sched.h>
#include <string.h>

#include "base/memory.h"
#include "unit.h"

static const char start[] =
    ".version 8.0\n.target sm_90\n.address_size 64\n.file 1 \"small.cu\"\n"
    ".entry small(.param .u64 a, .param .u64 b) {\n"
    ".reg .pred %p<8>; .reg .b32 %t, %i, %r<32>; .reg .f32 %f<8>; .reg .b64 %a, %b, %rd<16>;\n"
    "ld.param.u64 %a, [a]; ld.param.u64 %b, [b]; mov.u32 %t, %tid.x;\n"
    "{ .reg .b32 x, n; mov.u32 x, %ctaid.x; mov.u32 n, %ntid.x; mad.lo.u32 %i, x, n, %t; }\n";

void small_open(SmallKernel *kernel, const char *isa, size_t buffer_bytes, const char *format,
                ...) {
    va_list arguments;
    va_start(arguments, format);
    char *body = xvasprintf(format, arguments);
    va_end(arguments);
    char *text = xasprintf("%s%s\n}", start, body);
    Error error;
    setenv("WARPSIGHT_SOFT_ISA", isa, true);
    *kernel = (SmallKernel){.program = soft_load(&(SoftSource){text, strlen(text)}, 1, 0, &error)};
    free(text);
    free(body);
    kernel->launch = (SoftLaunch){
        .kernel = kernel->program ? soft_kernel(kernel->program, "small", &error) : NULL,
        .grid = {1, 1, 1},
        .block = {32, 1, 1},
        .parameters = kernel->addresses,
        .sm_count = 4,
        .resident_blocks = 64,
        .counting = true,
        .lockstep = LOCKSTEP_IF_IT_CAN};
    if (!kernel->launch.kernel) fail_msg("%s", error.message);
    for (int i = 0; i < SMALL_BUFFERS; i++) {
        kernel->buffers[i] = soft_allocate(MEMORY_DEVICE, 0, buffer_bytes);
        kernel->addresses[i] = kernel->buffers[i]->address;
    }
}

void small_run(SmallKernel *kernel, SoftStatus status) {
    soft_result_free(&kernel->result);
    cpu_set_t all, one;
    assert_int_equal(sched_getaffinity(0, sizeof all, &all), 0);
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    assert_int_equal(sched_setaffinity(0, sizeof one, kernel->on_one_core ? &one : &all), 0);
    soft_launch(&kernel->launch, &kernel->result);
    sched_setaffinity(0, sizeof all, &all);
    if (kernel->result.fault.status != status)
        fail_msg("status %d, not %d: %s", kernel->result.fault.status, status,
                 kernel->result.fault.text);
}

void small_close(SmallKernel *kernel) {
    soft_result_free(&kernel->result);
    soft_unload(kernel->program);
    for (int i = 0; i < SMALL_BUFFERS; i++) soft_free(kernel->buffers[i]);
}

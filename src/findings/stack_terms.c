// Two tables: whole fixes, where a stack's remedy is another; and phrases, where only its names
// are. CuPy, PyCUDA and cuda.core take kernels in CUDA C, so for them only host code differs.
#include "findings/stack_terms.h"

#include <string.h>

#include "base/memory.h"

enum {
    CUPY = 1 << STACK_CUPY,
    NUMBA = 1 << STACK_NUMBA,
    PYCUDA = 1 << STACK_PYCUDA,
    CORE = 1 << STACK_CUDA_CORE,
    TRITON = 1 << STACK_TRITON
};
enum { ANY_STACK = CUPY | NUMBA | PYCUDA | CORE | TRITON };

// The first row that fits counts. It fits a fix that has the `mark`, or any if that is empty.
static const struct {
    const char *subject;
    unsigned stacks;
    const char *mark, *fix;
} fixes[] = {
    {"alloc-in-loop", CUPY, "allocate once",
     "let CuPy's memory pool keep its blocks: do not turn it off with set_allocator(None), or call "
     "free_all_blocks() in the loop. Or allocate once, and pass out=."},
    {"alloc-in-loop", NUMBA, "allocate once",
     "make the arrays once, before the loop, with cuda.device_array() or cuda.to_device(), and "
     "fill them with copy_to_device(). A NumPy array that is passed to a kernel is allocated and "
     "copied again at each launch."},
    {"alloc-in-loop", PYCUDA, "allocate once",
     "allocate once before the loop, or from a pycuda.tools.DeviceMemoryPool, which gpuarray takes "
     "as allocator=. In() and Out() allocate at each launch."},
    {"alloc-in-loop", CORE, "allocate once",
     "allocate once before the loop, or from the device's pool, with Device.allocate()."},
    {"small-copies", CUPY, "",
     "keep single values on the GPU: float(x), x.item(), print(x) and `if x:` each copy and wait. "
     "Gather results in an array and read it once, and join small uploads with numpy.concatenate. "
     "A timer that relies on a copy's wait needs events instead."},
    {"small-copies", NUMBA, "",
     "copy whole arrays, once: indexing a device array from the host is a copy, and so is passing "
     "a NumPy array to a kernel. Pass single values as scalar arguments, and keep results on the "
     "device until the end. A timer that relies on a copy's wait needs events instead."},
    {"pageable-copy", NUMBA, "",
     "keep the data on the device with cuda.to_device(): a NumPy array that is passed to a kernel "
     "is copied there and back at each launch. Make what has to travel with cuda.pinned_array(), "
     "once, outside any loop. Copies in a stream then return at once, so wait for them before you "
     "touch the array or read a timer."},
    {"launch-bound", CUPY, "",
     "do more in each kernel: work on whole arrays, and join a chain of operations with "
     "cupy.fuse() or an ElementwiseKernel. If the launches repeat on the same arrays, capture them "
     "once with stream.begin_capture(), and launch that graph."},
    {"launch-bound", NUMBA | PYCUDA, "",
     "merge the kernels into fewer, larger ones, or move the loop into the kernel."},
    {"launch-bound", TRITON, "",
     "merge the kernels into one, or give the loop's rounds to one launch as a further axis of the "
     "grid."},
    {"slow-query", NUMBA, "keep count",
     "call get_memory_info() before the loop, or only every so many rounds."},
    {"uncoalesced", TRITON, "",
     "let the offsets of a tl.load or tl.store run along the tensor's contiguous axis: tl.arange "
     "times a stride of 1. Load a 2D block to go across it, or make the tensor .contiguous() "
     "first."},
    {"bank-conflict", TRITON, "",
     "Triton lays shared memory out itself. Try other block sizes and num_warps with "
     "triton.autotune, and do without tl.trans and tl.reshape where you can."},
    {"divergence", TRITON, "",
     "use a block that is nearer to the data's size, so that fewer elements are masked off, or "
     "fewer num_warps for a small block."},
    {"atomic-contention", TRITON, "",
     "reduce the block with tl.sum first, and make one tl.atomic_add of the total. Let each "
     "program loop over several blocks, so that the totals are few."},
    {"local-memory", TRITON, "keep the argument",
     "keep the argument of tl.sin and tl.cos under 100,000, for instance by taking whole turns off "
     "it first."},
    {"local-memory", TRITON, "",
     "keep fewer values alive in each thread: use smaller blocks, or more num_warps."},
    {"low-occupancy", TRITON, "shared memory",
     "lower num_stages, or use smaller blocks; triton.autotune can choose."},
    {"low-occupancy", TRITON, "",
     "change num_warps, or use smaller blocks so that a thread needs fewer registers; "
     "triton.autotune can choose."},
    {"low-reuse", TRITON, "",
     "let each program make a larger tile of the result (64 by 64 or more), with tl.dot on tiles "
     "of the inputs."},
    {"small-grid", TRITON, "",
     "launch more programs, so that each SM has several: use smaller blocks, split a long sum "
     "among programs, or batch several small launches into one."},
    {"double-precision", TRITON, "constants",
     "keep the values in tl.float32: make the tensors float32, and cast with .to(tl.float32), "
     "unless the precision is meant."},
    {"double-precision", NUMBA, "constants",
     "write constants as float32(0.5) and keep the arrays in float32, unless the precision is "
     "meant: a Python float is a double, and so is a float32 times an int64."},
    {"race", TRITON, "",
     "let each element be written by one program only, or update it with tl.atomic_add and its "
     "kin. Within a program, put tl.debug_barrier() between a store and a load of the same "
     "memory."},
};

// In this order, so a phrase goes before any that it contains.
static const struct {
    unsigned stacks;
    const char *from, *to;
} phrases[] = {
    // Python raises an exception, and has no launch brackets.
    {ANY_STACK, "Check cudaGetLastError() after every launch.",
     "The stack raises an exception for it."},
    {ANY_STACK, "Check what every call returns.", "The stack raises an exception for it."},
    {ANY_STACK, ", and cudaGetLastError() checks a launch without waiting", ""},
    {ANY_STACK, ", or use cudaMemcpy2D for rows", ""},
    {ANY_STACK, "cudaStreamNonBlocking and --default-stream per-thread also end",
     "Streams that do not block also end"},
    {ANY_STACK, "the Async form of a copy or memset", "a copy or fill that takes a stream"},
    {ANY_STACK, "cudaDevAttrMultiProcessorCount", "the device's number of SMs"},
    {ANY_STACK, "cudaDeviceEnablePeerAccess()", "the context's function that enables peer access"},
    {ANY_STACK, ", and copy with cudaMemcpyPeer(), which may return before the copy ends",
     ", and copy from device to device"},
    {ANY_STACK, "cudaMemcpyAsync()", "copies in that stream"},
    {ANY_STACK, "cudaMemAdviseSetReadMostly", "the advice read-mostly"},
    {ANY_STACK,
     ", or use cudaDeviceGetAttribute() for the one field that you need, unless that is a clock "
     "rate",
     ""},
    {ANY_STACK, "a cudaMemset", "a fill"},
    {ANY_STACK, "clear them with cudaMemset", "make the array with zeros"},
    {ANY_STACK, " (cudaMalloc)", ""},
    {ANY_STACK, "cudaStreamSynchronize", "synchronize()"},
    {ANY_STACK, "cudaEventSynchronize", "synchronize()"},
    {ANY_STACK, "call cudaSetDevice() or cudaInitDevice() first", "make a small array first"},
    {CUPY, "<<<blocks, 256>>>", "kernel((blocks,), (256,), arguments)"},
    {NUMBA, "<<<blocks, 256>>>", "kernel[blocks, 256]"},
    {PYCUDA, "<<<blocks, 256>>>: the grid comes first", "block=(256, 1, 1), grid=(blocks, 1)"},
    {CORE, "<<<blocks, 256>>>: the grid comes first", "LaunchConfig(grid=blocks, block=256)"},
    {CUPY, "cudaMallocHost(), or pin it with cudaHostRegister()", "cupyx.empty_pinned()"},
    {PYCUDA, "cudaMallocHost(), or pin it with cudaHostRegister()",
     "pagelocked_empty(), or pin it with register_host_memory()"},
    {CORE, "cudaMallocHost(), or pin it with cudaHostRegister()", "a LegacyPinnedMemoryResource"},
    {CUPY, "cudaDeviceSynchronize", "cupy.cuda.Device().synchronize()"},
    {NUMBA, "cudaDeviceSynchronize", "cuda.synchronize()"},
    {PYCUDA, "cudaDeviceSynchronize", "Context.synchronize()"},
    {CORE, "cudaDeviceSynchronize", "Device.sync()"},
    {CORE, "synchronize()", "sync()"},
    {ANY_STACK, "cudaStreamWaitEvent()", "cudaStreamWaitEvent"},
    {CUPY | TRITON, "cudaStreamWaitEvent", "stream.wait_event(event)"},
    {NUMBA, "cudaStreamWaitEvent", "event.wait(stream)"},
    {PYCUDA, "cudaStreamWaitEvent", "stream.wait_for_event(event)"},
    {CORE, "cudaStreamWaitEvent", "stream.wait(event)"},
    {CORE, "cudaStreamBeginCapture()", "stream.create_graph_builder()"},
    {CUPY, "cudaMemPrefetchAsync()", "cupy.cuda.runtime.memPrefetchAsync()"},
    {NUMBA | PYCUDA | CORE | TRITON, "cudaMemPrefetchAsync()",
     "cuda.bindings.driver.cuMemPrefetchAsync()"},
    {CUPY, "call cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes)",
     "set kernel.max_dynamic_shared_size_bytes"},
    {PYCUDA, "cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes)",
     "kernel.set_attribute(function_attribute.MAX_DYNAMIC_SHARED_SIZE_BYTES, bytes)"},
    {NUMBA | CORE,
     "cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes)",
     "cuda.bindings.driver.cuKernelSetAttribute() for the kernel's limit"},
    {CUPY, "call cuBLAS", "use the @ operator"},
    // Numba's kernels are Python.
    {NUMBA, "__syncthreads()", "cuda.syncthreads()"},
    {NUMBA, "__syncwarp()", "cuda.syncwarp()"},
    {NUMBA, "__threadfence", "cuda.threadfence"},
    {NUMBA, "__shfl_down_sync", "cuda.shfl_down_sync"},
    {NUMBA, "__match_any_sync", "cuda.match_any_sync"},
    {NUMBA, "__ballot_sync", "cuda.ballot_sync"},
    {NUMBA, "atomicAdd or atomicMax", "cuda.atomic.add or cuda.atomic.max"},
    {NUMBA, "threadIdx.x is the contiguous one",
     "cuda.threadIdx.x, the first of cuda.grid(), is the contiguous one: the last of a C-ordered "
     "array"},
    {NUMBA, "blockDim.x", "cuda.blockDim.x"},
    {NUMBA, "tile[32][33]", "cuda.shared.array((32, 33), float32)"},
    {NUMBA, "stage a tile in shared memory", "stage a tile in a cuda.shared.array"},
    {NUMBA, "__constant__", "cuda.const.array_like()"},
    {NUMBA, "if (t < half) v[t] += v[t + half], not if (t % step == 0)",
     "`if t < half: v[t] += v[t + half]`, not `if t % step == 0`"},
    {NUMBA, "(i + i / 32)", "(i + i // 32)"},
    {NUMBA, "__launch_bounds__", "launch_bounds="},
    {NUMBA, "-maxrregcount", "max_registers"},
    {NUMBA, "(__forceinline__)", "(inline=\"always\")"},
    {NUMBA, "build with -lineinfo in place of -G", "turn debug= off"},
    {NUMBA, "call cuBLAS", "use CuPy's @ operator"},
    {TRITON, "__syncthreads()", "tl.debug_barrier()"},
};

static const char *with_phrase_replaced(Arena *arena, const char *text, const char *from,
                                        const char *to) {
    const char *found = strstr(text, from);
    for (size_t done = 0; found; found = strstr(text + done, from)) {
        done = (size_t)(found - text) + strlen(to);
        text = arena_printf(arena, "%.*s%s%s", (int)(found - text), text, to, found + strlen(from));
    }
    return text;
}

const char *stack_terms_apply(Arena *arena, Stack stack, const char *subject, const char *text) {
    for (size_t i = 0; subject && i < COUNT_OF(fixes); i++)
        if (fixes[i].stacks >> stack & 1 && !strcmp(fixes[i].subject, subject) &&
            strstr(text, fixes[i].mark))
            return fixes[i].fix;
    for (size_t i = 0; i < COUNT_OF(phrases); i++)
        if (phrases[i].stacks >> stack & 1)
            text = with_phrase_replaced(arena, text, phrases[i].from, phrases[i].to);
    return text;
}

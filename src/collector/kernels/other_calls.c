// Lists those that a loop of launches commonly makes. Any other call is taken to run one.
#include "collector/kernels/other_calls.h"

#include "base/memory.h"
#include "base/text.h"

bool call_runs_no_hidden_kernel(const char *name) {
    static const char *const starts[] = {"cuLaunchKernel",
                                         "cuLaunchCooperativeKernel",
                                         "cuKernelGetName",
                                         "cuEvent",
                                         "cuMemcpyHtoD",
                                         "cuMemcpyDtoH",
                                         "cuCtxSynchronize",
                                         "cuCtxGet",
                                         "cuCtxSetCurrent",
                                         "cuStreamSynchronize",
                                         "cuStreamQuery",
                                         "cuStreamGet",
                                         "cuDeviceGet",
                                         "cuStreamIsCapturing",
                                         "cuPointerGet",
                                         "cuStreamWaitEvent",
                                         "cuDevicePrimaryCtxGetState"};
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (text_starts_with(name, starts[i])) return true;
    return false;
}

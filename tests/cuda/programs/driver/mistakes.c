// Programs for warpsight to find fault with. These have no recorded answers.
#include "show.h"

GROUP(mistakes_of_correctness) {
    CUstream one, other;
    start(); // which leaks `cells`
    MUST(cuStreamCreate(&one, 0)), MUST(cuStreamCreate(&other, 0));
    MUST(run(kernel("store"), one, ARGS(&cells, &(int){1})));
    MUST(run(kernel("store"), other, ARGS(&cells, &(int){2})));
    MUST(cuCtxSynchronize());
    cuLaunchKernel(kernel("empty"), 1, 1, 1, 1, 1, 1, 65536, NULL, NULL, NULL);
    MUST(cuModuleGetFunction(&(CUfunction){0}, module, "misspelt"));
}

// The kernel writes just past the first of two mappings, and then past the second.
GROUP(mistakes_of_mapping) {
    enum { PAGE = 2 * MIB };
    CUmemAllocationProp wanted = {CU_MEM_ALLOCATION_TYPE_PINNED, .location = on_device};
    CUmemGenericAllocationHandle pieces[2];
    start();
    MUST(cuMemFree(cells));
    MUST(cuMemAddressReserve(&address, 4 * PAGE, 0, 0, 0));
    for (int i = 0; i < 2; i++) {
        MUST(cuMemCreate(&pieces[i], PAGE, &wanted, 0));
        MUST(cuMemMap(address + i * PAGE, PAGE, 0, pieces[i], 0));
        MUST(cuMemSetAccess(address + i * PAGE, PAGE, &(CUmemAccessDesc){on_device, 3}, 1));
    }
    for (int i = 1; i <= 2; i++)
        MUST(run(kernel("store"), NULL, ARGS(&(CUdeviceptr){address + i * PAGE}, &i)));
    MUST(cuMemUnmap(address, 2 * PAGE));
    MUST(cuMemRelease(pieces[0]));
}

GROUP(mistakes_of_speed) {
    enum { BYTES = 8 * MIB };
    void *host = calloc(BYTES, 1);
    start();
    for (int i = 0; i < 20; i++) {
        MUST(cuMemAlloc(&address, BYTES));
        MUST(cuMemcpyHtoD(address, host, BYTES));
        MUST(run(kernel("store"), NULL, ARGS(&address, &i)));
        MUST(cuMemFree(address));
    }
}

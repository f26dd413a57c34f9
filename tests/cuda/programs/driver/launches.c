// Functions' attributes, launches and occupancy.
#include "show.h"

enum { DYNAMIC = CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES };
enum { CARVEOUT = CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT };

static CUkernel library_kernel(const char *name) {
    static CUlibrary library;
    CUkernel found = NULL;
    if (!library) MUST(cuLibraryLoadFromFile(&library, "kernels.fatbin", 0, 0, 0, 0, 0, 0));
    MUST(cuLibraryGetKernel(&found, library, name));
    return found;
}

static CUresult launch(CUfunction f, unsigned blocks, unsigned threads, unsigned shared) {
    return cuLaunchKernel(f, blocks, 1, 1, threads, 1, 1, shared, NULL, ARGS(&cells), NULL);
}

GROUP(function_attributes) {
    static const char *const names[] = {"empty", "bounded", "paired", "tiled"};
    size_t offset;
    CUfunctionLoadingState loaded;
    start();
    for (size_t i = 0; i < COUNT(names); i++) {
        printf("%s:", names[i]);
        for (int attribute = 0; attribute < CU_FUNC_ATTRIBUTE_MAX; attribute++) {
            MUST(cuFuncGetAttribute(&number, attribute, kernel(names[i])));
            printf(" %d", attribute == CU_FUNC_ATTRIBUTE_NUM_REGS ? number > 0 : number);
        }
        puts("");
    }
    CUfunction f = kernel("tiled"), mixed = kernel("mixed");
    SHOW(cuFuncGetAttribute(&number, 99, f));
    SHOW(cuFuncGetAttribute(NULL, 0, f));
    SHOW(cuFuncGetAttribute(&number, 0, NULL));
    SHOW(cuFuncSetAttribute(NULL, DYNAMIC, 0));
    SHOW(cuFuncSetAttribute(f, CU_FUNC_ATTRIBUTE_NUM_REGS, 32));
    SHOW(cuFuncSetAttribute(f, 99, 0));
    SHOW(cuFuncSetAttribute(f, DYNAMIC, -1));
    SHOW(cuFuncSetAttribute(f, DYNAMIC, 227 * 1024));
    SHOW(cuFuncSetAttribute(f, DYNAMIC, 223 * 1024));
    GET(number, cuFuncGetAttribute(&number, DYNAMIC, f));
    SHOW(cuFuncSetAttribute(f, CARVEOUT, 101));
    SHOW(cuFuncSetAttribute(f, CARVEOUT, -2));
    SHOW(cuFuncSetAttribute(f, CARVEOUT, 50));
    GET(number, cuFuncGetAttribute(&number, CARVEOUT, f));
    SHOW(cuFuncSetAttribute(f, CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 1));
    SHOW(cuFuncSetAttribute(f, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH, 2));
    GET(number, cuFuncGetAttribute(&number, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH, f));
    SHOW(cuFuncSetAttribute(kernel("paired"), CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH, 4));
    SHOW(cuFuncSetCacheConfig(f, CU_FUNC_CACHE_PREFER_SHARED));
    SHOW(cuFuncSetCacheConfig(f, 99));
    SHOW(cuFuncSetSharedMemConfig(f, CU_SHARED_MEM_CONFIG_FOUR_BYTE_BANK_SIZE));
    for (size_t i = 0; i < 5; i++)
        GET(offset * 100 + size, cuFuncGetParamInfo(mixed, i, &offset, &size));
    SHOW(cuFuncGetParamInfo(mixed, 0, &offset, NULL));
    SHOW(cuFuncGetParamInfo(mixed, 0, NULL, &size));
    SHOW(cuFuncGetName(NULL, f));
    SHOW(cuFuncGetName(&text, NULL));
    SHOW(cuFuncLoad(f));
    GET(loaded, cuFuncIsLoaded(&loaded, f));

    CUkernel k = library_kernel("shape");
    GET(number, cuKernelGetAttribute(&number, DYNAMIC, k, 0));
    SHOW(cuKernelGetAttribute(&number, DYNAMIC, k, 99));
    SHOW(cuKernelGetAttribute(&number, 99, k, 0));
    SHOW(cuKernelGetAttribute(&number, DYNAMIC, NULL, 0));
    SHOW(cuKernelSetAttribute(DYNAMIC, MIB, k, 0));
    SHOW(cuKernelSetAttribute(DYNAMIC, 65536, k, 0));
    SHOW(launch((CUfunction)k, 1, 1, 65536));
    MUST(cuKernelGetFunction(&f, k));
    GET(number, cuFuncGetAttribute(&number, DYNAMIC, f));
    SHOW(cuFuncSetAttribute(f, DYNAMIC, 1024));
    GET(number, cuKernelGetAttribute(&number, DYNAMIC, k, 0));
    SHOW(cuKernelSetAttribute(DYNAMIC, 70000, k, 0));
    GET(number, cuFuncGetAttribute(&number, DYNAMIC, f));
    SHOW(cuKernelSetCacheConfig(k, CU_FUNC_CACHE_PREFER_L1, 0));
    GET(size, cuKernelGetParamInfo(k, 0, &offset, &size));
    SHOW(cuFuncGetAttribute(&number, DYNAMIC, (CUfunction)k));
    SHOW(cuFuncSetAttribute((CUfunction)k, DYNAMIC, 2048));
    SHOW(cuFuncGetName(&text, (CUfunction)k));
    SHOW(cuKernelGetName(&text, (CUkernel)f));
    CUcontext second;
    MUST(cuCtxCreate(&second, NULL, 0, 0));
    MUST(cuKernelGetFunction(&f, k));
    GET(number, cuFuncGetAttribute(&number, DYNAMIC, f));
}

static void show_shape(void) {
    printf("  grid %d, block %d, shared %d, cluster %d\n", peek(cells), peek(cells + 4),
           peek(cells + 8), peek(cells + 12));
}

static CUresult launch_packed(CUfunction f, void **arguments, void *buffer, size_t bytes) {
    void *extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, buffer, CU_LAUNCH_PARAM_BUFFER_SIZE, &bytes,
                     CU_LAUNCH_PARAM_END};
    return cuLaunchKernel(f, 1, 1, 1, 1, 1, 1, 0, NULL, arguments, extra);
}

GROUP(launches) {
    start();
    CUfunction empty = kernel("empty"), shape = kernel("shape"), mixed = kernel("mixed");
    SHOW(cuLaunchKernel(shape, 2, 3, 4, 5, 6, 7, 100, NULL, ARGS(&cells), NULL));
    show_shape();
    SHOW(launch(NULL, 1, 1, 0));
    SHOW(launch(empty, 0, 1, 0));
    SHOW(launch(empty, 1, 0, 0));
    SHOW(launch(empty, 1, 1025, 0));
    SHOW(launch(empty, 1u << 31, 1, 0));
    SHOW(cuLaunchKernel(empty, 1, 65536, 1, 1, 1, 1, 0, NULL, NULL, NULL));
    SHOW(cuLaunchKernel(empty, 1, 1, 1, 1, 1, 65, 0, NULL, NULL, NULL));
    SHOW(cuLaunchKernel(empty, 1, 1, 1, 64, 32, 1, 0, NULL, NULL, NULL));
    SHOW(launch(kernel("bounded"), 1, 129, 0));
    SHOW(launch(empty, 1, 1, 48 * 1024));
    SHOW(launch(empty, 1, 1, 48 * 1024 + 1));
    SHOW(launch(kernel("tiled"), 1, 1, 45 * 1024));
    SHOW(launch(kernel("paired"), 3, 1, 0));
    SHOW(launch(kernel("paired"), 4, 1, 0));
    SHOW(run(mixed, NULL, NULL));
    struct {
        char a;
        double b;
        short c;
        CUdeviceptr to;
        char more[8192];
    } packed = {1, 20, 300, cells};
    void **each = ARGS(&packed.a, &packed.b, &packed.c, &cells);
    GET(peek(cells), run(mixed, NULL, each));
    packed.a = 2;
    GET(peek(cells), launch_packed(mixed, NULL, &packed, 32));
    SHOW(launch_packed(mixed, each, &packed, 32));
    SHOW(launch_packed(mixed, NULL, &packed, 40));
    SHOW(launch_packed(mixed, NULL, &packed, 8192));
    SHOW(launch_packed(empty, NULL, &packed, 0));
    SHOW(launch_packed(empty, NULL, &packed, 8));
    SHOW(launch_packed(empty, NULL, NULL, 0));
    SHOW(launch_packed(kernel("store"), NULL, &packed.to, 16));
    SHOW(launch_packed(kernel("store"), NULL, &packed.to, 8));
    SHOW(launch_packed(kernel("bounded"), each, &packed, 0));
    SHOW(cuLaunchKernel(empty, 1, 1, 1, 1, 1, 1, 0, NULL, NULL, ARGS(CU_LAUNCH_PARAM_END)));
    SHOW(cuLaunchKernel(empty, 1, 1, 1, 1, 1, 1, 0, NULL, NULL, ARGS((void *)9, NULL, NULL)));
    SHOW(cuLaunchCooperativeKernel(shape, 2, 1, 1, 32, 1, 1, 8, NULL, ARGS(&cells)));
    show_shape();
    SHOW(cuLaunchCooperativeKernel(empty, 100000, 1, 1, 32, 1, 1, 0, NULL, NULL));
    SHOW(cuLaunchCooperativeKernel(empty, 1, 1, 1, 2000, 1, 1, 0, NULL, NULL));
    SHOW(cuCtxSynchronize());
}

static CUresult launch_with(CUfunction f, unsigned blocks, CUlaunchAttributeID id,
                            CUlaunchAttributeValue value) {
    CUlaunchAttribute attribute = {.id = id, .value = value};
    CUlaunchConfig config = {blocks, 1, 1, 32, 1, 1, 0, NULL, &attribute, 1};
    return cuLaunchKernelEx(&config, f, ARGS(&cells), NULL);
}

static CUresult launch_clusters(CUfunction f, unsigned blocks, unsigned width) {
    return launch_with(f, blocks, CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION,
                       (CUlaunchAttributeValue){.clusterDim = {width, 1, 1}});
}

GROUP(launch_attributes) {
    const CUlaunchAttributeValue one = {.cooperative = 1};
    start();
    CUfunction shape = kernel("shape");
    CUlaunchConfig plain = {3, 1, 1, 2, 1, 1};
    SHOW(cuLaunchKernelEx(NULL, shape, ARGS(&cells), NULL));
    SHOW(cuLaunchKernelEx(&plain, NULL, ARGS(&cells), NULL));
    SHOW(cuLaunchKernelEx(&plain, (CUfunction)library_kernel("shape"), ARGS(&cells), NULL));
    show_shape();
    SHOW(launch_clusters(shape, 4, 2));
    show_shape();
    SHOW(launch_clusters(shape, 3, 2));
    SHOW(launch_clusters(shape, 4, 0));
    SHOW(launch_clusters(shape, 16, 16));
    SHOW(launch_clusters(kernel("paired"), 4, 4));
    SHOW(launch_with(shape, 1, CU_LAUNCH_ATTRIBUTE_IGNORE, one));
    SHOW(launch_with(shape, 1, CU_LAUNCH_ATTRIBUTE_PRIORITY, one));
    SHOW(launch_with(shape, 1, CU_LAUNCH_ATTRIBUTE_COOPERATIVE, one));
    SHOW(launch_with(shape, 100000, CU_LAUNCH_ATTRIBUTE_COOPERATIVE, one));
    SHOW(launch_with(shape, 1, CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION, one));
    SHOW(launch_with(shape, 1, CU_LAUNCH_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE, one));
    SHOW(launch_with(shape, 1, 999, one));
    SHOW(cuCtxSynchronize());
}

static size_t bytes_for_block(int threads) { return (size_t)threads * 128; }

GROUP(occupancy) {
    int grid, block;
    start();
    CUfunction f = kernel("empty"), tiled = kernel("tiled"), bounded = kernel("bounded");
    CUfunction unbound = (CUfunction)library_kernel("empty");
    GET(number, cuOccupancyMaxActiveBlocksPerMultiprocessor(&number, f, 32, 0));
    GET(number, cuOccupancyMaxActiveBlocksPerMultiprocessor(&number, f, 200, 0));
    GET(number, cuOccupancyMaxActiveBlocksPerMultiprocessor(&number, tiled, 64, 20000));
    GET(number, cuOccupancyMaxActiveBlocksPerMultiprocessor(&number, f, 2048, 0));
    GET(number, cuOccupancyMaxActiveBlocksPerMultiprocessor(&number, bounded, 256, 0));
    GET(number, cuOccupancyMaxActiveBlocksPerMultiprocessor(&number, f, 32, 100000));
    GET(number, cuOccupancyMaxActiveBlocksPerMultiprocessor(&number, f, 0, 0));
    GET(number, cuOccupancyMaxActiveBlocksPerMultiprocessor(&number, f, -1, 0));
    GET(number, cuOccupancyMaxActiveBlocksPerMultiprocessor(&number, unbound, 32, 0));
    SHOW(cuOccupancyMaxActiveBlocksPerMultiprocessor(NULL, f, 32, 0));
    SHOW(cuOccupancyMaxActiveBlocksPerMultiprocessor(&number, NULL, 32, 0));
    SHOW(cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(&number, f, 32, 0, 1));
    SHOW(cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(&number, f, 32, 0, 9));
#define BEST (grid * 10000 + block)
    GET(BEST, cuOccupancyMaxPotentialBlockSize(&grid, &block, f, NULL, 0, 0));
    GET(BEST, cuOccupancyMaxPotentialBlockSize(&grid, &block, f, NULL, 0, 100));
    GET(BEST, cuOccupancyMaxPotentialBlockSize(&grid, &block, f, NULL, 0, -1));
    GET(BEST, cuOccupancyMaxPotentialBlockSize(&grid, &block, bounded, NULL, 0, 0));
    GET(BEST, cuOccupancyMaxPotentialBlockSize(&grid, &block, f, NULL, MIB, 0));
    GET(BEST, cuOccupancyMaxPotentialBlockSize(&grid, &block, f, bytes_for_block, 0, 0));
    GET(BEST, cuOccupancyMaxPotentialBlockSizeWithFlags(&grid, &block, unbound, NULL, 0, 0, 0));
    SHOW(cuOccupancyMaxPotentialBlockSize(NULL, &block, f, NULL, 0, 0));
    GET(size, cuOccupancyAvailableDynamicSMemPerBlock(&size, f, 1, 32));
    GET(size, cuOccupancyAvailableDynamicSMemPerBlock(&size, tiled, 8, 128));
    GET(size, cuOccupancyAvailableDynamicSMemPerBlock(&size, f, 0, 32));
    GET(size, cuOccupancyAvailableDynamicSMemPerBlock(&size, f, 64, 32));
    CUlaunchAttribute pairs = {CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION,
                               .value.clusterDim = {2, 1, 1}};
    CUlaunchConfig config = {16, 1, 1, 256, 1, 1, 0, NULL, &pairs, 0};
    GET(number, cuOccupancyMaxPotentialClusterSize(&number, f, &config));
    SHOW(cuOccupancyMaxActiveClusters(&number, f, &config));
    config.numAttrs = 1;
    GET(number, cuOccupancyMaxActiveClusters(&number, f, &config));
}

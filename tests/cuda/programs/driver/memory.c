// Allocation of every kind, and what can be asked of a pointer.
#include "show.h"

static char pages[3 * 4096] __attribute__((aligned(4096)));

GROUP(allocation) {
    CUdeviceptr base;
    size_t total;
    start();
    GET(size <= total, cuMemGetInfo(&size, &total));
    SHOW(cuMemGetInfo(NULL, NULL));
    SHOW(cuMemAlloc(NULL, 4));
    address = 1;
    SHOW(cuMemAlloc(&address, 0));
    VALUE(address);
    SHOW(cuMemAlloc(&address, 1ul << 50));
    SHOW(cuMemAlloc(&address, -1));
    GET(address % 256, cuMemAlloc(&address, 100));
    GET(address - base + size, cuMemGetAddressRange(&base, &size, address + 99));
    SHOW(cuMemGetAddressRange(&base, &size, address + 100));
    SHOW(cuMemGetAddressRange(NULL, NULL, address));
    SHOW(cuMemGetAddressRange(&base, &size, 0));
    SHOW(cuMemGetAddressRange(&base, &size, ADDRESS(pages)));
    SHOW(cuMemFree(address + 4));
    SHOW(cuMemFreeHost((void *)address));
    SHOW(cuMemFree(address));
    SHOW(cuMemFree(address));
    SHOW(cuMemFree(0));
    SHOW(cuMemFree(ADDRESS(pages)));
    GET(size, cuMemAllocPitch(&address, &size, 100, 3, 4));
    GET(size, cuMemGetAddressRange(&base, &size, address));
    GET(size, cuMemAllocPitch(&address, &size, 513, 3, 16));
    SHOW(cuMemAllocPitch(&address, &size, 100, 3, 1));
    SHOW(cuMemAllocPitch(&address, &size, 100, 3, 32));
    SHOW(cuMemAllocPitch(&address, &size, 0, 3, 4));
    SHOW(cuMemAllocPitch(&address, &size, 100, 0, 4));
    SHOW(cuMemAllocPitch(&address, NULL, 100, 3, 4));
    SHOW(cuMemAllocPitch(&address, &size, 1ul << 30, 1ul << 20, 4));
    CUipcMemHandle handle;
    SHOW(cuIpcGetMemHandle(&handle, cells));
    SHOW(cuIpcOpenMemHandle(&address, handle, CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS));
    SHOW(cuIpcGetMemHandle(&handle, ADDRESS(pages)));
    SHOW(cuIpcCloseMemHandle(cells));
}

GROUP(pinned) {
    start();
    SHOW(cuMemAllocHost(NULL, 4));
    GET(pointer == NULL, cuMemAllocHost(&pointer, 0));
    GET(pointer == NULL, cuMemHostAlloc(&pointer, 0, 0));
    SHOW(cuMemHostAlloc(&pointer, 64, 0x80));
    for (unsigned how = 0; how < 8; how++) {
        MUST(cuMemHostAlloc(&pointer, 64, how));
        GET(flags, cuMemHostGetFlags(&flags, pointer));
    }
    SHOW(cuMemAllocHost(&pointer, 64));
    char *host = pointer;
    GET(flags, cuMemHostGetFlags(&flags, host + 8));
    GET(address == ADDRESS(host + 8), cuMemHostGetDevicePointer(&address, host + 8, 0));
    GET(size, cuMemGetAddressRange(&address, &size, ADDRESS(host)));
    SHOW(cuMemHostGetDevicePointer(&address, host, 1));
    SHOW(cuMemHostGetDevicePointer(NULL, host, 0));
    SHOW(cuMemHostGetDevicePointer(&address, pages, 0));
    SHOW(cuMemHostGetDevicePointer(&address, (void *)cells, 0));
    SHOW(cuMemHostGetFlags(&flags, pages));
    SHOW(cuMemHostGetFlags(&flags, (void *)cells));
    SHOW(cuMemHostRegister(host, 64, 0));
    SHOW(cuMemHostUnregister(host));
    SHOW(cuMemFree(ADDRESS(host)));
    SHOW(cuMemFreeHost(host + 8));
    SHOW(cuMemFreeHost(host));
    SHOW(cuMemFreeHost(host));
    SHOW(cuMemFreeHost(NULL));
    SHOW(cuMemFreeHost(pages));
    SHOW(cuMemHostRegister(NULL, 4096, 0));
    SHOW(cuMemHostRegister(pages, 0, 0));
    SHOW(cuMemHostRegister(pages, 4096, 0x80));
    SHOW(cuMemHostRegister((void *)cells, 4096, 0));
    SHOW(cuMemHostRegister(pages, 8192, CU_MEMHOSTREGISTER_DEVICEMAP));
    SHOW(cuMemHostRegister(pages + 4096, 8192, 0));
    GET(flags, cuMemHostGetFlags(&flags, pages));
    SHOW(cuMemHostGetDevicePointer(&address, pages, 0));
    GET(peek(address), run(kernel("store"), NULL, ARGS(&address, &(int){3})));
    SHOW(cuMemFreeHost(pages));
    SHOW(cuMemHostUnregister(pages + 8));
    SHOW(cuMemHostUnregister(pages));
    SHOW(cuMemHostUnregister(pages));
    SHOW(cuMemHostUnregister(NULL));
}

static int range_attribute(CUmem_range_attribute attribute, CUdeviceptr from) {
    int value = -7;
    MUST(cuMemRangeGetAttribute(&value, 4, attribute, from, 4096));
    return value;
}

GROUP(managed) {
    CUdeviceptr m;
    CUstream stream;
    start();
    MUST(cuStreamCreate(&stream, 0));
    SHOW(cuMemAllocManaged(NULL, 64, CU_MEM_ATTACH_GLOBAL));
    SHOW(cuMemAllocManaged(&m, 0, CU_MEM_ATTACH_GLOBAL));
    SHOW(cuMemAllocManaged(&m, 64, 0));
    SHOW(cuMemAllocManaged(&m, 64, CU_MEM_ATTACH_SINGLE));
    SHOW(cuMemAllocManaged(&m, 64, CU_MEM_ATTACH_HOST));
    SHOW(cuMemAllocManaged(&m, 8192, CU_MEM_ATTACH_GLOBAL));
    MUST(run(kernel("store"), NULL, ARGS(&m, &(int){3})));
    GET(*(int *)m, cuCtxSynchronize());
    VALUE(range_attribute(CU_MEM_RANGE_ATTRIBUTE_LAST_PREFETCH_LOCATION, m));
    SHOW(cuMemPrefetchAsync(m, 8192, on_device, 0, stream));
    VALUE(range_attribute(CU_MEM_RANGE_ATTRIBUTE_LAST_PREFETCH_LOCATION, m));
    SHOW(cuMemPrefetchAsync(m, 8192, on_host, 0, stream));
    VALUE(range_attribute(CU_MEM_RANGE_ATTRIBUTE_LAST_PREFETCH_LOCATION, m));
    SHOW(cuMemPrefetchAsync(m, 0, on_device, 0, stream));
    SHOW(cuMemPrefetchAsync(m, 8192, on_device, 1, stream));
    SHOW(cuMemPrefetchAsync(m, 8192, on_no_device, 0, stream));
    SHOW(cuMemPrefetchAsync(m, 8192, (CUmemLocation){0}, 0, stream));
    SHOW(cuMemPrefetchAsync(m, 64 * MIB, on_device, 0, stream));
    SHOW(cuMemPrefetchAsync(cells, 64, on_device, 0, stream));
    SHOW(cuMemAdvise(m, 8192, CU_MEM_ADVISE_SET_READ_MOSTLY, on_device));
    VALUE(range_attribute(CU_MEM_RANGE_ATTRIBUTE_READ_MOSTLY, m));
    SHOW(cuMemAdvise(m, 8192, CU_MEM_ADVISE_SET_PREFERRED_LOCATION, on_host));
    VALUE(range_attribute(CU_MEM_RANGE_ATTRIBUTE_PREFERRED_LOCATION, m));
    VALUE(range_attribute(CU_MEM_RANGE_ATTRIBUTE_PREFERRED_LOCATION_TYPE, m));
    SHOW(cuMemAdvise(m, 8192, CU_MEM_ADVISE_SET_ACCESSED_BY, on_device));
    VALUE(range_attribute(CU_MEM_RANGE_ATTRIBUTE_ACCESSED_BY, m));
    SHOW(cuMemAdvise(m, 8192, 99, on_device));
    SHOW(cuMemAdvise(m, 0, CU_MEM_ADVISE_SET_READ_MOSTLY, on_device));
    SHOW(cuMemAdvise(m, 8192, CU_MEM_ADVISE_SET_PREFERRED_LOCATION, on_no_device));
    SHOW(cuMemAdvise(cells, 64, CU_MEM_ADVISE_SET_READ_MOSTLY, on_device));
    SHOW(cuMemRangeGetAttribute(&size, 8, CU_MEM_RANGE_ATTRIBUTE_READ_MOSTLY, m, 4096));
    SHOW(cuMemRangeGetAttribute(&number, 4, 99, m, 4096));
    SHOW(cuMemRangeGetAttribute(&number, 4, CU_MEM_RANGE_ATTRIBUTE_READ_MOSTLY, cells, 64));
    CUmem_range_attribute wanted = CU_MEM_RANGE_ATTRIBUTE_READ_MOSTLY;
    GET(number, cuMemRangeGetAttributes(ARGS(&number), &(size_t){4}, &wanted, 1, m, 4096));
    SHOW(cuStreamAttachMemAsync(stream, m, 0, CU_MEM_ATTACH_SINGLE));
    SHOW(cuStreamAttachMemAsync(NULL, m, 0, CU_MEM_ATTACH_SINGLE));
    SHOW(cuStreamAttachMemAsync(stream, m, 64, CU_MEM_ATTACH_GLOBAL));
    SHOW(cuStreamAttachMemAsync(stream, cells, 0, CU_MEM_ATTACH_GLOBAL));
    SHOW(cuMemFreeHost((void *)m));
    SHOW(cuMemFree(m));
}

// An answer that was written over bytes of 0x55, as words that do not depend on addresses.
static void show_answer(int attribute, CUresult result, uint64_t value, CUdeviceptr base) {
    const uint64_t unset = 0x5555555555555555;
    if (result)
        printf("%s", result_name(result));
    else if (value == unset)
        printf("untouched");
    else if (value >> 8 == unset >> 8)
        printf("byte %d", (uint8_t)value);
    else if (value >> 32 == unset >> 32)
        printf("int %d", (int)value);
    else if (!value)
        printf("0");
    else if (value == (uint64_t)primary)
        printf("primary");
    else if (attribute >= CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE ||
             attribute == CU_POINTER_ATTRIBUTE_BUFFER_ID)
        printf("set");
    else if (value - base < 4096)
        printf("base + %d", (int)(value - base));
    else
        printf("%lld", (long long)value);
}

static void show_pointer(const char *kind, CUdeviceptr base) {
    puts(kind);
    for (CUpointer_attribute attribute = 1; attribute <= 20; attribute++) {
        if (attribute == CU_POINTER_ATTRIBUTE_P2P_TOKENS) continue;
        uint64_t alone = 0x5555555555555555, listed = alone;
        printf("  %d: ", attribute);
        CUresult result = cuPointerGetAttribute(&alone, attribute, base + 2);
        show_answer(attribute, result, alone, base);
        printf("; in a list, ");
        result = cuPointerGetAttributes(1, &attribute, ARGS(&listed), base + 2);
        show_answer(attribute, result, listed, base);
        puts("");
    }
}

GROUP(pointers) {
    start();
    show_pointer("device", cells);
    MUST(cuMemAllocHost(&pointer, 100));
    show_pointer("pinned", ADDRESS(pointer));
    MUST(cuMemHostRegister(pages, 4096, 0));
    show_pointer("registered", ADDRESS(pages));
    MUST(cuMemAllocManaged(&address, 100, CU_MEM_ATTACH_GLOBAL));
    show_pointer("managed", address);
    MUST(cuMemAllocAsync(&address, 100, NULL));
    show_pointer("pool", address);
    MUST(cuModuleGetGlobal(&address, NULL, module, "counter"));
    show_pointer("variable", address);
    show_pointer("pageable", ADDRESS(pages + 8192));
    SHOW(cuPointerGetAttribute(&size, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, 0));
    SHOW(cuPointerGetAttribute(NULL, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, cells));
    SHOW(cuPointerGetAttribute(&size, 99, cells));
    SHOW(cuPointerGetAttributes(0, NULL, NULL, cells));
    SHOW(cuPointerGetAttributes(1, &(CUpointer_attribute){99}, ARGS(&size), cells));
    SHOW(cuPointerSetAttribute(&(int){1}, CU_POINTER_ATTRIBUTE_SYNC_MEMOPS, cells));
    GET(flags, cuPointerGetAttribute(&flags, CU_POINTER_ATTRIBUTE_SYNC_MEMOPS, cells));
    SHOW(cuPointerSetAttribute(&(int){1}, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, cells));
    SHOW(cuPointerSetAttribute(&(int){1}, CU_POINTER_ATTRIBUTE_SYNC_MEMOPS, 64));
}

GROUP(pools) {
    CUmemoryPool standard, own, got;
    CUmemAccess_flags access;
    CUstream stream;
    start();
    MUST(cuStreamCreate(&stream, 0));
    SHOW(cuDeviceGetDefaultMemPool(&standard, 99));
    SHOW(cuDeviceGetDefaultMemPool(NULL, 0));
    SHOW(cuDeviceGetDefaultMemPool(&standard, 0));
    GET(got == standard, cuDeviceGetMemPool(&got, 0));
    CUmemLocation here = on_device;
    GET(got == standard, cuMemGetDefaultMemPool(&got, &here, CU_MEM_ALLOCATION_TYPE_PINNED));
    GET(got == standard, cuMemGetMemPool(&got, &here, CU_MEM_ALLOCATION_TYPE_PINNED));
    for (int attribute = 1; attribute <= 9; attribute++)
        size = 0, GET(size, cuMemPoolGetAttribute(standard, attribute, &size));
    SHOW(cuMemPoolDestroy(standard));
    SHOW(cuMemPoolDestroy(NULL));
    GET(address, cuMemAllocAsync(&address, 0, stream));
    SHOW(cuMemAllocAsync(NULL, 64, stream));
    SHOW(cuMemAllocAsync(&address, 1ul << 50, stream));
    SHOW(cuMemAllocAsync(&address, 1000, stream));
    GET(size, cuMemPoolGetAttribute(standard, CU_MEMPOOL_ATTR_USED_MEM_CURRENT, &size));
    SHOW(cuMemFreeAsync(address + 8, stream));
    SHOW(cuMemFreeAsync(address, stream));
    SHOW(cuStreamSynchronize(stream));
    SHOW(cuMemFreeAsync(address, stream));
    SHOW(cuMemFreeAsync(0, stream));
    SHOW(cuMemFreeAsync(ADDRESS(pages), stream));
    SHOW(cuMemFreeAsync(cells, stream));
    GET(size, cuMemPoolGetAttribute(standard, CU_MEMPOOL_ATTR_USED_MEM_HIGH, &size));
    SHOW(cuMemPoolSetAttribute(standard, CU_MEMPOOL_ATTR_USED_MEM_HIGH, &(size_t){1}));
    SHOW(cuMemPoolSetAttribute(standard, CU_MEMPOOL_ATTR_USED_MEM_HIGH, &(size_t){0}));
    SHOW(cuMemPoolSetAttribute(standard, CU_MEMPOOL_ATTR_USED_MEM_CURRENT, &(size_t){0}));
    SHOW(cuMemPoolSetAttribute(standard, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &(size_t){77}));
    GET(size, cuMemPoolGetAttribute(standard, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &size));
    SHOW(cuMemPoolGetAttribute(NULL, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &size));
    SHOW(cuMemPoolTrimTo(standard, 0));
    GET(access, cuMemPoolGetAccess(&access, standard, &here));
    SHOW(cuMemPoolSetAccess(standard, &(CUmemAccessDesc){on_device, 3}, 1));
    SHOW(cuMemPoolSetAccess(standard, &(CUmemAccessDesc){on_device, 0}, 1));
    SHOW(cuMemPoolSetAccess(standard, &(CUmemAccessDesc){on_no_device, 3}, 1));
    CUmemPoolProps wanted = {.location = on_device};
    SHOW(cuMemPoolCreate(&own, &wanted));
    wanted = (CUmemPoolProps){CU_MEM_ALLOCATION_TYPE_PINNED, .location = on_no_device};
    SHOW(cuMemPoolCreate(&own, &wanted));
    wanted.location = on_device;
    SHOW(cuMemPoolCreate(&own, NULL));
    SHOW(cuMemPoolCreate(&own, &wanted));
    SHOW(cuMemAllocFromPoolAsync(&address, 64, NULL, stream));
    SHOW(cuMemAllocFromPoolAsync(&address, 64, own, stream));
    GET(got == own, cuPointerGetAttribute(&got, CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE, address));
    SHOW(cuDeviceSetMemPool(0, NULL));
    SHOW(cuDeviceSetMemPool(0, own));
    GET(got == own, cuDeviceGetMemPool(&got, 0));
    SHOW(cuMemPoolDestroy(own));
    GET(got == standard, cuDeviceGetMemPool(&got, 0));
    GET(peek(address), cuMemsetD32Async(address, 5, 1, stream));
    SHOW(cuMemFree(address));
}

GROUP(shared_pools) {
    enum { FILE_HANDLE = CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR };
    CUmemPoolProps wanted = {CU_MEM_ALLOCATION_TYPE_PINNED, FILE_HANDLE, on_device};
    CUmemoryPool standard, own, imported;
    CUmemPoolPtrExportData ticket;
    CUdeviceptr plain, other;
    start();
    MUST(cuDeviceGetDefaultMemPool(&standard, 0)), MUST(cuMemAllocAsync(&plain, 64, NULL));
    SHOW(cuMemPoolExportToShareableHandle(&number, standard, FILE_HANDLE, 0));
    SHOW(cuMemPoolExportPointer(&ticket, plain));
    SHOW(cuMemPoolExportPointer(&ticket, cells));
    SHOW(cuMemPoolCreate(&own, &wanted));
    SHOW(cuMemPoolExportToShareableHandle(&number, own, FILE_HANDLE, 1));
    SHOW(cuMemPoolExportToShareableHandle(&number, own, FILE_HANDLE, 0));
    MUST(cuMemAllocFromPoolAsync(&address, 64, own, NULL));
    GET(peek(address), cuMemsetD32(address, 5, 16));
    SHOW(cuMemPoolExportPointer(&ticket, address));
    SHOW(cuMemPoolImportPointer(&other, standard, &ticket));
    SHOW(cuMemPoolImportFromShareableHandle(&imported, (void *)(long)number, FILE_HANDLE, 0));
    SHOW(cuMemAllocFromPoolAsync(&other, 64, imported, NULL));
    SHOW(cuDeviceSetMemPool(0, imported));
    GET(peek(other), cuMemPoolImportPointer(&other, imported, &ticket));
    GET(peek(address), cuMemsetD32(other, 6, 16));
    SHOW(cuMemFree(other));
    SHOW(cuMemPoolDestroy(imported));
    SHOW(cuMemFreeAsync(address, NULL));
}

GROUP(virtual_memory) {
    enum { PAGE = 2 * MIB };
    CUmemAllocationProp wanted = {CU_MEM_ALLOCATION_TYPE_PINNED, .location = on_device}, got;
    CUmemAllocationProp nowhere = {CU_MEM_ALLOCATION_TYPE_PINNED, .location = on_no_device};
    CUmemAccessDesc access = {on_device, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    CUmemGenericAllocationHandle one, two, found;
    CUdeviceptr range;
    unsigned long long allowed;
    start();
    GET(size, cuMemGetAllocationGranularity(&size, &wanted, CU_MEM_ALLOC_GRANULARITY_MINIMUM));
    GET(size, cuMemGetAllocationGranularity(&size, &wanted, CU_MEM_ALLOC_GRANULARITY_RECOMMENDED));
    SHOW(cuMemGetAllocationGranularity(&size, &wanted, 9));
    SHOW(cuMemGetAllocationGranularity(&size, NULL, 0));
    SHOW(cuMemAddressReserve(&range, 0, 0, 0, 0));
    SHOW(cuMemAddressReserve(&range, 100, 0, 0, 0));
    SHOW(cuMemAddressReserve(&range, PAGE, 3, 0, 0));
    SHOW(cuMemAddressReserve(&range, PAGE, 0, 0, 1));
    GET(range % (8 * PAGE), cuMemAddressReserve(&range, 4 * PAGE, 8 * PAGE, 0, 0));
    SHOW(cuMemCreate(&one, 0, &wanted, 0));
    SHOW(cuMemCreate(&one, 4096, &wanted, 0));
    SHOW(cuMemCreate(&one, PAGE, &wanted, 1));
    SHOW(cuMemCreate(&one, PAGE, &nowhere, 0));
    SHOW(cuMemCreate(&one, PAGE, &(CUmemAllocationProp){.location = on_device}, 0));
    SHOW(cuMemCreate(&one, 1ul << 40, &wanted, 0));
    SHOW(cuMemCreate(&one, PAGE, &wanted, 0));
    SHOW(cuMemCreate(&two, 2 * PAGE, &wanted, 0));
    GET(got.type * 10 + got.location.type, cuMemGetAllocationPropertiesFromHandle(&got, one));
    SHOW(cuMemSetAccess(range, PAGE, &access, 1));
    SHOW(cuMemsetD8(range, 0, 4));
    SHOW(cuMemMap(range + 4096, PAGE, 0, one, 0));
    SHOW(cuMemMap(range, 2 * PAGE, 0, one, 0));
    SHOW(cuMemMap(range, PAGE, PAGE, two, 0));
    SHOW(cuMemMap(range, PAGE, 0, one, 1));
    SHOW(cuMemMap(range, PAGE, 0, 0, 0));
    SHOW(cuMemMap(range, PAGE, 0, one, 0));
    SHOW(cuMemMap(range, PAGE, 0, one, 0));
    SHOW(cuMemMap(range + PAGE, 2 * PAGE, 0, two, 0));
    SHOW(cuMemMap(range + 3 * PAGE, PAGE, 0, one, 0));
    GET(allowed, cuMemGetAccess(&allowed, &on_device, range));
    SHOW(cuMemcpyHtoD(range, &number, 4));
    SHOW(cuMemSetAccess(range, 4096, &access, 1));
    SHOW(cuMemSetAccess(range, PAGE, &(CUmemAccessDesc){on_no_device, 3}, 1));
    SHOW(cuMemSetAccess(range, 4 * PAGE, &access, 1));
    GET(allowed, cuMemGetAccess(&allowed, &on_device, range));
    GET(peek(range + PAGE), cuMemsetD32(range + PAGE - 8, 6, 4));
    GET(peek(range + 3 * PAGE), run(kernel("store"), NULL, ARGS(&range, &(int){7})));
    GET(size, cuMemGetAddressRange(&address, &size, range + PAGE));
    show_pointer("mapped", range);
    GET(found == two, cuMemRetainAllocationHandle(&found, (void *)(range + PAGE + 8)));
    SHOW(cuMemRetainAllocationHandle(&found, (void *)cells));
    SHOW(cuMemRelease(two));
    GET(peek(range + PAGE), cuMemRelease(two));
    SHOW(cuMemRelease(0));
    SHOW(cuMemExportToShareableHandle(&number, one, CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR, 0));
    SHOW(cuMemAddressFree(range, 4 * PAGE));
    SHOW(cuMemUnmap(range + PAGE, PAGE));
    SHOW(cuMemUnmap(range, 3 * PAGE));
    SHOW(cuMemUnmap(range, PAGE));
    SHOW(cuMemcpyDtoH(&number, range, 4));
    VALUE(peek(range + 3 * PAGE));
    SHOW(cuMemUnmap(range + 3 * PAGE, PAGE));
    SHOW(cuMemRelease(one));

    wanted.requestedHandleTypes = CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR;
    SHOW(cuMemCreate(&one, PAGE, &wanted, 0));
    SHOW(cuMemExportToShareableHandle(&number, one, wanted.requestedHandleTypes, 0));
    SHOW(cuMemImportFromShareableHandle(&two, (void *)(long)number, wanted.requestedHandleTypes));
    MUST(cuMemMap(range, PAGE, 0, one, 0)), MUST(cuMemMap(range + PAGE, PAGE, 0, two, 0));
    MUST(cuMemSetAccess(range, 2 * PAGE, &access, 1));
    GET(peek(range + PAGE), cuMemsetD32(range, 8, 1));
    SHOW(cuMemUnmap(range, 2 * PAGE));
    SHOW(cuMemAddressFree(range, PAGE));
    SHOW(cuMemAddressFree(range, 4 * PAGE));
    SHOW(cuMemAddressFree(range, 4 * PAGE));
}

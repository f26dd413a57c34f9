// Devices, the names of errors, and looking functions up.
#include "show.h"

GROUP(error_names) {
    for (int code = 0; code <= 1000; code++) {
        const char *name, *meaning;
        if (!cuGetErrorName(code, &name) && !cuGetErrorString(code, &meaning))
            printf("%d %s: %s\n", code, name, meaning);
    }
    text = "";
    SHOW(cuGetErrorName(12345, &text));
    VALUE(text == NULL);
    text = "";
    SHOW(cuGetErrorString(-1, &text));
    VALUE(text == NULL);
}

GROUP(devices) {
    char name[64] = "";
    CUuuid uuid;
    int minor;
    MUST(cuInit(0));
    SHOW(cuDriverGetVersion(NULL));
    GET(number, cuDriverGetVersion(&number));
    SHOW(cuDeviceGetCount(NULL));
    GET(number, cuDeviceGet(&number, 0));
    SHOW(cuDeviceGet(NULL, 0));
    SHOW(cuDeviceGet(&number, 99));
    SHOW(cuDeviceGet(&number, -1));
    SHOW(cuDeviceGetName(NULL, 64, 0));
    SHOW(cuDeviceGetName(name, -1, 0));
    GET(strlen(name), cuDeviceGetName(name, 4, 0));
    SHOW(cuDeviceGetName(name, 64, 99));
    SHOW(cuDeviceGetUuid(NULL, 0));
    SHOW(cuDeviceGetUuid(&uuid, 99));
    SHOW(cuDeviceGetLuid(name, &flags, 0));
    SHOW(cuDeviceTotalMem(NULL, 0));
    SHOW(cuDeviceTotalMem(&size, 99));
    GET(number * 10 + minor, cuDeviceComputeCapability(&number, &minor, 0));
    SHOW(cuDeviceComputeCapability(&number, &minor, 99));
    SHOW(cuDeviceGetAttribute(NULL, CU_DEVICE_ATTRIBUTE_WARP_SIZE, 0));
    SHOW(cuDeviceGetAttribute(&number, CU_DEVICE_ATTRIBUTE_WARP_SIZE, 99));
    SHOW(cuDeviceGetAttribute(&number, 0, 0));
    SHOW(cuDeviceGetAttribute(&number, 9999, 0));
    GET(strlen(name), cuDeviceGetPCIBusId(name, 64, 0));
    GET(number, cuDeviceGetByPCIBusId(&number, name));
    SHOW(cuDeviceGetPCIBusId(name, 4, 0));
    SHOW(cuDeviceGetPCIBusId(name, 64, 99));
    SHOW(cuDeviceGetByPCIBusId(&number, "nonsense"));
    SHOW(cuDeviceGetByPCIBusId(&number, "00ff:fe:1f.0"));
    GET(number, cuDeviceCanAccessPeer(&number, 0, 0));
    SHOW(cuDeviceCanAccessPeer(&number, 0, 99));
    SHOW(cuDeviceCanAccessPeer(NULL, 0, 0));
    SHOW(cuDeviceGetP2PAttribute(&number, CU_DEVICE_P2P_ATTRIBUTE_ACCESS_SUPPORTED, 0, 0));
    SHOW(cuDeviceGetP2PAttribute(&number, CU_DEVICE_P2P_ATTRIBUTE_ACCESS_SUPPORTED, 0, 99));
    GET(size, cuDeviceGetTexture1DLinearMaxWidth(&size, CU_AD_FORMAT_FLOAT, 1, 0));
}

GROUP(attributes) {
    MUST(cuInit(0));
    for (int attribute = 1; attribute < CU_DEVICE_ATTRIBUTE_MAX; attribute++) {
        number = -7;
        CUresult result = cuDeviceGetAttribute(&number, attribute, 0);
        printf("%d: %s %d\n", attribute, result_name(result), number);
    }
}

static void *look_up(const char *name, int version, cuuint64_t how) {
    CUdriverProcAddressQueryResult status = 77;
    void *found = &status;
    CUresult result = cuGetProcAddress(name, &found, version, how, &status);
    const char *what = found == &status ? "untouched" : found ? "found" : "null";
    printf("\"%s\" %d %d: %s, status %d, %s\n", name, version, (int)how, result_name(result),
           status, what);
    return found;
}

GROUP(proc_address) {
    enum { LEGACY = CU_GET_PROC_ADDRESS_LEGACY_STREAM };
    enum { PER_THREAD = CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM };
    look_up("cuInit", 2000, 0);
    look_up("cuInit", 1000, 0);
    look_up("cuInit", 0, 0);
    look_up("cuInit", 13000, 0);
    look_up("cuInit", 13010, 0);
    look_up("cuInit", 99000, 0);
    look_up("cuInit", 12000, 3);
    look_up("cuInit", 12000, 4);
    look_up("", 12000, 0);
    look_up("cuNothing", 12000, 0);
    look_up("cudaMalloc", 12000, 0);
    look_up("cuMemAlloc_v2", 12000, 0);
    look_up("cuLaunchKernel_ptsz", 12000, 0);
    look_up("cuMemAllocAsync", 11010, 0);
    look_up("cuMemAllocAsync", 11020, 0);
    look_up("cuLibraryLoadData", 11080, 0);
    look_up("cuGraphicsMapResources", 12000, 0);
    VALUE(look_up("cuMemAlloc", 3020, 0) == look_up("cuMemAlloc", 13000, 0));
    VALUE(look_up("cuMemAlloc", 2000, 0) == look_up("cuMemAlloc", 3020, 0));
    VALUE(look_up("cuCtxCreate", 3020, 0) == look_up("cuCtxCreate", 11040, 0));
    VALUE(look_up("cuCtxCreate", 11040, 0) == look_up("cuCtxCreate", 12040, 0));
    VALUE(look_up("cuCtxCreate", 12040, 0) == look_up("cuCtxCreate", 12050, 0));
    VALUE(look_up("cuCtxGetDevice", 12080, 0) == look_up("cuCtxGetDevice", 13000, 0));
    VALUE(look_up("cuMemAdvise", 12010, 0) == look_up("cuMemAdvise", 12020, 0));
    VALUE(look_up("cuGetProcAddress", 11030, 0) == look_up("cuGetProcAddress", 12000, 0));
    VALUE(look_up("cuLaunchKernel", 12000, 0) == look_up("cuLaunchKernel", 12000, LEGACY));
    VALUE(look_up("cuLaunchKernel", 12000, 0) == look_up("cuLaunchKernel", 12000, PER_THREAD));
    VALUE(look_up("cuMemcpyHtoD", 12000, 0) == look_up("cuMemcpyHtoD", 12000, PER_THREAD));
    VALUE(look_up("cuMemFree", 12000, 0) == look_up("cuMemFree", 12000, PER_THREAD));
    look_up("cuLaunchKernel", 4000, PER_THREAD);
    SHOW(cuGetProcAddress("cuNothing", &pointer, 12000, 0, NULL));
    CUresult (*first)(const char *, void **, int, cuuint64_t) =
        look_up("cuGetProcAddress", 11030, 0);
    SHOW(first("cuInit", &pointer, 11030, 0));
    SHOW(first("cuNothing", &pointer, 11030, 0));

    CUresult (*init)(unsigned) = look_up("cuInit", 12000, 0);
    CUresult (*create)(CUcontext *, unsigned, CUdevice) = look_up("cuCtxCreate", 3020, 0);
    CUresult (*device_of)(CUdevice *, CUcontext) = look_up("cuCtxGetDevice", 13000, 0);
    CUresult (*stream_id)(CUstream, unsigned long long *) =
        look_up("cuStreamGetId", 12000, PER_THREAD);
    CUcontext context;
    unsigned long long id, own;
    SHOW(init(0));
    SHOW(create(&context, 0, 0));
    GET(number, device_of(&number, context));
    MUST(cuStreamGetId(CU_STREAM_PER_THREAD, &own));
    GET(id == own, stream_id(NULL, &id));
    GET(id == own, stream_id(CU_STREAM_LEGACY, &id));
    SHOW(cuGetExportTable((const void **)&pointer, &(CUuuid){{1}}));
    SHOW(cuGetExportTable(NULL, NULL));
}

// Copies and memsets, of linear memory and arrays; textures and surfaces.
#include "show.h"

static unsigned char host[8192], back[8192];

static void start_with_data(void) {
    start();
    for (size_t i = 0; i < sizeof host; i++) host[i] = (unsigned char)(i * 7 + i / 256);
}

static unsigned digest(const unsigned char *bytes, size_t count) {
    unsigned sum = 0;
    for (size_t i = 0; i < count; i++) sum = sum * 31 + bytes[i];
    return sum;
}

// Of `cells`, which is then cleared.
static unsigned cells_digest(void) {
    MUST(cuCtxSynchronize());
    MUST(cuMemcpyDtoH(back, cells, 4096));
    MUST(cuMemsetD8(cells, 0, 4096));
    return digest(back, 4096);
}

#define WROTE(...) \
    (show(#__VA_ARGS__, (__VA_ARGS__)) ? show_value("digest", cells_digest()) : (void)0)

GROUP(copies) {
    CUdeviceptr other, managed;
    CUstream stream;
    start_with_data();
    MUST(cuStreamCreate(&stream, 0));
    MUST(cuMemAlloc(&other, 4096));
    MUST(cuMemAllocManaged(&managed, 4096, CU_MEM_ATTACH_GLOBAL));
    MUST(cuMemAllocHost(&pointer, 4096));
    memcpy(pointer, host, 4096), memcpy((void *)managed, host, 4096);
    SHOW(cuMemcpyHtoD(other, host, 4096));
    WROTE(cuMemcpyHtoD(cells + 1, host + 2, 99));
    WROTE(cuMemcpyDtoD(cells + 3, other + 1, 50));
    WROTE(cuMemcpy(cells, ADDRESS(host), 10));
    WROTE(cuMemcpyAsync(cells, other, 11, stream));
    WROTE(cuMemcpyHtoDAsync(cells, host, 12, stream));
    WROTE(cuMemcpyDtoDAsync(cells, managed, 13, stream));
    WROTE(cuMemcpyDtoD(cells, ADDRESS(pointer), 14));
    WROTE(cuMemcpyPeerAsync(cells, primary, other, primary, 15, stream));
    GET(back[5], cuMemcpy(ADDRESS(back), ADDRESS(host + 9), 8));
    GET(back[5], cuMemcpyDtoHAsync(back, other, 8, stream));
    SHOW(cuMemcpyHtoD(cells, host, 4097));
    SHOW(cuMemcpyHtoD(cells + 4096, host, 0));
    SHOW(cuMemcpyHtoD(0, NULL, 0));
    SHOW(cuMemcpyHtoD(0, host, 4));
    SHOW(cuMemcpyHtoD(cells, NULL, 4));
    SHOW(cuMemcpyHtoD(ADDRESS(back), host, 4));
    SHOW(cuMemcpyHtoD(ADDRESS(pointer), host, 4));
    SHOW(cuMemcpyHtoD(cells, (void *)other, 4));
    SHOW(cuMemcpyHtoD(cells, (void *)managed, 4));
    SHOW(cuMemcpyDtoH(back, cells + 4090, 8));
    SHOW(cuMemcpyDtoH(NULL, cells, 4));
    SHOW(cuMemcpyDtoH(back, ADDRESS(host), 4));
    SHOW(cuMemcpyDtoH((void *)other, cells, 4));
    SHOW(cuMemcpyDtoH((char *)pointer + 4090, cells, 8));
    SHOW(cuMemcpyDtoD(cells, ADDRESS(host), 4));
    SHOW(cuMemcpyDtoD(cells, other + 4090, 8));
    SHOW(cuMemcpyDtoD(cells, cells, 8));
    SHOW(cuMemcpy(cells, 0, 4));
    SHOW(cuMemcpy(cells + 4090, other, 8));
    SHOW(cuMemcpyPeer(cells, NULL, other, NULL, 4));
    SHOW(cuMemcpyPeer(cells, primary, ADDRESS(host), primary, 4));
    SHOW(cuCtxSynchronize());
}

GROUP(memsets) {
    CUstream stream;
    start();
    MUST(cuStreamCreate(&stream, 0));
    WROTE(cuMemsetD8(cells + 1, 0xab, 7));
    WROTE(cuMemsetD16(cells + 2, 0x1234, 7));
    WROTE(cuMemsetD32(cells + 4, 0x12345678, 7));
    WROTE(cuMemsetD8Async(cells, 1, 3, stream));
    WROTE(cuMemsetD16Async(cells, 0x0102, 3, stream));
    WROTE(cuMemsetD32Async(cells, 0x01020304, 3, stream));
    WROTE(cuMemsetD2D8(cells, 17, 5, 3, 4));
    WROTE(cuMemsetD2D16(cells, 18, 0x0506, 3, 4));
    WROTE(cuMemsetD2D32(cells, 20, 0x05060708, 3, 4));
    WROTE(cuMemsetD2D8Async(cells, 17, 5, 3, 2, stream));
    WROTE(cuMemsetD2D16Async(cells, 18, 0x0506, 3, 2, stream));
    WROTE(cuMemsetD2D32Async(cells, 20, 0x05060708, 3, 2, stream));
    WROTE(cuMemsetD2D32(cells, 0, 9, 3, 1));
    SHOW(cuMemsetD16(cells + 1, 0, 1));
    SHOW(cuMemsetD32(cells + 2, 0, 1));
    SHOW(cuMemsetD32(cells + 2, 0, 0));
    SHOW(cuMemsetD32(cells, 0, 1025));
    SHOW(cuMemsetD32(cells, 0, 1ul << 62));
    SHOW(cuMemsetD8(0, 0, 0));
    SHOW(cuMemsetD8(0, 0, 1));
    SHOW(cuMemsetD8(ADDRESS(host), 0, 1));
    SHOW(cuMemsetD2D32(cells, 18, 0, 3, 2));
    SHOW(cuMemsetD2D32(cells, 8, 0, 3, 2));
    SHOW(cuMemsetD2D8(cells, 1024, 0, 4, 5));
    SHOW(cuMemsetD2D8(cells, 1024, 0, 0, 5));
    MUST(cuMemAllocHost(&pointer, 64));
    GET(*(int *)pointer, cuMemsetD32(ADDRESS(pointer), 77, 16));
    SHOW(cuCtxSynchronize());
}

// A copy from `host` to `cells`, with some fields changed.
#define SIDES                                                                                      \
    .srcMemoryType = CU_MEMORYTYPE_HOST, .srcHost = host, .srcPitch = 32,                          \
    .dstMemoryType = CU_MEMORYTYPE_DEVICE, .dstDevice = cells, .dstPitch = 64, .WidthInBytes = 16, \
    .Height = 4
#define PLANE(...) (&(CUDA_MEMCPY2D){SIDES, __VA_ARGS__})
#define VOLUME(...) \
    (&(CUDA_MEMCPY3D){SIDES, .srcHeight = 6, .dstHeight = 8, .Depth = 3, __VA_ARGS__})

GROUP(pitched_copies) {
    CUdeviceptr other;
    start_with_data();
    MUST(cuMemAlloc(&other, 4096)), MUST(cuMemcpyHtoD(other, host, 4096));
    WROTE(cuMemcpy2D(PLANE()));
    WROTE(cuMemcpy2D(PLANE(.srcXInBytes = 3, .srcY = 2, .dstXInBytes = 5, .dstY = 1)));
    WROTE(cuMemcpy2DAsync(PLANE(.dstPitch = 17), NULL));
    WROTE(cuMemcpy2D(PLANE(.srcMemoryType = CU_MEMORYTYPE_UNIFIED, .srcDevice = ADDRESS(host))));
    WROTE(cuMemcpy2D(PLANE(.srcMemoryType = CU_MEMORYTYPE_DEVICE, .srcDevice = other)));
    WROTE(cuMemcpy2DUnaligned(
        PLANE(.srcMemoryType = CU_MEMORYTYPE_DEVICE, .srcDevice = other, .srcPitch = 19)));
    WROTE(cuMemcpy2D(PLANE(.srcPitch = 0, .dstPitch = 0, .Height = 1)));
    WROTE(cuMemcpy2D(PLANE(.srcPitch = 0)));
    WROTE(cuMemcpy2D(PLANE(.srcPitch = 8, .Height = 1)));
    WROTE(cuMemcpy2D(PLANE(.dstXInBytes = 60)));
    SHOW(cuMemcpy2D(NULL));
    SHOW(cuMemcpy2D(PLANE(.dstPitch = 8)));
    SHOW(cuMemcpy2D(PLANE(.Height = 65)));
    SHOW(cuMemcpy2D(PLANE(.Height = 0)));
    SHOW(cuMemcpy2D(PLANE(.WidthInBytes = 0, .dstDevice = 0)));
    SHOW(cuMemcpy2D(PLANE(.srcMemoryType = 0)));
    SHOW(cuMemcpy2D(PLANE(.srcHost = NULL)));
    SHOW(cuMemcpy2D(PLANE(.dstDevice = ADDRESS(back))));
    SHOW(cuMemcpy2D(PLANE(.dstMemoryType = CU_MEMORYTYPE_ARRAY)));
    WROTE(cuMemcpy3D(VOLUME()));
    WROTE(cuMemcpy3D(VOLUME(.srcZ = 1, .srcY = 1, .dstZ = 2, .dstXInBytes = 4)));
    WROTE(cuMemcpy3DAsync(VOLUME(.srcHeight = 0, .dstHeight = 0, .Depth = 1), NULL));
    WROTE(cuMemcpy3D(VOLUME(.srcHeight = 0)));
    WROTE(cuMemcpy3DPeer(&(CUDA_MEMCPY3D_PEER){SIDES, .srcHeight = 4, .dstHeight = 4, .Depth = 2,
                                               .srcContext = primary, .dstContext = primary}));
    SHOW(cuMemcpy3D(NULL));
    SHOW(cuMemcpy3D(VOLUME(.dstHeight = 2)));
    SHOW(cuMemcpy3D(VOLUME(.dstY = 6)));
    SHOW(cuMemcpy3D(VOLUME(.Depth = 9)));
    SHOW(cuMemcpy3D(VOLUME(.Depth = 0)));
    SHOW(cuMemcpy3D(VOLUME(.srcLOD = 1)));
    SHOW(cuCtxSynchronize());
}

static CUresult make_array(CUarray *array, size_t width, size_t height, size_t depth,
                           CUarray_format format, unsigned channels, unsigned how) {
    return cuArray3DCreate(array,
                           &(CUDA_ARRAY3D_DESCRIPTOR){width, height, depth, format, channels, how});
}

#define TO_ARRAY(array) .dstMemoryType = CU_MEMORYTYPE_ARRAY, .dstArray = array
#define FROM_ARRAY(array) .srcMemoryType = CU_MEMORYTYPE_ARRAY, .srcArray = array

GROUP(arrays) {
    enum { FLOAT = CU_AD_FORMAT_FLOAT };
    CUarray a, line, plane, volume;
    CUmipmappedArray levels;
    CUDA_ARRAY_DESCRIPTOR flat;
    CUDA_ARRAY3D_DESCRIPTOR d;
    start_with_data();
    SHOW(cuArrayCreate(&a, NULL));
    SHOW(make_array(NULL, 8, 0, 0, FLOAT, 1, 0));
    SHOW(make_array(&a, 0, 0, 0, FLOAT, 1, 0));
    SHOW(make_array(&a, 8, 0, 0, FLOAT, 3, 0));
    SHOW(make_array(&a, 8, 0, 0, 77, 1, 0));
    SHOW(make_array(&a, 8, 0, 8, FLOAT, 1, 0));
    SHOW(make_array(&a, 8, 0, 8, FLOAT, 1, CUDA_ARRAY3D_LAYERED));
    SHOW(make_array(&a, 8, 8, 5, FLOAT, 1, CUDA_ARRAY3D_CUBEMAP));
    SHOW(make_array(&a, 8, 8, 6, CU_AD_FORMAT_HALF, 4, CUDA_ARRAY3D_CUBEMAP));
    MUST(cuArray3DGetDescriptor(&d, a));
    printf("  %zu %zu %zu %d %u %u\n", d.Width, d.Height, d.Depth, d.Format, d.NumChannels,
           d.Flags);
    SHOW(make_array(&a, 1 << 20, 8, 0, FLOAT, 1, 0));
    SHOW(make_array(&a, 8, 8, 0, FLOAT, 1, 0x10000));
    SHOW(make_array(&line, 64, 0, 0, FLOAT, 1, 0));
    SHOW(cuArrayCreate(&plane, &(CUDA_ARRAY_DESCRIPTOR){8, 8, CU_AD_FORMAT_SIGNED_INT16, 2}));
    SHOW(make_array(&volume, 4, 4, 4, FLOAT, 1, 0));
    GET(flat.Width * 100 + flat.Height, cuArrayGetDescriptor(&flat, line));
    GET(flat.Format * 10 + flat.NumChannels, cuArrayGetDescriptor(&flat, plane));
    SHOW(cuArrayGetDescriptor(&flat, volume));
    SHOW(cuArrayGetDescriptor(&flat, NULL));
    SHOW(cuMemcpyHtoA(line, 0, host, 256));
    WROTE(cuMemcpyAtoD(cells, line, 8, 16));
    SHOW(cuMemcpyDtoA(line, 4, cells, 8));
    MUST(make_array(&a, 64, 0, 0, FLOAT, 1, 0));
    SHOW(cuMemcpyAtoA(a, 8, line, 0, 32));
    GET(digest(back, 32), cuMemcpyAtoH(back, a, 8, 32));
    SHOW(cuMemcpyHtoAAsync(line, 0, host, 16, NULL));
    SHOW(cuMemcpyAtoHAsync(back, line, 0, 16, NULL));
    SHOW(cuMemcpyHtoA(line, 0, host, 260));
    SHOW(cuMemcpyHtoA(line, 2, host, 4));
    SHOW(cuMemcpyHtoA(line, 0, host, 3));
    SHOW(cuMemcpyHtoA(NULL, 0, host, 4));
    SHOW(cuMemcpyHtoA(plane, 0, host, 256));
    SHOW(cuMemcpy2D(PLANE(TO_ARRAY(plane), .dstXInBytes = 4, .dstY = 2)));
    WROTE(cuMemcpy2D(PLANE(FROM_ARRAY(plane), .srcXInBytes = 4, .srcY = 2)));
    SHOW(cuMemcpy2D(PLANE(TO_ARRAY(plane), .dstY = 5)));
    SHOW(cuMemcpy2D(PLANE(TO_ARRAY(plane), .dstXInBytes = 20)));
    SHOW(cuMemcpy2D(PLANE(TO_ARRAY(plane), .dstXInBytes = 1)));
    SHOW(cuMemcpy3D(VOLUME(TO_ARRAY(volume), .dstZ = 1)));
    WROTE(cuMemcpy3D(VOLUME(FROM_ARRAY(volume), .srcZ = 1)));
    SHOW(cuMemcpy3D(VOLUME(TO_ARRAY(volume), .dstZ = 2)));
    d = (CUDA_ARRAY3D_DESCRIPTOR){16, 8, 0, FLOAT, 1};
    SHOW(cuMipmappedArrayCreate(&levels, &d, 3));
    SHOW(cuMipmappedArrayGetLevel(&a, levels, 3));
    SHOW(cuMipmappedArrayGetLevel(&a, levels, 2));
    GET(flat.Width * 100 + flat.Height, cuArrayGetDescriptor(&flat, a));
    SHOW(cuMipmappedArrayDestroy(levels));
    SHOW(cuArrayDestroy(NULL));
    SHOW(cuArrayDestroy(line));
}

// A thousand times what a texture of that description holds at a point.
static int sampled(const CUDA_RESOURCE_DESC *resource, CUDA_TEXTURE_DESC how, float x, float y) {
    CUtexObject texture;
    CUresult result = cuTexObjectCreate(&texture, resource, &how, NULL);
    if (result) return -(int)result;
    MUST(run(kernel("sample"), NULL, ARGS(&cells, &texture, &x, &y)));
    int value = peek(cells);
    MUST(cuTexObjectDestroy(texture));
    return value;
}

#define HOW(...) ((CUDA_TEXTURE_DESC){__VA_ARGS__})

GROUP(textures) {
    float values[4][8];
    CUarray array, bytes;
    CUtexObject texture;
    CUsurfObject surface;
    CUDA_RESOURCE_DESC got;
    CUDA_TEXTURE_DESC how;
    start_with_data();
    for (int i = 0; i < 32; i++) values[i / 8][i % 8] = (float)i;
    MUST(make_array(&array, 4, 4, 0, CU_AD_FORMAT_FLOAT, 1, CUDA_ARRAY3D_SURFACE_LDST));
    MUST(cuMemcpy2D(PLANE(TO_ARRAY(array), .srcHost = values)));
    MUST(make_array(&bytes, 16, 4, 0, CU_AD_FORMAT_UNSIGNED_INT8, 1, 0));
    MUST(cuMemcpy2D(PLANE(TO_ARRAY(bytes))));
    MUST(cuMemAlloc(&address, 4096)), MUST(cuMemcpyHtoD(address, values, sizeof values));
    CUDA_RESOURCE_DESC image = {CU_RESOURCE_TYPE_ARRAY, .res.array = {array}};
    CUDA_RESOURCE_DESC small = {CU_RESOURCE_TYPE_ARRAY, .res.array = {bytes}};
    CUDA_RESOURCE_DESC pitched = {CU_RESOURCE_TYPE_PITCH2D,
                                  .res.pitch2D = {address, CU_AD_FORMAT_FLOAT, 1, 4, 4, 32}};
    CUDA_RESOURCE_DESC linear = {CU_RESOURCE_TYPE_LINEAR,
                                 .res.linear = {address, CU_AD_FORMAT_SIGNED_INT32, 1, 128}};
    VALUE(sampled(&image, HOW(0), 1.5f, 2.5f));
    VALUE(sampled(&image, HOW(0), 9, 0));
    VALUE(sampled(&image, HOW(.filterMode = CU_TR_FILTER_MODE_LINEAR), 2, 2));
    VALUE(sampled(&image, HOW(.flags = CU_TRSF_NORMALIZED_COORDINATES), 1.3f, 0.3f));
    VALUE(sampled(&image, HOW(.addressMode = {3, 3}, .borderColor = {5}), -4, 0));
    VALUE(sampled(&small, HOW(0), 3, 1));
    VALUE(sampled(&pitched, HOW(0), 1, 3));
    VALUE(sampled(&small, HOW(.filterMode = 1, .flags = CU_TRSF_READ_AS_INTEGER), 0, 0) < 0);
    pitched.res.pitch2D.pitchInBytes = 20;
    VALUE(sampled(&pitched, HOW(0), 1, 3));
    SHOW(cuTexObjectCreate(&texture, NULL, &HOW(0), NULL));
    SHOW(cuTexObjectCreate(&texture, &image, NULL, NULL));
    SHOW(cuTexObjectCreate(&texture, &(CUDA_RESOURCE_DESC){0}, &HOW(0), NULL));
    SHOW(cuTexObjectCreate(&texture, &(CUDA_RESOURCE_DESC){9}, &HOW(0), NULL));
    SHOW(cuTexObjectCreate(&texture, &linear, &HOW(0), NULL));
    GET(peek(cells), run(kernel("fetch"), NULL, ARGS(&cells, &texture, &(int){1})));
    SHOW(cuTexObjectCreate(&texture, &linear, &HOW(.flags = CU_TRSF_READ_AS_INTEGER), NULL));
    GET(got.res.linear.format + got.res.linear.sizeInBytes,
        cuTexObjectGetResourceDesc(&got, texture));
    GET(how.flags, cuTexObjectGetTextureDesc(&how, texture));
    SHOW(cuTexObjectDestroy(texture));
    SHOW(cuTexObjectDestroy(0));
    linear.res.linear.devPtr += 4;
    SHOW(cuTexObjectCreate(&texture, &linear, &HOW(0), NULL));
    SHOW(cuSurfObjectCreate(&surface, &linear));
    SHOW(cuSurfObjectCreate(&surface, &small));
    SHOW(cuSurfObjectCreate(&surface, &image));
    GET(got.res.array.hArray == array, cuSurfObjectGetResourceDesc(&got, surface));
    SHOW(run(kernel("paint"), NULL, ARGS(&surface, &(float){2.5f})));
    VALUE(sampled(&image, HOW(0), 1, 1));
    SHOW(cuSurfObjectDestroy(surface));
    SHOW(cuSurfObjectDestroy(0));
}

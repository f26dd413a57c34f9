// The driver's arrays, and its copies from and to their rows.
#include "cuda/driver/array.h"

#include "base/memory.h"
#include "cuda/driver/copy.h"
#include "device/calls/textures.h"

static const struct {
    CUarray_format format;
    enum cudaChannelFormatKind kind;
    int bits;
} formats[] = {{CU_AD_FORMAT_UNSIGNED_INT8, cudaChannelFormatKindUnsigned, 8},
               {CU_AD_FORMAT_UNSIGNED_INT16, cudaChannelFormatKindUnsigned, 16},
               {CU_AD_FORMAT_UNSIGNED_INT32, cudaChannelFormatKindUnsigned, 32},
               {CU_AD_FORMAT_SIGNED_INT8, cudaChannelFormatKindSigned, 8},
               {CU_AD_FORMAT_SIGNED_INT16, cudaChannelFormatKindSigned, 16},
               {CU_AD_FORMAT_SIGNED_INT32, cudaChannelFormatKindSigned, 32},
               {CU_AD_FORMAT_HALF, cudaChannelFormatKindFloat, 16},
               {CU_AD_FORMAT_FLOAT, cudaChannelFormatKindFloat, 32}};

// Where the numbers of the packed, normalized, planar and block-compressed formats start.
enum { FIRST_SPECIAL_FORMAT = 0x50 };

Status driver_format_to_channels(CUarray_format format, unsigned count,
                                 struct cudaChannelFormatDesc *channels) {
    if ((unsigned)format >= FIRST_SPECIAL_FORMAT)
        return status_unsupported("normalized, planar or block-compressed channel formats");
    if (count != 1 && count != 2 && count != 4)
        return INVALID("use 1, 2 or 4.", "a texel is to have %u channels", count);
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        int bits = formats[i].bits, upper = count > 2 ? bits : 0;
        *channels = (struct cudaChannelFormatDesc){bits, count > 1 ? bits : 0, upper, upper,
                                                   formats[i].kind};
        if (formats[i].format == format) return STATUS_OK;
    }
    return UNKNOWN_ENUM("a CUarray_format", format);
}

CUarray_format driver_format_of(const struct cudaChannelFormatDesc *channels, unsigned *count) {
    *count = channels->z ? 4 : channels->y ? 2 : 1;
    size_t i = 0;
    while (i + 1 < COUNT_OF(formats) &&
           (formats[i].kind != channels->f || formats[i].bits != channels->x))
        i++;
    return formats[i].format;
}

// The flags are the runtime's.
static Status read_array_description(const CUDA_ARRAY3D_DESCRIPTOR *is, Array *wanted) {
    if (!is) return IS_NULL("the description of the array");
    if (is->Flags >= 4 * CUDA_ARRAY3D_DEFERRED_MAPPING) return BAD_FLAGS(is->Flags);
    *wanted = (Array){.extent = {is->Width, is->Height, is->Depth}, .flags = is->Flags};
    return driver_format_to_channels(is->Format, is->NumChannels, &wanted->format);
}

static Status create_driver_array(Array **array, const CUDA_ARRAY3D_DESCRIPTOR *is) {
    Array wanted;
    TRY(NEEDS_PLACE(array) ?: read_array_description(is, &wanted));
    return array_create(thread_caller(), thread_context(), wanted, array);
}

static Status create_flat_array(Array **array, const CUDA_ARRAY_DESCRIPTOR *is) {
    return create_driver_array(
        array,
        is ? &(CUDA_ARRAY3D_DESCRIPTOR){is->Width, is->Height, 0, is->Format, is->NumChannels, 0}
           : NULL);
}

static Status create_driver_mipmap(Mipmap **mipmap, const CUDA_ARRAY3D_DESCRIPTOR *is,
                                   unsigned levels) {
    Array wanted;
    TRY(NEEDS_PLACE(mipmap) ?: read_array_description(is, &wanted));
    return mipmap_create(thread_caller(), thread_context(), wanted, levels, mipmap);
}

static Status get_array_description(CUDA_ARRAY3D_DESCRIPTOR *is, const Array *array) {
    TRY(handle_check(array, HANDLE_ARRAY) ?: NEEDS_PLACE(is));
    *is = (CUDA_ARRAY3D_DESCRIPTOR){array->extent.width, array->extent.height, array->extent.depth,
                                    .Flags = array->flags};
    is->Format = driver_format_of(&array->format, &is->NumChannels);
    return STATUS_OK;
}

static Status get_flat_description(CUDA_ARRAY_DESCRIPTOR *flat, const Array *array) {
    CUDA_ARRAY3D_DESCRIPTOR is;
    TRY(get_array_description(&is, array));

    return PUT(flat, (CUDA_ARRAY_DESCRIPTOR){is.Width, is.Height, is.Format, is.NumChannels});
}

DRIVER_API(cuArrayCreate_v2, (Array * *array, const CUDA_ARRAY_DESCRIPTOR *is),
           create_flat_array(array, is));
DRIVER_API(cuArray3DCreate_v2, (Array * *array, const CUDA_ARRAY3D_DESCRIPTOR *is),
           create_driver_array(array, is));
DRIVER_OBJECT_API(cuArrayGetDescriptor_v2, (CUDA_ARRAY_DESCRIPTOR * is, const Array *array),
                  get_flat_description(is, array));
DRIVER_OBJECT_API(cuArray3DGetDescriptor_v2, (CUDA_ARRAY3D_DESCRIPTOR * is, const Array *array),
                  get_array_description(is, array));
DRIVER_OBJECT_API(cuArrayDestroy, (Array * array), array_destroy(thread_caller(), array));
DRIVER_API(cuMipmappedArrayCreate,
           (Mipmap * *mipmap, const CUDA_ARRAY3D_DESCRIPTOR *is, unsigned levels),
           create_driver_mipmap(mipmap, is, levels));
DRIVER_API(cuMipmappedArrayGetLevel, (Array * *array, const Mipmap *mipmap, unsigned level),
           NEEDS_PLACE(array) ?: mipmap_level(mipmap, level, array));
DRIVER_OBJECT_API(cuMipmappedArrayDestroy, (Mipmap * mipmap),
                  mipmap_destroy(thread_caller(), mipmap));

// ---- Copies ----

// A place in an array's first row, or else linear memory.
typedef struct {
    bool is_array;
    const void *start;
    size_t offset;
} RowCopySide;

static Status describe_row_end(RowCopySide side, size_t bytes, CopyEnd *end) {
    if (side.is_array && !side.start) return IS_NULL("the array");
    *end = transfer_rows_at(side.start, bytes, 1);
    return side.is_array ? transfer_end_in_array(side.start, (struct cudaPos){side.offset, 0, 0},
                                                 (struct cudaExtent){bytes, 1, 1}, end)
                         : STATUS_OK;
}

static Status copy_row(RowCopySide to, RowCopySide from, size_t bytes,
                       enum cudaMemcpyKind direction, DeviceWork *work) {
    CopyEnd to_end, from_end;
    TRY(describe_row_end(to, bytes, &to_end) ?: describe_row_end(from, bytes, &from_end));
    return transfer_describe_copy(to_end, from_end, (struct cudaExtent){bytes, 1, 1}, direction,
                                  work);
}

#define ROW(array, offset) ((RowCopySide){true, array, offset})
#define LINEAR(pointer) ((RowCopySide){false, pointer, 0})
#define TO_ARRAY (Array * to, size_t offset, const void *from, size_t bytes)
#define FROM_ARRAY (void *to, Array *from, size_t offset, size_t bytes)
#define COPY_IN(direction) copy_row(ROW(to, offset), LINEAR(from), bytes, direction, &work)
#define COPY_OUT(direction) copy_row(LINEAR(to), ROW(from, offset), bytes, direction, &work)

DRIVER_COPY_API(cuMemcpyHtoA_v2, cuMemcpyHtoAAsync_v2, TO_ARRAY, COPY_IN(cudaMemcpyHostToDevice));
DRIVER_COPY_API(cuMemcpyAtoH_v2, cuMemcpyAtoHAsync_v2, FROM_ARRAY,
                COPY_OUT(cudaMemcpyDeviceToHost));
DRIVER_BLOCKING_API(cuMemcpyDtoA_v2, TO_ARRAY,
                    SUBMIT_COPY(NULL, false, COPY_IN(cudaMemcpyDeviceToDevice)));
DRIVER_BLOCKING_API(cuMemcpyAtoD_v2, FROM_ARRAY,
                    SUBMIT_COPY(NULL, false, COPY_OUT(cudaMemcpyDeviceToDevice)));
DRIVER_BLOCKING_API(cuMemcpyAtoA_v2,
                    (Array * to, size_t to_offset, Array *from, size_t offset, size_t bytes),
                    SUBMIT_COPY(NULL, false,
                                copy_row(ROW(to, to_offset), ROW(from, offset), bytes,
                                         cudaMemcpyDeviceToDevice, &work)));

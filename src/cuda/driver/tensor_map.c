// The driver's functions for tensor maps.
#include "cuda/common/api.h"
#include "device/calls/tensor_maps.h"

DRIVER_API(cuTensorMapEncodeTiled,
           (void *map, int type, uint32_t rank, void *address, const uint64_t *sizes,
            const uint64_t *strides, const uint32_t *box, const uint32_t *steps, int interleave,
            int swizzle, int promotion, int fill),
           tensor_map_encode(map, &(TensorMapRequest){type, interleave, swizzle, promotion, fill,
                                                      rank, address, sizes, strides, box, steps,
                                                      .im2col = false}));
DRIVER_API(cuTensorMapEncodeIm2col,
           (void *map, int type, uint32_t rank, void *address, const uint64_t *sizes,
            const uint64_t *strides, const int *lower, const int *upper, uint32_t channels,
            uint32_t pixels, const uint32_t *steps, int interleave, int swizzle, int promotion,
            int fill),
           tensor_map_encode(map, &(TensorMapRequest){type, interleave, swizzle, promotion, fill,
                                                      rank, address, sizes, strides, NULL, steps,
                                                      true, lower, upper, channels, pixels}));
DRIVER_API(cuTensorMapReplaceAddress, (void *map, void *address),
           tensor_map_replace_address(map, address));

// Between the driver's way of describing a texel and the runtime's, which the device takes.
#pragma once

#include "cuda/common/api.h"

Status driver_format_to_channels(CUarray_format format, unsigned count,
                                 struct cudaChannelFormatDesc *channels);
// `channels` is one that an array or a texture has.
CUarray_format driver_format_of(const struct cudaChannelFormatDesc *channels, unsigned *count);

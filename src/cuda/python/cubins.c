// Lets the hooks in python/hooks give the device a stack's machine code together with its PTX.
#include "base/vec.h"
#include "binary/cubin_ptx.h"
#include "cuda/entry/export.h"

// The caller frees the result, whose size replaces the cubin's in `bytes`.
EXPORT const void *warpsight_cubin_with_ptx(const uint8_t *cubin, size_t *bytes, char *ptx) {
    char **texts = NULL;
    arrput(texts, ptx);
    Bytes both = cubin_with_ptx((Bytes){cubin, *bytes}, texts);
    arrfree(texts);
    *bytes = both.size;
    return both.data;
}

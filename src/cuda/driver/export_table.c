// The driver's private tables, which NVIDIA's own libraries ask for. Most do without.
#include <string.h>

#include "cuda/common/api.h"
#include "device/notice.h"

// A CUDA runtime cannot start without the table whose UUID begins so. It asks only if warpsight has
// not taken its place.
static const uint8_t RUNTIME_TABLE[] = {0x6b, 0xd5, 0xfb, 0x6c};

static Status refuse_export_table(const void **table, const CUuuid *id) {
    TRY(PUT(table, NULL) ?: REQUIRE(id));
    if (memcmp(id, RUNTIME_TABLE, sizeof RUNTIME_TABLE) == 0)
        notice_once(
            NOTICE_ERROR,
            "The program calls a CUDA runtime that is linked statically into a stripped file, "
            "where the software device cannot take its place. Run it on a GPU, or link that file "
            "with -cudart shared.");
    return status_for_our_lack(cudaErrorInvalidValue);
}

DRIVER_ENTRY_POINT(cuGetExportTable, PLUMBING, (const void **table, const CUuuid *id),
                   refuse_export_table(table, id));

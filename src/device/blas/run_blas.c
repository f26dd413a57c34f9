// Does the work of a cuBLAS call, and logs what it writes.
#include "device/blas/run_blas.h"

#include "base/vec.h"
#include "device/notice.h"
#include "device/platform.h"
#include "device/races/races.h"
#include "device/watch/write_log.h"
#include "soft/reach.h"

static void compute_without_lock(const BlasMemory *memory) {
    SoftRange *written = NULL;
    arreach(traffic, memory->traffic) {
        if (traffic->is_written && soft_is_device_address(traffic->range.address))
            arrput(written, traffic->range);
    }
    WriteMark begun = write_log_begin(arrlen(written) == 1 ? *written : ALL_MEMORY, 0);
    pthread_mutex_unlock(&device_lock);
    switch (memory->job.work->operation) {
    case BLAS_PRODUCT: blas_compute_product(&memory->job); break;
    case BLAS_SUM: blas_compute_sum(&memory->job); break;
    default: blas_compute_reduction(&memory->job);
    }
    pthread_mutex_lock(&device_lock);
    write_log_end(begun, written, arrlenu(written));
    arrfree(written);
}

BlasTraffic *blas_run(const BlasWork *work, const WorkOrigin *origin) {
    if (origin->recorded && !platform.checking)
        notice_once(NOTICE_NOTE,
                    "Calls of cuBLAS are timed by a roofline, and have no counts. On a "
                    "card they mostly take somewhat longer.");
    reach_begin();
    BlasMemory memory = blas_find_memory(work, origin);
    races_take_touches(origin->activity, memory.touches);
    if (!memory.is_lost) compute_without_lock(&memory);
    reach_end();
    blas_memory_free(&memory);
    return memory.traffic;
}

// The columns that Nsight Systems and nvprof both take from CUPTI's activity records.
#include "import/activity.h"

#include "import/translate.h"

static uint32_t activity_graph(Row *row) {
    // A node's id has that of its graph in the upper half.
    uint32_t graph = row_number(row, "graphId");
    return graph ? graph : (uint32_t)((uint64_t)row_integer(row, "graphNodeId", 0) >> 32);
}

// Sets the ids that all work on a device has.
#define SET_WORK_IDS(record, row)                              \
    ((record)->device = row_number(row, "deviceId"),           \
     (record)->context = row_number(row, "contextId"),         \
     (record)->stream = row_number(row, "streamId"),           \
     (record)->correlation = row_number(row, "correlationId"), \
     (record)->graph = activity_graph(row))

Kernel activity_kernel(Row *row) {
    Kernel kernel = {
        .grid_x = row_number(row, "gridX"),
        .grid_y = row_number(row, "gridY"),
        .grid_z = row_number(row, "gridZ"),
        .block_x = row_number(row, "blockX"),
        .block_y = row_number(row, "blockY"),
        .block_z = row_number(row, "blockZ"),
        .registers = (int32_t)row_integer(row, "registersPerThread", UNKNOWN(int64_t)),
        .static_shared = (int32_t)row_integer(row, "staticSharedMemory", UNKNOWN(int64_t)),
        .dynamic_shared = (int32_t)row_integer(row, "dynamicSharedMemory", UNKNOWN(int64_t)),
        .local_bytes = (int32_t)row_integer(row, "localMemoryPerThread", UNKNOWN(int64_t)),
    };
    SET_WORK_IDS(&kernel, row);
    return kernel;
}

Copy activity_copy(Row *row) {
    uint32_t kind = row_number(row, "copyKind");
    Copy copy = {
        .bytes = translate_bytes(row_integer(row, "bytes", UNKNOWN(int64_t))),
        .kind = kind <= COPY_PTOP ? kind : COPY_UNKNOWN,
        .from_device = (uint8_t)row_number(row, "srcDeviceId"),
        .to_device = (uint8_t)row_number(row, "dstDeviceId"),
    };
    SET_WORK_IDS(&copy, row);
    return copy;
}

Stream activity_stream(Row *row) {
    uint32_t flag = row_number(row, "flag"); // numbered as StreamKind is
    return (Stream){
        .context = row_number(row, "contextId"),
        .id = row_number(row, "streamId"),
        .kind = flag <= STREAM_DEFAULT ? flag : STREAM_UNKNOWN,
        .priority = (int32_t)row_number(row, "priority"),
    };
}

// Streams, events, host functions, and operations on memory in a stream's order.
#include "show.h"

static CUstream stream, other;

static void start_with_streams(void) {
    start();
    MUST(cuStreamCreate(&stream, 0));
    MUST(cuStreamCreate(&other, CU_STREAM_NON_BLOCKING));
}

static void note_callback(CUstream from, CUresult status, void *cell) {
    *(int *)cell = 100 + (from == stream) * 10 + (int)status;
}

static void allocate_in_host_function(void *result) { *(int *)result = cuMemAlloc(&address, 4); }

GROUP(streams) {
    CUstream s;
    CUstreamAttrValue value = {.syncPolicy = CU_SYNC_POLICY_YIELD};
    unsigned long long id, legacy;
    start_with_streams();
    SHOW(cuStreamCreate(NULL, 0));
    SHOW(cuStreamCreate(&s, 2));
    GET(flags, cuStreamGetFlags(other, &flags));
    GET(flags, cuStreamGetFlags(NULL, &flags));
    GET(flags, cuStreamGetFlags(CU_STREAM_PER_THREAD, &flags));
    SHOW(cuStreamGetFlags(stream, NULL));
    SHOW(cuStreamCreateWithPriority(&s, 0, -100));
    GET(number, cuStreamGetPriority(s, &number));
    SHOW(cuStreamCreateWithPriority(&s, 0, 100));
    GET(number, cuStreamGetPriority(s, &number));
    SHOW(cuStreamGetPriority(s, NULL));
    GET(number, cuStreamGetDevice(s, &number));
    SHOW(cuStreamGetCtx(s, NULL));
    MUST(cuStreamGetId(CU_STREAM_LEGACY, &legacy));
    GET(id == legacy, cuStreamGetId(NULL, &id));
    GET(id == legacy, cuStreamGetId(s, &id));
    SHOW(cuStreamSetAttribute(s, CU_STREAM_ATTRIBUTE_SYNCHRONIZATION_POLICY, &value));
    SHOW(cuStreamCopyAttributes(other, s));
    value.syncPolicy = 0;
    GET(value.syncPolicy,
        cuStreamGetAttribute(other, CU_STREAM_ATTRIBUTE_SYNCHRONIZATION_POLICY, &value));
    SHOW(cuStreamGetAttribute(s, 999, &value));
    SHOW(cuStreamDestroy(NULL));
    SHOW(cuStreamDestroy(CU_STREAM_LEGACY));
    SHOW(cuStreamDestroy(CU_STREAM_PER_THREAD));
    close_gate(stream);
    SHOW(cuStreamQuery(stream));
    SHOW(cuStreamQuery(NULL));
    SHOW(cuStreamQuery(other));
    SHOW(cuStreamQuery(CU_STREAM_PER_THREAD));
    open_gate();
    SHOW(cuStreamSynchronize(stream));
    SHOW(cuStreamQuery(stream));
    close_gate(s);
    SHOW(cuMemsetD32Async(cells, 4, 1, s));
    SHOW(cuStreamDestroy(s));
    open_gate();
    VALUE(peek(cells));
    SHOW(cuLaunchHostFunc(stream, NULL, NULL));
    SHOW(cuStreamAddCallback(stream, NULL, NULL, 0));
    SHOW(cuStreamAddCallback(stream, note_callback, &number, 1));
    SHOW(cuStreamAddCallback(stream, note_callback, &number, 0));
    SHOW(cuLaunchHostFunc(stream, increment, &number));
    GET(number, cuStreamSynchronize(stream));
    SHOW(cuLaunchHostFunc(stream, allocate_in_host_function, &number));
    GET(number, cuStreamSynchronize(stream));
}

GROUP(events) {
    CUevent begin, end, untimed, e;
    CUipcEventHandle handle;
    float time;
    start_with_streams();
    SHOW(cuEventCreate(NULL, 0));
    SHOW(cuEventCreate(&e, 0x80));
    SHOW(cuEventCreate(&e, CU_EVENT_INTERPROCESS));
    SHOW(cuEventCreate(&begin, 0));
    SHOW(cuEventCreate(&end, CU_EVENT_BLOCKING_SYNC));
    SHOW(cuEventCreate(&untimed, CU_EVENT_DISABLE_TIMING));
    SHOW(cuIpcGetEventHandle(&handle, begin));
    SHOW(cuEventQuery(begin));
    SHOW(cuEventSynchronize(begin));
    SHOW(cuStreamWaitEvent(stream, begin, 0));
    SHOW(cuEventElapsedTime(&time, begin, end));
    SHOW(cuEventQuery(NULL));
    SHOW(cuEventSynchronize(NULL));
    SHOW(cuEventRecord(NULL, stream));
    SHOW(cuEventDestroy(NULL));
    SHOW(cuStreamWaitEvent(stream, NULL, 0));
    SHOW(cuStreamWaitEvent(stream, begin, 8));
    SHOW(cuStreamWaitEvent(stream, begin, CU_EVENT_WAIT_EXTERNAL));
    SHOW(cuEventRecordWithFlags(begin, stream, 8));
    SHOW(cuEventRecordWithFlags(begin, stream, CU_EVENT_RECORD_EXTERNAL));
    SHOW(cuEventRecordWithFlags(begin, stream, 0));
    close_gate(stream);
    SHOW(cuEventRecord(end, stream));
    SHOW(cuEventRecord(untimed, stream));
    SHOW(cuEventQuery(end));
    SHOW(cuEventElapsedTime(&time, begin, end));
    SHOW(cuStreamWaitEvent(other, end, 0));
    SHOW(cuStreamQuery(other));
    open_gate();
    SHOW(cuEventSynchronize(untimed));
    GET(time > 0, cuEventElapsedTime(&time, begin, end));
    GET(time < 0, cuEventElapsedTime(&time, end, begin));
    SHOW(cuEventElapsedTime(&time, begin, untimed));
    SHOW(cuEventElapsedTime(NULL, begin, end));
    SHOW(cuEventElapsedTime(&time, NULL, end));
    SHOW(cuEventDestroy(end));
}

GROUP(stream_values) {
    start_with_streams();
    GET(peek(cells), cuStreamWriteValue32(stream, cells, 5, 0));
    GET(peek(cells + 12), cuStreamWriteValue64(stream, cells + 8, 6ul << 32, 0));
    SHOW(cuStreamWriteValue32(stream, cells + 2, 5, 0));
    SHOW(cuStreamWriteValue64(stream, cells + 4, 5, 0));
    SHOW(cuStreamWriteValue32(stream, 0, 5, 0));
    SHOW(cuStreamWriteValue32(stream, ADDRESS(&number), 5, 0));
    SHOW(cuStreamWriteValue32(stream, cells, 5, 0x80));
    SHOW(cuStreamWaitValue32(stream, cells, 5, 0x80));
    SHOW(cuStreamWaitValue32(stream, cells + 2, 0, 0));
    SHOW(cuStreamWaitValue32(stream, cells, 4, CU_STREAM_WAIT_VALUE_GEQ));
    SHOW(cuStreamWaitValue32(stream, cells, -4, CU_STREAM_WAIT_VALUE_GEQ));
    SHOW(cuStreamWaitValue32(stream, cells, 6, CU_STREAM_WAIT_VALUE_AND));
    SHOW(cuStreamWaitValue32(stream, cells, 0, CU_STREAM_WAIT_VALUE_NOR));
    SHOW(cuStreamWaitValue64(stream, cells + 8, 6ul << 32, CU_STREAM_WAIT_VALUE_EQ));
    SHOW(cuStreamSynchronize(stream));
    SHOW(cuStreamWaitValue32(stream, cells, 9, CU_STREAM_WAIT_VALUE_EQ));
    SHOW(cuStreamQuery(stream));
    SHOW(cuStreamWriteValue32(other, cells, 9, 0));
    SHOW(cuStreamSynchronize(stream));
    MUST(cuMemAllocHost(&pointer, 4));
    *(volatile int *)pointer = 0;
    SHOW(cuStreamWaitValue32(stream, ADDRESS(pointer), 1, CU_STREAM_WAIT_VALUE_EQ));
    SHOW(cuStreamQuery(stream));
    *(volatile int *)pointer = 1;
    SHOW(cuStreamSynchronize(stream));
    CUstreamBatchMemOpParams batch[] = {
        {.waitValue = {CU_STREAM_MEM_OP_WAIT_VALUE_32, cells, {9}}},
        {.writeValue = {CU_STREAM_MEM_OP_WRITE_VALUE_32, cells, {10}}}};
    GET(peek(cells), cuStreamBatchMemOp(stream, 2, batch, 0));
    SHOW(cuStreamBatchMemOp(stream, 0, batch, 0));
    SHOW(cuStreamBatchMemOp(stream, 2, batch, 1));
    batch[0].operation = 99;
    SHOW(cuStreamBatchMemOp(stream, 2, batch, 0));
}

// Writing a word, and waiting for one, in a stream's order. A write is a fill, and a wait a host
// function that polls.
#include <unistd.h>

#include "cuda/common/api.h"
#include "device/calls/streams.h"
#include "device/notice.h"
#include "device/objects/transfer.h"

enum { POLL_MICROSECONDS = 100, CONDITION_MASK = 3 };

static Status describe_word_write(uint64_t address, uint64_t value, unsigned bytes, unsigned flags,
                                  DeviceWork *work) {
    if (flags > CU_STREAM_WRITE_VALUE_NO_MEMORY_BARRIER) return BAD_FLAGS(flags);
    if (address % bytes) return INVALID(NULL, "the address is not a multiple of %u", bytes);
    return transfer_describe_fill(transfer_rows_at(pointer_to(address), bytes, 1),
                                  (struct cudaExtent){bytes, 1, 1}, value, bytes, work);
}

// Both words are in the upper bits, so that either width wraps alike.
static bool word_meets(uint64_t word, unsigned condition, uint64_t value, uint64_t all_bits) {
    switch (condition) {
    case CU_STREAM_WAIT_VALUE_GEQ: return (int64_t)(word - value) >= 0;
    case CU_STREAM_WAIT_VALUE_EQ: return word == value;
    case CU_STREAM_WAIT_VALUE_AND: return word & value;
    default: return ~(word | value) & all_bits;
    }
}

static Time poll_word(const HostWork *host, cudaError_t fault, Time start) {
    (void)start;
    unsigned shift = 64 - 8 * host->value_bytes;
    const void *word;
    for (; !fault && (word = soft_host_pointer(address_of(host->data), host->value_bytes));
         usleep(POLL_MICROSECONDS)) {
        uint64_t now = shift ? *(const _Atomic uint32_t *)word : *(const _Atomic uint64_t *)word;
        if (word_meets(now << shift, host->condition, host->value << shift, UINT64_MAX << shift))
            break;
    }
    return 0;
}

static Status describe_word_wait(uint64_t address, uint64_t value, unsigned bytes, unsigned flags,
                                 DeviceWork *work) {
    if (flags & ~(CONDITION_MASK | CU_STREAM_WAIT_VALUE_FLUSH)) return BAD_FLAGS(flags);
    if (flags & CU_STREAM_WAIT_VALUE_FLUSH) return FAILED(cudaErrorNotSupported);
    if (address % bytes || !soft_host_pointer(address, bytes))
        return INVALID(NULL, "the address is not that of an aligned word that CUDA allocated");
    if (platform.checking)
        notice_once(NOTICE_WARNING, "The check does not know the order that cuStreamWaitValue "
                                    "gives, so it may report a race that such a wait prevents.");
    *work = (DeviceWork){.kind = WORK_HOST,
                         .host = {.invoke = poll_word,
                                  .data = pointer_to(address),
                                  .value = value,
                                  .value_bytes = (uint8_t)bytes,
                                  .condition = (uint8_t)flags}};
    return STATUS_OK;
}

static Status describe_memory_operation(const CUstreamBatchMemOpParams *is, DeviceWork *work) {
    // A write's members lie as a wait's do.
    const struct CUstreamMemOpWaitValueParams_st *word = &is->waitValue;
    switch (is->operation) {
    case CU_STREAM_MEM_OP_WAIT_VALUE_32:
        return describe_word_wait(word->address, word->value, 4, word->flags, work);
    case CU_STREAM_MEM_OP_WAIT_VALUE_64:
        return describe_word_wait(word->address, word->value64, 8, word->flags, work);
    case CU_STREAM_MEM_OP_WRITE_VALUE_32:
        return describe_word_write(word->address, word->value, 4, word->flags, work);
    case CU_STREAM_MEM_OP_WRITE_VALUE_64:
        return describe_word_write(word->address, word->value64, 8, word->flags, work);
    case CU_STREAM_MEM_OP_BARRIER: return PUT(work, (DeviceWork){.kind = WORK_NOTHING});
    case CU_STREAM_MEM_OP_FLUSH_REMOTE_WRITES: return FAILED(cudaErrorNotSupported);
    default: return UNKNOWN_ENUM("a CUstreamBatchMemOpType", is->operation);
    }
}

static Status submit_memory_operations(Queue *queue, unsigned count,
                                       const CUstreamBatchMemOpParams *list) {
    DeviceWork work;
    TRY(REQUIRE(list || !count));
    for (unsigned i = 0; i < count; i++) TRY(describe_memory_operation(&list[i], &work));
    for (unsigned i = 0; i < count; i++)
        TRY(describe_memory_operation(&list[i], &work)
                ?: stream_submit(thread_caller(), queue, work, SUBMIT_ASYNC));
    return STATUS_OK;
}

#define WORD_API(symbol, bits, describe)                                                       \
    DRIVER_STREAM_API(                                                                         \
        symbol, (cudaStream_t stream, uint64_t address, uint##bits##_t value, unsigned flags), \
        IN_STREAM(stream,                                                                      \
                  WITH_WORK(describe(address, value, sizeof value, flags, &work)               \
                                ?: stream_submit(thread_caller(), queue, work, SUBMIT_ASYNC))))

WORD_API(cuStreamWriteValue32_v2, 32, describe_word_write);
WORD_API(cuStreamWriteValue64_v2, 64, describe_word_write);
WORD_API(cuStreamWaitValue32_v2, 32, describe_word_wait);
WORD_API(cuStreamWaitValue64_v2, 64, describe_word_wait);
DRIVER_STREAM_API(cuStreamBatchMemOp_v2,
                  (cudaStream_t stream, unsigned count, const CUstreamBatchMemOpParams *list,
                   unsigned flags),
                  flags ? BAD_FLAGS(flags)
                        : IN_STREAM(stream, submit_memory_operations(queue, count, list)));

// NVTX: the marks, ranges and names that a program gives. NVTX's header loads this library, named
// in NVTX_INJECTION64_PATH, and lets it fill the tables that its functions call through.
#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/vec.h"
#include "cuda/entry/export.h"
#include "cuda/entry/process.h"
#include "cuda/entry/thread.h"
#include "device/calls/contexts.h"
#include "device/lasting_text.h"
#include "device/platform.h"
#include "hooks/host_clock.h"
#include "record/spool.h"

// The handle of a domain, or of a registered string, is a copy of its text.
typedef const char *NvtxName;

typedef struct {
    char text[1024];
} NvtxMessage;

typedef struct {
    NvtxName domain;
    uint32_t id; // 0 if it was not recorded
} NvtxPushed;

static _Thread_local NvtxPushed *pushed;

static NvtxMessage narrow_text(const wchar_t *text) {
    NvtxMessage message = {""};
    // Not in the locale's encoding: its characters are replaced.
    if (text && snprintf(message.text, sizeof message.text, "%ls", text) < 0)
        for (size_t i = 0; text[i] && i + 1 < sizeof message.text; i++)
            message.text[i] = (char)(text[i] < 0x80 ? text[i] : '?'), message.text[i + 1] = '\0';
    return message;
}

static NvtxMessage message_of(const nvtxEventAttributes_t *event) {
    NvtxMessage message = {""};
    if (!event || event->messageType == NVTX_MESSAGE_UNKNOWN || !event->message.ascii)
        return message;
    if (event->messageType == NVTX_MESSAGE_TYPE_UNICODE) return narrow_text(event->message.unicode);
    snprintf(message.text, sizeof message.text, "%s", event->message.ascii);
    return message;
}

// Returns the range's id, or 0 if it is not recorded.
static uint32_t begin_range(NvtxName domain, const char *name, RangeKind kind) {
    static uint32_t last_id;
    process_enter_to_record();
    uint32_t id = platform.recording && kind == RANGE_NVTX ? ++last_id : 0;
    Time now = this_thread.caller.now;
    if (platform.recording)
        spool_put(&(Range){.start = now,
                           .end = kind == RANGE_MARK ? now : UNKNOWN(Time),
                           .thread = (uint32_t)gettid(),
                           .name = spool_text(name),
                           .domain = spool_text(domain),
                           .kind = kind,
                           .id = id});
    process_leave();
    if (id) host_clock_begin_timing();
    return id;
}

static void end_range(nvtxRangeId_t id) {
    if (!id) return;
    host_clock_end_timing();
    process_enter_to_record();
    spool_put(&(Range){.start = UNKNOWN(Time), .end = this_thread.caller.now, .id = (uint32_t)id});
    process_leave();
}

static int depth_in_domain(NvtxName domain) {
    int depth = 0;
    arreach(range, pushed) depth += range->domain == domain;
    return depth;
}

static int push_range(NvtxName domain, const char *name) {
    int depth = depth_in_domain(domain);
    arrput(pushed, ((NvtxPushed){domain, begin_range(domain, name, RANGE_NVTX)}));
    return depth;
}

static int nvtx_domain_pop(NvtxName domain) {
    for (ptrdiff_t i = arrlen(pushed) - 1; i >= 0; i--) {
        if (pushed[i].domain != domain) continue;
        end_range(pushed[i].id);
        arrdel(pushed, i);
        if (!arrlen(pushed)) arrfree(pushed);
        return depth_in_domain(domain);
    }
    return -1;
}

// Equal texts get one handle, as NVTX requires of domains.
static NvtxName nvtx_name_a(const char *text) {
    process_enter_to_record();
    NvtxName name = lasting_text(text ?: "");
    process_leave();
    return name;
}

static void record_label(LabelKind kind, uint32_t id, const char *name) {
    process_enter_to_record();
    spool_put(&(Label){.kind = kind, .id = id, .name = spool_text(name)});
    process_leave();
}

static void name_stream_a(cudaStream_t stream, const char *name) {
    Queue *queue;
    Status refusal = process_enter() ?: context_start(thread_context()) ?: thread_queue(stream, &queue);
    uint32_t id = refusal ? 0 : queue->id;
    process_leave();
    if (id) record_label(LABEL_STREAM, id, name);
}

// clang-format off
typedef const nvtxEventAttributes_t *NvtxAttributes;
static void nvtx_domain_mark(NvtxName in, NvtxAttributes event) { begin_range(in, message_of(event).text, RANGE_MARK); }
static void nvtx_mark_event(NvtxAttributes event) { nvtx_domain_mark(NULL, event); }
static void nvtx_mark_a(const char *name) { begin_range(NULL, name, RANGE_MARK); }
static void nvtx_mark_w(const wchar_t *name) { nvtx_mark_a(narrow_text(name).text); }
static nvtxRangeId_t nvtx_domain_start(NvtxName in, NvtxAttributes event) { return begin_range(in, message_of(event).text, RANGE_NVTX); }
static nvtxRangeId_t nvtx_start_event(NvtxAttributes event) { return nvtx_domain_start(NULL, event); }
static nvtxRangeId_t nvtx_start_a(const char *name) { return begin_range(NULL, name, RANGE_NVTX); }
static nvtxRangeId_t nvtx_start_w(const wchar_t *name) { return nvtx_start_a(narrow_text(name).text); }
static void nvtx_domain_end(NvtxName in, nvtxRangeId_t id) { (void)in, end_range(id); }
static int nvtx_domain_push(NvtxName in, NvtxAttributes event) { return push_range(in, message_of(event).text); }
static int nvtx_push_event(NvtxAttributes event) { return nvtx_domain_push(NULL, event); }
static int nvtx_push_a(const char *name) { return push_range(NULL, name); }
static int nvtx_push_w(const wchar_t *name) { return push_range(NULL, narrow_text(name).text); }
static int nvtx_pop_range(void) { return nvtx_domain_pop(NULL); }
static NvtxName nvtx_name_w(const wchar_t *text) { return nvtx_name_a(narrow_text(text).text); }
static NvtxName nvtx_register_a(NvtxName in, const char *text) { return (void)in, nvtx_name_a(text); }
static NvtxName nvtx_register_w(NvtxName in, const wchar_t *text) { return (void)in, nvtx_name_w(text); }
static void name_thread_a(uint32_t id, const char *name) { record_label(LABEL_THREAD, id, name); }
static void name_thread_w(uint32_t id, const wchar_t *name) { name_thread_a(id, narrow_text(name).text); }
static void name_device_a(int id, const char *name) { record_label(LABEL_DEVICE, (uint32_t)id, name); }
static void name_device_w(int id, const wchar_t *name) { name_device_a(id, narrow_text(name).text); }
static void name_stream_w(cudaStream_t stream, const wchar_t *name) { name_stream_a(stream, narrow_text(name).text); }

#define HOOK(module, id, function) \
    {NVTX_CB_MODULE_##module, NVTX_CBID_##module##_##id, (void (*)(void))function}
static const struct {
    NvtxCallbackModule module;
    unsigned id;
    void (*function)(void);
} hooks[] = {
    HOOK(CORE, MarkEx, nvtx_mark_event), HOOK(CORE, MarkA, nvtx_mark_a), HOOK(CORE, MarkW, nvtx_mark_w),
    HOOK(CORE, RangeStartEx, nvtx_start_event), HOOK(CORE, RangeStartA, nvtx_start_a),
    HOOK(CORE, RangeStartW, nvtx_start_w), HOOK(CORE, RangeEnd, end_range),
    HOOK(CORE, RangePushEx, nvtx_push_event), HOOK(CORE, RangePushA, nvtx_push_a),
    HOOK(CORE, RangePushW, nvtx_push_w), HOOK(CORE, RangePop, nvtx_pop_range),
    HOOK(CORE, NameOsThreadA, name_thread_a), HOOK(CORE, NameOsThreadW, name_thread_w),
    HOOK(CORE2, DomainMarkEx, nvtx_domain_mark), HOOK(CORE2, DomainRangeStartEx, nvtx_domain_start),
    HOOK(CORE2, DomainRangeEnd, nvtx_domain_end), HOOK(CORE2, DomainRangePushEx, nvtx_domain_push),
    HOOK(CORE2, DomainRangePop, nvtx_domain_pop), HOOK(CORE2, DomainRegisterStringA, nvtx_register_a),
    HOOK(CORE2, DomainRegisterStringW, nvtx_register_w), HOOK(CORE2, DomainCreateA, nvtx_name_a),
    HOOK(CORE2, DomainCreateW, nvtx_name_w),
    HOOK(CUDART, NameCudaDeviceA, name_device_a), HOOK(CUDART, NameCudaDeviceW, name_device_w),
    HOOK(CUDART, NameCudaStreamA, name_stream_a), HOOK(CUDART, NameCudaStreamW, name_stream_w),
};
// clang-format on

// For python/hooks, where torch was built without NVTX.
EXPORT int warpsight_range_push(const char *name) { return nvtx_push_a(name); }
EXPORT int warpsight_range_pop(void) { return nvtx_pop_range(); }
EXPORT void warpsight_mark(const char *name) { nvtx_mark_a(name); }

EXPORT int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t get_table) {
    const NvtxExportTableCallbacks *callbacks = get_table(NVTX_ETID_CALLBACKS);
    for (size_t i = 0; callbacks && i < COUNT_OF(hooks); i++) {
        NvtxFunctionTable table;
        unsigned size;
        if (callbacks->GetModuleFunctionTable(hooks[i].module, &table, &size) &&
            hooks[i].id <= size && table[hooks[i].id])
            *table[hooks[i].id] = (NvtxFunctionPointer)hooks[i].function;
    }
    return callbacks != NULL;
}

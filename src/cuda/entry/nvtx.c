// NVTX: the marks, ranges and names that a program gives. NVTX's header loads this library, named
// in NVTX_INJECTION64_PATH, and lets it fill the tables that its functions call through.
#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/units.h"
#include "base/vec.h"
#include "cuda/entry/process.h"
#include "device/schedule/queue.h"
#include "record/spool.h"

// The handle of a domain, or of a registered string, is a copy of its text.
typedef const char *Name;

typedef struct {
    char text[1024];
} Message;

typedef struct {
    Name domain;
    uint32_t id; // 0 if it was not recorded
} Pushed;

static _Thread_local Pushed *pushed;

static Message narrow(const wchar_t *text) {
    Message message = {""};
    // Not in the locale's encoding: its characters are replaced.
    if (text && snprintf(message.text, sizeof message.text, "%ls", text) < 0)
        for (size_t i = 0; text[i] && i + 1 < sizeof message.text; i++)
            message.text[i] = (char)(text[i] < 0x80 ? text[i] : '?'), message.text[i + 1] = '\0';
    return message;
}

static Message message_of(const nvtxEventAttributes_t *event) {
    Message message = {""};
    if (!event || event->messageType == NVTX_MESSAGE_UNKNOWN || !event->message.ascii)
        return message;
    if (event->messageType == NVTX_MESSAGE_TYPE_UNICODE) return narrow(event->message.unicode);
    snprintf(message.text, sizeof message.text, "%s", event->message.ascii);
    return message;
}

// Returns the range's id, or 0 if it is not recorded.
static uint32_t begin(Name domain, const char *name, RangeKind kind) {
    static uint32_t last_id;
    process_enter_to_record();
    uint32_t id = runtime.recording && kind == RANGE_NVTX ? ++last_id : 0;
    Time now = units_now_ns();
    if (runtime.recording)
        spool_put(&(Range){.start = now,
                           .end = kind == RANGE_MARK ? now : TIME_UNKNOWN,
                           .thread = (uint32_t)gettid(),
                           .name = spool_text(name),
                           .domain = spool_text(domain),
                           .kind = kind,
                           .id = id});
    process_leave();
    return id;
}

static void end(nvtxRangeId_t id) {
    if (!id) return;
    process_enter_to_record();
    spool_put(&(Range){.start = TIME_UNKNOWN, .end = units_now_ns(), .id = (uint32_t)id});
    process_leave();
}

static int depth_in(Name domain) {
    int depth = 0;
    arreach(range, pushed) depth += range->domain == domain;
    return depth;
}

static int push(Name domain, const char *name) {
    int depth = depth_in(domain);
    arrput(pushed, ((Pushed){domain, begin(domain, name, RANGE_NVTX)}));
    return depth;
}

static int domain_pop(Name domain) {
    for (ptrdiff_t i = arrlen(pushed) - 1; i >= 0; i--) {
        if (pushed[i].domain != domain) continue;
        end(pushed[i].id);
        arrdel(pushed, i);
        if (!arrlen(pushed)) arrfree(pushed);
        return depth_in(domain);
    }
    return -1;
}

// Equal texts get one handle, as NVTX requires of domains.
static Name name_a(const char *text) {
    static struct {
        char *key;
        bool value;
    } * names;
    pthread_mutex_lock(&runtime_lock);
    if (!names) sh_new_arena(names);
    if (!text) text = "";
    shput(names, text, true);
    Name name = shgetp(names, text)->key;
    pthread_mutex_unlock(&runtime_lock);
    return name;
}

static void label(LabelKind kind, uint32_t id, const char *name) {
    process_enter_to_record();
    spool_put(&(Label){.kind = kind, .id = id, .name = spool_text(name)});
    process_leave();
}

static void name_stream_a(cudaStream_t stream, const char *name) {
    const Queue *queue = NULL;
    if (!process_enter() && !context_start(context_current())) queue = queue_of(stream);
    uint32_t id = queue ? queue->id : 0;
    process_leave();
    if (id) label(LABEL_STREAM, id, name);
}

// clang-format off
typedef const nvtxEventAttributes_t *Attributes;
static void domain_mark(Name in, Attributes event) { begin(in, message_of(event).text, RANGE_MARK); }
static void mark(Attributes event) { domain_mark(NULL, event); }
static void mark_a(const char *name) { begin(NULL, name, RANGE_MARK); }
static void mark_w(const wchar_t *name) { mark_a(narrow(name).text); }
static nvtxRangeId_t domain_start(Name in, Attributes event) { return begin(in, message_of(event).text, RANGE_NVTX); }
static nvtxRangeId_t start(Attributes event) { return domain_start(NULL, event); }
static nvtxRangeId_t start_a(const char *name) { return begin(NULL, name, RANGE_NVTX); }
static nvtxRangeId_t start_w(const wchar_t *name) { return start_a(narrow(name).text); }
static void domain_end(Name in, nvtxRangeId_t id) { (void)in, end(id); }
static int domain_push(Name in, Attributes event) { return push(in, message_of(event).text); }
static int push_event(Attributes event) { return domain_push(NULL, event); }
static int push_a(const char *name) { return push(NULL, name); }
static int push_w(const wchar_t *name) { return push(NULL, narrow(name).text); }
static int pop(void) { return domain_pop(NULL); }
static Name name_w(const wchar_t *text) { return name_a(narrow(text).text); }
static Name register_a(Name in, const char *text) { return (void)in, name_a(text); }
static Name register_w(Name in, const wchar_t *text) { return (void)in, name_w(text); }
static void name_thread_a(uint32_t id, const char *name) { label(LABEL_THREAD, id, name); }
static void name_thread_w(uint32_t id, const wchar_t *name) { name_thread_a(id, narrow(name).text); }
static void name_device_a(int id, const char *name) { label(LABEL_DEVICE, (uint32_t)id, name); }
static void name_device_w(int id, const wchar_t *name) { name_device_a(id, narrow(name).text); }
static void name_stream_w(cudaStream_t stream, const wchar_t *name) { name_stream_a(stream, narrow(name).text); }

#define HOOK(module, id, function) \
    {NVTX_CB_MODULE_##module, NVTX_CBID_##module##_##id, (void (*)(void))function}
static const struct {
    NvtxCallbackModule module;
    unsigned id;
    void (*function)(void);
} hooks[] = {
    HOOK(CORE, MarkEx, mark), HOOK(CORE, MarkA, mark_a), HOOK(CORE, MarkW, mark_w),
    HOOK(CORE, RangeStartEx, start), HOOK(CORE, RangeStartA, start_a),
    HOOK(CORE, RangeStartW, start_w), HOOK(CORE, RangeEnd, end),
    HOOK(CORE, RangePushEx, push_event), HOOK(CORE, RangePushA, push_a),
    HOOK(CORE, RangePushW, push_w), HOOK(CORE, RangePop, pop),
    HOOK(CORE, NameOsThreadA, name_thread_a), HOOK(CORE, NameOsThreadW, name_thread_w),
    HOOK(CORE2, DomainMarkEx, domain_mark), HOOK(CORE2, DomainRangeStartEx, domain_start),
    HOOK(CORE2, DomainRangeEnd, domain_end), HOOK(CORE2, DomainRangePushEx, domain_push),
    HOOK(CORE2, DomainRangePop, domain_pop), HOOK(CORE2, DomainRegisterStringA, register_a),
    HOOK(CORE2, DomainRegisterStringW, register_w), HOOK(CORE2, DomainCreateA, name_a),
    HOOK(CORE2, DomainCreateW, name_w),
    HOOK(CUDART, NameCudaDeviceA, name_device_a), HOOK(CUDART, NameCudaDeviceW, name_device_w),
    HOOK(CUDART, NameCudaStreamA, name_stream_a), HOOK(CUDART, NameCudaStreamW, name_stream_w),
};
// clang-format on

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

// Nsight Systems' SQLite exports: what the host's threads did.
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "import/activity.h"
#include "import/nsys/nsys.h"
#include "import/translate.h"

enum { CLASS_RUNTIME = 0, CLASS_DRIVER = 1, CLASS_BACKTRACE = 67 };
// NVTX_EVENTS.eventType. The types from 65 to 71 come from an .nvtxt file.
enum {
    NVTX_MARK = 34,
    NVTX_THREAD = 39,
    NVTX_PUSH_POP = 59,
    NVTX_START_END = 60,
    NVTXT_MARK = 65,
    NVTXT_PUSH_POP = 70,
    NVTXT_START_END = 71,
    NVTX_DOMAIN = 75,
};

// The innermost frame of a backtrace that is the program's own.
typedef struct {
    int64_t depth;
    Text function, module;
} NsysFrame;

typedef struct {
    uint32_t pid, id;
} DomainKey;

typedef struct {
    Nsys *nsys;
    Profile *profile;
    struct {
        uint32_t key; // a Process that has CUDA records
    } * pids;
    struct {
        int64_t key;
        NsysFrame value;
    } * frames;
    struct {
        DomainKey key;
        Text value;
    } * domains;
    Omissions unused;
    Text library; // the domain of the table that is being read
} NsysHost;

static bool is_cuda_frame(const char *function, const char *module) {
    return strstr(module, "libcuda") || strstr(module, "libcupti") ||
           strstr(module, "libToolsInjection") || text_starts_with(function, "cuda") ||
           text_starts_with(function, "libcudart_static") || text_starts_with(function, "__cuda") ||
           text_starts_with(function, "__device_stub") || strstr(function, " cudaLaunchKernel<");
}

static void take_frame(void *context, Row *row) {
    NsysHost *host = context;
    const char *function = row_string(row, "symbol"), *module = row_string(row, "module");
    if (!function || !module || row_number(row, "unresolved") || is_cuda_frame(function, module))
        return;
    int64_t chain = row_integer(row, "id", 0), depth = row_integer(row, "stackDepth", 0);
    ptrdiff_t known = hmgeti(host->frames, chain);
    if (known >= 0 && host->frames[known].value.depth <= depth) return;
    NsysFrame frame = {depth, row_name(row, "symbol", host->profile),
                       row_name(row, "module", host->profile)};
    hmput(host->frames, chain, frame);
}

static void take_nsys_call(void *context, Row *row) {
    NsysHost *host = context;
    uint32_t pid = nsys_pid(row, "globalTid"), correlation = row_number(row, "correlationId");
    int64_t chain = row_integer(row, "callchainId", UNKNOWN(int64_t));
    ptrdiff_t frame = is_known(chain) ? hmgeti(host->frames, chain) : -1;
    if (frame >= 0)
        profile_put(host->profile, &(CallSite){.pid = pid,
                                               .correlation = correlation,
                                               .module = host->frames[frame].value.module,
                                               .function = host->frames[frame].value.function});
    uint32_t class = row_number(row, "eventClass");
    if (class == CLASS_BACKTRACE) return; // a second row for a call that is there already
    const char *name = row_string(row, "nameId");
    if (!name) name = LOST_NAME;
    Call call = {.pid = pid,
                 .thread = nsys_thread(row),
                 .correlation = correlation,
                 .name = translate_call_name(host->profile, name, strlen(name)),
                 .result = (int32_t)row_integer(row, "returnValue", UNKNOWN(int64_t)),
                 .api = class == CLASS_RUNTIME ? API_RUNTIME : API_DRIVER};
    NSYS_SET_TIMES(&call, host->nsys, row);
    PUT_TIMED(host->profile, &call);
}

// Nsight Systems also watches shells and helpers that never use CUDA. They are left out.
static bool uses_cuda(NsysHost *host, uint32_t pid) { return hmgeti(host->pids, pid) >= 0; }

static void put_overhead(NsysHost *host, Row *row, OverheadKind kind) {
    Overhead overhead = {.pid = nsys_pid(row, "globalTid"),
                         .thread = nsys_thread(row),
                         .correlation = row_number(row, "correlationId"),
                         .kind = kind};
    NSYS_SET_TIMES(&overhead, host->nsys, row);
    if (uses_cuda(host, overhead.pid) && DURATION(&overhead) > 0)
        profile_put(host->profile, &overhead);
}

static void take_driver_overhead(void *context, Row *row) {
    const char *name = row_string(row, "nameId");
    if (name) put_overhead(context, row, translate_overhead_name(name));
}

static void take_profiler_overhead(void *context, Row *row) {
    put_overhead(context, row, OVERHEAD_PROFILER);
}

static void put_rank(NsysHost *host, uint32_t pid, int64_t rank) {
    if (!uses_cuda(host, pid) || !is_known(rank) || rank > INT32_MAX) return;
    Process process = translate_process(host->profile, pid);
    process.rank = (int32_t)rank;
    profile_put(host->profile, &process);
}

static void take_rank(void *context, Row *row) {
    put_rank(context, nsys_pid(row, "globalTid"), row_integer(row, "rank", UNKNOWN(int64_t)));
}

static void put_nsys_range(NsysHost *host, Row *row, Range range) {
    Time start = nsys_time(host->nsys, row, "start");
    SET_TIMES(&range, start, range.kind == RANGE_MARK ? start : nsys_time(host->nsys, row, "end"));
    range.pid = nsys_pid(row, "globalTid");
    range.thread = nsys_thread(row);
    if (!uses_cuda(host, range.pid) && hmlen(host->pids))
        omissions_add(&host->unused, "ranges of processes that used no CUDA");
    else if (!is_known(range.start))
        translate_drop(host->profile, range.pid);
    else
        profile_put(host->profile, &range);
}

// PyTorch's emit_nvtx writes an operator as "aten::mm, seq = 4, op_id = 12, sizes = [...]".
// Returns the length of the operator's name, or 0 for any other text.
static size_t operator_length(const char *text) {
    for (const char *comma = text; (comma = strstr(comma, ", ")); comma++)
        if (text_starts_with(comma, ", seq = ") || text_starts_with(comma, ", op_id = ") ||
            text_starts_with(comma, ", sizes = "))
            return (size_t)(comma - text);
    return 0;
}

static void take_nvtx(void *context, Row *row) {
    NsysHost *host = context;
    Profile *profile = host->profile;
    const char *text = row_string(row, "textId");
    if (!text) text = row_text(row, "text");
    if (!text) text = "";
    DomainKey domain = {nsys_pid(row, "globalTid"), row_number(row, "domainId")};
    uint32_t type = row_number(row, "eventType");
    if (type == NVTX_DOMAIN) {
        hmput(host->domains, domain, profile_text_of(profile, text));
    } else if (type == NVTX_THREAD && uses_cuda(host, domain.pid)) {
        profile_put(profile, &(Label){domain.pid, LABEL_THREAD, nsys_thread(row),
                                      profile_text_of(profile, text)});
        if (text_starts_with(text, "MPI Rank "))
            put_rank(host, domain.pid, strtol(text + strlen("MPI Rank "), NULL, 10));
    } else if (type == NVTX_MARK || type == NVTXT_MARK || type == NVTX_PUSH_POP ||
               type == NVTX_START_END || type == NVTXT_PUSH_POP || type == NVTXT_START_END) {
        bool mark = type == NVTX_MARK || type == NVTXT_MARK;
        size_t length = mark ? 0 : operator_length(text);
        put_nsys_range(host, row,
                       (Range){.name = profile_text(profile, text, length ? length : strlen(text)),
                               .domain = hmget(host->domains, domain),
                               .kind = mark     ? RANGE_MARK
                                       : length ? RANGE_OPERATOR
                                                : RANGE_NVTX});
    }
}

static void take_library_call(void *context, Row *row) {
    NsysHost *host = context;
    Text name = row_name(row, "textId", host->profile);
    if (!name) name = row_name(row, "nameId", host->profile);
    if (!name) name = profile_text_of(host->profile, LOST_NAME);
    put_nsys_range(host, row, (Range){.name = name, .domain = host->library});
}

static void take_stream_name(void *context, Row *row) {
    NsysHost *host = context;
    const char *name = row_text(row, "name");
    uint32_t pid = row_number(row, "processId");
    if (name && uses_cuda(host, pid))
        profile_put(host->profile, &(Label){pid, LABEL_STREAM, row_number(row, "streamId"),
                                            profile_text_of(host->profile, name)});
}

static void take_nsys_process(void *context, Row *row) {
    NsysHost *host = context;
    uint32_t pid = nsys_pid(row, "globalPid");
    const char *name = row_text(row, "name");
    if (!name || !uses_cuda(host, pid)) return;
    Process process = translate_process(host->profile, pid);
    process.command = profile_text_of(host->profile, name);
    profile_put(host->profile, &process);
}

// Every helper process gets warnings that it has no CUDA events, which tell the user nothing.
static void take_diagnostic(void *context, Row *row) {
    enum { WARNING = 2, ERROR = 3, FROM_DAEMON = 2 };
    NsysHost *host = context;
    const char *text = row_text(row, "text");
    uint32_t severity = row_number(row, "severity"), pid = nsys_pid(row, "globalPid");
    bool of_session = !pid || row_number(row, "source") == FROM_DAEMON;
    bool matters = of_session || uses_cuda(host, pid) || !hmlen(host->pids);
    if (text && (severity == ERROR || (severity == WARNING && matters)))
        omissions_pass_on(host->profile, uses_cuda(host, pid) ? (int64_t)pid : ALL_PROCESSES, text);
}

static void read_libraries(NsysHost *host) {
    static const struct {
        const char *table, *domain;
    } libraries[] = {
        {"MPI_P2P_EVENTS", "MPI"},        {"MPI_COLLECTIVES_EVENTS", "MPI"},
        {"MPI_START_WAIT_EVENTS", "MPI"}, {"MPI_OTHER_EVENTS", "MPI"},
        {"CUBLAS_EVENTS", "cuBLAS"},      {"CUDNN_EVENTS", "cuDNN"},
    };
    for (size_t i = 0; i < COUNT_OF(libraries); i++) {
        host->library = profile_text_of(host->profile, libraries[i].domain);
        database_each(host->nsys->database, libraries[i].table, take_library_call, host);
    }
}

void nsys_read_host(Nsys *nsys) {
    Database *database = nsys->database;
    NsysHost host = {.nsys = nsys, .profile = nsys->profile};
    database_each(database, "CUDA_CALLCHAINS", take_frame, &host);
    database_each(database, ACTIVITY "RUNTIME", take_nsys_call, &host);
    arreach(total, nsys->profile->totals) hmputs(host.pids, (__typeof__(*host.pids)){total->pid});
    database_each(database, ACTIVITY "OVERHEAD", take_driver_overhead, &host);
    database_each(database, "PROFILER_OVERHEAD", take_profiler_overhead, &host);
    database_each(database, "NVTX_EVENTS", take_nvtx, &host);
    database_each(database, "TARGET_INFO_NVTX_CUDA_STREAM", take_stream_name, &host);
    database_each(database, "MPI_RANKS", take_rank, &host);
    database_each(database, "PROCESSES", take_nsys_process, &host);
    read_libraries(&host);
    database_each(database, "DIAGNOSTIC_EVENT", take_diagnostic, &host);
    omissions_tell_unused(&host.unused, host.profile);
    hmfree(host.pids);
    hmfree(host.frames);
    hmfree(host.domains);
}

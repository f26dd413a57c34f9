// A CUDA call is mostly made without the interpreter's lock, and to take the lock inside it could
// deadlock. So another thread takes it, for which the call waits only so long. Or, where the call
// must not wait, the interpreter is asked to call back, which its main thread does as soon as it
// runs Python again: on the line that made the call, or that waited for the thread that did.
#include "record/python_sites.h"

#include <dlfcn.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

#include "record/call_stack.h"
#include "record/script_files.h"
#include "record/spool.h"
#include "record/thread.h"

typedef struct Object Object;

// Python has all of these from 3.10 on.
#define PYTHON_FUNCTIONS(X)                                     \
    X(int, Py_AddPendingCall, int (*)(void *), void *)          \
    X(void, Py_DecRef, Object *)                                \
    X(int, Py_IsInitialized, void)                              \
    X(void, PyErr_Clear, void)                                  \
    X(Object *, PyFrame_GetBack, Object *)                      \
    X(Object *, PyFrame_GetCode, Object *)                      \
    X(int, PyFrame_GetLineNumber, Object *)                     \
    X(int, PyGC_Disable, void)                                  \
    X(int, PyGC_Enable, void)                                   \
    X(int, PyGILState_Check, void)                              \
    X(int, PyGILState_Ensure, void)                             \
    X(void *, PyGILState_GetThisThreadState, void)              \
    X(void, PyGILState_Release, int)                            \
    X(void *, PyInterpreterState_Main, void)                    \
    X(void *, PyInterpreterState_ThreadHead, void *)            \
    X(Object *, PyObject_GetAttrString, Object *, const char *) \
    X(Object *, PyThreadState_GetFrame, void *)                 \
    X(void *, PyThreadState_Next, void *)                       \
    X(const char *, PyUnicode_AsUTF8AndSize, Object *, ssize_t *)

#define POINTER(result, name, ...) result (*name)(__VA_ARGS__);
static struct { PYTHON_FUNCTIONS(POINTER) } python;
static bool in_python;

// Calls beyond these, within one line of Python, go without.
enum { MOST_WAITING = 256 };
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static CallSite waiting[MOST_WAITING];
static uint32_t waiting_count;

static bool is_of_package(const char *file) { return strstr(file, "-packages/"); }

// It only wraps CUDA's functions, so whoever calls it makes the call.
static bool is_of_framework(const char *file) {
    return is_of_package(file) && !strstr(file, "/cuda/bindings/");
}

static bool is_users_python_file(const char *file) {
    return !script_file_is_packages(file) && !strstr(file, "/lib/python3") &&
           !strstr(file, "/warpsight_hooks/");
}

bool python_sites_apply(Text *package) {
    // Triton builds the last two as it runs, and keeps them in its cache.
    static const char *const passages[] = {"/libc.so",   "/libffi",      "/lib-dynload/",
                                           "/libstdc++", "/cuda_utils.", "/__triton_launcher."};
    *package = 0;
    if (!in_python || !python.Py_IsInitialized()) return false;
    const char *modules[CALL_STACK_MOST_FRAMES];
    int count = call_stack_modules((const void *)python.Py_IsInitialized, modules);
    for (int i = 0; i < count; i++) {
        bool is_pythons = is_of_package(modules[i]);
        for (size_t j = 0; j < sizeof passages / sizeof *passages; j++)
            is_pythons |= strstr(modules[i], passages[j]) != NULL;
        if (!is_pythons) return false;
        if (is_of_framework(modules[i])) return *package = spool_text(modules[i]), true;
    }
    return true;
}

// 0 unless `wanted` is NULL or accepts the string.
static Text python_attribute_text(Object *code, const char *attribute,
                                  bool (*wanted)(const char *)) {
    Object *value = python.PyObject_GetAttrString(code, attribute);
    const char *string = value ? python.PyUnicode_AsUTF8AndSize(value, NULL) : NULL;
    if (!string) python.PyErr_Clear();
    Text text = string && (!wanted || wanted(string)) ? spool_text(string) : 0;
    python.Py_DecRef(value);
    return text;
}

// The innermost frame outside Python's library and installed packages; its `file` is 0 if none is.
static CallSite users_python_frame(void *thread) {
    CallSite site = {0};
    // A collection could free an array, and so call CUDA.
    int collects = python.PyGC_Disable();
    Object *frame = python.PyThreadState_GetFrame(thread);
    while (frame && !site.file) {
        Object *code = python.PyFrame_GetCode(frame), *outer = python.PyFrame_GetBack(frame);
        site.file = python_attribute_text(code, "co_filename", is_users_python_file);
        if (site.file)
            site.function = python_attribute_text(code, "co_name", NULL);
        else
            site.module =
                python_attribute_text(code, "co_filename", is_of_framework) ?: site.module;
        int line = python.PyFrame_GetLineNumber(frame);
        site.line = line > 0 ? (uint32_t)line : 0;
        python.Py_DecRef(code);
        python.Py_DecRef(frame);
        frame = outer;
    }
    python.Py_DecRef(frame);
    if (collects) python.PyGC_Enable();
    return site;
}

// ---- At once ----

// One thread asks at a time. The reader holds `lock` only once it has the interpreter's.
static struct {
    pthread_mutex_t turn, lock;
    pthread_cond_t changed;
    bool has_reader;
    void *thread; // that waits for its site, or NULL
    CallSite site;
} asking, nobody_asking = {.turn = PTHREAD_MUTEX_INITIALIZER,
                           .lock = PTHREAD_MUTEX_INITIALIZER,
                           .changed = PTHREAD_COND_INITIALIZER};

static void forget_reader(void) { asking = nobody_asking; }

static void *read_frames_for_others(void *unused) {
    for (;;) {
        pthread_mutex_lock(&asking.lock);
        while (!asking.thread) pthread_cond_wait(&asking.changed, &asking.lock);
        pthread_mutex_unlock(&asking.lock);
        if (!python.Py_IsInitialized()) return unused;
        int held = python.PyGILState_Ensure();
        pthread_mutex_lock(&asking.lock);
        if (asking.thread) asking.site = users_python_frame(asking.thread);
        asking.thread = NULL;
        pthread_cond_broadcast(&asking.changed);
        pthread_mutex_unlock(&asking.lock);
        python.PyGILState_Release(held);
    }
}

static bool start_reader(void) {
    pthread_t reader;
    return thread_start_quiet(&reader, read_frames_for_others) && pthread_detach(reader) == 0;
}

static bool ask_reader(void *own, CallSite *site) {
    enum { PATIENCE_NS = 100000000, SECOND_NS = 1000000000 };
    pthread_mutex_lock(&asking.turn);
    pthread_mutex_lock(&asking.lock);
    struct timespec due;
    clock_gettime(CLOCK_MONOTONIC, &due);
    due = (struct timespec){due.tv_sec + (due.tv_nsec + PATIENCE_NS) / SECOND_NS,
                            (due.tv_nsec + PATIENCE_NS) % SECOND_NS};
    asking.has_reader = asking.has_reader || start_reader();
    asking.thread = own;
    pthread_cond_broadcast(&asking.changed);
    while (asking.has_reader && asking.thread &&
           pthread_cond_clockwait(&asking.changed, &asking.lock, CLOCK_MONOTONIC, &due) == 0)
        continue;
    bool answered = !asking.thread;
    if (answered) *site = asking.site;
    asking.thread = NULL;
    pthread_mutex_unlock(&asking.lock);
    pthread_mutex_unlock(&asking.turn);
    return answered;
}

bool python_sites_read_now(Text package, CallSite *site) {
    void *own = python.PyGILState_GetThisThreadState();
    if (!own) return false;
    bool is_alone = python.PyInterpreterState_ThreadHead(python.PyInterpreterState_Main()) == own &&
                    !python.PyThreadState_Next(own);
    if (is_alone || python.PyGILState_Check()) {
        int held = python.PyGILState_Ensure();
        *site = users_python_frame(own);
        python.PyGILState_Release(held);
    } else if (!ask_reader(own, site)) {
        return false;
    }
    if (!site->module) site->module = package;
    return true;
}

// ---- Later ----

static int on_pending_call(void *unused) {
    (void)unused;
    CallSite site = users_python_frame(python.PyGILState_GetThisThreadState());
    pthread_mutex_lock(&lock);
    for (uint32_t i = 0; i < waiting_count && site.function; i++) {
        CallSite own = site;
        own.correlation = waiting[i].correlation;
        own.module = site.module ?: waiting[i].module;
        spool_put(&own);
    }
    waiting_count = 0;
    pthread_mutex_unlock(&lock);
    return 0;
}

// The main thread's line says nothing of another Python thread's, unless that runs PyTorch's
// backward pass, for which it waits.
static bool works_for_main_thread(void) {
    if (gettid() == getpid() || !python.PyGILState_GetThisThreadState()) return true;
    char name[16] = "";
    pthread_getname_np(pthread_self(), name, sizeof name);
    return strstr(name, "pt_autograd") == name;
}

bool python_sites_request(uint32_t correlation, Text package) {
    if (!in_python || !python.Py_IsInitialized()) return false;
    if (!works_for_main_thread()) return true;
    pthread_mutex_lock(&lock);
    bool asked = waiting_count || python.Py_AddPendingCall(on_pending_call, NULL) == 0;
    if (asked && waiting_count < MOST_WAITING)
        waiting[waiting_count++] = (CallSite){.correlation = correlation, .module = package};
    pthread_mutex_unlock(&lock);
    return true;
}

void python_sites_start(void) {
    forget_reader();
    pthread_atfork(NULL, NULL, forget_reader);
    in_python = true;
#define FIND(result, name, ...) in_python &= (python.name = dlsym(RTLD_DEFAULT, #name)) != NULL;
    PYTHON_FUNCTIONS(FIND)
}

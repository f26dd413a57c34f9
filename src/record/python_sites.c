// A CUDA call is mostly made without the interpreter's lock, and to take the lock inside it could
// deadlock. Then the interpreter is asked to call back, which its main thread does as soon as it
// runs Python again: on the line that made the call, or that waited for the thread that did.
#include "record/python_sites.h"

#include <dlfcn.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

#include "record/call_stack.h"
#include "record/spool.h"

typedef struct Object Object;

// Python has all of these from 3.10 on.
#define PYTHON_FUNCTIONS(X)                                     \
    X(int, Py_AddPendingCall, int (*)(void *), void *)          \
    X(void, Py_DecRef, Object *)                                \
    X(void, Py_IncRef, Object *)                                \
    X(int, Py_IsInitialized, void)                              \
    X(void, PyErr_Clear, void)                                  \
    X(Object *, PyEval_GetFrame, void)                          \
    X(Object *, PyFrame_GetBack, Object *)                      \
    X(Object *, PyFrame_GetCode, Object *)                      \
    X(int, PyFrame_GetLineNumber, Object *)                     \
    X(int, PyGC_Disable, void)                                  \
    X(int, PyGC_Enable, void)                                   \
    X(int, PyGILState_Check, void)                              \
    X(int, PyGILState_Ensure, void)                             \
    X(void, PyGILState_Release, int)                            \
    X(void *, PyInterpreterState_Main, void)                    \
    X(void *, PyInterpreterState_ThreadHead, void *)            \
    X(void *, PyThreadState_Next, void *)                       \
    X(void *, PyGILState_GetThisThreadState, void)              \
    X(Object *, PyObject_GetAttrString, Object *, const char *) \
    X(const char *, PyUnicode_AsUTF8AndSize, Object *, ssize_t *)

#define POINTER(result, name, ...) result (*name)(__VA_ARGS__);
static struct { PYTHON_FUNCTIONS(POINTER) } python;
static bool in_python;

// Calls beyond these, within one line of Python, go without.
enum { MOST_WAITING = 256 };
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static CallSite waiting[MOST_WAITING];
static uint32_t waiting_count;

void python_sites_start(void) {
    in_python = true;
#define FIND(result, name, ...) in_python &= (python.name = dlsym(RTLD_DEFAULT, #name)) != NULL;
    PYTHON_FUNCTIONS(FIND)
}

static bool is_of_package(const char *file) { return strstr(file, "-packages/"); }

// It only wraps CUDA's functions, so whoever calls it makes the call.
static bool is_of_framework(const char *file) {
    return is_of_package(file) && !strstr(file, "/cuda/bindings/");
}

static bool is_users_python_file(const char *file) {
    return *file != '<' && !is_of_package(file) && !strstr(file, "/lib/python3") &&
           !strstr(file, "/warpsight_hooks/");
}

bool python_sites_apply(Text *package) {
    static const char *const passages[] = {"/libc.so", "/libffi", "/lib-dynload/", "/libstdc++"};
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
static CallSite users_python_frame(void) {
    CallSite site = {0};
    Object *frame = python.PyEval_GetFrame();
    python.Py_IncRef(frame);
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
    return site;
}

bool python_sites_read_now(Text package, CallSite *site) {
    void *own = python.PyGILState_GetThisThreadState();
    bool is_alone = own &&
                    python.PyInterpreterState_ThreadHead(python.PyInterpreterState_Main()) == own &&
                    !python.PyThreadState_Next(own);
    if (!is_alone && !(own && python.PyGILState_Check())) return false;
    int held = python.PyGILState_Ensure();
    // A collection could free an array, and so call CUDA.
    int collects = python.PyGC_Disable();
    *site = users_python_frame();
    if (collects) python.PyGC_Enable();
    python.PyGILState_Release(held);
    if (!site->module) site->module = package;
    return true;
}

static int on_pending_call(void *unused) {
    (void)unused;
    CallSite site = users_python_frame();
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

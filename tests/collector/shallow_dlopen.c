// CUPTI opens its helper with RTLD_DEEPBIND, which the sanitizers refuse, so under them a test
// program has a dlopen that takes the flag away. NVIDIA's libraries also never free what they load.
#include <dlfcn.h>
#include <string.h>

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#pragma GCC visibility push(default)

void AnnotateIgnoreWritesBegin(const char *file, int line);
void AnnotateIgnoreWritesEnd(const char *file, int line);

void *dlopen(const char *file, int mode) {
    __typeof__(dlopen) *real = dlsym(RTLD_NEXT, "dlopen");
#ifdef __SANITIZE_THREAD__
    // Their constructors clear tables so large that watching it would be most of a test's time.
    if (file && strstr(file, "libnvperf")) {
        AnnotateIgnoreWritesBegin(__FILE__, __LINE__);
        void *library = real(file, mode & ~RTLD_DEEPBIND);
        AnnotateIgnoreWritesEnd(__FILE__, __LINE__);
        return library;
    }
#endif
    return real(file, mode & ~RTLD_DEEPBIND);
}

const char *__lsan_default_suppressions(void) { return "leak:libnvperf\nleak:libcupti\n"; }
const char *__lsan_default_options(void) { return "print_suppressions=0"; }
#endif

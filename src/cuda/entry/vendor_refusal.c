// Refuses the calls of NVIDIA's libraries that the software device cannot serve.
#include "cuda/entry/vendor_refusal.h"

#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/memory.h"
#include "binary/vendor.h"
#include "cuda/entry/call.h"
#include "cuda/entry/unchecked.h"
#include "device/notice.h"

int vendor_refuse_call(const char *name, const void *return_address) {
    const VendorLibrary *library = vendor_library_of(name);
    (void)call_begin(name, CALL_OF_LIBRARY, return_address);
    bool goes_on = unchecked_result_is_used();
    notice_once(NOTICE_ERROR,
                "The software device does not support %s, of %s, so %s. Run this program on a GPU.",
                name, library->name,
                goes_on ? "the call failed"
                        : "the program was stopped there, since it ignores the call's result");
    call_end(status_for_our_lack(cudaErrorNotSupported));
    if (goes_on) return library->refusal;
    fflush(NULL);
    _exit(EXIT_FAILURE);
}

void *vendor_refusal_for(const char *name) {
#ifdef __x86_64__
    enum { AREA_BYTES = 64 << 10, NAME_AT = 2, TARGET_AT = 16 };
    static const char code[] = "\x48\xbf........" // movabs rdi, name
                               "\x48\x8b\x34\x24" // mov rsi, [rsp]
                               "\x48\xb8........" // movabs rax, target
                               "\xff\xe0";        // jmp rax
    static uint8_t *area;
    static size_t used;
    if (!area || used + sizeof code > AREA_BYTES) {
        area = mmap(NULL, AREA_BYTES, PROT_READ | PROT_WRITE | PROT_EXEC,
                    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (area == MAP_FAILED) return area = NULL;
        used = 0;
    }
    uint8_t *stub = memcpy(area + used, code, sizeof code);
    used += sizeof code;
    memcpy(stub + NAME_AT, &(char *){xstrdup(name)}, sizeof(char *));
    memcpy(stub + TARGET_AT, &(void *){(void *)vendor_refuse_call}, sizeof(void *));
    return stub;
#else
    return (void)name, NULL;
#endif
}

// Hands the device the host's accesses to guarded pages. One that is let through alone runs with
// the processor's trap flag set, and its page is closed again at the trap.
#include "cuda/entry/host_races.h"

#include <errno.h>
#include <execinfo.h>
#include <unistd.h>

#include "base/hash.h"
#include "base/memory.h"
#include "base/vec.h"
#include "cuda/entry/faulting_access.h"
#include "cuda/entry/thread.h"
#include "device/platform.h"
#include "hooks/buffers.h"
#include "hooks/faults.h"
#include "hooks/heap_blocks.h"
#include "record/settings.h"

// Blocks are made, and signals blocked, long before a program's first call of CUDA.
__attribute__((constructor)) static void prepare_for_check(void) {
    if (!setting_on(SETTING_CHECK)) return heap_blocks_ignore();
    heap_blocks_follow();
    faults_keep_unblocked();
}

static bool find_heap_block(uint64_t address, uint64_t bytes, HostBlock *block) {
    NotedBlock noted;
    if (!heap_block_ending_in(address, bytes, &noted)) return false;
    *block = (HostBlock){noted.address, noted.bytes, noted.owns_its_pages};
    return true;
}

// ---- Sites ----

// A callback may run on a thread that is inside a call, but without the lock.
static bool is_in_call(void) { return this_thread.inside && !this_thread.in_callback; }

static uint32_t site_of_this_stack(void) {
    enum { DEEPEST = 48 };
    static struct {
        uint64_t key;
        uint32_t value;
    } * sites;
    if (is_in_call() && this_thread.call.site) return this_thread.call.site;
    void *frames[DEEPEST];
    ProgramPlace place = is_in_call() ? *thread_place_of_call() : program_place_now();
    uint64_t key =
        place.kind == AT_SCRIPT_LINE
            ? pair_key(place.site.file, place.site.line)
            : hash_bytes(HASH_START, frames, (size_t)backtrace(frames, DEEPEST) * sizeof *frames);
    // A script's lines all have the same native stacks.
    uint32_t site = place.kind == SOMEWHERE_IN_SCRIPT ? 0 : hmget(sites, key);
    if (!site) {
        site = thread_new_correlation();
        hmput(sites, key, site);
        program_place_record(&place, site);
    }
    if (is_in_call()) this_thread.call.site = site;
    return site;
}

#ifdef __x86_64__

// The lock's holder may be waiting for a lock of the C library that this thread holds.
static bool lock_unless_stuck(void) {
    enum { PATIENCE_SECONDS = 2 };
    if (is_in_call() || !platform.running) return false;
    if (pthread_mutex_trylock(&device_lock) == 0) return true;
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += PATIENCE_SECONDS;
    return pthread_mutex_timedlock(&device_lock, &deadline) == 0;
}

static HostAccess by_this_thread(HostAccess access) {
    access.is_main_thread = gettid() == getpid();
    access.function = this_thread.host_function;
    return access;
}

// ---- Faults ----

enum { TRAP_FLAG = 1 << 8, HANDLERS_STACK_BYTES = 24 << 10 };

// The addresses that are open for the instruction that this thread is stepping through. A gather
// may have one for each element.
static _Thread_local struct {
    uint64_t addresses[32];
    unsigned count;
} stepping __attribute__((tls_model("initial-exec")));

// The program may have given its handlers a small stack of their own.
static bool stack_has_room(const ucontext_t *context) {
    uint64_t left = address_of(__builtin_frame_address(0)) - address_of(context->uc_stack.ss_sp);
    return left >= context->uc_stack.ss_size || left >= HANDLERS_STACK_BYTES;
}

static HostFaultOutcome judge_fault(ucontext_t *context, uint64_t address) {
    HostAccess access = by_this_thread(faulting_access(context, address));
    // A stack holds return addresses, and so each is taken for the instruction before it.
    context->uc_mcontext.gregs[REG_RIP]++;
    HostFaultOutcome outcome = host_watch_fault(address, access);
    context->uc_mcontext.gregs[REG_RIP]--;
    return outcome;
}

static bool take_guarded_fault(ucontext_t *context, uint64_t address) {
    enum { INSTRUCTION_FETCH = 16 };
    if (context->uc_mcontext.gregs[REG_ERR] & INSTRUCTION_FETCH || !platform.running ||
        !host_watch_allocation_at(address))
        return false;
    if (!stack_has_room(context) || !lock_unless_stuck())
        return guard_force_page(address & -(uint64_t)SOFT_PAGE_BYTES);
    HostFaultOutcome outcome = judge_fault(context, address);
    pthread_mutex_unlock(&device_lock);
    if (outcome == HOST_FAULT_NEEDS_STEP && stepping.count < COUNT_OF(stepping.addresses)) {
        stepping.addresses[stepping.count++] = address;
        context->uc_mcontext.gregs[REG_EFL] |= TRAP_FLAG;
    }
    return outcome != HOST_FAULT_IS_FOREIGN;
}

static bool take_trap_of_step(ucontext_t *context) {
    context->uc_mcontext.gregs[REG_EFL] &= ~TRAP_FLAG;
    if (lock_unless_stuck()) {
        for (unsigned i = 0; i < stepping.count; i++) host_watch_stepped(stepping.addresses[i]);
        pthread_mutex_unlock(&device_lock);
    }
    stepping.count = 0;
    return true;
}

static bool on_fault_or_trap(int number, siginfo_t *info, void *context) {
    if (number == SIGTRAP) return info->si_code == TRAP_TRACE && take_trap_of_step(context);
    return info->si_code == SEGV_ACCERR && take_guarded_fault(context, address_of(info->si_addr));
}

// ---- System calls ----

static void *lend_buffer(uintptr_t buffer, size_t bytes) {
    if (!bytes || is_in_call() || !platform.running) return NULL;
    int saved = errno;
    const SoftAllocation *allocation =
        host_watch_allocation_at(buffer) ?: host_watch_allocation_at(buffer + bytes - 1);
    Guard *guard = NULL;
    if (allocation && buffer < allocation->address + allocation->bytes &&
        buffer + bytes > allocation->address && lock_unless_stuck()) {
        guard = host_watch_lend(allocation);
        pthread_mutex_unlock(&device_lock);
    }
    errno = saved;
    return guard;
}

static void take_back_buffer(void *guard, uintptr_t buffer, size_t moved, bool was_written) {
    int saved = errno;
    if (lock_unless_stuck()) {
        host_watch_take_back(guard,
                             by_this_thread((HostAccess){.bytes = {buffer, buffer + moved},
                                                         .use = was_written ? USE_WRITES : 0}));
        pthread_mutex_unlock(&device_lock);
    }
    errno = saved;
}

static void start_watching_host(void) {
    static const BufferWatcher watcher = {lend_buffer, take_back_buffer};
    platform.watches_host = true;
    faults_intercept(on_fault_or_trap);
    buffers_watch(&watcher);
}

#else
static void start_watching_host(void) {}
#endif

void host_races_start(bool watches_host) {
    platform.find_site = site_of_this_stack;
    platform.find_host_block = find_heap_block;
    if (watches_host) start_watching_host();
}

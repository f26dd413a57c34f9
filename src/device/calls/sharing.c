// Device memory and events that several processes share. A handle names a memory file of the
// process that made it, which the others open through /proc.
#include "device/calls/sharing.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"
#include "cuda/entry/process.h"
#include "device/handle.h"
#include "device/objects/allocation.h"
#include "device/schedule/event.h"
#include "soft/check.h"

enum { POLL_MICROSECONDS = 100 };

typedef struct {
    int pid, file;
    uint64_t inode, bytes;
} Ticket;

struct SharedEvent {
    atomic_ullong recorded, completed;
    cudaIpcEventHandle_t handle;
};

static cudaError_t write_ticket(char *handle, int file, uint64_t bytes) {
    struct stat status;
    if (fstat(file, &status) != 0) return cudaErrorOperatingSystem;
    memset(handle, 0, CUDA_IPC_HANDLE_SIZE);
    memcpy(handle, &(Ticket){getpid(), file, status.st_ino, bytes}, sizeof(Ticket));
    return cudaSuccess;
}

static cudaError_t redeem(const char *handle, Ticket *ticket, int *file) {
    memcpy(ticket, handle, sizeof *ticket);
    if (ticket->pid == getpid()) return cudaErrorDeviceUninitialized;
    char path[64];
    struct stat status;
    snprintf(path, sizeof path, "/proc/%d/fd/%d", ticket->pid, ticket->file);
    if (stat(path, &status) != 0 || status.st_ino != ticket->inode ||
        (uint64_t)status.st_size != ticket->bytes)
        return cudaErrorInvalidValue;
    return (*file = open(path, O_RDWR | O_CLOEXEC)) < 0 ? cudaErrorMapBufferObjectFailed
                                                        : cudaSuccess;
}

// A memory file that holds a copy of the bytes, or -1.
static int file_with(const void *data, size_t bytes) {
    int file = memfd_create("warpsight", MFD_CLOEXEC);
    for (size_t done = 0; file >= 0 && done < bytes;) {
        ssize_t written = write(file, (const char *)data + done, bytes - done);
        if (written <= 0) return close(file), -1;
        done += (size_t)written;
    }
    return file;
}

// ---- Memory. What another process writes cannot be followed, so it all counts as initialised ----

static cudaError_t export_memory(cudaIpcMemHandle_t *handle, void *pointer) {
    SoftAllocation *allocation = soft_find(address_of(pointer));
    if (!handle || !provenance_of(allocation) || allocation->kind != MEMORY_DEVICE)
        return cudaErrorInvalidValue;
    if (!provenance_of(allocation)->is_shared) {
        queues_wait(ALL_DEVICES);
        int file = file_with(allocation->host, allocation->bytes);
        if (file < 0 || !allocation_share(allocation, file)) return cudaErrorMapBufferObjectFailed;
        if (runtime.checking) check_written(allocation->address, allocation->bytes);
    }
    return write_ticket(handle->reserved, provenance_of(allocation)->shared_file,
                        allocation->bytes);
}

static cudaError_t import_memory(void **pointer, const cudaIpcMemHandle_t *handle) {
    if (!pointer) return cudaErrorInvalidValue;
    Ticket ticket;
    int file;
    TRY(redeem(handle->reserved, &ticket, &file));
    SoftAllocation *allocation = allocation_new(MEMORY_DEVICE, context_current(), ticket.bytes);
    if (!allocation) return close(file), cudaErrorMemoryAllocation;
    provenance_of(allocation)->imported = true;
    if (!allocation_share(allocation, file))
        return allocation_free(allocation), cudaErrorMapBufferObjectFailed;
    if (runtime.checking) check_written(allocation->address, allocation->bytes);
    return PUT(pointer, pointer_to(allocation->address));
}

static cudaError_t close_memory(SoftAllocation *allocation) {
    if (!allocation || !provenance_of(allocation)->imported) return cudaErrorInvalidValue;
    return allocation_free_blocking(allocation);
}

API(cudaIpcGetMemHandle, (cudaIpcMemHandle_t * handle, void *pointer),
    export_memory(handle, pointer));
API(cudaIpcOpenMemHandle, (void **pointer, cudaIpcMemHandle_t handle),
    import_memory(pointer, &handle));
API(cudaIpcCloseMemHandle, (void *pointer), close_memory(allocation_at(pointer)));

// ---- Events. Queued work may outlast an event, so its page stays mapped ----

static void complete(void *event) { ((SharedEvent *)event)->completed++; }

typedef struct {
    SharedEvent *event;
    uint64_t record;
} Wait;

static void await_record(void *data) {
    Wait *wait = data;
    while (wait->event->completed < wait->record) usleep(POLL_MICROSECONDS);
    free(wait);
}

Work ipc_event_signal(SharedEvent *event) {
    event->recorded++;
    return (Work){.kind = WORK_HOST, .host = {.function = complete, .data = event}};
}

Work ipc_event_wait(SharedEvent *event) {
    Wait *wait = xmalloc(sizeof *wait);
    *wait = (Wait){event, event->recorded};
    return (Work){.kind = WORK_HOST, .host = {.function = await_record, .data = wait}};
}

bool ipc_event_finish(SharedEvent *event, bool wait) {
    if (!wait) return event->completed >= event->recorded;
    Work work = ipc_event_wait(event);
    pthread_mutex_unlock(&runtime_lock);
    await_record(work.host.data);
    pthread_mutex_lock(&runtime_lock);
    return true;
}

static SharedEvent *map_event(int file) {
    void *page = mmap(NULL, sizeof(SharedEvent), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    return page == MAP_FAILED ? NULL : page;
}

static cudaError_t export_event(cudaIpcEventHandle_t *handle, Event *event) {
    if (!handle_check(event, HANDLE_EVENT) || !(event->flags & cudaEventInterprocess))
        return cudaErrorInvalidResourceHandle;
    if (!handle) return cudaErrorInvalidValue;
    if (!event->shared) {
        task_wait(event->task);
        int file = file_with(&(SharedEvent){0}, sizeof(SharedEvent));
        if (file < 0 || !(event->shared = map_event(file))) return cudaErrorMapBufferObjectFailed;
        TRY(write_ticket(event->shared->handle.reserved, file, sizeof(SharedEvent)));
    }
    return PUT(handle, event->shared->handle);
}

static cudaError_t import_event(cudaEvent_t *event, const cudaIpcEventHandle_t *handle) {
    if (!event) return cudaErrorInvalidValue;
    Ticket ticket;
    int file;
    TRY(redeem(handle->reserved, &ticket, &file));
    SharedEvent *shared = map_event(file);
    close(file);
    if (!shared) return cudaErrorMapBufferObjectFailed;
    *event = event_new(cudaEventInterprocess | cudaEventDisableTiming);
    (*event)->shared = shared;
    return cudaSuccess;
}

API(cudaIpcGetEventHandle, (cudaIpcEventHandle_t * handle, cudaEvent_t event),
    export_event(handle, event));
API(cudaIpcOpenEventHandle, (cudaEvent_t * event, cudaIpcEventHandle_t handle),
    import_event(event, &handle));

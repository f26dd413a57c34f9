// Calls that share device memory and events with other processes. A handle names a memory file of
// the process that made it, which the others open through /proc.
#include "device/calls/sharing.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "device/calls/memory.h"
#include "device/handle.h"
#include "device/platform.h"
#include "soft/check.h"

typedef struct {
    int pid, file;
    uint64_t inode, bytes;
    uint64_t pool; // the identity of the memory's, or 0
} Ticket;

static Status write_ticket(char *handle, int file, uint64_t bytes) {
    struct stat status;
    if (fstat(file, &status) != 0) return FAILED(cudaErrorOperatingSystem);
    memset(handle, 0, CUDA_IPC_HANDLE_SIZE);
    memcpy(handle, &(Ticket){getpid(), file, status.st_ino, bytes, 0}, sizeof(Ticket));
    return STATUS_OK;
}

static Status open_ticket(const char *handle, Ticket *ticket, int *file) {
    memcpy(ticket, handle, sizeof *ticket);
    if (ticket->pid == getpid() && !ticket->pool) return FAILED(cudaErrorDeviceUninitialized);
    char path[64];
    struct stat status;
    snprintf(path, sizeof path, "/proc/%d/fd/%d", ticket->pid, ticket->file);
    if (stat(path, &status) != 0 || status.st_ino != ticket->inode ||
        (uint64_t)status.st_size != ticket->bytes)
        return FAILED(cudaErrorInvalidValue);
    return (*file = open(path, O_RDWR | O_CLOEXEC)) < 0 ? FAILED(cudaErrorMapBufferObjectFailed)
                                                        : STATUS_OK;
}

// A memory file that holds a copy of the bytes, or -1.
static int memory_file_with(const void *data, size_t bytes) {
    int file = memfd_create("warpsight", MFD_CLOEXEC);
    for (size_t done = 0; file >= 0 && done < bytes;) {
        ssize_t written = write(file, (const char *)data + done, bytes - done);
        if (written <= 0) return close(file), -1;
        done += (size_t)written;
    }
    return file;
}

Status sharing_export_memory(const void *pointer, cudaIpcMemHandle_t *handle) {
    SoftAllocation *allocation = soft_find(address_of(pointer));
    const Provenance *provenance = provenance_of(allocation);
    if (!handle || !provenance || allocation->kind != MEMORY_DEVICE || provenance->is_virtual)
        return FAILED(cudaErrorInvalidValue);
    if (!provenance->is_shared) {
        queues_wait_everywhere(NULL);
        int file = memory_file_with(allocation->host, allocation->bytes);
        if (file < 0) return FAILED(cudaErrorMapBufferObjectFailed);
        TRY(allocation_share(allocation, file));
        if (platform.checking) check_written(allocation->address, allocation->bytes);
    }
    return write_ticket(handle->reserved, provenance->shared_file, allocation->bytes);
}

Status sharing_import_memory(DeviceCaller *caller, Context *context,
                             const cudaIpcMemHandle_t *handle, void **pointer) {
    if (!pointer) return FAILED(cudaErrorInvalidValue);
    Ticket ticket;
    int file = -1;
    TRY(open_ticket(handle->reserved, &ticket, &file));
    SoftAllocation *allocation;
    Status status =
        allocation_new(caller, context, MEMORY_DEVICE, ticket.bytes, AT_ONCE, &allocation);
    if (status) return close(file), status;
    provenance_of(allocation)->imported = true;
    if ((status = allocation_share(allocation, file))) return allocation_free(allocation), status;
    if (platform.checking) check_written(allocation->address, allocation->bytes);
    *pointer = pointer_to(allocation->address);
    return STATUS_OK;
}

Status sharing_close_memory(DeviceCaller *caller, const void *pointer) {
    SoftAllocation *allocation = allocation_at(pointer);
    if (!allocation || !provenance_of(allocation)->imported) return FAILED(cudaErrorInvalidValue);
    return memory_free(caller, allocation);
}

// ---- Pools. The file holds nothing: each allocation is shared by itself ----

static Status identify_pool(MemoryPool *pool) {
    struct stat status;
    if (!pool->is_exportable)
        return INVALID("set handleTypes when you create the pool.",
                       "the pool was not created to be exported");
    if (pool->identity) return STATUS_OK;
    if ((pool->file = memory_file_with(NULL, 0)) < 0 || fstat(pool->file, &status) != 0)
        return FAILED(cudaErrorOperatingSystem);
    pool->identity = status.st_ino;
    return STATUS_OK;
}

Status sharing_export_pool(MemoryPool *pool, int *file) {
    TRY(handle_check(pool, HANDLE_POOL) ?: identify_pool(pool));
    *file = fcntl(pool->file, F_DUPFD_CLOEXEC, 0);
    return *file < 0 ? FAILED(cudaErrorOperatingSystem) : STATUS_OK;
}

Status sharing_import_pool(Context *context, int file, MemoryPool **pool) {
    struct stat status;
    // Only a memory file has seals.
    if (fcntl(file, F_GET_SEALS) < 0 || fstat(file, &status) != 0 || status.st_size)
        return INVALID(NULL, "the file descriptor is not of an exported pool");
    *pool = pool_new(context, 0);
    (*pool)->is_imported = true;
    (*pool)->identity = status.st_ino;
    return STATUS_OK;
}

Status sharing_export_from_pool(const void *pointer, cudaIpcMemHandle_t *handle) {
    const Provenance *provenance = provenance_of(allocation_at(pointer));
    MemoryPool *pool = provenance ? provenance->pool : NULL;
    if (!pool) return INVALID(NULL, "the pointer is not one that a pool gave");
    TRY(identify_pool(pool));
    uint64_t identity = pool->identity;
    TRY(sharing_export_memory(pointer, handle));
    memcpy(handle->reserved + offsetof(Ticket, pool), &identity, sizeof identity);
    return STATUS_OK;
}

Status sharing_import_from_pool(DeviceCaller *caller, MemoryPool *pool,
                                const cudaIpcMemHandle_t *handle, void **pointer) {
    TRY(handle_check(pool, HANDLE_POOL));
    if (!pool->is_imported || memcmp(handle->reserved + offsetof(Ticket, pool), &pool->identity,
                                     sizeof pool->identity) != 0)
        return INVALID(NULL, "the memory is not of the pool from which this one was imported");
    TRY(sharing_import_memory(caller, pool->context, handle, pointer));
    provenance_of(allocation_at(*pointer))->imported = false; // it is freed as any other
    return STATUS_OK;
}

// ---- Events ----

static SharedEvent *map_event(int file) {
    void *page = mmap(NULL, sizeof(SharedEvent), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    return page == MAP_FAILED ? NULL : page;
}

Status sharing_export_event(Event *event, cudaIpcEventHandle_t *handle) {
    TRY(handle_check(event, HANDLE_EVENT));
    if (!(event->flags & cudaEventInterprocess)) return FAILED(cudaErrorInvalidResourceHandle);
    if (!handle) return FAILED(cudaErrorInvalidValue);
    if (!event->shared) {
        task_wait(event->task);
        int file = memory_file_with(&(SharedEvent){0}, sizeof(SharedEvent));
        if (file < 0 || !(event->shared = map_event(file)))
            return FAILED(cudaErrorMapBufferObjectFailed);
        TRY(write_ticket(event->shared->handle.reserved, file, sizeof(SharedEvent)));
    }
    *handle = event->shared->handle;
    return STATUS_OK;
}

Status sharing_import_event(Context *context, const cudaIpcEventHandle_t *handle, Event **event) {
    if (!event) return FAILED(cudaErrorInvalidValue);
    Ticket ticket;
    int file = -1;
    TRY(open_ticket(handle->reserved, &ticket, &file));
    SharedEvent *shared = map_event(file);
    close(file);
    if (!shared) return FAILED(cudaErrorMapBufferObjectFailed);
    TRY(event_new(context, cudaEventInterprocess | cudaEventDisableTiming, event));
    (*event)->shared = shared;
    return STATUS_OK;
}

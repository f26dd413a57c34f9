// Makes the file of captures, and maps it.
#include "runner/passes/capture_store.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"

void capture_store_open(CaptureStore *store, Profile *profile) {
    char *name = xasprintf("%s/warpsight.XXXXXX", file_temporary_folder());
    store->file = mkostemp(name, O_CLOEXEC);
    if (store->file >= 0 && !unlink(name) && !ftruncate(store->file, sizeof(CaptureFile))) {
        store->path = xasprintf("/proc/%d/fd/%d", getpid(), store->file);
    } else {
        profile_notice(profile, NOTICE_WARNING,
                       "Cannot capture launches in %s (%s). TMPDIR can name another folder.",
                       file_temporary_folder(), strerror(errno));
        if (store->file >= 0) close(store->file);
    }
    free(name);
}

static void forget_stored_captures(CaptureStore *store) {
    if (store->bytes.size) file_unmap(&store->bytes);
    store->bytes = (Bytes){0};
    arrfree(store->captures);
}

void capture_store_read(CaptureStore *store, Profile *profile) {
    forget_stored_captures(store);
    if (!store->path || !file_map(store->path, &store->bytes, &(Error){0})) return;
    const CapturedLaunch *launch = NULL;
    for (size_t number = 0; (launch = capture_next(store->bytes.data, store->bytes.size, launch));
         number++) {
        const char *symbol = capture_text(launch, CAPTURED_SYMBOL);
        if (symbol)
            arrput(store->captures,
                   ((StoredCapture){launch, number, profile_text_of(profile, symbol),
                                    capture_text(launch, CAPTURED_REFUSAL)}));
    }
}

void capture_store_close(CaptureStore *store) {
    forget_stored_captures(store);
    if (store->path) close(store->file);
    free(store->path);
}

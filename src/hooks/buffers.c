// Stands in front of the C library's calls that move a buffer to or from a file or a socket. Its
// own calls do not come here, so fread and fwrite, which pass large buffers on, need definitions.
#undef _FORTIFY_SOURCE
#include "hooks/buffers.h"

#include <limits.h>
#include <stdio.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <unistd.h>

#include "hooks/interpose.h"

#undef fread_unlocked
#undef fwrite_unlocked

static const BufferWatcher *_Atomic watcher;

void buffers_watch(const BufferWatcher *new_watcher) { watcher = new_watcher; }

enum { TAKES, FILLS };

// One of its parameters is `buffer`. The call's result counts what it moved, in units of `unit`.
#define ON_BUFFER(Result, name, direction, count, unit, parameters, arguments)                \
    INTERPOSED(name);                                                                         \
    EXPORT Result name parameters {                                                           \
        void *loan = watcher ? watcher->lend((uintptr_t)buffer, (count) * (unit)) : NULL;     \
        if (!loan) return next_##name() arguments;                                            \
        Result result = next_##name() arguments;                                              \
        watcher->take_back(loan, (uintptr_t)buffer, result > 0 ? (size_t)result * (unit) : 0, \
                           direction);                                                        \
        return result;                                                                        \
    }                                                                                         \
    _Static_assert(1, "takes a semicolon")

static void lend_parts(const struct iovec *parts, size_t count, void **loans) {
    for (size_t i = 0; i < count; i++)
        loans[i] = watcher->lend((uintptr_t)parts[i].iov_base, parts[i].iov_len);
}

static void take_back_parts(const struct iovec *parts, size_t count, void **loans, ssize_t result,
                            bool were_written) {
    size_t left = result > 0 ? (size_t)result : 0;
    for (size_t i = 0; i < count; i++) {
        size_t moved = left < parts[i].iov_len ? left : parts[i].iov_len;
        if (loans[i])
            watcher->take_back(loans[i], (uintptr_t)parts[i].iov_base, moved, were_written);
        left -= moved;
    }
}

#define ON_PARTS(name, direction, parts, count, parameters, arguments)             \
    INTERPOSED(name);                                                              \
    EXPORT ssize_t name parameters {                                               \
        size_t known = watcher ? (size_t)(count) : 0;                              \
        if (!known || known > IOV_MAX || !(parts)) return next_##name() arguments; \
        void *loans[known];                                                        \
        lend_parts(parts, known, loans);                                           \
        ssize_t result = next_##name() arguments;                                  \
        take_back_parts(parts, known, loans, result, direction);                   \
        return result;                                                             \
    }                                                                              \
    _Static_assert(1, "takes a semicolon")

// clang-format off
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name,bugprone-reserved-identifier)
ssize_t __read_chk(int file, void *buffer, size_t bytes, size_t room);
ssize_t __pread_chk(int file, void *buffer, size_t bytes, off_t at, size_t room);
size_t __fread_chk(void *buffer, size_t room, size_t size, size_t count, FILE *file);

ON_BUFFER(ssize_t, read, FILLS, bytes, 1, (int file, void *buffer, size_t bytes), (file, buffer, bytes));
ON_BUFFER(ssize_t, __read_chk, FILLS, bytes, 1, (int file, void *buffer, size_t bytes, size_t room), (file, buffer, bytes, room));
ON_BUFFER(ssize_t, pread, FILLS, bytes, 1, (int file, void *buffer, size_t bytes, off_t at), (file, buffer, bytes, at));
ON_BUFFER(ssize_t, pread64, FILLS, bytes, 1, (int file, void *buffer, size_t bytes, off64_t at), (file, buffer, bytes, at));
ON_BUFFER(ssize_t, __pread_chk, FILLS, bytes, 1, (int file, void *buffer, size_t bytes, off_t at, size_t room), (file, buffer, bytes, at, room));
ON_BUFFER(ssize_t, recv, FILLS, bytes, 1, (int file, void *buffer, size_t bytes, int flags), (file, buffer, bytes, flags));
ON_BUFFER(ssize_t, recvfrom, FILLS, bytes, 1, (int file, void *buffer, size_t bytes, int flags, __SOCKADDR_ARG from, socklen_t *size), (file, buffer, bytes, flags, from, size));
ON_BUFFER(ssize_t, getrandom, FILLS, bytes, 1, (void *buffer, size_t bytes, unsigned flags), (buffer, bytes, flags));
ON_BUFFER(size_t, fread, FILLS, count, size, (void *buffer, size_t size, size_t count, FILE *file), (buffer, size, count, file));
ON_BUFFER(size_t, fread_unlocked, FILLS, count, size, (void *buffer, size_t size, size_t count, FILE *file), (buffer, size, count, file));
ON_BUFFER(size_t, __fread_chk, FILLS, count, size, (void *buffer, size_t room, size_t size, size_t count, FILE *file), (buffer, room, size, count, file));
ON_BUFFER(ssize_t, write, TAKES, bytes, 1, (int file, const void *buffer, size_t bytes), (file, buffer, bytes));
ON_BUFFER(ssize_t, pwrite, TAKES, bytes, 1, (int file, const void *buffer, size_t bytes, off_t at), (file, buffer, bytes, at));
ON_BUFFER(ssize_t, pwrite64, TAKES, bytes, 1, (int file, const void *buffer, size_t bytes, off64_t at), (file, buffer, bytes, at));
ON_BUFFER(ssize_t, send, TAKES, bytes, 1, (int file, const void *buffer, size_t bytes, int flags), (file, buffer, bytes, flags));
ON_BUFFER(ssize_t, sendto, TAKES, bytes, 1, (int file, const void *buffer, size_t bytes, int flags, __CONST_SOCKADDR_ARG to, socklen_t size), (file, buffer, bytes, flags, to, size));
ON_BUFFER(size_t, fwrite, TAKES, count, size, (const void *buffer, size_t size, size_t count, FILE *file), (buffer, size, count, file));
ON_BUFFER(size_t, fwrite_unlocked, TAKES, count, size, (const void *buffer, size_t size, size_t count, FILE *file), (buffer, size, count, file));

ON_PARTS(readv, FILLS, parts, count, (int file, const struct iovec *parts, int count), (file, parts, count));
ON_PARTS(preadv, FILLS, parts, count, (int file, const struct iovec *parts, int count, off_t at), (file, parts, count, at));
ON_PARTS(recvmsg, FILLS, message->msg_iov, message ? message->msg_iovlen : 0, (int file, struct msghdr *message, int flags), (file, message, flags));
ON_PARTS(writev, TAKES, parts, count, (int file, const struct iovec *parts, int count), (file, parts, count));
ON_PARTS(pwritev, TAKES, parts, count, (int file, const struct iovec *parts, int count, off_t at), (file, parts, count, at));
ON_PARTS(sendmsg, TAKES, message->msg_iov, message ? message->msg_iovlen : 0, (int file, const struct msghdr *message, int flags), (file, message, flags));
// NOLINTEND(readability-inconsistent-declaration-parameter-name,bugprone-reserved-identifier)
// clang-format on

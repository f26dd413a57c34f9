// Writes a capture after the last whole one, within the room that there is.
#include "collector/kernels/capture_file.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "record/settings.h"

// To pass the limit on a file's size would end the program with a signal.
static uint64_t room_after(int file, uint64_t offset) {
    struct statvfs disk;
    struct rlimit size;
    if (fstatvfs(file, &disk) || getrlimit(RLIMIT_FSIZE, &size)) return 0;
    uint64_t most = MIN(CAPTURE_FILE_MOST_BYTES, size.rlim_cur);
    return MIN(most - MIN(offset, most), (uint64_t)disk.f_bavail * disk.f_frsize / 2);
}

bool capture_writer_open(CaptureWriter *writer) {
    CaptureFile header = {0};
    int file = open(getenv(SETTING_CAPTURES) ?: "", O_RDWR | O_CLOEXEC);
    if (file < 0) return false;
    if (flock(file, LOCK_EX) || pread(file, &header, sizeof header, 0) != sizeof header)
        return close(file), false;
    uint64_t start = sizeof header + header.bytes;
    *writer = (CaptureWriter){file, start, .limit = start + room_after(file, start) / 2};
    capture_start_over(writer);
    return true;
}

void capture_start_over(CaptureWriter *writer) {
    writer->has_failed = ftruncate(writer->file, (off_t)writer->start);
    writer->end = writer->start + sizeof(CapturedLaunch);
}

static void write_at_offset(CaptureWriter *writer, const void *data, size_t bytes,
                            uint64_t offset) {
    writer->has_failed = writer->has_failed || offset + bytes > writer->limit ||
                         pwrite(writer->file, data, bytes, (off_t)offset) != (ssize_t)bytes;
}

// Zeros are left as a hole.
void capture_write(CaptureWriter *writer, const void *data, size_t bytes) {
    const char *first = data;
    if (bytes && (*first || memcmp(first, first + 1, bytes - 1) != 0))
        write_at_offset(writer, data, bytes, writer->end);
    writer->end += bytes;
}

bool capture_begin_part(CaptureWriter *writer, CapturePartKind kind, uint64_t bytes) {
    writer->end = capture_padded(writer->end);
    writer->has_failed |= capture_padded(writer->end + sizeof(CapturePart) + bytes) > writer->limit;
    capture_write(writer, &(CapturePart){kind, bytes}, sizeof(CapturePart));
    return !writer->has_failed;
}

void capture_put_part(CaptureWriter *writer, CapturePartKind kind, const void *data, size_t bytes) {
    if (capture_begin_part(writer, kind, bytes)) capture_write(writer, data, bytes);
}

void capture_writer_close(CaptureWriter *writer, CapturedLaunch launch) {
    uint64_t end = capture_padded(writer->end);
    launch.bytes = end - writer->start;
    write_at_offset(writer, &launch, sizeof launch, writer->start);
    writer->has_failed = writer->has_failed || ftruncate(writer->file, (off_t)end);
    write_at_offset(writer, &(CaptureFile){end - sizeof(CaptureFile)}, sizeof(CaptureFile), 0);
    // A child of fork may hold the descriptor too.
    flock(writer->file, LOCK_UN);
    close(writer->file);
}

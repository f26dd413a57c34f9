// Writes this process's spool file.
#include "record/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "record/command_line.h"
#include "record/layout.h"
#include "record/settings.h"
#include "record/spool_format.h"
#include "record/text_table.h"
#include "record/thread.h"

enum { BUFFER_BYTES = 256 * 1024, FLUSH_PERIOD_NS = 300 * 1000 * 1000 };
// A power of ten above every pid of Linux.
enum { PID_LIMIT = 10 * 1000 * 1000 };

typedef enum {
    STATE_OFF,
    STATE_FORKED, // a child that has yet to record anything, and so has no file
    STATE_OPEN,
    STATE_FAILED,
} SpoolState;

static struct {
    pthread_mutex_t lock;
    SpoolState state;
    char folder[PATH_MAX - 32], path[PATH_MAX];
    Process process;
    TextTable texts;
    void (*drain)(void);
    pthread_t flusher;
    bool flusher_runs, closed;
    sem_t stop;
    uint64_t written;
    size_t used;
    char buffer[BUFFER_BYTES];
} spool = {.lock = PTHREAD_MUTEX_INITIALIZER};

// Whether this thread holds the lock, which a signal handler must then not wait for.
static _Thread_local volatile bool inside;

static int lock_spool(void) {
    int saved = errno;
    inside = true;
    pthread_mutex_lock(&spool.lock);
    return saved;
}

static void unlock_spool(int saved_errno) {
    pthread_mutex_unlock(&spool.lock);
    inside = false;
    errno = saved_errno;
}

// Past the limit on file size, a write raises SIGXFSZ in this thread, which would end the program.
static ssize_t write_without_sigxfsz(int file, const void *bytes, size_t size, uint64_t offset) {
    sigset_t too_large, before;
    sigemptyset(&too_large);
    sigaddset(&too_large, SIGXFSZ);
    pthread_sigmask(SIG_BLOCK, &too_large, &before);
    ssize_t written = TEMP_FAILURE_RETRY(pwrite(file, bytes, size, (off_t)offset));
    int failure = errno;
    if (written < 0 && failure == EFBIG) sigtimedwait(&too_large, NULL, &(struct timespec){0});
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    errno = failure;
    return written;
}

static bool write_buffer(int file) {
    for (size_t done = 0; done < spool.used;) {
        ssize_t bytes =
            write_without_sigxfsz(file, spool.buffer + done, spool.used - done, spool.written);
        if (bytes < 0) return false;
        done += (size_t)bytes;
        spool.written += (size_t)bytes;
    }
    return true;
}

// Leaves the cause in the header; failing that, marks the folder; failing that, says it.
static void record_spool_failure(int file) {
    int32_t failure = errno;
    spool.state = STATE_FAILED;
    if (spool.written >= sizeof(SpoolHeader) &&
        write_without_sigxfsz(file, &failure, sizeof failure, offsetof(SpoolHeader, failure)) > 0)
        return;
    // The launcher removes the folder when it has reported; a process may outlive that.
    if (chmod(spool.folder, S_IRWXU | SPOOL_FOLDER_INCOMPLETE) == 0 || errno == ENOENT) return;
    dprintf(STDERR_FILENO,
            "warpsight: process %d cannot record to %s (%s), and is missing from the report. Run "
            "it as the user who started warpsight.\n",
            getpid(), spool.folder, strerror(failure));
}

// The file is opened each time, because a program may close descriptors that it does not know.
static void flush_locked(void) {
    if (spool.state == STATE_OPEN && spool.used) {
        int file = open(spool.path, O_WRONLY | O_CLOEXEC);
        if (file < 0 || !write_buffer(file)) record_spool_failure(file);
        if (file >= 0) close(file);
    }
    spool.used = 0;
}

static void append_entry(unsigned type, const void *data, size_t size) {
    SpoolEntry entry = {(uint16_t)type, (uint16_t)size};
    if (spool.used + sizeof entry + size > sizeof spool.buffer) flush_locked();
    memcpy(spool.buffer + spool.used, &entry, sizeof entry);
    memcpy(spool.buffer + spool.used + sizeof entry, data, size);
    spool.used += sizeof entry + size;
}

static void append_text(const char *text) {
    size_t length = strlen(text);
    append_entry(SPOOL_TEXT, text, length < SPOOL_LONGEST_TEXT ? length : SPOOL_LONGEST_TEXT);
}

static Text intern_spool_text(const char *text) {
    Text known = spool.texts.count, number = text_table_intern(&spool.texts, text);
    if (number > known) append_text(text);
    return number;
}

static void *flush_periodically(void *unused) {
    for (;;) {
        struct timespec deadline;
        clock_gettime(CLOCK_MONOTONIC, &deadline);
        deadline.tv_nsec += FLUSH_PERIOD_NS;
        deadline.tv_sec += deadline.tv_nsec / 1000000000;
        deadline.tv_nsec %= 1000000000;
        if (sem_clockwait(&spool.stop, CLOCK_MONOTONIC, &deadline) == 0) return unused;
        if (spool.drain) spool.drain();
        spool_flush();
    }
}

static Text intern_command_line(void) {
    char line[4096];
    command_line_own(line, sizeof line);
    return intern_spool_text(line);
}

// Ids within a process start again after an exec, and the system hands a pid out again. So each
// file claims an id by its name: the pid if that is free, else the pid with a number in front.
static int create_spool_file(uint32_t *id) {
    for (*id = (uint32_t)getpid();; *id += PID_LIMIT) {
        snprintf(spool.path, sizeof spool.path, "%s/%u", spool.folder, *id);
        int file = open(spool.path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
        if (file >= 0 || errno != EEXIST) return file;
    }
}

static void explain_reused_pid(uint32_t id) {
    char text[128];
    snprintf(text, sizeof text,
             "An earlier CUDA program of this run had the process id %d too, so this one is listed "
             "as %u.",
             getpid(), id);
    append_entry(RECORD_NOTICE, &(Notice){.level = NOTICE_NOTE, .text = intern_spool_text(text)},
                 sizeof(Notice));
}

static void put_process(void) {
    append_entry(RECORD_PROCESS, &spool.process, sizeof spool.process);
}

static void start_spool_file(void) {
    spool.state = STATE_OFF;
    if (setting_number(SETTING_ONLY_CHILD_OF, getppid()) != getppid()) return;
    SpoolHeader header = {.magic = SPOOL_MAGIC};
    spool.written = 0;
    int file = create_spool_file(&header.pid);
    if (file < 0) return record_spool_failure(file);
    close(file);

    spool.state = STATE_OPEN;
    memcpy(spool.buffer, &header, sizeof header);
    spool.used = sizeof header;
    for (Text i = 0; i < spool.texts.count; i++) append_text(spool.texts.strings[i]);
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    spool.process = (Process){.start = spool.process.start,
                              .end = UNKNOWN(Time),
                              .rank = setting_rank(),
                              .command = intern_command_line(),
                              .host = intern_spool_text(host),
                              .partial = true};
    put_process();
    if (header.pid != (uint32_t)getpid()) explain_reused_pid(header.pid);
    flush_locked();
    sem_init(&spool.stop, 0, 0);
    spool.flusher_runs = thread_start_quiet(&spool.flusher, flush_periodically);
}

static bool ensure_spool_writable(void) {
    if (spool.state == STATE_FORKED) start_spool_file();
    return spool.state == STATE_OPEN;
}

static void lock_spool_before_fork(void) { lock_spool(); }

static void unlock_spool_in_parent(void) { unlock_spool(errno); }

static void reset_spool_in_child(void) {
    if (spool.state != STATE_OFF) spool.state = STATE_FORKED;
    spool.used = 0;
    spool.drain = NULL;
    spool.flusher_runs = spool.closed = false;
    unlock_spool(errno);
}

bool spool_open(Time now, void (*drain)(void)) {
    int saved = lock_spool();
    const char *folder = getenv(SETTING_SPOOL);
    if (folder && !*spool.folder) {
        snprintf(spool.folder, sizeof spool.folder, "%s", folder);
        spool.process.start = now;
        spool.drain = drain;
        pthread_atfork(lock_spool_before_fork, unlock_spool_in_parent, reset_spool_in_child);
        start_spool_file();
    }
    bool open = ensure_spool_writable();
    unlock_spool(saved);
    return open;
}

void spool_close(Time now) {
    int saved = lock_spool();
    bool join = spool.flusher_runs;
    spool.flusher_runs = false;
    unlock_spool(saved);
    if (join) {
        sem_post(&spool.stop);
        pthread_join(spool.flusher, NULL);
    }
    errno = saved;
    spool_end(now);
}

static void set_process_end(Time end) {
    if (inside) return;
    int saved = lock_spool();
    spool.process.end = end;
    spool.closed = is_known(end);
    spool.process.partial = !spool.closed;
    put_process();
    flush_locked();
    unlock_spool(saved);
}

void spool_end(Time now) { set_process_end(now); }

void spool_resume(void) { set_process_end(UNKNOWN(Time)); }

void spool_flush(void) {
    if (inside) return;
    int saved = lock_spool();
    flush_locked();
    unlock_spool(saved);
}

Text spool_text(const char *text) {
    if (!text || !*text) return 0;
    int saved = lock_spool();
    Text number = ensure_spool_writable() ? intern_spool_text(text) : 0;
    unlock_spool(saved);
    return number;
}

void spool_write(RecordType type, const void *record) {
    int saved = lock_spool();
    if (ensure_spool_writable()) append_entry(type, record, record_layout(type)->size);
    // The launcher shows a notice as it comes.
    if (spool.closed || type == RECORD_NOTICE) flush_locked();
    unlock_spool(saved);
}

void spool_notice(NoticeLevel level, const char *format, ...) {
    char text[1024];
    int saved = errno;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    errno = saved;
    spool_put(&(Notice){.level = level, .text = spool_text(text)});
}

void spool_count_dropped(uint64_t records) {
    if (!records) return;
    int saved = lock_spool();
    if (ensure_spool_writable()) {
        spool.process.dropped += (int64_t)records;
        put_process();
    }
    if (spool.closed) flush_locked();
    unlock_spool(saved);
}

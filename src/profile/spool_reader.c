// Reads spool files into a profile.
#include "profile/spool_reader.h"

#include <dirent.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"
#include "record/layout.h"
#include "record/spool_format.h"

enum { CHUNK_BYTES = 1 << 20, PAGE_BYTES = 4096 };

typedef struct SpoolFile {
    char *key; // its name
    SpoolHeader header;
    off_t offset;
    Text *texts; // the profile's number for each of the file's
    bool damaged;
    // Work whose record has come with no times, and how often. It is held back, since a record with
    // times may yet replace it.
    struct UntimedWork {
        struct WorkKey {
            RecordType type;
            AnyRecord record;
        } key;
        size_t value;
    } * untimed;
} SpoolFile;

// Returns whether the record is held back.
static bool match_untimed_work(SpoolFile *file, RecordType type, const AnyRecord *record) {
    bool has_times = is_known(record->kernels.start) || is_known(record->kernels.end);
    if (has_times && !hmlen(file->untimed)) return false;
    // A key is compared as bytes, so it has no padding from the spool.
    struct WorkKey key;
    memset(&key, 0, sizeof key);
    key.type = type;
    const RecordLayout *layout = record_layout(type);
    for (const Field *field = layout->fields; field < layout->fields + layout->field_count; field++)
        field_set(field, &key.record,
                  field->kind == FIELD_TIME ? UNKNOWN(Time) : field_get(field, record));
    size_t held = hmget(file->untimed, key);
    if (has_times && held <= 1)
        (void)hmdel(file->untimed, key);
    else
        hmput(file->untimed, key, has_times ? held - 1 : held + 1);
    return !has_times;
}

static void add_untimed_work(Profile *profile, SpoolFile *file) {
    for (struct UntimedWork *work = file->untimed; work < file->untimed + hmlen(file->untimed);
         work++)
        for (size_t i = 0; i < work->value; i++)
            profile_add(profile, work->key.type, &work->key.record);
    hmfree(file->untimed);
}

static bool take_spool_entry(Profile *profile, SpoolFile *file, SpoolEntry entry,
                             const char *data) {
    if (entry.type == SPOOL_TEXT) {
        Text text = profile_text(profile, data, entry.size);
        arrput(file->texts, text);
        return true;
    }
    const RecordLayout *layout = record_layout(entry.type);
    if (!layout || entry.size != layout->size) return false;
    AnyRecord record;
    memcpy(&record, data, entry.size);
    memcpy((char *)&record + layout->pid_offset, &file->header.pid, sizeof file->header.pid);
    if (!record_check_and_renumber(entry.type, &record, file->texts, arrlenu(file->texts)))
        return false;
    bool is_work = entry.type == RECORD_KERNEL || entry.type == RECORD_COPY;
    if (!is_work || !match_untimed_work(file, entry.type, &record))
        profile_add(profile, entry.type, &record);
    return true;
}

// Takes the whole entries of `bytes`, which lie at the file's offset, and moves the offset on.
static void take_whole_entries(Profile *profile, SpoolFile *file, const char *bytes, size_t size) {
    size_t used = 0;
    if (!file->offset) {
        if (size < sizeof file->header) return;
        memcpy(&file->header, bytes, sizeof file->header);
        file->damaged = memcmp(file->header.magic, SPOOL_MAGIC, sizeof file->header.magic) != 0;
        arrput(file->texts, 0);
        used = sizeof file->header;
    }
    SpoolEntry entry;
    while (!file->damaged && size - used >= sizeof entry) {
        memcpy(&entry, bytes + used, sizeof entry);
        if (size - used - sizeof entry < entry.size) break;
        file->damaged = !take_spool_entry(profile, file, entry, bytes + used + sizeof entry);
        used += sizeof entry + entry.size;
    }
    file->offset += (off_t)used;
}

static void read_new_entries(Profile *profile, SpoolFile *file, int descriptor, char *chunk) {
    off_t before = file->offset;
    for (ssize_t size = CHUNK_BYTES; size == CHUNK_BYTES && !file->damaged;) {
        size = pread(descriptor, chunk, CHUNK_BYTES, file->offset);
        if (size > 0) take_whole_entries(profile, file, chunk, (size_t)size);
    }
    SpoolHeader header;
    if (pread(descriptor, &header, sizeof header, 0) == sizeof header)
        file->header.failure = header.failure;
    // The header's page stays. A file system that cannot make holes keeps it all, which is
    // harmless.
    if (file->offset / CHUNK_BYTES > before / CHUNK_BYTES)
        fallocate(descriptor, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, PAGE_BYTES,
                  file->offset - PAGE_BYTES);
}

void spool_reader_poll(SpoolReader *reader) {
    DIR *folder = opendir(reader->folder);
    if (!folder) return;
    if (!reader->files) sh_new_strdup(reader->files);
    char *chunk = xmalloc(CHUNK_BYTES);
    for (struct dirent *entry; (entry = readdir(folder));) {
        if (entry->d_name[0] == '.') continue;
        int descriptor = openat(dirfd(folder), entry->d_name, O_RDWR | O_CLOEXEC);
        if (descriptor < 0) continue;
        SpoolFile unread = {.key = entry->d_name};
        if (shgeti(reader->files, entry->d_name) < 0) shputs(reader->files, unread);
        read_new_entries(reader->profile, shgetp(reader->files, entry->d_name), descriptor, chunk);
        close(descriptor);
    }
    free(chunk);
    closedir(folder);
}

// A file that lacks even its header is known by its name.
static void mark_process_partial(Profile *profile, const SpoolFile *file) {
    uint32_t pid = file->offset ? file->header.pid : (uint32_t)strtoul(file->key, NULL, 10);
    const Process *known = profile_process(profile, pid);
    Process process = {
        .start = UNKNOWN(Time), .end = UNKNOWN(Time), .pid = pid, .rank = UNKNOWN(int32_t)};
    if (known) process = *known;
    process.partial = true;
    profile_put(profile, &process);
}

static void warn_of_spool_losses(const SpoolReader *reader, const SpoolFile *file) {
    if (file->header.failure)
        profile_notice(reader->profile, NOTICE_WARNING,
                       "Process %u could not write all its records to %s: %s. Free some "
                       "space, or set TMPDIR to another folder.",
                       file->header.pid, reader->folder, strerror(file->header.failure));
    if (file->damaged)
        profile_notice(reader->profile, NOTICE_WARNING,
                       "The records of process %u are damaged at byte %lld, and the rest is "
                       "left out. The program may have written over memory that is not its own.",
                       file->header.pid, (long long)file->offset);
    bool names_its_process = file->offset && profile_process(reader->profile, file->header.pid);
    if (file->header.failure || file->damaged || !names_its_process)
        mark_process_partial(reader->profile, file);
}

void spool_reader_finish(SpoolReader *reader) {
    spool_reader_poll(reader);
    for (ptrdiff_t i = 0; i < shlen(reader->files); i++) {
        add_untimed_work(reader->profile, &reader->files[i]);
        warn_of_spool_losses(reader, &reader->files[i]);
        arrfree(reader->files[i].texts);
    }
    shfree(reader->files);
    struct stat folder;
    if (*reader->folder &&
        (stat(reader->folder, &folder) != 0 || folder.st_mode & SPOOL_FOLDER_INCOMPLETE))
        profile_notice(reader->profile, NOTICE_ERROR,
                       "A process could not record to %s, so records are missing. Free some "
                       "space, or set TMPDIR to another folder.",
                       reader->folder);
}

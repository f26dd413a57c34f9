// The spool, from a process that writes it to the profile that is read from it.
#include <errno.h>
#include <glob.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "profile/spool_reader.h"
#include "profile/store.h"
#include "random_profile.h"
#include "record/layout.h"
#include "record/settings.h"
#include "record/spool.h"
#include "unit.h"

enum { THREADS = 4, CALLS = 20000 };

static char folder[32];

static int make_folder(void **state) {
    (void)state;
    snprintf(folder, sizeof folder, "/tmp/test_spool.XXXXXX");
    return mkdtemp(folder) ? setenv(SETTING_SPOOL, folder, true) : -1;
}

static int remove_folder(void **state) {
    (void)state;
    return file_remove_tree(folder), 0;
}

static bool child_succeeds(pid_t child) {
    int status;
    return waitpid(child, &status, 0) == child && status == 0;
}

// A process has one spool in its life, so each test writes from a child.
static void record_in_a_child(bool (*record)(void)) {
    pid_t child = fork();
    if (!child) {
        bool recorded = spool_open(1, NULL) && record();
        spool_close(2);
        _exit(!recorded);
    }
    assert_true(child_succeeds(child));
}

static Profile *read_folder(void) {
    SpoolReader reader = {.profile = profile_new(BACKEND_GPU), .folder = folder};
    spool_reader_finish(&reader);
    profile_finish(reader.profile);
    return reader.profile;
}

// One of each, since a second could replace the first.
static bool put_random_records(void) {
    unsigned seed = 7;
    for (RecordType type = RECORD_PROCESS + 1; type < RECORD_TYPES; type++) {
        AnyRecord record = random_record(type, &seed, spool_text);
        spool_write(type, &record);
    }
    return true;
}

static size_t count_records(const Profile *profile) {
    size_t all = 0, count;
    for (RecordType type = 0; type < RECORD_TYPES; type++)
        all += (profile_records(profile, type, &count), count);
    return all;
}

static void any_prefix_loads(void **state) {
    (void)state;
    record_in_a_child(put_random_records);
    char pattern[64];
    snprintf(pattern, sizeof pattern, "%s/*", folder);
    glob_t files;
    Bytes spool;
    assert_int_equal(glob(pattern, 0, NULL, &files), 0);
    assert_true(file_map(files.gl_pathv[0], &spool, &(Error){0}));
    assert_int_equal(unlink(files.gl_pathv[0]), 0);
    size_t before = 0;
    for (size_t size = 0; size <= spool.size; size++) {
        FILE *prefix = fopen(files.gl_pathv[0], "w");
        assert_int_equal(fwrite(spool.data, 1, size, prefix), size);
        assert_int_equal(fclose(prefix), 0);
        Profile *profile = read_folder();
        // The reader makes up a process for a file that is too short to have its own.
        size_t count = count_records(profile) - arrlenu(profile->processes);
        assert_in_range(count, before, before + 1);
        assert_int_equal(profile_is_partial(profile), size < spool.size);
        before = count;
        profile_free(profile);
    }
    assert_int_equal(before, RECORD_TYPES - 1);
    file_unmap(&spool);
    globfree(&files);
}

static void *put_calls(void *name) {
    for (uint32_t i = 0; i < CALLS; i++)
        spool_put(&(Call){.start = i, .end = i + 2, .name = spool_text(name)});
    return NULL;
}

static bool put_from_threads(void) {
    static char names[THREADS][2] = {"a", "b", "c", "d"};
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++) pthread_create(&threads[i], NULL, put_calls, names[i]);
    for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
    return true;
}

static void threads_lose_nothing(void **state) {
    (void)state;
    record_in_a_child(put_from_threads);
    Profile *profile = read_folder();
    assert_int_equal(arrlen(profile->totals), THREADS);
    arreach(total, profile->totals) assert_int_equal(total->time, 2 * CALLS);
    profile_free(profile);
}

static bool put_around_a_fork(void) {
    Text name = spool_text("before the fork");
    spool_put(&(Call){.name = name});
    pid_t child = fork();
    if (!child) spool_put(&(Call){.name = name}), spool_close(2), _exit(0);
    return child_succeeds(child);
}

static void a_forked_child_has_its_own_file_and_the_same_strings(void **state) {
    (void)state;
#ifdef __SANITIZE_THREAD__
    skip(); // ThreadSanitizer allows no new thread after a fork from several
#endif
    record_in_a_child(put_around_a_fork);
    Profile *profile = read_folder();
    assert_int_equal(arrlen(profile->calls), 2);
    assert_int_not_equal(profile->calls[0].pid, profile->calls[1].pid);
    arreach(call, profile->calls)
        assert_string_equal(profile_string(profile, call->name), "before the fork");
    profile_free(profile);
}

static bool put_past_a_size_limit(void) {
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){300000, 300000});
    errno = EDOM;
    put_calls("call");
    return errno == EDOM;
}

static void a_failed_write_keeps_errno_and_what_came_before(void **state) {
    (void)state;
    record_in_a_child(put_past_a_size_limit);
    Profile *profile = read_folder();
    assert_in_range(arrlen(profile->calls), 1, CALLS - 1);
    assert_true(profile_is_partial(profile));
    assert_non_null(strstr(profile_string(profile, profile->notices[0].text), "File too large"));
    profile_free(profile);
}

static Profile *captured;

static bool put_captured_records(void) {
    Text *texts = NULL;
    for (Text text = 0; text < profile_text_count(captured); text++)
        arrput(texts, spool_text(profile_string(captured, text)));
    bool valid = true;
    for (RecordType type = RECORD_PROCESS + 1; type < RECORD_TYPES; type++) {
        size_t count, size = record_layout(type)->size;
        const char *records = profile_records(captured, type, &count);
        for (size_t i = 0; i < count; i++) {
            AnyRecord record;
            memcpy(&record, records + i * size, size);
            valid &= record_check_and_renumber(type, &record, texts, arrlenu(texts));
            spool_write(type, &record);
        }
    }
    arrfree(texts);
    return valid;
}

static void the_records_of_a_real_gpu_come_through(void **state) {
    (void)state;
    captured = profile_new(BACKEND_GPU);
    assert_true(store_load(captured, "tests/profile/version-1/tour.db", NULL, &(Error){0}));
    record_in_a_child(put_captured_records);
    Profile *profile = read_folder();
    for (RecordType type = RECORD_PROCESS + 1; type < RECORD_TYPES; type++) {
        size_t count;
        const RecordLayout *layout = record_layout(type);
        char *records = (char *)profile_records(profile, type, &count);
        for (size_t i = 0; i < count; i++)
            *(uint32_t *)(records + i * layout->size + layout->pid_offset) =
                captured->processes[0].pid;
        assert_same_records(captured, profile, type);
    }
    assert_int_equal(arrlen(profile->kernels), 9);
    profile_free(profile);
    profile_free(captured);
}

#define IN_A_FOLDER(test) cmocka_unit_test_setup_teardown(test, make_folder, remove_folder)

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_A_FOLDER(any_prefix_loads),
        IN_A_FOLDER(threads_lose_nothing),
        IN_A_FOLDER(a_forked_child_has_its_own_file_and_the_same_strings),
        IN_A_FOLDER(a_failed_write_keeps_errno_and_what_came_before),
        IN_A_FOLDER(the_records_of_a_real_gpu_come_through),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

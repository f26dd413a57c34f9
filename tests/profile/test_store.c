// A profile's file: saving and then loading is the identity, and bad files are refused by name.
#include <sqlite3.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "profile/source.h"
#include "profile/store.h"
#include "random_profile.h"
#include "unit.h"

static char folder[] = "/tmp/test_store.XXXXXX", path[64];
static Profile *made;

static Text text_of_made(const char *text) { return profile_text_of(made, text); }

static void make_and_save(unsigned seed) {
    profile_free(made);
    made = profile_new(seed % 3);
    made->launches_per_kernel = seed;
    made->schedule = (int64_t)seed - 2;
    made->origin = text_of_made("it's made up");
    Request request = {text_of_made("ipc"), text_of_made("::scan:2"), text_of_made("0"), seed % 2};
    arrput(made->requests, request);
    for (int i = 0; i < 400; i++) {
        RecordType type = rand_r(&seed) % RECORD_TYPES;
        AnyRecord record = random_record(type, &seed, text_of_made);
        profile_add(made, type, &record);
    }
    profile_finish(made);
    assert_true(store_save(made, ALL_PROCESSES, path, NULL, &(Error){0}));
}

static void saving_then_loading_is_the_identity(void **state) {
    (void)state;
    for (unsigned seed = 1; seed <= 30; seed++) {
        make_and_save(seed);
        Profile *loaded = profile_new(BACKEND_IMPORT);
        assert_true(store_load(loaded, path, NULL, &(Error){0}));
        for (RecordType type = 0; type < RECORD_TYPES; type++)
            assert_same_records(made, loaded, type);
        assert_string_equal(profile_backend_name(loaded), profile_backend_name(made));
        assert_int_equal(loaded->launches_per_kernel, seed);
        assert_int_equal(loaded->schedule, made->schedule);
        assert_string_equal(profile_string(loaded, loaded->origin), "it's made up");
        assert_string_equal(profile_string(loaded, loaded->requests[0].kernels), "::scan:2");
        assert_int_equal(loaded->requests[0].is_event, seed % 2);
        assert_int_equal(arrlen(loaded->totals), arrlen(made->totals));
        profile_free(loaded);
    }
}

static void assert_refused(const char *cause) {
    Error error;
    Profile *loaded = profile_new(BACKEND_IMPORT);
    assert_false(store_load(loaded, path, NULL, &error));
    if (!strstr(error.message, cause) || strstr(error.message, path)) fail_msg("%s", error.message);
    profile_free(loaded);
}

static void a_changed_file_is_refused_with_the_cause(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"PRAGMA user_version = 99", "format version 99"},
        {"UPDATE kernels SET name = 100000", "\"kernels\" has a value out of range"},
        {"UPDATE copies SET kind = 200", "\"copies\" has a value out of range"},
        {"ALTER TABLE calls DROP COLUMN thread", "no such column: thread"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        make_and_save(1);
        sqlite3 *database;
        sqlite3_open(path, &database);
        assert_int_equal(sqlite3_exec(database, cases[i][0], NULL, NULL, NULL), SQLITE_OK);
        sqlite3_close(database);
        assert_refused(cases[i][1]);
    }
    make_and_save(1);
    assert_int_equal(truncate(path, 20000), 0);
    assert_refused("cut short");
}

int main(void) {
    if (!mkdtemp(folder)) return 1;
    snprintf(path, sizeof path, "%s/profile.db", folder);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(saving_then_loading_is_the_identity),
        cmocka_unit_test(a_changed_file_is_refused_with_the_cause),
    };
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    profile_free(made);
    file_remove_tree(folder);
    return failed;
}

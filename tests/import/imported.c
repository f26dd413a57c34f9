// Imports the fixtures, and texts made in a test, through a temporary file.
#include "imported.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include <sqlite3.h>

#include "base/memory.h"

Profile *import_bytes(const void *bytes, size_t size, Error *error) {
    char path[] = P_tmpdir "/warpsight-test-XXXXXX";
    int file = mkstemp(path);
    assert_int_equal(write(file, bytes, size), size);
    close(file);
    Profile *profile = profile_new(BACKEND_IMPORT);
    bool done = import_file(profile, path, NULL, error);
    unlink(path);
    if (!done) profile_free(profile);
    return done ? profile : NULL;
}

static Profile *import_or_fail(const void *bytes, size_t size) {
    Error error;
    Profile *profile = import_bytes(bytes, size, &error);
    if (!profile) fail_msg("%s", error.message);
    return profile;
}

Profile *import_text(const char *text) { return import_or_fail(text, strlen(text)); }

Profile *import_path(const char *path) {
    Profile *profile = profile_new(BACKEND_IMPORT);
    Error error;
    if (!import_file(profile, path, NULL, &error)) fail_msg("%s", error.message);
    return profile;
}

char *file_text(const char *path) {
    Bytes bytes;
    Error error;
    assert_true(file_map(path, &bytes, &error));
    char *text = strndup((const char *)bytes.data, bytes.size);
    file_unmap(&bytes);
    return text;
}

Bytes database_bytes(const char *script, const char *more_sql) {
    char *sql = file_text(script);
    sqlite3 *database;
    assert_int_equal(sqlite3_open(":memory:", &database), SQLITE_OK);
    const char *parts[] = {"PRAGMA page_size = 1024", sql, more_sql};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (sqlite3_exec(database, parts[i], NULL, NULL, NULL))
            fail_msg("%s", sqlite3_errmsg(database));
    sqlite3_int64 size;
    unsigned char *image = sqlite3_serialize(database, "main", &size, 0);
    Bytes bytes = {memcpy(xmalloc((size_t)size), image, (size_t)size), (size_t)size};
    sqlite3_free(image);
    sqlite3_close(database);
    free(sql);
    return bytes;
}

Profile *import_database(const char *script, const char *more_sql) {
    Bytes bytes = database_bytes(script, more_sql);
    Profile *profile = import_or_fail(bytes.data, bytes.size);
    free((void *)bytes.data);
    return profile;
}

void assert_refused(const char *text, const char *words) {
    Error error;
    assert_null(import_bytes(text, strlen(text), &error));
    if (!strstr(error.message, words)) fail_msg("\"%s\" lacks \"%s\"", error.message, words);
}

void assert_notice(const Profile *profile, const char *words) {
    arreach(notice, profile->notices) {
        if (strstr(profile_string(profile, notice->text), words)) return;
    }
    fail_msg("no notice has \"%s\"", words);
}

Total total_of(const Profile *profile, TotalKind kind, const char *name, unsigned subkind) {
    Total *totals = profile_totals(profile, kind, ALL_PROCESSES), found = {0};
    arreach(total, totals) {
        if (total->subkind == subkind &&
            (!name || !strcmp(profile_string(profile, total->name), name)))
            found = *total;
    }
    arrfree(totals);
    return found;
}

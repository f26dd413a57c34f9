// Another tool's SQLite file, read by the names of tables and columns.
#include "import/database.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include <sqlite3.h>

#include "base/memory.h"

// SQLite reports back after this many steps of a query. A sound file takes fewer than two steps
// for each of its bytes; a damaged one, whose pages form a loop, would never end.
enum { STEPS_A_REPORT = 20000, STEPS_A_BYTE_LIMIT = 8 };

typedef struct {
    const char *text;
    Text name; // once it is in the profile
} DatabaseString;

struct Database {
    sqlite3 *sqlite;
    Progress *progress;
    int64_t file_size, page_size, steps;
    const char *damage;
    struct {
        char *key;
        bool was_read;
    } * tables;
    struct {
        int64_t key;
        DatabaseString value;
    } * strings;
    const char *id_column;
    Arena arena;
};

enum { COLUMN_SLOTS = 256 };

struct Row {
    Database *database;
    sqlite3_stmt *query;
    // Columns already looked up, by the address of their name.
    struct {
        const char *name;
        int index;
    } slots[COLUMN_SLOTS];
};

static int report_query_progress(void *context) {
    Database *database = context;
    int pages, most;
    sqlite3_db_status(database->sqlite, SQLITE_DBSTATUS_CACHE_MISS, &pages, &most, false);
    double share = (double)pages * (double)database->page_size / (double)database->file_size;
    progress_update(database->progress, "Reading", share < 1 ? share : 1);
    database->steps += STEPS_A_REPORT;
    return database->steps / STEPS_A_BYTE_LIMIT > database->file_size;
}

static void record_damage(Database *database, int code) {
    if (database->damage) return;
    database->damage = code == SQLITE_TOOBIG
                           ? "the file has a value longer than the limit of 16 MiB"
                           : "the file is damaged";
}

// Runs a query that sqlite3_mprintf made, and frees it.
static void run_query(Database *database, char *sql, RowHandler *take, void *context) {
    Row row = {.database = database};
    int code = sqlite3_prepare_v2(database->sqlite, sql, -1, &row.query, NULL);
    if (code == SQLITE_OK)
        while ((code = sqlite3_step(row.query)) == SQLITE_ROW) take(context, &row);
    if (code != SQLITE_DONE) record_damage(database, code);
    sqlite3_finalize(row.query);
    sqlite3_free(sql);
}

static void take_table(void *context, Row *row) {
    Database *database = context;
    __typeof__(*database->tables) table = {.key = (char *)row_text(row, "name")};
    if (table.key) shputs(database->tables, table);
}

// Compares the file's size with the one that its header gives.
static void read_header(Database *database, const char *path) {
    uint8_t header[32] = {0};
    FILE *file = fopen(path, "rbe");
    struct stat status;
    if (!file) return;
    if (fread(header, 1, sizeof header, file) && !fstat(fileno(file), &status))
        database->file_size = status.st_size;
    fclose(file);
    database->page_size = header[16] << 8 | header[17] << 16; // 1 stands for 65536
    int64_t pages = (int64_t)header[28] << 24 | header[29] << 16 | header[30] << 8 | header[31];
    if (pages * database->page_size > database->file_size)
        database->damage = "the file is cut short";
}

// As immutable, the file needs no lock and no journal, which a shared folder may not allow.
static char *uri_of(const char *path) {
    sqlite3_str *uri = sqlite3_str_new(NULL);
    sqlite3_str_appendall(uri, "file:");
    for (const unsigned char *c = (const unsigned char *)path; *c; c++)
        sqlite3_str_appendf(uri, isalnum(*c) ? "%c" : "%%%02x", *c);
    sqlite3_str_appendall(uri, "?immutable=1");
    return sqlite3_str_finish(uri);
}

Database *database_open(const char *path, Progress *progress, Error *error) {
    Database *database = xcalloc(1, sizeof *database);
    database->progress = progress;
    char *uri = uri_of(path);
    int code = sqlite3_open_v2(uri, &database->sqlite,
                               SQLITE_OPEN_READONLY | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX, NULL);
    sqlite3_free(uri);
    if (code != SQLITE_OK) {
        error_set(error, "%s", sqlite3_errstr(code));
        database_close(database);
        return NULL;
    }
    read_header(database, path);
    sqlite3 *sqlite = database->sqlite;
    sqlite3_limit(sqlite, SQLITE_LIMIT_LENGTH, DATABASE_VALUE_LIMIT);
    sqlite3_db_config(sqlite, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
    sqlite3_db_config(sqlite, SQLITE_DBCONFIG_ENABLE_VIEW, 0, NULL);
    sqlite3_db_config(sqlite, SQLITE_DBCONFIG_DQS_DML, 0, NULL);
    // Without this, SQLite refuses all of a file that is shorter than its header says.
    sqlite3_db_config(sqlite, SQLITE_DBCONFIG_WRITABLE_SCHEMA, 1, NULL);
    sqlite3_drop_modules(sqlite, NULL);
    sqlite3_progress_handler(sqlite, STEPS_A_REPORT, report_query_progress, database);
    sqlite3_exec(sqlite, "PRAGMA cell_size_check = ON", NULL, NULL, NULL);
    sh_new_arena(database->tables);
    run_query(database, sqlite3_mprintf("SELECT name FROM sqlite_master WHERE type = 'table'"),
              take_table, database);
    return database;
}

void database_close(Database *database) {
    sqlite3_close(database->sqlite);
    shfree(database->tables);
    hmfree(database->strings);
    arena_free(&database->arena);
    free(database);
}

const char *database_damage(const Database *database) { return database->damage; }

bool database_has(Database *database, const char *table) {
    return shgeti(database->tables, table) >= 0;
}

void database_each(Database *database, const char *table, RowHandler *take, void *context) {
    if (!database_has(database, table)) return;
    shgetp(database->tables, table)->was_read = true;
    run_query(database, sqlite3_mprintf("SELECT * FROM \"%w\"", table), take, context);
}

static void see_if_event(void *is_event, Row *row) {
    *(bool *)is_event =
        row_text(row, "start") || row_text(row, "timestamp") || row_text(row, "correlationId");
}

void database_omit_unread(Database *database, Omissions *omissions) {
    // Failing to read what is not used is no damage.
    const char *damage = database->damage;
    for (ptrdiff_t i = 0; i < shlen(database->tables); i++) {
        const char *table = database->tables[i].key;
        bool has_events = false;
        if (!database->tables[i].was_read)
            run_query(database, sqlite3_mprintf("SELECT * FROM \"%w\" LIMIT 1", table),
                      see_if_event, &has_events);
        if (!has_events) continue;
        char *kind = xasprintf("table %s", table);
        omissions_add(omissions, kind);
        free(kind);
    }
    database->damage = damage;
}

static void take_least_value(void *context, Row *row) {
    int64_t *least = context;
    *least = row_integer(row, "least", *least);
}

int64_t database_least(Database *database, const char *table, const char *column,
                       int64_t otherwise) {
    if (database_has(database, table))
        run_query(database,
                  sqlite3_mprintf("SELECT min(\"%w\") AS least FROM \"%w\"", column, table),
                  take_least_value, &otherwise);
    return otherwise;
}

static void take_string(void *context, Row *row) {
    Database *database = context;
    const char *text = row_text(row, "value");
    int64_t id = row_integer(row, database->id_column, UNKNOWN(int64_t));
    if (text && id != UNKNOWN(int64_t))
        hmput(database->strings, id, ((DatabaseString){arena_strdup(&database->arena, text), 0}));
}

void database_load_strings(Database *database, const char *table, const char *id_column) {
    database->id_column = id_column;
    database_each(database, table, take_string, database);
}

static DatabaseString *find_string(Database *database, int64_t id) {
    ptrdiff_t at = hmgeti(database->strings, id);
    return at < 0 ? NULL : &database->strings[at].value;
}

static const char *database_string(Database *database, int64_t id) {
    const DatabaseString *string = find_string(database, id);
    return string ? string->text : NULL;
}

// The index of a column that has a value in this row, or -1.
static int column_index_of(Row *row, const char *name) {
    __typeof__(&row->slots[0]) slot = &row->slots[(uintptr_t)name % COLUMN_SLOTS];
    if (slot->name != name) {
        slot->name = name;
        slot->index = sqlite3_column_count(row->query) - 1;
        while (slot->index >= 0 &&
               strcasecmp(sqlite3_column_name(row->query, slot->index), name) != 0)
            slot->index--;
    }
    bool none = slot->index < 0 || sqlite3_column_type(row->query, slot->index) == SQLITE_NULL;
    return none ? -1 : slot->index;
}

int64_t row_integer(Row *row, const char *column, int64_t otherwise) {
    int index = column_index_of(row, column);
    return index < 0 ? otherwise : sqlite3_column_int64(row->query, index);
}

uint32_t row_number(Row *row, const char *column) { return (uint32_t)row_integer(row, column, 0); }

const char *row_text(Row *row, const char *column) {
    int index = column_index_of(row, column);
    return index < 0 ? NULL : (const char *)sqlite3_column_text(row->query, index);
}

const char *row_string(Row *row, const char *column) {
    return database_string(row->database, row_integer(row, column, UNKNOWN(int64_t)));
}

Text row_name(Row *row, const char *column, Profile *profile) {
    DatabaseString *string = find_string(row->database, row_integer(row, column, UNKNOWN(int64_t)));
    if (string && !string->name) string->name = profile_text_of(profile, string->text);
    return string ? string->name : 0;
}

uint64_t row_packed(Row *row, const char *column, size_t offset, size_t size) {
    int index = column_index_of(row, column);
    const uint8_t *bytes = index < 0 ? NULL : sqlite3_column_blob(row->query, index);
    if (!bytes || offset + size > (size_t)sqlite3_column_bytes(row->query, index)) return 0;
    uint64_t value = 0;
    while (size--) value = value << 8 | bytes[offset + size];
    return value;
}

// Another tool's SQLite file. Any table or column may be missing, and the file may be damaged or
// hostile: reading then gives what there is.
#pragma once

#include "base/progress.h"
#include "import/omissions.h"

#define DATABASE_MAGIC "SQLite format 3"
// Both Nsight Systems and nvprof name most tables so.
#define ACTIVITY "CUPTI_ACTIVITY_KIND_"
enum { DATABASE_VALUE_LIMIT = 16 << 20 };

typedef struct Database Database;
typedef struct Row Row;

Database *database_open(const char *path, Progress *progress, Error *error);
void database_close(Database *database);
// What has kept some rows from being read so far, as a clause; or NULL.
const char *database_damage(const Database *database);

bool database_has(Database *database, const char *table);
// Calls `take` for each row of a table.
typedef void RowHandler(void *context, Row *row);
void database_each(Database *database, const char *table, RowHandler *take, void *context);
// Names each table of events that has rows, and that database_each has not been asked for.
void database_omit_unread(Database *database, Omissions *omissions);
// The least value in a column, or `otherwise`.
int64_t database_least(Database *database, const char *table, const char *column,
                       int64_t otherwise);

// Reads the table of strings to which other tables refer by number.
void database_load_strings(Database *database, const char *table, const char *id_column);

// `column` is a string literal. `otherwise` stands for a NULL, or a column that the table lacks.
int64_t row_integer(Row *row, const char *column, int64_t otherwise);
// An id or a count: 0 if there is none.
uint32_t row_number(Row *row, const char *column);
// The column's text, or NULL.
const char *row_text(Row *row, const char *column);
// The string that the column refers to, or NULL.
const char *row_string(Row *row, const char *column);
// The same in the profile, or 0. Only strings asked for get there: a file also holds the
// environment of the machine that recorded it.
Text row_name(Row *row, const char *column, Profile *profile);
// The little-endian number of `size` bytes, at most 8, at an offset in a blob; 0 past its end.
uint64_t row_packed(Row *row, const char *column, size_t offset, size_t size);

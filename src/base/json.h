// Writes JSON as a stream, through yajl.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

// Writes one document, and a newline, to a stream. In each call, `key` is the member's name inside
// an object and NULL elsewhere.
typedef struct JsonWriter JsonWriter;

typedef enum {
    JSON_COMPACT,
    JSON_INDENTED,
    JSON_IN_HTML, // compact, with '<' escaped so that no string can end a <script>
} JsonStyle;

JsonWriter *json_open(FILE *stream, JsonStyle style);
void json_close(JsonWriter *json);

void json_begin_object(JsonWriter *json, const char *key);
void json_end_object(JsonWriter *json);
void json_begin_array(JsonWriter *json, const char *key);
void json_end_array(JsonWriter *json);

void json_null(JsonWriter *json, const char *key);
void json_bool(JsonWriter *json, const char *key, bool value);
void json_integer(JsonWriter *json, const char *key, int64_t value);
// null if it is unknown: see unknown.h.
void json_amount(JsonWriter *json, const char *key, int64_t value);
// null if not finite.
void json_number(JsonWriter *json, const char *key, double value);
// null if NULL. The text must be UTF-8 (see text_clean).
void json_string(JsonWriter *json, const char *key, const char *text);

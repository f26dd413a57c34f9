// Writes JSON as a stream, through yajl.
#include "base/json.h"

#include <math.h>
#include <string.h>

#include <yajl/yajl_gen.h>

#include "base/memory.h"
#include "base/unknown.h"

struct JsonWriter {
    yajl_gen generator;
    FILE *stream;
    JsonStyle style;
};

static void write_json_text(void *context, const char *text, size_t length) {
    JsonWriter *json = context;
    const char *angle;
    while (json->style == JSON_IN_HTML && (angle = memchr(text, '<', length))) {
        fwrite_unlocked(text, 1, (size_t)(angle - text), json->stream);
        fputs_unlocked("\\u003c", json->stream);
        length -= (size_t)(angle + 1 - text);
        text = angle + 1;
    }
    fwrite_unlocked(text, 1, length, json->stream);
}

JsonWriter *json_open(FILE *stream, JsonStyle style) {
    JsonWriter *json = xmalloc(sizeof *json);
    *json = (JsonWriter){yajl_gen_alloc(NULL), stream, style};
    yajl_gen_config(json->generator, yajl_gen_print_callback, write_json_text, json);
    yajl_gen_config(json->generator, yajl_gen_beautify, style == JSON_INDENTED);
    yajl_gen_config(json->generator, yajl_gen_indent_string, "  ");
    return json;
}

void json_close(JsonWriter *json) {
    if (json->style != JSON_INDENTED) fputc('\n', json->stream); // yajl ends indented text itself
    yajl_gen_free(json->generator);
    free(json);
}

// Writes a member's key, if there is one, and returns the generator for its value.
static yajl_gen begin_json_member(JsonWriter *json, const char *key) {
    if (key) yajl_gen_string(json->generator, (const unsigned char *)key, strlen(key));
    return json->generator;
}

void json_begin_object(JsonWriter *json, const char *key) {
    yajl_gen_map_open(begin_json_member(json, key));
}

void json_end_object(JsonWriter *json) { yajl_gen_map_close(json->generator); }

void json_begin_array(JsonWriter *json, const char *key) {
    yajl_gen_array_open(begin_json_member(json, key));
}

void json_end_array(JsonWriter *json) { yajl_gen_array_close(json->generator); }

void json_null(JsonWriter *json, const char *key) { yajl_gen_null(begin_json_member(json, key)); }

void json_bool(JsonWriter *json, const char *key, bool value) {
    yajl_gen_bool(begin_json_member(json, key), value);
}

void json_integer(JsonWriter *json, const char *key, int64_t value) {
    yajl_gen_integer(begin_json_member(json, key), value);
}

void json_amount(JsonWriter *json, const char *key, int64_t value) {
    is_known(value) ? json_integer(json, key, value) : json_null(json, key);
}

void json_number(JsonWriter *json, const char *key, double value) {
    // yajl's own 20 digits would print 0.1 as 0.10000000000000000555.
    char text[32];
    size_t length = (size_t)snprintf(text, sizeof text, "%.15g", value);
    isfinite(value) ? yajl_gen_number(begin_json_member(json, key), text, length)
                    : yajl_gen_null(begin_json_member(json, key));
}

void json_string(JsonWriter *json, const char *key, const char *text) {
    text ? yajl_gen_string(begin_json_member(json, key), (const unsigned char *)text, strlen(text))
         : yajl_gen_null(begin_json_member(json, key));
}

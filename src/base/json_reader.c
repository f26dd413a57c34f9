// JSON text to tokens, through yajl's parser.
#include "base/json_reader.h"

#include <string.h>

#include <yajl/yajl_parse.h>

#include "base/memory.h"

struct JsonReader {
    yajl_handle parser;
    JsonHandler *handler;
    void *context;
    unsigned depth;
    bool complete;
    size_t since_token; // bytes fed since the last token, all of which yajl may be holding
};

static int give_json_token(JsonReader *reader, JsonToken token, const void *text, size_t length) {
    reader->since_token = 0;
    reader->handler(reader->context, token, reader->depth, text, length);
    return true;
}

static int on_json_null(void *reader) { return give_json_token(reader, JSON_LITERAL, "", 0); }

static int on_json_boolean(void *reader, int value) {
    (void)value;
    return on_json_null(reader);
}

static int on_json_number(void *reader, const char *text, size_t length) {
    return give_json_token(reader, JSON_NUMBER, text, length);
}

static int on_json_string(void *reader, const unsigned char *text, size_t length) {
    return give_json_token(reader, JSON_STRING, text, length);
}

static int on_json_key(void *reader, const unsigned char *text, size_t length) {
    return give_json_token(reader, JSON_KEY, text, length);
}

static int enter_json_container(JsonReader *reader, JsonToken token) {
    give_json_token(reader, token, "", 0);
    return ++reader->depth <= JSON_DEPTH_LIMIT;
}

static int on_json_object(void *reader) { return enter_json_container(reader, JSON_OBJECT); }

static int on_json_array(void *reader) { return enter_json_container(reader, JSON_ARRAY); }

static int on_json_end(void *context) {
    JsonReader *reader = context;
    reader->complete = --reader->depth == 0;
    return give_json_token(reader, JSON_END, "", 0);
}

JsonReader *json_reader_new(JsonHandler *handler, void *context) {
    static const yajl_callbacks callbacks = {
        .yajl_null = on_json_null,
        .yajl_boolean = on_json_boolean,
        .yajl_number = on_json_number,
        .yajl_string = on_json_string,
        .yajl_start_map = on_json_object,
        .yajl_map_key = on_json_key,
        .yajl_end_map = on_json_end,
        .yajl_start_array = on_json_array,
        .yajl_end_array = on_json_end,
    };
    JsonReader *reader = xmalloc(sizeof *reader);
    *reader = (JsonReader){yajl_alloc(&callbacks, NULL, reader), .handler = handler, context};
    yajl_config(reader->parser, yajl_dont_validate_strings, 1);
    return reader;
}

void json_reader_free(JsonReader *reader) {
    yajl_free(reader->parser);
    free(reader);
}

static JsonStatus explain_malformed_json(JsonReader *reader, Error *error) {
    char *message = (char *)yajl_get_error(reader->parser, 0, NULL, 0);
    const char *colon = strstr(message, ": "), *cause = colon ? colon + 2 : message;
    error_set(error, "%.*s", (int)strcspn(cause, ".\n"), cause);
    yajl_free_error(reader->parser, (unsigned char *)message);
    return JSON_MALFORMED;
}

JsonStatus json_reader_feed(JsonReader *reader, const char *text, size_t length, size_t *used,
                            Error *error) {
    reader->since_token += length;
    yajl_status status = yajl_parse(reader->parser, (const unsigned char *)text, length);
    *used = yajl_get_bytes_consumed(reader->parser);
    if (status == yajl_status_error) return explain_malformed_json(reader, error);
    if (status == yajl_status_client_canceled) {
        error_set(error, "the JSON is nested deeper than the limit of %d", JSON_DEPTH_LIMIT);
        return JSON_PAST_LIMIT;
    }
    if (reader->since_token > JSON_TOKEN_LIMIT) {
        error_set(error, "a JSON value is longer than the limit of %d MiB", JSON_TOKEN_LIMIT >> 20);
        return JSON_PAST_LIMIT;
    }
    return JSON_READ_ON;
}

bool json_reader_complete(const JsonReader *reader) { return reader->complete; }

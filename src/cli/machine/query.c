// What the commands that ask about the machine or a binary share.
#include "cli/machine/query.h"

#include <string.h>
#include <unistd.h>

#include "base/paragraph.h"
#include "base/text.h"
#include "base/vec.h"
#include "cli/console.h"
#include "cli/output/guard.h"

// It is opened when the first document is whole.
typedef struct {
    const char *kind;
    char *path;
    OutputFile file;
    bool failed;
} JsonFile;

static struct {
    JsonFile *files;
    bool streams;
    Error failure;
    // The document that is being written.
    FILE *stream;
    char *text;
    size_t size;
} json_output;

bool query_is_json_file(const char *word) {
    return strcmp(word, "-") == 0 || text_ends_with(word, ".json");
}

bool query_begin(const Destination *json, bool streams, int *status) {
    Error error;
    if (!destinations_claim(json, &error)) {
        *status = console_error(EXIT_FAILURE, "%s", error.message);
        return false;
    }
    json_output.streams = streams;
    arreach(destination, json) {
        arrput(json_output.files,
               ((JsonFile){destination->kind,
                           .path = destination_path(destination, (uint32_t)getpid())}));
    }
    return true;
}

// Where the file cannot be had after all, the document is not lost: it goes to standard output.
static FILE *stream_of_json_file(JsonFile *json) {
    if (!json->file.stream && !json->failed)
        json->failed = !(json_output.streams ? output_open_in_place : output_open)(
            &json->file, json->kind, json->path, &json_output.failure);
    return json->failed ? stdout : json->file.stream;
}

int query_end(int status) {
    bool failed = false;
    arreach(json, json_output.files) {
        // main() answers for standard output.
        if (json->file.stream && json->file.stream != stdout && !json->failed)
            json->failed = !output_close(&json->file, &json_output.failure);
        failed |= json->failed;
        free(json->path);
    }
    arrfree(json_output.files);
    return failed ? console_error(EXIT_FAILURE, "%s", json_output.failure.message) : status;
}

void query_print_wrapped(int indent, const char *text) {
    char *clean = text_clean(text, strlen(text));
    paragraph_flow(stdout, clean, indent,
                   (Wrapping){indent, console_prose_width(stdout), .whole_commands = true});
    putchar('\n');
    free(clean);
}

JsonWriter *query_json_begin(JsonStyle style) {
    json_output.stream = open_memstream(&json_output.text, &json_output.size);
    JsonWriter *json = json_open(json_output.stream, style);
    json_begin_object(json, NULL);
    json_integer(json, "schema", 1);
    return json;
}

void query_json_end(JsonWriter *json) {
    json_end_object(json);
    json_close(json);
    fclose(json_output.stream);
    arreach(file, json_output.files) {
        FILE *stream = stream_of_json_file(file);
        fwrite(json_output.text, 1, json_output.size, stream);
        fflush(stream);
    }
    free(json_output.text);
}

void query_json_text(JsonWriter *json, const char *key, const char *text) {
    char *clean = text && *text ? text_clean(text, strlen(text)) : NULL;
    json_string(json, key, clean);
    free(clean);
}

// The layout of a SARIF log: one run, with the rules that its results name.
#include "report/sarif/sarif.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "base/hash.h"
#include "base/json.h"
#include "base/text.h"
#include "findings/defect_kinds.h"
#include "report/sarif/uri.h"
#include "report/text/page.h"
#include "version.h"

#define SCHEMA_URI                                                        \
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/" \
    "sarif-schema-2.1.0.json"
#define ROOT_ID "%SRCROOT%"

typedef struct {
    SarifLog *log;
    JsonWriter *json;
    char *folder;              // the working directory, or NULL
    const SarifResult **rules; // a vector: the first result of each
    struct {
        uint64_t key; // a fingerprint
        int64_t value;
    } * seen;
} SarifWriter;

static const char *phrase_as_sentence(Arena *arena, const char *phrase) {
    char *sentence = arena_printf(arena, "%s.", phrase);
    *sentence = (char)toupper((unsigned char)*sentence);
    return sentence;
}

// ---- Defects ----

static void add_defect_result(SarifLog *log, const Defect *defect) {
    const Profile *profile = log->profile;
    Arena *arena = &log->arena;
    const char *id = profile_string(profile, defect->kind);
    const DefectKindInfo *kind = defect_kind_named(id);
    const char *message = profile_string(profile, defect->text);
    if (defect->kernel)
        message = arena_printf(arena, "in %s(), %s",
                               profile_kernel_short_name(profile, defect->kernel), message);
    message = phrase_as_sentence(arena, message);
    if (defect->fix)
        message = arena_printf(arena, "%s Fix: %s", message, profile_string(profile, defect->fix));
    SarifResult result = {
        .rule = id,
        .meaning = kind ? kind->meaning : id,
        .level = defect->is_note ? "note" : "error",
        .message = message,
        .kernel = defect->kernel,
        .place = {profile_string(profile, defect->file), defect->line},
        .other = {profile_string(profile, defect->other_file), defect->other_line},
        .count = defect->count};
    arrput(log->results, result);
}

void sarif_add_defects(SarifLog *log) {
    arreach(defect, log->profile->defects) if (!defect->is_note) add_defect_result(log, defect);
    arreach(note, log->profile->defects) if (note->is_note) add_defect_result(log, note);
}

// ---- Messages and places ----

// In a message, braces mark placeholders, and "[text](target)" is a link.
static const char *escaped_for_message(Arena *arena, const char *text) {
    char *clean = text_clean(text, strlen(text));
    text = clean;
    bool could_link = strstr(text, "](");
    char *escaped = arena_alloc(arena, 2 * strlen(text) + 1), *at = escaped;
    for (; *text; *at++ = *text++) {
        if (strchr("{}", *text)) *at++ = *text;
        if (could_link && strchr("[]\\", *text)) *at++ = '\\';
    }
    free(clean);
    return escaped;
}

static void write_message(const SarifWriter *writer, const char *key, const char *text,
                          const char *markup) {
    Arena *arena = &writer->log->arena;
    json_begin_object(writer->json, key);
    json_string(writer->json, "text",
                arena_printf(arena, "%s%s", escaped_for_message(arena, text), markup));
    json_end_object(writer->json);
}

static bool place_is_known(SarifPlace place) { return place.file && *place.file; }

// Code scanning refuses a result that has no file, and shows none that has no line.
static void write_physical_location(const SarifWriter *writer, SarifPlace place) {
    JsonWriter *json = writer->json;
    if (!place_is_known(place)) place = (SarifPlace){writer->log->subject, 0};
    bool is_relative;
    json_begin_object(json, "physicalLocation");
    json_begin_object(json, "artifactLocation");
    json_string(json, "uri",
                uri_of_file(&writer->log->arena, place.file, writer->folder, &is_relative));
    if (is_relative) json_string(json, "uriBaseId", ROOT_ID);
    json_end_object(json);
    json_begin_object(json, "region");
    json_integer(json, "startLine", place.line ?: 1);
    json_end_object(json);
    json_end_object(json);
}

static void write_locations(const SarifWriter *writer, const SarifResult *result) {
    JsonWriter *json = writer->json;
    const Profile *profile = writer->log->profile;
    json_begin_array(json, "locations");
    json_begin_object(json, NULL);
    write_physical_location(writer, result->place);
    if (result->kernel) {
        json_begin_array(json, "logicalLocations");
        json_begin_object(json, NULL);
        json_string(json, "name", profile_kernel_short_name(profile, result->kernel));
        json_string(json, "fullyQualifiedName", profile_kernel_name(profile, result->kernel));
        json_string(json, "kind", "function");
        json_end_object(json);
        json_end_array(json);
    }
    json_end_object(json);
    json_end_array(json);
    if (!place_is_known(result->other)) return;
    json_begin_array(json, "relatedLocations");
    json_begin_object(json, NULL);
    json_integer(json, "id", 1);
    write_physical_location(writer, result->other);
    write_message(writer, "message", "The other access.", "");
    json_end_object(json);
    json_end_array(json);
}

// ---- Fingerprints ----

static uint64_t hash_with_text(uint64_t hash, const char *text) {
    return hash_bytes(hash, text, strlen(text) + 1);
}

// A line goes by its text, where that can be read, so that it may move.
static uint64_t hash_of_place(SarifPlace place) {
    enum { ROOM = 100 };
    if (!place_is_known(place)) return 0;
    Page page = {0};
    const char *text = page_source_line(&page, place.file, place.line, ROOM);
    uint64_t hash = hash_with_text(HASH_START, basename(place.file));
    hash = *text ? hash_with_text(hash, text) : hash_bytes(hash, &place.line, sizeof place.line);
    arena_free(&page.arena);
    return hash;
}

// A race's is the same from either side. Results that are otherwise alike are numbered.
static void write_fingerprint(SarifWriter *writer, const SarifResult *result) {
    uint64_t places = hash_of_place(result->place) + hash_of_place(result->other);
    uint64_t hash = hash_bytes(hash_with_text(HASH_START, result->rule), &places, sizeof places);
    if (result->kernel && !place_is_known(result->other))
        hash = hash_with_text(hash, profile_kernel_name(writer->log->profile, result->kernel));
    int64_t number = hmget(writer->seen, hash) + 1;
    hmput(writer->seen, hash, number);
    json_begin_object(writer->json, "partialFingerprints");
    json_string(writer->json, "warpsight/v1",
                arena_printf(&writer->log->arena, "%016" PRIx64 ":%" PRId64, hash, number));
    json_end_object(writer->json);
}

// ---- The run ----

// Adds the result's rule if it is new.
static ptrdiff_t index_of_rule(SarifWriter *writer, const SarifResult *result) {
    arreach(first, writer->rules) {
        if (strcmp((*first)->rule, result->rule) == 0) return first - writer->rules;
    }
    arrput(writer->rules, result);
    return arrlen(writer->rules) - 1;
}

static void write_rule(const SarifWriter *writer, const SarifResult *first) {
    JsonWriter *json = writer->json;
    const char *meaning = phrase_as_sentence(&writer->log->arena, first->meaning);
    json_begin_object(json, NULL);
    json_string(json, "id", first->rule);
    write_message(writer, "shortDescription", meaning, "");
    write_message(writer, "fullDescription", meaning, "");
    write_message(writer, "help", meaning, " Each result says where, and what to change.");
    json_begin_object(json, "defaultConfiguration");
    json_string(json, "level", first->level);
    json_end_object(json);
    json_end_object(json);
}

static void write_tool(SarifWriter *writer) {
    JsonWriter *json = writer->json;
    json_begin_object(json, "tool");
    json_begin_object(json, "driver");
    json_string(json, "name", writer->log->tool);
    json_string(json, "version", WARPSIGHT_VERSION);
    json_begin_array(json, "rules");
    arreach(result, writer->log->results) index_of_rule(writer, result);
    arreach(first, writer->rules) write_rule(writer, *first);
    json_end_array(json);
    json_end_object(json);
    json_end_object(json);
}

static void write_notification(const SarifWriter *writer, const char *level, const char *text) {
    json_begin_object(writer->json, NULL);
    json_string(writer->json, "level", level);
    write_message(writer, "message", text, "");
    json_end_object(writer->json);
}

static void write_invocation(const SarifWriter *writer) {
    JsonWriter *json = writer->json;
    SarifLog *log = writer->log;
    json_begin_array(json, "invocations");
    json_begin_object(json, NULL);
    json_bool(json, "executionSuccessful", !log->gap);
    json_begin_array(json, "toolExecutionNotifications");
    if (log->gap)
        write_notification(writer, "error",
                           arena_printf(&log->arena, "The run is incomplete: %s.", log->gap));
    arreach(remark, log->remarks) write_notification(writer, "note", *remark);
    json_end_array(json);
    if (is_known(log->profile->schedule)) {
        json_begin_object(json, "properties");
        json_integer(json, "schedule", log->profile->schedule);
        json_end_object(json);
    }
    json_end_object(json);
    json_end_array(json);
}

static void write_sarif_result(SarifWriter *writer, const SarifResult *result) {
    JsonWriter *json = writer->json;
    json_begin_object(json, NULL);
    json_string(json, "ruleId", result->rule);
    json_integer(json, "ruleIndex", index_of_rule(writer, result));
    json_string(json, "level", result->level);
    // Code scanning shows a related location only if the message links to it.
    write_message(writer, "message", result->message,
                  place_is_known(result->other) ? " See [the other access](1)." : "");
    write_locations(writer, result);
    write_fingerprint(writer, result);
    if (result->count > 0) json_integer(json, "occurrenceCount", result->count);
    json_end_object(json);
}

static void write_sarif_run(SarifWriter *writer) {
    JsonWriter *json = writer->json;
    json_begin_object(json, NULL);
    write_tool(writer);
    write_invocation(writer);
    if (writer->folder) {
        json_begin_object(json, "originalUriBaseIds");
        json_begin_object(json, ROOT_ID);
        json_string(json, "uri", uri_of_folder(&writer->log->arena, writer->folder));
        json_end_object(json);
        json_end_object(json);
    }
    json_begin_array(json, "results");
    arreach(result, writer->log->results) write_sarif_result(writer, result);
    json_end_array(json);
    json_end_object(json);
}

void sarif_write(SarifLog *log, FILE *stream) {
    SarifWriter writer = {log, json_open(stream, JSON_INDENTED), .folder = getcwd(NULL, 0)};
    json_begin_object(writer.json, NULL);
    json_string(writer.json, "$schema", SCHEMA_URI);
    json_string(writer.json, "version", "2.1.0");
    json_begin_array(writer.json, "runs");
    write_sarif_run(&writer);
    json_end_array(writer.json);
    json_end_object(writer.json);
    json_close(writer.json);
    free(writer.folder);
    arrfree(writer.rules);
    hmfree(writer.seen);
    arrfree(log->results);
    arrfree(log->remarks);
    arena_free(&log->arena);
}

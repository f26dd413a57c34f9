// The one in-memory model of a run: a vector for each record type, and totals kept as they arrive.
//
// To build one: profile_new, profile_text and profile_put in any order, then profile_finish.
#pragma once

#include "base/arena.h"
#include "base/vec.h"
#include "record/record.h"

// A metric or event that the user asked for, with nvprof's --kernels and --devices scopes.
typedef struct {
    Text name, kernels, devices;
    bool is_event;
} Request;

#define PROFILE_VECTOR(id, Struct, table, FIELDS) Struct *table;

typedef struct {
    Text origin; // for an import, what wrote it: "Nsight Systems", "PyTorch", "nvprof"
    uint32_t launches_per_kernel; // counters were read on at most this many; 0 means on all
    int64_t schedule;             // the seed of --schedule, or unknown
    Request *requests;

    // Set before the first record, to keep only `totals` of kernels, copies, calls and unified
    // memory, and no syncs, allocations, overheads or call sites: memory then does not grow.
    // The first Label or Range clears it, since a range's table needs the records inside it.
    bool totals_only;

    // processes, devices, kernels, copies, calls and so on: see RECORD_TABLE. After profile_finish,
    // timed records are in order of start, and those without times in order of arrival.
    RECORD_TABLE(PROFILE_VECTOR)

    // Every kernel, copy, call and unified-memory record and every given total, summed by process,
    // device (0 for calls), kind and name. After profile_finish, the longest time comes first.
    Total *totals;

    struct ProfileIndex *index;
} Profile;

// What `backend` means for its numbers is in profile/source.h.
Profile *profile_new(Backend backend);
void profile_free(Profile *profile);

// The number of a string. It is stored cleaned (see text_clean), so all that a profile gives back
// is safe on a terminal.
Text profile_text(Profile *profile, const char *text, size_t length);
Text profile_text_of(Profile *profile, const char *text);
// The number of a string that is already there, or 0.
Text profile_find_text(const Profile *profile, const char *text);
// Strings live as long as the profile.
const char *profile_string(const Profile *profile, Text text);
size_t profile_text_count(const Profile *profile);

// A kernel's symbol, demangled: "void scale<float>(float*, int)".
const char *profile_kernel_name(const Profile *profile, Text symbol);
// The same with no return type, template arguments or parameters: "scale".
const char *profile_kernel_short_name(const Profile *profile, Text symbol);

// Adds a copy of a record, such as profile_put(profile, &(Kernel){...}). A Process, Device or
// Stream replaces an earlier one with its id.
#define profile_put(profile, ...) profile_add(profile, RECORD_TYPE_OF(__VA_ARGS__), __VA_ARGS__)
void profile_add(Profile *profile, RecordType type, const void *record);
void profile_notice(Profile *profile, NoticeLevel level, const char *format, ...) PRINTF_LIKE(3);

// The records of one type, for code that treats all types alike (see record/layout.h).
const void *profile_records(const Profile *profile, RecordType type, size_t *count);

// Sorts, and adds a Process for each pid that has records but none. May be called again.
void profile_finish(Profile *profile);

// Whether any of the run is missing: a process is partial or lost records, or there was an error.
bool profile_is_partial(const Profile *profile);
// Whether the program could not be run or traced as it is.
bool profile_has_error(const Profile *profile);
// How many of its `defects` are not notes.
size_t profile_bug_count(const Profile *profile);
// Whether it has an error, or showed a bug.
bool profile_has_failed(const Profile *profile);
bool profile_watched(const Profile *profile, uint32_t pid, WatchKind kind);
// NULL if there is none.
const Process *profile_process(const Profile *profile, uint32_t pid);
const Device *profile_device(const Profile *profile, uint32_t pid, uint32_t id);
const Stream *profile_stream(const Profile *profile, uint32_t pid, uint32_t id);
// The name given through NVTX, or NULL.
const char *profile_label(const Profile *profile, uint32_t pid, LabelKind kind, uint32_t id);

// end - start of any timed record, or unknown.
#define DURATION(record)                                           \
    (!is_known((record)->start) || (record)->end < (record)->start \
         ? UNKNOWN(Time)                                           \
         : (record)->end - (record)->start)

// In place of the id of one.
enum { ALL_PROCESSES = -1, ALL_DEVICES = -1 };

// Totals of one kind, summed over devices, of one process or of ALL_PROCESSES; the longest time
// first. The caller frees the vector.
Total *profile_totals(const Profile *profile, TotalKind kind, int64_t pid);

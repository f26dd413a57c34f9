// A slow model of which accesses race: every thread has the set of all accesses that precede it.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { MODEL_THREADS = 192, MODEL_STEPS = 28, MODEL_ACCESSES = MODEL_THREADS * MODEL_STEPS };

typedef struct {
    uint64_t words[MODEL_ACCESSES / 64];
} AccessSet;

typedef enum { MODEL_LOAD, MODEL_STORE, MODEL_ATOMIC, MODEL_BLOCK_ATOMIC, MODEL_COPY } ModelKind;

typedef struct {
    int step, thread;
    int memory; // 0 is global memory, and 1 + N the shared memory of block N
    unsigned first, bytes;
    ModelKind kind;
} ModelAccess;

// Arrays are by scope: the block, or all threads.
typedef struct {
    AccessSet known, seen[2], fenced[2];
} ModelKnowledge;

typedef struct {
    ModelKnowledge knows;
    AccessSet uncommitted, groups[MODEL_STEPS];
    int group_count;
} ModelThread;

typedef struct {
    int block_threads, count;
    ModelAccess accesses[MODEL_ACCESSES];
    ModelThread threads[MODEL_THREADS];
    bool races[MODEL_STEPS][MODEL_STEPS]; // by step, both ways round
} RaceModel;

// An earlier access that it would race with, or NULL. One of its own thread goes first.
const ModelAccess *model_find_rival(const RaceModel *model, ModelAccess access);
void model_access(RaceModel *model, ModelAccess access);

// The threads that `wait` learn all that those that `arrive` know.
void model_barrier(RaceModel *model, const bool *arrive, const bool *wait);
// The same, where only their accesses are passed on.
void model_cluster_barrier(RaceModel *model, int threads);
void model_fence(RaceModel *model, int thread, bool wide);
// One thread sets a flag, and another sees it.
void model_signal(RaceModel *model, int from, bool releases, int to, bool acquires, bool wide);
void model_commit(RaceModel *model, int thread);
void model_wait(RaceModel *model, int thread, int pending);

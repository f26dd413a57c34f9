// See race_model.h.
#include "soft/race_model.h"

#include <stddef.h>

static bool set_has(const AccessSet *set, int access) {
    return set->words[access / 64] >> access % 64 & 1;
}

static void set_add(AccessSet *set, const AccessSet *more) {
    for (int i = 0; i < MODEL_ACCESSES / 64; i++) set->words[i] |= more->words[i];
}

static bool in_one_block(const RaceModel *model, int a, int b) {
    return a / model->block_threads == b / model->block_threads;
}

static bool is_atomic(ModelKind kind) { return kind == MODEL_ATOMIC || kind == MODEL_BLOCK_ATOMIC; }

static bool accesses_race(const RaceModel *model, int earlier, const ModelAccess *now) {
    const ModelAccess *old = &model->accesses[earlier];
    const ModelKnowledge *knows = &model->threads[now->thread].knows;
    if (old->memory != now->memory || old->first >= now->first + now->bytes ||
        now->first >= old->first + old->bytes || set_has(&knows->known, earlier) ||
        (old->kind == MODEL_LOAD && now->kind == MODEL_LOAD))
        return false;
    if (!is_atomic(now->kind)) return true;
    if (set_has(&knows->seen[0], earlier) || set_has(&knows->seen[1], earlier)) return false;
    bool both_wide = old->kind == MODEL_ATOMIC && now->kind == MODEL_ATOMIC;
    return !is_atomic(old->kind) || !(both_wide || in_one_block(model, old->thread, now->thread));
}

const ModelAccess *model_find_rival(const RaceModel *model, ModelAccess access) {
    const ModelAccess *rival = NULL;
    for (int i = 0; i < model->count; i++)
        if (accesses_race(model, i, &access) && (!rival || rival->thread != access.thread))
            rival = &model->accesses[i];
    return rival;
}

void model_access(RaceModel *model, ModelAccess access) {
    for (int i = 0; i < model->count; i++) {
        int step = model->accesses[i].step;
        if (accesses_race(model, i, &access))
            model->races[step][access.step] = model->races[access.step][step] = true;
    }
    ModelThread *thread = &model->threads[access.thread];
    AccessSet *set = access.kind == MODEL_COPY ? &thread->uncommitted : &thread->knows.known;
    set->words[model->count / 64] |= UINT64_C(1) << model->count % 64;
    model->accesses[model->count++] = access;
}

static void knowledge_add(ModelKnowledge *into, const ModelKnowledge *more) {
    set_add(&into->known, &more->known);
    for (int wide = 0; wide < 2; wide++) {
        set_add(&into->seen[wide], &more->seen[wide]);
        set_add(&into->fenced[wide], &more->fenced[wide]);
    }
}

void model_barrier(RaceModel *model, const bool *arrive, const bool *wait) {
    ModelKnowledge all = {0};
    for (int i = 0; i < MODEL_THREADS; i++)
        if (arrive[i]) knowledge_add(&all, &model->threads[i].knows);
    for (int i = 0; i < MODEL_THREADS; i++)
        if (wait[i]) knowledge_add(&model->threads[i].knows, &all);
}

void model_cluster_barrier(RaceModel *model, int threads) {
    AccessSet all = {0};
    for (int i = 0; i < threads; i++) set_add(&all, &model->threads[i].knows.known);
    for (int i = 0; i < threads; i++) set_add(&model->threads[i].knows.known, &all);
}

void model_fence(RaceModel *model, int thread, bool wide) {
    ModelKnowledge *knows = &model->threads[thread].knows;
    for (int scope = 0; scope <= wide; scope++) set_add(&knows->known, &knows->seen[scope]);
    for (int scope = 0; scope <= wide; scope++) set_add(&knows->fenced[scope], &knows->known);
}

void model_signal(RaceModel *model, int from, bool releases, int to, bool acquires, bool wide) {
    ModelKnowledge sender = model->threads[from].knows, *receiver = &model->threads[to].knows;
    for (int scope = !in_one_block(model, from, to); scope <= wide; scope++)
        set_add(acquires ? &receiver->known : &receiver->seen[scope],
                releases ? &sender.known : &sender.fenced[scope]);
}

void model_commit(RaceModel *model, int thread) {
    ModelThread *own = &model->threads[thread];
    own->groups[own->group_count++] = own->uncommitted;
    own->uncommitted = (AccessSet){0};
}

void model_wait(RaceModel *model, int thread, int pending) {
    ModelThread *own = &model->threads[thread];
    for (int i = 0; i < own->group_count - pending; i++)
        set_add(&own->knows.known, &own->groups[i]);
}

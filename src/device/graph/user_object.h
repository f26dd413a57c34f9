// User objects: resources of the program that graphs keep alive. When the last reference has gone
// and the launches that had one are done, a thread of ours calls the destructor.
#pragma once

#include <stdint.h>

#include "device/status.h"

struct Task;
typedef struct CUuserObject_st UserObject;

// A graph has a vector of these.
typedef struct {
    UserObject *object;
    uint64_t count;
} ObjectShare;

UserObject *user_object_new(cudaHostFn_t destroy, void *data, unsigned references);
// These two are for the program's own references.
void user_object_retain(UserObject *object, unsigned count);
Status user_object_release(UserObject *object, unsigned count);

void shares_add(ObjectShare **shares, UserObject *object, uint64_t count);
Status shares_remove(ObjectShare *shares, UserObject *object, unsigned count);
// Gives up all that `shares` has, for new references like those of `source`, which may be NULL.
void shares_replace(ObjectShare **shares, const ObjectShare *source);
// Their objects last until the task is done.
void shares_lend(const ObjectShare *shares, struct Task *task);

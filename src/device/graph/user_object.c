// See user_object.h.
#include "device/graph/user_object.h"

#include "base/vec.h"
#include "device/handle.h"
#include "device/notice.h"
#include "device/platform.h"
#include "device/schedule/task.h"
#include "device/schedule/worker_thread.h"

struct CUuserObject_st {
    cudaHostFn_t destroy;
    void *data;
    uint64_t of_program, of_graphs; // references
    Task **users;                   // a vector of references
};

static UserObject **unreferenced; // a vector, in which an object stays until it has been destroyed

UserObject *user_object_new(cudaHostFn_t destroy, void *data, unsigned references) {
    UserObject *object = handle_new(HANDLE_USER_OBJECT, sizeof *object);
    *object = (UserObject){.destroy = destroy, .data = data, .of_program = references};
    return object;
}

// A destructor may wait for a lock of the program's, such as Python's, so it runs without ours.
static void *destroy_unreferenced_objects(void *unused) {
    pthread_mutex_lock(&device_lock);
    while (arrlen(unreferenced)) {
        UserObject *object = *unreferenced;
        arreach(user, object->users) task_wait_aside(*user), task_release(*user);
        pthread_mutex_unlock(&device_lock);
        object->destroy(object->data);
        pthread_mutex_lock(&device_lock);
        arrdel(unreferenced, 0);
        arrfree(object->users);
        free(object);
    }
    pthread_mutex_unlock(&device_lock);
    return unused;
}

static void destroy_if_unreferenced(UserObject *object) {
    if (object->of_program || object->of_graphs) return;
    handle_forget(object);
    arrput(unreferenced, object);
    if (arrlen(unreferenced) == 1 && !worker_thread_start(destroy_unreferenced_objects))
        notice_once(NOTICE_WARNING, "No thread could be started to destroy user objects.");
}

void user_object_retain(UserObject *object, unsigned count) { object->of_program += count; }

Status user_object_release(UserObject *object, unsigned count) {
    if (count > object->of_program)
        return INVALID(NULL, "the program does not hold %u references to the user object", count);
    object->of_program -= count;
    destroy_if_unreferenced(object);
    return STATUS_OK;
}

void shares_add(ObjectShare **shares, UserObject *object, uint64_t count) {
    object->of_graphs += count;
    arreach(share, *shares) {
        if (share->object == object) return (void)(share->count += count);
    }
    arrput(*shares, ((ObjectShare){object, count}));
}

Status shares_remove(ObjectShare *shares, UserObject *object, unsigned count) {
    arreach(share, shares) {
        if (share->object != object || share->count < count) continue;
        object->of_graphs -= count;
        if (!(share->count -= count)) arrdelswap(shares, share - shares);
        destroy_if_unreferenced(object);
        return STATUS_OK;
    }
    return INVALID(NULL, "the graph does not hold %u references to the user object", count);
}

void shares_replace(ObjectShare **shares, const ObjectShare *source) {
    ObjectShare *old = *shares;
    *shares = NULL;
    arreach(share, source) shares_add(shares, share->object, share->count);
    arreach(share, old) {
        share->object->of_graphs -= share->count;
        destroy_if_unreferenced(share->object);
    }
    arrfree(old);
}

void shares_lend(const ObjectShare *shares, Task *task) {
    arreach(share, shares) {
        UserObject *object = share->object;
        // Launches mostly end in order, so this keeps the vector short.
        while (arrlen(object->users) && task_is_done(*object->users)) {
            task_release(*object->users);
            arrdel(object->users, 0);
        }
        arrput(object->users, task_keep(task));
    }
}

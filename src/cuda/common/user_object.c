// The API functions for user objects, which graphs keep alive.
#include "device/graph/user_object.h"

#include <limits.h>

#include "cuda/common/api.h"
#include "device/graph/graph.h"

static Status create_user_object(UserObject **object, void *data, cudaHostFn_t destroy,
                                 unsigned count, unsigned flags) {
    if (flags != cudaUserObjectNoDestructorSync) return BAD_FLAGS(flags);
    TRY(REQUIRE(destroy && count && count <= INT_MAX));
    return PUT(object, user_object_new(destroy, data, count));
}

static Status check_references(const UserObject *object, unsigned count) {
    return handle_check(object, HANDLE_USER_OBJECT) ?: REQUIRE(count && count <= INT_MAX);
}

static Status retain_in_graph(Graph *graph, UserObject *object, unsigned count, unsigned flags) {
    TRY(handle_check(graph, HANDLE_GRAPH) ?: check_references(object, count));
    if (flags & ~(unsigned)cudaGraphUserObjectMove) return BAD_FLAGS(flags);
    shares_add(&graph->shares, object, count);
    Status refusal = flags ? user_object_release(object, count) : STATUS_OK;
    if (refusal) shares_remove(graph->shares, object, count);
    return refusal;
}

static Status release_from_graph(Graph *graph, UserObject *object, unsigned count) {
    TRY(handle_check(graph, HANDLE_GRAPH) ?: check_references(object, count));
    return shares_remove(graph->shares, object, count);
}

BOTH_ON_OBJECT(cudaUserObjectCreate, cuUserObjectCreate,
               (cudaUserObject_t * object, void *data, cudaHostFn_t destroy, unsigned count,
                unsigned flags),
               create_user_object(object, data, destroy, count, flags));
BOTH_ON_OBJECT(cudaUserObjectRetain, cuUserObjectRetain, (cudaUserObject_t object, unsigned count),
               check_references(object, count) ?: (user_object_retain(object, count), STATUS_OK));
BOTH_ON_OBJECT(cudaUserObjectRelease, cuUserObjectRelease,
               (cudaUserObject_t object, unsigned count),
               check_references(object, count) ?: user_object_release(object, count));
BOTH_ON_OBJECT(cudaGraphRetainUserObject, cuGraphRetainUserObject,
               (cudaGraph_t graph, cudaUserObject_t object, unsigned count, unsigned flags),
               retain_in_graph(graph, object, count, flags));
BOTH_ON_OBJECT(cudaGraphReleaseUserObject, cuGraphReleaseUserObject,
               (cudaGraph_t graph, cudaUserObject_t object, unsigned count),
               release_from_graph(graph, object, count));

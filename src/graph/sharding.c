/* The mesh axes that a user splits a tensor over. */
#include "graph/tensor.h"

#include <string.h>

const char *tz_tensor_sharding(const tz_tensor *tensor, int axis) {
    if (!tensor || !tensor->sharding)
        return NULL;
    axis = axis < 0 ? axis + rank_of(tensor) : axis;
    return axis >= 0 && axis < rank_of(tensor) ? tensor->sharding[axis] : NULL;
}

static tz_status check_sharding(const tz_tensor *tensor, const char *const *mesh_axes, int count,
                                tz_error *error) {
    if (count != 0 && (count != rank_of(tensor) || !mesh_axes))
        return error_set(error, TZ_INVALID_ARGUMENT, "sharding: %s needs a list of %d mesh axes",
                         TYPE_TEXT(&tensor->type), rank_of(tensor));
    for (int axis = 0; axis < count; axis++) {
        if (mesh_axes[axis] && !mesh_axes[axis][0])
            return error_set(error, TZ_INVALID_ARGUMENT, "sharding: the mesh axis for axis %d has no name",
                             axis);
        for (int other = 0; mesh_axes[axis] && other < axis; other++)
            if (mesh_axes[other] && strcmp(mesh_axes[other], mesh_axes[axis]) == 0)
                return error_set(error, TZ_INVALID_ARGUMENT,
                                 "sharding: mesh axis \"%s\" splits both axis %d and axis %d",
                                 mesh_axes[axis], other, axis);
    }
    return TZ_OK;
}

/* One block: the pointers, and then the names. */
static const char **copy_names(const tz_allocator *allocator, const char *const *names, int count) {
    size_t bytes = (size_t)count * sizeof *names;
    for (int i = 0; i < count; i++)
        bytes += names[i] ? strlen(names[i]) + 1 : 0;
    const char **copy = memory_new(allocator, bytes);
    char *next = copy ? (char *)(copy + count) : NULL;
    for (int i = 0; copy && i < count; i++) {
        if (names[i]) {
            copy[i] = next;
            next = stpcpy(next, names[i]) + 1;
        }
    }
    return copy;
}

tz_status tz_tensor_set_sharding(tz_tensor *tensor, const char *const *mesh_axes, int count,
                                 tz_error *error) {
    tz_status status = tensor_check("sharding", tensor, error);
    status = status ? status : check_sharding(tensor, mesh_axes, count, error);
    if (status != TZ_OK)
        return status;
    const tz_allocator *allocator = &tensor->header.context->allocator;
    const char **copy = count ? copy_names(allocator, mesh_axes, count) : NULL;
    if (count && !copy)
        return error_out_of_memory(error);
    memory_free(allocator, tensor->sharding);
    tensor->sharding = copy;
    return TZ_OK;
}

void node_set_sharding(tz_tensor *node, const char *const *mesh_axes) {
    tz_error error;
    if (mesh_axes && tz_tensor_set_sharding(node, mesh_axes, rank_of(node), &error) != TZ_OK)
        fail_with(&error);
}

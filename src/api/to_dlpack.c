/* Sharing a tensor's elements by DLPack. */
#include "api/eval.h"
#include "graph/view.h"
#include "io/dlpack.h"

/* Its reference to the buffer is what keeps a donation from overwriting the elements. */
typedef struct share {
    object header;
    buffer *data;
    view *strided;
    tz_dims shape;
    tz_dims strides;
    dlpack_versioned versioned;
    dlpack_unversioned unversioned;
} share;

typedef struct sharing {
    tz_context *context;
    tz_tensor *tensor;
    share *result;
} sharing;

static void finalize(void *self) {
    share *shared = self;
    buffer_release(shared->data);
    object_release(shared->strided);
}

static void delete_versioned(dlpack_versioned *self) {
    object_release(self->owner);
}

static void delete_unversioned(dlpack_unversioned *self) {
    object_release(self->owner);
}

static void share_elements(arena *work, void *data) {
    sharing *job = data;
    tz_tensor *x = job->tensor;
    tensor_require("to_dlpack", x);
    share *shared = object_new(work, job->context, sizeof *shared, finalize);
    shared->strided = object_retain(x->strided);
    if (!x->strided) {
        shared->data = buffer_retain(evaluate(work, job->context, "to_dlpack", &x, 1)[0]);
        buffer_align(work, shared->data);
    }
    shared->shape = x->type.shape;
    shared->strides = x->strided ? x->strided->lent.strides : dims_strides(&x->type.shape);
    dlpack_tensor described = {x->strided ? x->strided->lent.data : shared->data->data,
                               DLPACK_CPU,
                               .rank = rank_of(x),
                               dlpack_dtype_of(x->type.dtype),
                               shared->shape.at,
                               shared->strides.at};
    shared->versioned =
        (dlpack_versioned){DLPACK_MAJOR, 0, shared, delete_versioned, DLPACK_READ_ONLY, described};
    shared->unversioned = (dlpack_unversioned){described, shared, delete_unversioned};
    job->result = object_retain(shared);
}

static tz_status try_sharing(sharing *job, tz_error *error) {
    job->context = scope_context(job->tensor ? job->tensor->header.context : NULL);
    return attempt(&job->context->allocator, share_elements, job, error);
}

tz_status tz_to_dlpack(tz_tensor *tensor, dlpack_versioned **out_managed, tz_error *error) {
    if (!out_managed)
        return error_set(error, TZ_INVALID_ARGUMENT, "to_dlpack: out_managed is NULL");
    sharing job = {.tensor = tensor};
    tz_status status = try_sharing(&job, error);
    *out_managed = job.result ? &job.result->versioned : NULL;
    return status;
}

tz_status tz_to_dlpack_unversioned(tz_tensor *tensor, dlpack_unversioned **out_managed, tz_error *error) {
    if (!out_managed)
        return error_set(error, TZ_INVALID_ARGUMENT, "to_dlpack: out_managed is NULL");
    sharing job = {.tensor = tensor};
    tz_status status = try_sharing(&job, error);
    *out_managed = job.result ? &job.result->unversioned : NULL;
    return status;
}

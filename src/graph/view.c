/* A strided view is ops that rearrange one flat tensor, which spans its lowest to its highest element. So
 * transformations need no rule for it, and fusion turns it into index arithmetic. */
#include "graph/view.h"

#include "graph/primitive.h"
#include "tenzr/view.h"

#include <stdlib.h>

typedef struct request {
    tensor_type type;
    loan lent;
} request;

/* The axes along which the address changes, from the longest step to the shortest. */
typedef struct walk {
    tz_dims axes;
    tz_dims sizes;
    tz_dims steps; /* without their signs */
    int64_t below; /* how many elements lie before the first one */
} walk;

static void finalize(void *self) {
    const loan *lent = &((view *)self)->lent;
    if (lent->release)
        lent->release(lent->user);
}

/* The elements that the axes from `first` on span. */
static int64_t span_from(const walk *path, int first) {
    int64_t span = 1;
    for (int i = first; i < path->axes.count; i++)
        span += (path->sizes.at[i] - 1) * path->steps.at[i];
    return span;
}

static void require_reach(bool is_within, const tensor_type *type, const tz_dims *strides) {
    if (!is_within)
        fail(TZ_LIMIT_EXCEEDED, "view: %s with strides %s spans over 2^48 bytes, or leaves the address space",
             TYPE_TEXT(type), DIMS_TEXT(*strides));
}

static walk walk_of(const tensor_type *type, const tz_dims *strides) {
    walk path = {0};
    for (int axis = 0; axis < type->shape.count; axis++) {
        int64_t size = type->shape.at[axis];
        int64_t stride = strides->at[axis];
        if (size == 1 || stride == 0)
            continue;
        require_reach(stride >= -LARGEST_SIZE / (size - 1) && stride <= LARGEST_SIZE / (size - 1), type,
                      strides);
        path.below -= min64(stride, 0) * (size - 1);
        int place = path.axes.count++;
        for (; place > 0 && llabs(strides->at[path.axes.at[place - 1]]) < llabs(stride); place--)
            path.axes.at[place] = path.axes.at[place - 1];
        path.axes.at[place] = axis;
    }
    path.sizes = dims_pick(&type->shape, path.axes);
    for (int i = 0; i < path.axes.count; i++)
        dims_push(&path.steps, llabs(strides->at[path.axes.at[i]]));
    return path;
}

static bool is_row_major(const tz_dims *shape, const tz_dims *strides) {
    tz_dims dense = dims_strides(shape);
    for (int axis = 0; axis < shape->count; axis++)
        if (shape->at[axis] > 1 && strides->at[axis] != dense.at[axis])
            return false;
    return true;
}

/* Whether each axis steps over all that the later ones span. */
static bool is_nested(const walk *path) {
    for (int i = 0; i < path->axes.count; i++)
        if (span_from(path, i + 1) > path->steps.at[i])
            return false;
    return true;
}

/* Cuts the last axis into rows. The gap after the last row may not be the caller's memory, so it is padding.
 */
static tz_tensor *cut_rows(tz_tensor *x, int64_t rows, int64_t step, int64_t length) {
    int last = rank_of(x) - 1;
    tz_dims shape = x->type.shape;
    pad_attributes pad = {dims_filled(last + 1, 0), dims_filled(last + 1, 0), dims_filled(last + 1, 0)};
    pad.high.at[last] = step - length;
    if (step > length)
        x = primitive(&(operation){TZ_OP_PAD, .pad = &pad}, TENSORS(x, tz_zeros(x->type.dtype, TZ_NO_DIMS)));
    shape.at[last] = rows;
    dims_push(&shape, step);
    x = reshape_to(x, shape);
    tensor_require("view", x);
    return slice_axis(x, last + 1, 0, length);
}

static tz_tensor *sliced(tz_tensor *x, const walk *path) {
    int last = path->axes.count - 1;
    if (last < 0)
        return reshape_to(x, TZ_NO_DIMS);
    for (int i = 0; i < last; i++) {
        x = cut_rows(x, path->sizes.at[i], path->steps.at[i], span_from(path, i + 1));
        tensor_require("view", x);
    }
    slice_attributes slice = {dims_filled(last + 1, 0), x->type.shape, dims_filled(last + 1, 1)};
    slice.steps.at[last] = path->steps.at[last];
    return primitive(&(operation){TZ_OP_SLICE, .slice = &slice}, &x, 1);
}

static tz_tensor *gathered(tz_tensor *flat, const walk *path) {
    tensor_type type = {span_from(path, 0) > INT32_MAX ? TZ_I64 : TZ_I32, path->sizes};
    tz_tensor *places = tz_zeros(type.dtype, type.shape);
    for (int i = 0; i < path->axes.count; i++) {
        tz_tensor *step = splat(&type, (scalar){.integer = path->steps.at[i]});
        places = PRIMITIVE(TZ_OP_ADD, places, PRIMITIVE(TZ_OP_MUL, tz_iota(type.dtype, type.shape, i), step));
    }
    indexing_attributes indexing = {.collapsed_axes = TZ_DIMS(0),
                                    .indexed_axes = TZ_DIMS(0),
                                    .index_vector_axis = path->axes.count,
                                    .slice_sizes = TZ_DIMS(1)};
    return primitive(&(operation){TZ_OP_GATHER, .indexing = &indexing}, TENSORS(flat, places));
}

static tz_tensor *rearranged(tz_tensor *flat, const walk *path, const tz_dims *shape,
                             const tz_dims *strides) {
    tz_dims order = {0};
    tz_dims backward = {0};
    for (int axis = 0; axis < shape->count; axis++) {
        int position = dims_find(&path->axes, axis);
        if (position >= 0)
            dims_push(&order, position);
        if (position >= 0 && strides->at[axis] < 0)
            dims_push(&backward, position);
    }
    tz_tensor *x = is_nested(path) ? sliced(flat, path) : gathered(flat, path);
    x = broadcast_along(permute(reverse_axes(x, backward), order), *shape, dims_pick(&path->axes, order));
    tensor_require("view", x);
    return x;
}

static tz_tensor *borrow(arena *work, view *lender, const tensor_type *type, const char *start) {
    size_t alignment = tz_dtype_size(dtype_part(type->dtype));
    return node_with_data(type, buffer_borrow(work, &lender->header, start, type_bytes(type), alignment));
}

static tz_tensor *view_elements(arena *work, view *lender, const tensor_type *type) {
    const tz_dims *strides = &lender->lent.strides;
    const char *first = lender->lent.data;
    REQUIRE(first, "view: the data for %s is NULL", TYPE_TEXT(type));
    walk path = walk_of(type, strides);
    size_t size = tz_dtype_size(type->dtype);
    size_t bytes = (size_t)span_from(&path, 0) * size;
    size_t before = (size_t)path.below * size;
    require_reach(bytes <= LARGEST_SIZE && before < (uintptr_t)first &&
                      bytes - before <= UINTPTR_MAX - (uintptr_t)first,
                  type, strides);
    if (is_row_major(&type->shape, strides))
        return borrow(work, lender, type, first);
    tensor_type flat = {type->dtype, TZ_DIMS(span_from(&path, 0))};
    tz_tensor *x = rearranged(borrow(work, lender, &flat, first - before), &path, &type->shape, strides);
    x->strided = object_retain(lender);
    return x;
}

/* The lender gets its `release` last, so that a failure never calls it. */
static tz_tensor *build_view(arena *work, const void *data) {
    const request *wanted = data;
    const tensor_type *type = &wanted->type;
    tz_dims strides = wanted->lent.strides;
    type_check("view", type);
    REQUIRE(strides.count == 0 || strides.count == type->shape.count, "view: %s needs %d strides, not %d",
            TYPE_TEXT(type), type->shape.count, strides.count);
    view *lender = object_new(work, scope_context(NULL), sizeof *lender, finalize);
    lender->lent = (loan){wanted->lent.data, strides.count ? strides : dims_strides(&type->shape),
                          .user = wanted->lent.user};
    tz_tensor *x = type_elements(type) ? view_elements(work, lender, type)
                                       : borrow(work, lender, type, (const char *)lender);
    lender->header.calls_user = true;
    lender->lent.release = wanted->lent.release;
    return x;
}

tz_tensor *tz_view(tz_dtype dtype, tz_dims shape, tz_dims strides, const void *data, void *user,
                   void (*release)(void *user)) {
    tz_tensor *x = tensor_attempt(build_view, &(request){{dtype, shape}, {data, strides, user, release}});
    if (x->error && release)
        release(user);
    return x;
}

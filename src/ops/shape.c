/* The public ops that move elements. */
#include "ops/composed.h"

/* If the size cannot be worked out, the -1 stays for inference to refuse. */
static tz_dims fill_in_size(tz_dims shape, int64_t elements) {
    int open = dims_valid(&shape) ? dims_find(&shape, -1) : -1;
    if (open < 0)
        return shape;
    int64_t known = 1;
    for (int i = 0; i < shape.count; i++)
        if (i != open && (shape.at[i] <= 0 || __builtin_mul_overflow(known, shape.at[i], &known)))
            return shape;
    if (elements % known == 0)
        shape.at[open] = elements / known;
    return shape;
}

tz_tensor *tz_reshape(tz_tensor *x, tz_dims shape) {
    tz_tensor *failure = check_operands("reshape", &x, 1);
    if (failure)
        return failure;
    shape = fill_in_size(shape, type_elements(&x->type));
    if (dims_valid(&shape) && dims_has(&shape, -1))
        return INVALID("reshape: no one size in place of -1 turns shape %s into %s", DIMS_TEXT(x->type.shape),
                       DIMS_TEXT(shape));
    return primitive(&(operation){TZ_OP_RESHAPE, .shape = &shape}, TENSORS(settle("reshape", x)));
}

tz_tensor *tz_expand_dims(tz_tensor *x, int axis) {
    tz_tensor *failure = check_operands("expand_dims", &x, 1);
    if (failure)
        return failure;
    int rank = rank_of(x);
    if (axis < -rank - 1 || axis > rank)
        return INVALID("expand_dims: a new axis %d is out of range for shape %s", axis,
                       DIMS_TEXT(x->type.shape));
    axis += axis < 0 ? rank + 1 : 0;
    tz_dims shape = dims_join(dims_pick(&x->type.shape, dims_range(0, axis)), TZ_DIMS(1));
    shape = dims_join(shape, dims_pick(&x->type.shape, dims_range(axis, rank)));
    return blamed_on("expand_dims", tz_reshape(x, shape));
}

tz_tensor *tz_squeeze(tz_tensor *x, int axis) {
    tz_tensor *failure = check_axis("squeeze", x, &axis);
    if (failure)
        return failure;
    if (x->type.shape.at[axis] != 1)
        return INVALID("squeeze: axis %d of shape %s does not have size 1", axis, DIMS_TEXT(x->type.shape));
    return tz_reshape(x, dims_pick(&x->type.shape, dims_others(rank_of(x), TZ_DIMS(axis))));
}

tz_tensor *tz_transpose(tz_tensor *x, tz_dims permutation) {
    tz_tensor *failure = check_axes("transpose", x, &permutation);
    if (failure)
        return failure;
    for (int axis = permutation.count == 0 ? rank_of(x) : 0; axis > 0; axis--)
        dims_push(&permutation, axis - 1);
    return primitive(&(operation){TZ_OP_TRANSPOSE, .axes = &permutation}, TENSORS(settle("transpose", x)));
}

tz_tensor *tz_broadcast(tz_tensor *x, tz_dims shape) {
    tz_tensor *failure = check_operands("broadcast", &x, 1);
    return failure ? failure
                   : reported_as(TZ_OP_BROADCAST, x, stretch("broadcast", settle("broadcast", x), shape));
}

tz_tensor *tz_reverse(tz_tensor *x, tz_dims axes) {
    tz_tensor *failure = check_axes("reverse", x, &axes);
    return failure ? failure
                   : primitive(&(operation){TZ_OP_REVERSE, .axes = &axes}, TENSORS(settle("reverse", x)));
}

typedef struct joining {
    tz_tensor *const *tensors;
    int count;
    int64_t axis;
} joining;

static tz_tensor *join(arena *work, const void *data) {
    const joining *job = data;
    tz_dtype dtype = common_dtype(job->tensors, job->count);
    tz_tensor **parts = NEW(work, tz_tensor *, job->count);
    for (int i = 0; i < job->count; i++)
        parts[i] = convert_to(job->tensors[i], dtype);
    return primitive(&(operation){TZ_OP_CONCATENATE, .axis = &job->axis}, parts, job->count);
}

tz_tensor *tz_concatenate(tz_tensor *const *tensors, int count, int axis) {
    tz_tensor *failure = check_operands("concatenate", tensors, count);
    if (!failure)
        failure = count == 0 ? INVALID("concatenate: it needs at least one tensor")
                             : check_axis("concatenate", tensors[0], &axis);
    return failure ? failure : tensor_attempt(join, &(joining){tensors, count, axis});
}

static tz_tensor *join_on_new_axis(arena *work, const void *data) {
    const joining *job = data;
    REQUIRE(job->count > 0, "stack: it needs at least one tensor");
    const tz_dims *shape = &job->tensors[0]->type.shape;
    tz_dtype dtype = settled_dtype(job->tensors, job->count);
    tz_tensor **parts = NEW(work, tz_tensor *, job->count);
    for (int i = 0; i < job->count; i++) {
        REQUIRE(dims_equal(&job->tensors[i]->type.shape, shape), "stack: shapes %s and %s differ",
                DIMS_TEXT(*shape), DIMS_TEXT(job->tensors[i]->type.shape));
        parts[i] = tz_expand_dims(promote("stack", job->tensors[i], dtype), (int)job->axis);
    }
    return tz_concatenate(parts, job->count, (int)job->axis);
}

tz_tensor *tz_stack(tz_tensor *const *tensors, int count, int axis) {
    tz_tensor *failure = check_operands("stack", tensors, count);
    return failure ? failure
                   : blamed_on("stack", tensor_attempt(join_on_new_axis, &(joining){tensors, count, axis}));
}

static tz_tensor *check_split(tz_tensor *x, const int64_t *sizes, int count, int *axis) {
    tz_tensor *failure = check_axis("split", x, axis);
    if (failure)
        return failure;
    int64_t left = sizes ? x->type.shape.at[*axis] : x->type.shape.at[*axis] % count;
    for (int i = 0; sizes && i < count && left >= 0; i++)
        left = sizes[i] < 0 ? -1 : left - sizes[i];
    if (left != 0)
        return INVALID("split: axis %d of shape %s cannot be cut into %d parts of %s", *axis,
                       DIMS_TEXT(x->type.shape), count, sizes ? "the sizes given" : "one size");
    return NULL;
}

tz_tensor *tz_split(tz_tensor *x, const int64_t *sizes, int count, int axis, tz_tensor **out_parts) {
    if (count <= 0 || !out_parts)
        return INVALID("split: the list of %d parts is %s", count, count <= 0 ? "impossible" : "NULL");
    tz_tensor *failure = check_split(x, sizes, count, &axis);
    int64_t start = 0;
    for (int i = 0; !failure && i < count; i++) {
        int64_t limit = start + (sizes ? sizes[i] : x->type.shape.at[axis] / count);
        out_parts[i] = reported_as(TZ_OP_SLICE, x, slice_axis(x, axis, start, limit));
        start = limit;
    }
    for (int i = 0; failure && i < count; i++)
        out_parts[i] = failure;
    return out_parts[0];
}

/* Where Python puts a bound, counted in the direction of the step. */
static int64_t slice_bound(int64_t bound, int64_t size, bool is_backward) {
    bound += bound < 0 ? size : 0;
    return is_backward ? size - 1 - clamp64(bound, -1, size - 1) : clamp64(bound, 0, size);
}

tz_tensor *tz_slice(tz_tensor *x, tz_dims starts, tz_dims stops, tz_dims steps) {
    tz_tensor *failure = check_operands("slice", &x, 1);
    if (failure)
        return failure;
    bool fits = starts.count >= 0 && starts.count <= rank_of(x) && stops.count == starts.count;
    steps = fits ? dims_or(steps, starts.count, 1) : steps;
    if (!fits || steps.count != starts.count || dims_has(&steps, 0))
        return INVALID("slice: shape %s cannot be sliced from %s to %s by steps %s", DIMS_TEXT(x->type.shape),
                       DIMS_TEXT(starts), DIMS_TEXT(stops), DIMS_TEXT(steps));
    slice_attributes slice = {dims_filled(rank_of(x), 0), x->type.shape, dims_filled(rank_of(x), 1)};
    tz_dims backward = {0};
    for (int axis = 0; axis < starts.count; axis++) {
        int64_t size = x->type.shape.at[axis];
        int64_t step = clamp64(steps.at[axis], -LARGEST_SIZE, LARGEST_SIZE);
        slice.starts.at[axis] = slice_bound(starts.at[axis], size, step < 0);
        slice.limits.at[axis] = max64(slice.starts.at[axis], slice_bound(stops.at[axis], size, step < 0));
        slice.steps.at[axis] = max64(step, -step);
        if (step < 0)
            dims_push(&backward, axis);
    }
    return primitive(&(operation){TZ_OP_SLICE, .slice = &slice},
                     TENSORS(reverse_axes(settle("slice", x), backward)));
}

tz_tensor *tz_pad(tz_tensor *x, tz_tensor *value, tz_dims low, tz_dims high, tz_dims interior) {
    tz_tensor *failure = check_operands("pad", TENSORS(x, value));
    if (failure)
        return failure;
    x = settle("pad", x);
    pad_attributes pad = {dims_or(low, rank_of(x), 0), dims_or(high, rank_of(x), 0),
                          dims_or(interior, rank_of(x), 0)};
    return primitive(&(operation){TZ_OP_PAD, .pad = &pad},
                     TENSORS(x, conform("pad", "its value", value, x->type.dtype)));
}

/* The op on `first` and then the starts. */
static tz_tensor *place_box(const operation *op, tz_tensor *const *first, int first_count,
                            tz_tensor *const *starts, int count) {
    tz_tensor *failure = check_operands(operation_name(op), first, first_count);
    failure = failure ? failure : check_operands(operation_name(op), starts, count);
    if (failure)
        return failure;
    if (count != rank_of(first[0]))
        return INVALID("%s: shape %s needs %d starts, not %d", operation_name(op),
                       DIMS_TEXT(first[0]->type.shape), rank_of(first[0]), count);
    tz_tensor *operands[2 + TZ_MAX_RANK];
    for (int i = 0; i < first_count + count; i++)
        operands[i] = i < first_count ? first[i] : starts[i - first_count];
    return primitive(op, operands, first_count + count);
}

tz_tensor *tz_dynamic_slice(tz_tensor *x, tz_tensor *const *starts, int count, tz_dims sizes) {
    tz_tensor *failure = check_operands("dynamic_slice", &x, 1);
    return failure ? failure
                   : place_box(&(operation){TZ_OP_DYNAMIC_SLICE, .shape = &sizes},
                               TENSORS(settle("dynamic_slice", x)), starts, count);
}

tz_tensor *tz_dynamic_update_slice(tz_tensor *x, tz_tensor *update, tz_tensor *const *starts, int count) {
    const char *op = "dynamic_update_slice";
    tz_tensor *failure = check_operands(op, TENSORS(x, update));
    if (failure)
        return failure;
    x = settle(op, x);
    return place_box(&(operation){.kind = TZ_OP_DYNAMIC_UPDATE_SLICE},
                     TENSORS(x, conform(op, "its update", update, x->type.dtype)), starts, count);
}

/* The tensors that have no operands. */
#include "graph/primitive.h"

#include <string.h>

typedef struct leaf {
    const char *op;
    tz_op_kind kind;
    tensor_type type;
    const void *data;
    const char *name;
} leaf;

/* A variable's name is kept as if it were a constant's elements, so that it is copied with the node. */
static tz_tensor *variable_new(const leaf *wanted) {
    REQUIRE(wanted->name, "variable: its name is NULL");
    constant_attributes name = {.elements = {wanted->name, strlen(wanted->name) + 1}};
    tz_tensor *node = node_new(&(operation){TZ_OP_CONSTANT, .constant = &name}, &wanted->type, NULL, 0);
    node->name = node->op.constant->elements.data;
    node->op = (operation){.kind = TZ_OP_VARIABLE};
    return node;
}

static tz_tensor *placeholder_new(tensor_type type) {
    uint16_t open_axes = 0;
    for (int axis = 0; dims_valid(&type.shape) && axis < type.shape.count; axis++) {
        if (type.shape.at[axis] == TZ_ANY_SIZE) {
            open_axes |= (uint16_t)(1U << axis);
            type.shape.at[axis] = 0;
        }
    }
    type_check("placeholder", &type);
    tz_tensor *node = node_new(&(operation){.kind = TZ_OP_PARAMETER}, &type, NULL, 0);
    node->open_axes = open_axes;
    return node;
}

static tz_tensor *build_leaf(arena *work, const void *data) {
    const leaf *wanted = data;
    if (wanted->kind == TZ_OP_PARAMETER)
        return placeholder_new(wanted->type);
    type_check(wanted->op, &wanted->type);
    bool is_variable = wanted->kind == TZ_OP_VARIABLE;
    REQUIRE(wanted->data || is_variable || type_elements(&wanted->type) == 0,
            "constant: the data for %s is NULL", TYPE_TEXT(&wanted->type));
    tz_tensor *node = is_variable ? variable_new(wanted) : node_with_data(&wanted->type, NULL);
    node->data = buffer_retain(data_import(work, node->header.context, &wanted->type, wanted->data));
    return node;
}

buffer *data_import(arena *holder, tz_context *context, const tensor_type *type, const void *data) {
    size_t bytes = type_bytes(type);
    if (data && type->dtype != TZ_BOOL)
        return buffer_copy(holder, context, data, bytes);
    buffer *imported = buffer_new(holder, context, bytes);
    memset(imported->data, 0, bytes);
    for (size_t i = 0; data && i < bytes; i++)
        imported->data[i] = (char)(((const char *)data)[i] != 0);
    return imported;
}

tz_tensor *tz_constant(tz_dtype dtype, tz_dims shape, const void *data) {
    return tensor_attempt(build_leaf, &(leaf){"constant", TZ_OP_CONSTANT, {dtype, shape}, data, NULL});
}

tz_tensor *tz_variable(const char *name, tz_dtype dtype, tz_dims shape, const void *data) {
    return tensor_attempt(build_leaf, &(leaf){"variable", TZ_OP_VARIABLE, {dtype, shape}, data, name});
}

tz_tensor *tz_placeholder(tz_dtype dtype, tz_dims shape) {
    return tensor_attempt(build_leaf, &(leaf){"placeholder", TZ_OP_PARAMETER, {dtype, shape}, NULL, NULL});
}

tz_tensor *tz_unranked_placeholder(tz_dtype dtype) {
    tz_tensor *fresh = tz_placeholder(dtype, TZ_NO_DIMS);
    if (!fresh->error)
        fresh->open_axes = 1;
    return fresh;
}

tz_tensor *splat(const tensor_type *type, scalar value) {
    scalar element;
    scalar_store(type->dtype, &element, 0, value);
    constant_attributes constant = {type->dtype, type->shape, {&element, tz_dtype_size(type->dtype)}};
    return primitive(&(operation){TZ_OP_CONSTANT, .constant = &constant}, NULL, 0);
}

bool is_splat(const tz_tensor *x, scalar *out_value) {
    bool is_known = x->op.kind == TZ_OP_CONSTANT && x->op.constant && constant_is_splat(x->op.constant);
    if (is_known)
        *out_value = constant_element(x->op.constant, 0);
    return is_known;
}

tz_tensor *tz_full(tz_dtype dtype, tz_dims shape, double value) {
    if (!dtype_is(dtype, ANY_DTYPE))
        return INVALID("full: %d is not a dtype", (int)dtype);
    return splat(&(tensor_type){dtype, shape}, scalar_of(dtype, value));
}

tz_tensor *tz_zeros(tz_dtype dtype, tz_dims shape) {
    return tz_full(dtype, shape, 0);
}

tz_tensor *tz_iota(tz_dtype dtype, tz_dims shape, int axis) {
    bool counts_back = axis < 0 && dims_valid(&shape) && axis >= -shape.count;
    iota_attributes iota = {dtype, shape, counts_back ? axis + shape.count : axis};
    return primitive(&(operation){TZ_OP_IOTA, .iota = &iota}, NULL, 0);
}

tz_tensor *weakened(tz_tensor *fresh) {
    if (!fresh->error)
        fresh->is_weak = true;
    return fresh;
}

tz_tensor *tz_scalar(double value) {
    return weakened(splat(&(tensor_type){TZ_F64, {0}}, (scalar){.real = value}));
}

tz_tensor *tz_integer(int64_t value) {
    return weakened(splat(&(tensor_type){TZ_I64, {0}}, (scalar){.integer = value}));
}

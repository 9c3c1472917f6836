/* The built-in ops as the registry shows them. Those that need no attributes have callbacks. */
#include "txpr/infer.h"
#include "txpr/registry.h"

#include <stdio.h>
#include <string.h>

typedef struct question {
    const op_info *info;
    const void *inputs;
    int count;
    void *answer;
} question;

static tz_op_kind checked_kind(const question *asked) {
    REQUIRE(asked->inputs && asked->answer, "%s: an argument is NULL", asked->info->name);
    REQUIRE(asked->count == asked->info->operand_count, "%s: it cannot take %d inputs", asked->info->name,
            asked->count);
    return (tz_op_kind)(asked->info - op_table);
}

static void answer_shape(arena *work, void *data) {
    (void)work;
    const question *asked = data;
    const tz_dims *shapes = asked->inputs;
    tz_op_kind kind = checked_kind(asked);
    tz_dims shape = {0};
    for (int i = 0; i < asked->count; i++) {
        type_check(asked->info->name, &(tensor_type){TZ_BOOL, shapes[i]});
        if (kind != TZ_OP_MATMUL)
            shape = infer_broadcast_shape(asked->info->name, &shape, &shapes[i]);
    }
    *(tz_dims *)asked->answer =
        kind == TZ_OP_MATMUL ? infer_matmul_shape(&shapes[0], &shapes[1], &shape) : shape;
}

static void answer_dtype(arena *work, void *data) {
    (void)work;
    const question *asked = data;
    const tz_dtype *dtypes = asked->inputs;
    tz_op_kind kind = checked_kind(asked);
    tensor_type first = {dtypes[0], {0}};
    tensor_type promoted = {TZ_BOOL, {0}};
    for (int i = 0; i < asked->count; i++) {
        type_check(asked->info->name, &(tensor_type){dtypes[i], {0}});
        promoted.dtype = dtype_promote(promoted.dtype, dtypes[i]);
    }
    tensor_type result = promoted;
    const tensor_type *operands[] = {kind == TZ_OP_SELECT ? &first : &promoted, &promoted, &promoted};
    if (kind != TZ_OP_MATMUL)
        infer(&(operation){.kind = kind}, operands, asked->count, &result);
    *(tz_dtype *)asked->answer = result.dtype;
}

static tz_status shape_callback(const tz_dims *inputs, int count, tz_dims *out_shape, tz_error *error,
                                void *user) {
    return attempt(&system_allocator, answer_shape, &(question){user, inputs, count, out_shape}, error);
}

static tz_status dtype_callback(const tz_dtype *inputs, int count, tz_dtype *out_dtype, tz_error *error,
                                void *user) {
    return attempt(&system_allocator, answer_dtype, &(question){user, inputs, count, out_dtype}, error);
}

static int emit_relu(char *out_text, size_t capacity, tz_emit_value result, const tz_emit_value *inputs,
                     int count, void *user) {
    (void)user;
    /* Only the names of float types have an f in them. A numbered value takes no suffix, hence the prefix. */
    const char *zero = strchr(result.type, 'f') ? "0.0" : "0";
    const char *name = result.name + (result.name[0] == '%');
    if (count != 1)
        return -1;
    return snprintf(
        out_text, capacity,
        "%%zero_%s = stablehlo.constant dense<%s> : %s\n%s = stablehlo.maximum %s, %%zero_%s : %s", name,
        zero, result.type, result.name, inputs[0].name, name, result.type);
}

bool builtin_is_plain(tz_op_kind kind) {
    return kind == TZ_OP_MATMUL || (op_is(kind, ELEMENTWISE) && !op_table[kind].fields);
}

void builtin_define(tz_op_kind kind, tz_op_definition *out_definition) {
    const op_info *info = &op_table[kind];
    bool is_plain = builtin_is_plain(kind);
    *out_definition = (tz_op_definition){
        .size = sizeof *out_definition,
        .name = info->name,
        .category = info->category,
        .stablehlo_name = info->stablehlo_name,
        .shape = is_plain ? shape_callback : NULL,
        .dtype = is_plain ? dtype_callback : NULL,
        .emit = kind == TZ_OP_RELU ? emit_relu : NULL,
        .user = (void *)info,
    };
}

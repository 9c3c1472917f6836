/* From parsed MLIR to the dialect. */
#include "graph/scope.h"
#include "toy/custom_syntax.h"
#include "toy/library.h"
#include "toy/module.h"

typedef struct reading {
    const mlir_region *body;
    map type_positions; /* by the address of an MLIR type */
    toy_types types;
} reading;

/* One op of the text, on its way into `function`. */
typedef struct conversion {
    toy_builder *builder;
    toy_function *function;
    int *values; /* by MLIR's numbers */
    const mlir_op *source;
    toy_op op;
} conversion;

static const toy_type *convert_type(toy_builder *builder, const mlir_type *type);

static const toy_type *convert_new_type(toy_builder *builder, const mlir_type *type) {
    if (type->kind == MLIR_TUPLE) {
        toy_types members = {0};
        for (int i = 0; i < type->members.count; i++)
            PUSH(builder->owner, members, convert_type(builder, type->members.at[i]));
        return toy_struct(builder->owner, members, NULL);
    }
    REQUIRE((type->kind == MLIR_TENSOR || type->kind == MLIR_UNRANKED) && type->tensor.dtype == TZ_F64 &&
                !dims_has(&type->tensor.shape, UNKNOWN_SIZE),
            "Toy has tensor<*xf64>, tensors of f64 with known sizes and !toy.struct, but not %s",
            type->spelling);
    return type->kind == MLIR_UNRANKED ? &toy_unranked : toy_ranked(builder->owner, type->tensor.shape);
}

static const toy_type *convert_type(toy_builder *builder, const mlir_type *type) {
    reading *state = builder->data;
    int position = map_get(&state->type_positions, &type, sizeof(const mlir_type *));
    if (position != ABSENT)
        return state->types.at[position];
    const toy_type *converted = convert_new_type(builder, type);
    *map_slot(&state->type_positions, &type, sizeof(const mlir_type *)) =
        PUSH(builder->work, state->types, converted);
    return converted;
}

static const toy_type *convert_result(toy_builder *builder, const char *name, const mlir_types *types) {
    int count = types->at ? types->count : 0;
    REQUIRE(count <= 1, "%s has %d results, but Toy allows one at most", name, count);
    return count ? convert_type(builder, types->at[0]) : NULL;
}

/* It follows the type, which has limits, and not the attribute, which aliases can make of any size. */
static const toy_literal *convert_literal(toy_builder *builder, const mlir_attribute *value,
                                          const toy_type *type) {
    if (!type || type->kind != TOY_STRUCT_TYPE) {
        REQUIRE(value->kind == MLIR_ELEMENTS, "the value should have dense<...> where its type has a tensor");
        const toy_type *own = convert_type(builder, value->type);
        REQUIRE(value->elements->bytes.data, "the resource \"%s\" is not in the text",
                value->elements->resource);
        return toy_tensor_literal(builder->owner, own, value->elements->bytes);
    }
    REQUIRE(value->kind == MLIR_LIST && value->items.count == type->members.count,
            "the value should have a list of %d where its type has %s", type->members.count,
            toy_describe(builder->work, type));
    const toy_literal **members = NEW(builder->owner, const toy_literal *, type->members.count);
    for (int i = 0; i < type->members.count; i++)
        members[i] = convert_literal(builder, &value->items.at[i], type->members.at[i]);
    return toy_struct_literal(builder->owner, members, type->members.count);
}

static void convert_attributes(conversion *job) {
    toy_op *op = &job->op;
    const mlir_attribute *attributes = &job->source->attributes;
    toy_notation notation = toy_op_table[op->kind].notation;
    const char *callee = notation == AS_CALL ? mlir_string(mlir_get(attributes, "callee")) : NULL;
    if (notation == AS_LITERAL) {
        op->literal = convert_literal(job->builder, mlir_get(attributes, "value"), op->type);
    } else if (notation == AS_ACCESS) {
        op->member = (int)clamp64(mlir_integer(mlir_get(attributes, "index")), INT32_MIN, INT32_MAX);
    } else if (op->kind == TOY_APPLY) {
        REQUIRE(toy_library_has(op->name = callee), "there is no op %s", callee);
    } else if (callee) {
        op->callee = toy_callee(job->builder, callee, op->where);
        REQUIRE(op->callee, "there is no function %s", callee);
    }
}

static void convert_op(arena *work, void *data) {
    conversion *job = data;
    const mlir_op *source = job->source;
    int kind = toy_op_named(source->name, strlen(source->name));
    REQUIRE(kind != ABSENT && source->regions.count == 0, "%s is not an op of the Toy dialect", source->name);
    job->op.kind = (toy_op_kind)kind;
    job->op.type = convert_result(job->builder, source->name, &source->result_types);
    for (int i = 0; i < source->operands.count; i++) {
        PUSH(job->builder->owner, job->op.operands, job->values[source->operands.at[i]]);
        const toy_type *actual = toy_operand_type(job->function, &job->op, i);
        REQUIRE(!source->operand_types.count ||
                    toy_type_equal(actual, convert_type(job->builder, source->operand_types.at[i])),
                "operand %d is written as %s, but its value's type is %s", i,
                source->operand_types.at[i]->spelling, toy_describe(work, actual));
    }
    convert_attributes(job);
}

static void convert_signature(arena *work, void *data) {
    (void)work;
    conversion *job = data;
    toy_builder *builder = job->builder;
    const mlir_type *signature = function_type(job->source);
    const mlir_region *body = job->source->regions.at;
    REQUIRE(job->source->regions.count == 1 && body->argument_types.count == signature->members.count,
            "%s needs a body, with one argument for each in its type", job->function->name);
    for (int i = 0; i < signature->members.count; i++) {
        const toy_type *type = convert_type(builder, signature->members.at[i]);
        REQUIRE(toy_type_equal(type, convert_type(builder, body->argument_types.at[i])),
                "%s and its body disagree on the type of argument %d", job->function->name, i);
        job->values[i] =
            toy_append_checked(job->function, toy_argument(builder->owner, i, type, job->op.where));
    }
    job->function->result = convert_result(builder, job->function->name, &signature->results);
}

static void define(toy_builder *builder, toy_function *function, int position) {
    const mlir_op *source = ((const reading *)builder->data)->body->ops.at[position];
    conversion job = {builder, function, NEW(builder->work, int, source->value_count), source,
                      .op = {.where = function->where}};
    toy_attempt(builder->work, &job.op, convert_signature, &job);
    const mlir_region *body = source->regions.at;
    for (int i = 0; i < body->ops.count; i++) {
        job.source = body->ops.at[i];
        if (job.op.kind == TOY_RETURN)
            fail_at(job.op.where, TZ_INVALID_ARGUMENT, "toy.return must be the last op of its function");
        job.op = (toy_op){.where = &job.source->where};
        toy_attempt(builder->work, &job.op, convert_op, &job);
        int value = toy_append_checked(function, job.op);
        if (job.op.type)
            job.values[job.source->first_result] = value;
    }
    if (job.op.kind != TOY_RETURN)
        fail_at(job.op.where, TZ_INVALID_ARGUMENT, "%s should end with toy.return", function->name);
}

const toy_module *toy_read(arena *owner, arena *work, const char *file, byte_span source) {
    reading state = {mlir_parse(owner, scope_context(NULL), file, source, &toy_dialect),
                     .type_positions = {.owner = work}};
    REQUIRE(state.body->ops.count > 0, "%s holds no function", file);
    toy_builder builder = {owner, work, toy_module_new(owner, state.body->ops.at[0]->where), define,
                           .data = &state};
    for (int i = 0; i < state.body->ops.count; i++) {
        const mlir_op *op = state.body->ops.at[i];
        if (!mlir_is_function(op))
            fail_at(&op->where, TZ_INVALID_ARGUMENT, "expected one module of functions, but found %s",
                    op->name);
        mlir_require_function(op);
        toy_declare(&builder, function_name(op), &op->where);
    }
    toy_define_all(&builder);
    return builder.module;
}

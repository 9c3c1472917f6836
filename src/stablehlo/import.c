/* The walk over a function's ops, which holds each to the types that the text gives it. */
#include "stablehlo/import.h"

#include "txpr/infer.h"

#include <string.h>

void give(import_site *site, tz_tensor *result) {
    PUSH(site->work, site->results, result);
}

void give_all(import_site *site, const operation *op, tz_tensor *const *operands, int count) {
    tensor_array results = primitive_all(site->work, op, operands, count);
    for (int i = 0; i < results.count; i++)
        give(site, results.at[i]);
}

const tensor_type *declared_type(const import_site *site, int index) {
    const mlir_types *types = &site->op->result_types;
    REQUIRE(index < types->count, "%s: it needs %d results", site->name, index + 1);
    mlir_require_known(types->at[index]);
    REQUIRE(types->at[index]->kind == MLIR_TENSOR, "%s: its result is %s, but should be a ranked tensor",
            site->name, types->at[index]->spelling);
    if (!site->result_shapes)
        return &types->at[index]->tensor;
    tensor_type type = {types->at[index]->tensor.dtype, known_dims(site->work, site->result_shapes[index])};
    return arena_copy(site->work, &type, sizeof type);
}

const tensor_type *static_type(const import_site *site, int index) {
    const tensor_type *type = declared_type(site, index);
    REQUIRE(!dims_has(&type->shape, UNKNOWN_SIZE), "%s: its result is %s, but should have a known shape",
            site->name, site->op->result_types.at[index]->spelling);
    type_check(site->name, type);
    return type;
}

const mlir_region *site_region(const import_site *site, int index) {
    REQUIRE(index < site->op->regions.count, "%s: it needs %d regions", site->name, index + 1);
    return &site->op->regions.at[index];
}

static bool describes(const mlir_type *declared, const tensor_type *actual) {
    if (declared->kind == MLIR_UNRANKED)
        return declared->tensor.dtype == actual->dtype;
    return (declared->kind == MLIR_TENSOR || declared->kind == MLIR_TOKEN) &&
           type_matches(actual, &declared->tensor);
}

/* Tensors that the text gives types for: whose they are, and what they are to it. */
typedef struct typed_list {
    const char *owner;
    const char *role;
    tz_tensor *const *tensors;
    int count;
} typed_list;

static void require_leaves(arena *work, const typed_list *list, const mlir_types *types, int *next) {
    for (int i = 0; i < types->count && *next < list->count; i++) {
        const mlir_type *type = types->at[i];
        mlir_require_known(type);
        if (type->kind == MLIR_TUPLE) {
            require_leaves(work, list, &type->members, next);
        } else if (!describes(type, &list->tensors[(*next)++]->type)) {
            text actual = {.owner = work};
            mlir_print_type(&actual, &list->tensors[*next - 1]->type);
            fail(TZ_INVALID_ARGUMENT, "%s: %s %d is %s, but is declared as %s", list->owner, list->role,
                 *next - 1, text_string(&actual), type->spelling);
        }
    }
}

static void require_types(arena *work, typed_list list, const mlir_types *types) {
    int64_t declared = 0;
    for (int i = 0; i < types->count; i++)
        declared += types->at[i]->leaf_count;
    for (int i = 0; i < list.count; i++)
        tensor_require(list.owner, list.tensors[i]);
    REQUIRE(declared == list.count, "%s: it has %d %ss, but %lld are declared", list.owner, list.count,
            list.role, (long long)declared);
    require_leaves(work, &list, types, &(int){0});
}

static void define(arena *work, import_frame *frame, int first, const mlir_types *types, typed_list list) {
    require_types(work, list, types);
    tz_tensor **next = arena_copy(work, list.tensors, (size_t)list.count * sizeof *list.tensors);
    for (int i = 0; i < types->count; i++) {
        int count = types->at[i]->leaf_count;
        frame->values[first + i] = (tensor_array){next, count, count};
        next += count;
    }
}

static tensor_array operands_of(arena *work, const import_frame *frame, const mlir_op *op) {
    tensor_array operands = {0};
    for (int i = 0; i < op->operands.count; i++) {
        const tensor_array *value = &frame->values[op->operands.at[i]];
        for (int j = 0; j < value->count; j++)
            PUSH(work, operands, value->at[j]);
    }
    if (op->operand_types.count > 0)
        require_types(work, (typed_list){op->name, "operand", operands.at, operands.count},
                      &op->operand_types);
    return operands;
}

bool import_by_name(import_site *site, const char *name) {
    const import_rule *rule = module_rule(site->frame->shared->module, name);
    const tz_op_definition *registered = rule ? NULL : registered_op(name);
    site->name = name;
    if (rule) {
        REQUIRE(rule->operand_count == VARIADIC || rule->operand_count == site->count,
                "%s: it takes %d operands, not %d", name, rule->operand_count, site->count);
        site->detail = rule->detail;
        rule->build(site);
    } else if (registered) {
        give(site, tz_op_apply(registered->name, site->operands, site->count));
    }
    return rule || registered;
}

void refuse_unknown(const char *name) {
    tz_error error;
    explain_unknown(name, &error);
    fail_with(&error);
}

static void import_op(arena *work, import_frame *frame, const mlir_op *op) {
    tensor_array operands = operands_of(work, frame, op);
    import_site site = {
        work, frame, op, .attributes = &op->attributes, .operands = operands.at, .count = operands.count};
    if (!import_by_name(&site, op->name))
        refuse_unknown(op->name);
    if (frame->shared->is_symbolic && site.results.count == 1)
        site.results.at[0] = fold_sizes(site.results.at[0]);
    define(work, frame, op->first_result, &op->result_types,
           (typed_list){op->name, "result", site.results.at, site.results.count});
}

static bool is_return(const mlir_op *op) {
    return strcmp(op->name, "func.return") == 0 || strcmp(op->name, "stablehlo.return") == 0 ||
           strcmp(op->name, "sdy.return") == 0;
}

tensor_array import_region(arena *work, import_frame *frame, const mlir_region *region,
                           tz_tensor *const *inputs, int count) {
    importer *shared = frame->shared;
    const mlir_op *owner = shared->current;
    int last = region->ops.count - 1;
    if (++shared->depth > DEEPEST_NESTING)
        fail(TZ_LIMIT_EXCEEDED, "calls and regions nest deeper than the limit of %d", DEEPEST_NESTING);
    REQUIRE(last >= 0 && is_return(region->ops.at[last]), "%s: its region does not end with a return",
            owner->name);
    define(work, frame, region->first_argument, &region->argument_types,
           (typed_list){owner->name, "argument", inputs, count});
    for (int i = 0; i < last; i++) {
        shared->current = region->ops.at[i];
        REQUIRE(!is_return(shared->current), "a return must be the last op of its region");
        import_op(work, frame, shared->current);
    }
    shared->current = region->ops.at[last];
    tensor_array results = operands_of(work, frame, shared->current);
    shared->current = owner;
    shared->depth--;
    return results;
}

tensor_array import_function(arena *work, importer *shared, const mlir_op *function, tz_tensor *const *inputs,
                             int count) {
    const char *name = function_name(function);
    const mlir_op *caller = shared->current;
    REQUIRE(function->regions.count == 1 && function->regions.at->ops.count > 0,
            "the function @%s has no body", name);
    require_types(work, (typed_list){name, "argument", inputs, count}, &function_type(function)->members);
    import_frame frame = {shared, NEW(work, tensor_array, function->value_count)};
    shared->current = function;
    tensor_array results = import_region(work, &frame, function->regions.at, inputs, count);
    shared->current = function->regions.at->ops.at[function->regions.at->ops.count - 1];
    require_types(work, (typed_list){name, "result", results.at, results.count},
                  &function_type(function)->results);
    shared->current = caller;
    return results;
}

tensor_array import_call(arena *work, import_frame *frame, const mlir_attribute *callee,
                         tz_tensor *const *inputs, int count) {
    const mlir_op *function = module_function(frame->shared->module, mlir_string(callee));
    REQUIRE(function, "there is no function @%s", callee->string);
    return import_function(work, frame->shared, function, inputs, count);
}

#include "txpr/txpr.h"

#include "txpr/infer.h"

#include <string.h>

static void release_held(void *program) {
    txpr_release(program);
}

txpr *txpr_new(arena *holder, const char *name) {
    txpr *program = memory_new(&holder->allocator, sizeof *program);
    if (!program)
        fail_out_of_memory();
    program->memory = arena_make(&holder->allocator);
    program->type_numbers.owner = &program->memory;
    atomic_init(&program->references, 1);
    arena_defer(holder, release_held, program);
    program->name = arena_string(&program->memory, name);
    return program;
}

txpr *txpr_retain(txpr *program) {
    atomic_fetch_add(&program->references, 1);
    return program;
}

void txpr_release(txpr *program) {
    if (!program || atomic_fetch_sub(&program->references, 1) > 1)
        return;
    tz_allocator allocator = program->memory.allocator;
    arena_destroy(&program->memory);
    memory_free(&allocator, program);
}

txpr *txpr_hold(arena *holder, txpr *program) {
    arena_defer(holder, release_held, txpr_retain(program));
    return program;
}

static size_t weigh_once(map *seen, const txpr *program) {
    int *slot = map_slot(seen, &program, sizeof(const txpr *));
    if (*slot != ABSENT)
        return 0;
    *slot = 0;
    size_t bytes = block_weight(sizeof *program) + program->memory.footprint;
    for (int i = 0; i < program->instructions.count; i++)
        for (int j = 0; j < program->instructions.at[i].op.region_count; j++)
            bytes += weigh_once(seen, program->instructions.at[i].op.regions[j]);
    return bytes;
}

size_t txpr_weight(arena *work, const txpr *program) {
    return weigh_once(&(map){.owner = work}, program);
}

void txpr_reserve(txpr *program, const txpr *model) {
    program->variables.at = NEW(&program->memory, variable, model->variables.count);
    program->variables.capacity = model->variables.count;
    program->instructions.at = NEW(&program->memory, instruction, model->instructions.count);
    program->instructions.capacity = model->instructions.count;
}

static const tensor_type *intern(txpr *program, const tensor_type *type) {
    int64_t key[1 + TZ_MAX_RANK] = {type->dtype};
    size_t shape_bytes = (size_t)type->shape.count * sizeof *key;
    memcpy(key + 1, type->shape.at, shape_bytes);
    int *number = map_slot(&program->type_numbers, key, sizeof *key + shape_bytes);
    if (*number == ABSENT) {
        const tensor_type *copy = arena_copy(&program->memory, type, sizeof *type);
        *number = PUSH(&program->memory, program->types, copy);
    }
    return program->types.at[*number];
}

static int add_variable(txpr *program, const tensor_type *type, int producer) {
    variable added = {.type = intern(program, type), .producer = producer};
    return PUSH(&program->memory, program->variables, added);
}

int txpr_input(txpr *program, const tensor_type *type) {
    type_check("input", type);
    int value = add_variable(program, type, ABSENT);
    PUSH(&program->memory, program->inputs, value);
    return value;
}

static operation adopt(txpr *program, const operation *op) {
    program->inlined_size++;
    program->has_effects |= operation_has_effects(op);
    for (int i = 0; i < op->region_count; i++) {
        const txpr *region = txpr_hold(&program->memory, op->regions[i]);
        program->depth = (int)max64(program->depth, region->depth + 1);
        program->inlined_size += region->inlined_size;
    }
    if (program->depth > DEEPEST_NESTING)
        fail(TZ_LIMIT_EXCEEDED, "%s: calls nest deeper than the limit of %d", operation_name(op),
             DEEPEST_NESTING);
    if (program->inlined_size > LARGEST_PROGRAM)
        fail(TZ_LIMIT_EXCEEDED, "the program has more ops than the limit of %d", LARGEST_PROGRAM);
    size_t bytes = operation_bytes(op);
    return bytes ? operation_copy(op, NEW(&program->memory, char, bytes)) : *op;
}

int txpr_append(txpr *program, const operation *op, const int *operands, int count) {
    enum { FEW = 4 };
    const tensor_type *few_operands[FEW];
    tensor_type one_result;
    arena *memory = &program->memory;
    int result_count = infer_result_count(op, count);
    const tensor_type **types = count <= FEW ? few_operands : NEW(memory, const tensor_type *, count);
    tensor_type *results = result_count == 1 ? &one_result : NEW(memory, tensor_type, result_count);
    for (int i = 0; i < count; i++)
        types[i] = txpr_type(program, operands[i]);
    infer(op, types, count, results);

    instruction added = {adopt(program, op), arena_copy(memory, operands, (size_t)count * sizeof *operands),
                         count, program->variables.count, result_count};
    for (int i = 0; i < result_count; i++)
        add_variable(program, &results[i], program->instructions.count);
    PUSH(memory, program->instructions, added);
    return added.result;
}

void txpr_output(txpr *program, int value) {
    PUSH(&program->memory, program->outputs, value);
}

void txpr_annotate(txpr *program, int value, const char *name, const char *const *sharding) {
    variable *target = &program->variables.at[value];
    if (!target->name)
        target->name = arena_string(&program->memory, name);
    if (sharding && !target->sharding) {
        const char **axes = NEW(&program->memory, const char *, target->type->shape.count);
        for (int axis = 0; axis < target->type->shape.count; axis++)
            axes[axis] = arena_string(&program->memory, sharding[axis]);
        target->sharding = axes;
    }
}

const instruction *txpr_producer(const txpr *program, int value) {
    int producer = program->variables.at[value].producer;
    return producer == ABSENT ? NULL : &program->instructions.at[producer];
}

const instruction *txpr_match(const txpr *program, int value, tz_op_kind kind) {
    const instruction *producer = txpr_producer(program, value);
    return producer && producer->op.kind == kind ? producer : NULL;
}

bool txpr_is_splat(const txpr *program, int value, scalar *out_element) {
    const instruction *constant = txpr_match(program, value, TZ_OP_CONSTANT);
    if (!constant || !constant_is_splat(constant->op.constant))
        return false;
    *out_element = constant_element(constant->op.constant, 0);
    return true;
}

bool txpr_contains(const txpr *program, tz_op_kind kind) {
    for (int i = 0; i < program->instructions.count; i++) {
        const operation *op = &program->instructions.at[i].op;
        bool is_found = op->kind == kind;
        for (int j = 0; !is_found && j < op->region_count; j++)
            is_found = txpr_contains(op->regions[j], kind);
        if (is_found)
            return true;
    }
    return false;
}

#include "support.h"

#include "reference/reference.h"

#include <stdlib.h>
#include <string.h>

void expect_attempt(void (*body)(arena *work, void *data), void *data, tz_status status, const char *part) {
    tz_error error = {0};
    if (attempt(&system_allocator, body, data, &error) != status || !strstr(error.message, part))
        fail_msg("expected the status %d with \"%s\", not %d with \"%s\"", status, part, error.status,
                 error.message);
}

int append_splat(txpr *target, const tensor_type *type, scalar value) {
    scalar element;
    scalar_store(type->dtype, &element, 0, value);
    constant_attributes constant = {type->dtype, type->shape, {&element, tz_dtype_size(type->dtype)}};
    return txpr_append(target, &(operation){TZ_OP_CONSTANT, .constant = &constant}, NULL, 0);
}

int append_number(txpr *target, const tensor_type *type, double value) {
    return append_splat(target, type, scalar_of(type->dtype, value));
}

int append_less(txpr *target, int a, int b) {
    return txpr_append(target,
                       &(operation){TZ_OP_COMPARE, .compare = &(compare_attributes){COMPARE_LT, false}},
                       OPERANDS(a, b));
}

/* A block for itself, so that a sanitizer sees any overrun. */
static void *exactly(arena *owner, size_t bytes) {
    void *memory = memory_aligned(&system_allocator, bytes);
    assert_non_null(memory);
    arena_defer(owner, free, memory);
    return memory;
}

txpr *rewritten_by(arena *work, rewrite_rule *rule, const txpr *source) {
    return rewrite(work, source, &(rewriting){.rules = {rule}});
}

txpr *program_of_op(arena *work, const operation *op, const tensor_type *const *types, int count) {
    txpr *source = txpr_new(work, NULL);
    for (int i = 0; i < count; i++)
        txpr_input(source, types[i]);
    for (int value = txpr_append(source, op, source->inputs.at, count); value < source->variables.count;
         value++)
        txpr_output(source, value);
    return source;
}

void **run_reference(arena *work, txpr *source, const void *const *inputs) {
    program *compiled = NEW(work, program, 1);
    compiled->memory = arena_make(&work->allocator);
    reference_backend.compile(&reference_backend, work, &(compile_request){.source = source}, compiled);
    void **outputs = NEW(work, void *, source->outputs.count);
    for (int i = 0; i < source->outputs.count; i++)
        outputs[i] = exactly(work, type_bytes(output_type(source, i)));
    execution call = {
        .inputs = inputs, .outputs = outputs, .scratch = exactly(work, compiled->scratch_bytes)};
    assert_int_equal(compiled->run(compiled, &call), TZ_OK);
    arena_destroy(&compiled->memory);
    return outputs;
}

const char *printed(arena *work, const txpr *source) {
    text out = {.owner = work};
    txpr_print(&out, source);
    return text_string(&out);
}

const char *op_names(arena *work, const txpr *source) {
    text out = {.owner = work};
    for (int i = 0; i < source->instructions.count; i++)
        text_print(&out, "%s%s", i ? " " : "", operation_name(&source->instructions.at[i].op));
    return text_string(&out);
}

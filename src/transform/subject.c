#include "transform/subject.h"

#include "graph/primitive.h"
#include "passes/passes.h"

subject subject_of(arena *work, const char *op, tz_function *function, const tz_set *inputs) {
    function_require(op, function);
    set_require(function->name, inputs);
    subject of = {op, .inputs = function_arrange(function, inputs)};
    of.traced = function_trace(work, function, of.inputs);
    of.program = optimize_for_transform(work, of.traced->program);
    of.operands = tensor_array_of(work, trace_operands(work, of.traced, of.inputs), of.program->inputs.count);
    for (int i = 0; i < of.operands.count; i++) {
        of.operands.at[i] = convert_to(of.operands.at[i], of.operands.at[i]->type.dtype);
        tensor_require(op, of.operands.at[i]);
    }
    return of;
}

bool *subject_varying(arena *work, const subject *of, const char *names) {
    const bool *is_named = set_select(work, of->op, "input", of->inputs, names);
    bool *varies = NEW(work, bool, of->operands.count);
    for (int i = 0; i < of->inputs->entries.count; i++) {
        varies[i] = is_named[i];
        REQUIRE(!varies[i] || dtype_is(input_type(of->program, i)->dtype, INEXACT),
                "%s: the input \"%s\" is %s, but should be real or complex", of->op,
                of->inputs->entries.at[i].name, TYPE_TEXT(input_type(of->program, i)));
    }
    return varies;
}

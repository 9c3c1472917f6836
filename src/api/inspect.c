/* The stages of the compiler, as text. */
#include "tenzr/inspect.h"

#include "api/eval.h"
#include "api/program.h"
#include "graph/function.h"
#include "graph/lower.h"
#include "passes/passes.h"
#include "stablehlo/write.h"

typedef struct emission {
    tz_function *function;
    const tz_set *inputs;
    tz_stage stage;
    const char **text;
} emission;

static void write_module(arena *work, text *out, const trace *traced, const tz_set *inputs) {
    int count = traced->captures.count;
    tz_tensor **captured = trace_operands(work, traced, inputs) + inputs->entries.count;
    buffer **data = evaluate(work, scope_context(NULL), "emit", captured, count);
    byte_span *captures = NEW(work, byte_span, count);
    for (int i = 0; i < count; i++)
        captures[i] = (byte_span){buffer_on_host(work, data[i]), type_bytes(&captured[i]->type)};
    const mesh *grid = &scope_context(NULL)->grid;
    port_placements placed = place_ports(work, grid, traced->program, NULL);
    stablehlo_write(work, out,
                    &(write_request){traced->program, inputs->entries.count, captures, traced->output_names,
                                     .grid = grid, &placed});
}

static void print_stage(arena *work, text *out, tz_stage stage, const trace *traced, const tz_set *inputs) {
    compile_request request = {.source = traced->program, .donors = traced->donors};
    switch (stage) {
    case TZ_STAGE_TXPR:
        txpr_print(out, traced->program);
        break;
    case TZ_STAGE_OPTIMIZED:
        txpr_print(out, optimize(work, traced->program));
        break;
    case TZ_STAGE_PLAN:
    case TZ_STAGE_KIR:
        *(stage == TZ_STAGE_PLAN ? &request.plan_text : &request.kernel_text) = out;
        program_compile(work, scope_context(NULL), request);
        break;
    case TZ_STAGE_STABLEHLO:
        write_module(work, out, traced, inputs);
        break;
    default:
        txpr_draw(out, optimize(work, traced->program), traced->output_names);
    }
}

static void emit(arena *work, void *data) {
    const emission *job = data;
    tz_function *function = job->function;
    REQUIRE(job->text, "emit: out_text is NULL");
    REQUIRE((unsigned)job->stage <= TZ_STAGE_TOY_OPTIMIZED, "emit: %d is not a stage", (int)job->stage);
    text out = {.owner = work};
    if (job->stage >= TZ_STAGE_AST && function && function->print_source) {
        function->print_source(work, &out, function, job->inputs, job->stage);
    } else {
        function_require("emit", function);
        REQUIRE(job->stage < TZ_STAGE_AST, "emit: only a Toy program has this stage, and %s is not one",
                tz_function_name(function));
        const tz_set *inputs = function_arrange(function, job->inputs);
        print_stage(work, &out, job->stage, function_trace(work, function, inputs), inputs);
    }
    *job->text = scope_string(text_string(&out));
}

tz_status tz_function_emit(tz_function *function, const tz_set *inputs, tz_stage stage, const char **out_text,
                           tz_error *error) {
    return attempt_in_scope(emit, &(emission){function, inputs, stage, out_text}, error);
}

struct tz_txpr {
    object header;
    arena memory;
    lowered graph;
    const char *text;
};

typedef struct lowering_job {
    tz_tensor *const *outputs;
    int count;
    const tz_txpr **result;
} lowering_job;

static void finalize(void *self) {
    arena_destroy(&((tz_txpr *)self)->memory);
}

static void lower_graph(arena *work, void *data) {
    const lowering_job *job = data;
    REQUIRE(job->result && job->count >= 0 && (job->outputs || job->count == 0),
            "lower: an argument is NULL, or the count is negative");
    for (int i = 0; i < job->count; i++)
        tensor_require("lower", job->outputs[i]);
    tz_txpr *made = object_new(work, scope_context(NULL), sizeof *made, finalize);
    made->memory = arena_make(&work->allocator);
    made->graph = lower(&made->memory, &(lowering){.outputs = job->outputs,
                                                   .output_count = job->count,
                                                   .boundary = LEAVES_ONLY,
                                                   .maps_nodes = true});
    txpr_verify(work, made->graph.program);
    text out = {.owner = &made->memory};
    txpr_print(&out, made->graph.program);
    made->text = text_string(&out);
    if (!scope_try_hold(made))
        fail_out_of_memory();
    *job->result = made;
}

tz_status tz_lower(tz_tensor *const *outputs, int count, const tz_txpr **out_txpr, tz_error *error) {
    return attempt_in_scope(lower_graph, &(lowering_job){outputs, count, out_txpr}, error);
}

const char *tz_txpr_text(const tz_txpr *view) {
    return view ? view->text : "";
}

int tz_txpr_input_count(const tz_txpr *view) {
    return view ? view->graph.program->inputs.count : 0;
}

int tz_txpr_instruction_count(const tz_txpr *view) {
    return view ? view->graph.program->instructions.count : 0;
}

int tz_txpr_variable(const tz_txpr *view, const tz_tensor *tensor) {
    return view && tensor ? map_get(&view->graph.variables, &tensor->id, sizeof tensor->id) : ABSENT;
}

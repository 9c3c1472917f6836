/* The walk that writes a program: its functions, regions and the names of its values. Calls are inlined. */
#include "stablehlo/write.h"

#include "txpr/registry.h"

#include <inttypes.h>
#include <stdarg.h>

enum { INDENT = 2 };

struct writer {
    arena *work;
    text *body;
    int depth;
    text functions; /* those that follow main */
    int value_count;
    int function_count;
    const mesh *grid;
};

const mesh *writer_mesh(const writer *out) {
    return out->grid;
}

const char *format_text(arena *owner, const char *format, ...) {
    text out = {.owner = owner};
    va_list list;
    va_start(list, format);
    text_print_list(&out, format, list);
    va_end(list);
    return text_string(&out);
}

static const char *joined(arena *owner, const tz_dims *dims) {
    text out = {.owner = owner};
    for (int i = 0; i < dims->count; i++)
        text_print(&out, "%s%" PRId64, i ? ", " : "", dims->at[i]);
    return text_string(&out);
}

const char *array_text(arena *owner, tz_dims dims) {
    return format_text(owner, "array<i64%s%s>", dims.count ? ": " : "", joined(owner, &dims));
}

const char *list_text(arena *owner, tz_dims dims) {
    return format_text(owner, "[%s]", joined(owner, &dims));
}

/* The letter lets an emit callback make more names by adding to this one. */
static const char *fresh_name(writer *out) {
    return format_text(out->work, "%%v%d", out->value_count++);
}

static void begin_line(const writer *out) {
    text_print(out->body, "%*s", INDENT * out->depth, "");
}

enum { NAMES = 1, TYPES = 2 };

static void print_values(const writer *out, const written *values, int count, unsigned parts) {
    for (int i = 0; i < count; i++) {
        text_print(out->body, "%s%s%s", i ? ", " : "", parts & NAMES ? values[i].name : "",
                   parts == (NAMES | TYPES) ? ": " : "");
        if (parts & TYPES)
            mlir_print_type(out->body, values[i].type);
    }
}

static written *fresh_inputs(writer *out, const txpr *source) {
    written *inputs = NEW(out->work, written, source->inputs.count);
    for (int i = 0; i < source->inputs.count; i++)
        inputs[i] = (written){fresh_name(out), input_type(source, i)};
    return inputs;
}

static written *write_program(writer *out, const txpr *source, const written *inputs) {
    written *values = NEW(out->work, written, source->variables.count);
    for (int value = 0; value < source->variables.count; value++)
        values[value].type = txpr_type(source, value);
    for (int i = 0; i < source->inputs.count; i++)
        values[source->inputs.at[i]] = inputs[i];
    for (int i = 0; i < source->instructions.count; i++) {
        const instruction *step = &source->instructions.at[i];
        written *operands = NEW(out->work, written, step->operand_count);
        for (int j = 0; j < step->operand_count; j++)
            operands[j] = values[step->operands[j]];
        write_instruction(&(write_site){out->work, out, &step->op, operands, step->operand_count,
                                        values + step->result, step->result_count});
    }
    written *outputs = NEW(out->work, written, source->outputs.count);
    for (int i = 0; i < source->outputs.count; i++)
        outputs[i] = values[source->outputs.at[i]];
    return outputs;
}

static void write_body(writer *out, const txpr *source, const written *inputs, const char *terminator) {
    int count = source->outputs.count;
    out->depth++;
    const written *outputs = write_program(out, source, inputs);
    begin_line(out);
    text_print(out->body, "%s%s", terminator, count ? " " : "");
    print_values(out, outputs, count, NAMES);
    text_print(out->body, "%s", count ? " : " : "");
    print_values(out, outputs, count, TYPES);
    text_print(out->body, "\n");
    out->depth--;
    begin_line(out);
    text_print(out->body, "}");
}

/* A branch has no arguments in StableHLO: it uses the values around it. */
static void write_region(const write_site *site, const txpr *region) {
    writer *out = site->out;
    bool is_branch = site->op->kind == TZ_OP_CASE;
    const written *inputs = is_branch ? site->operands + 1 : fresh_inputs(out, region);
    text_print(out->body, "{\n");
    if (!is_branch) {
        begin_line(out);
        text_print(out->body, "^bb0(");
        print_values(out, inputs, region->inputs.count, NAMES | TYPES);
        text_print(out->body, "):\n");
    }
    write_body(out, region, inputs, "stablehlo.return");
}

static int operand_count(const write_site *site) {
    return site->op->kind == TZ_OP_CASE ? 1 : site->count;
}

static void write_head(const write_site *site, const char *name) {
    writer *out = site->out;
    for (int i = 0; i < site->result_count; i++)
        site->results[i].name = fresh_name(out);
    begin_line(out);
    print_values(out, site->results, site->result_count, NAMES);
    text_print(out->body, "%s\"%s\"(", site->result_count ? " = " : "", name);
    print_values(out, site->operands, operand_count(site), NAMES);
    text_print(out->body, ")");
    for (int i = 0; i < site->op->region_count; i++) {
        text_print(out->body, i ? ", " : " (");
        write_region(site, site->op->regions[i]);
        text_print(out->body, "%s", i + 1 == site->op->region_count ? ")" : "");
    }
}

static void write_types(const write_site *site) {
    writer *out = site->out;
    text_print(out->body, " : (");
    print_values(out, site->operands, operand_count(site), TYPES);
    text_print(out->body, ") -> %s", site->result_count == 1 ? "" : "(");
    print_values(out, site->results, site->result_count, TYPES);
    text_print(out->body, "%s\n", site->result_count == 1 ? "" : ")");
}

void write_op(const write_site *site, const char *name, const char *format, ...) {
    write_head(site, name);
    text_print(site->out->body, " {");
    va_list list;
    va_start(list, format);
    text_print_list(site->out->body, format, list);
    va_end(list);
    text_print(site->out->body, "}");
    write_types(site);
}

void write_plain(const write_site *site, const char *name) {
    write_head(site, name);
    write_types(site);
}

written write_constant(writer *out, const tensor_type *type, byte_span elements) {
    written result = {fresh_name(out), type};
    begin_line(out);
    text_print(out->body, "%s = stablehlo.constant ", result.name);
    mlir_print_elements(out->body, type, elements);
    text_print(out->body, " : ");
    mlir_print_type(out->body, type);
    text_print(out->body, "\n");
    return result;
}

static tz_emit_value emit_value(arena *owner, written value) {
    text type = {.owner = owner};
    mlir_print_type(&type, value.type);
    return (tz_emit_value){value.name, text_string(&type)};
}

void write_registered(const write_site *site, int position, int count) {
    tz_emit_value *inputs = NEW(site->work, tz_emit_value, count);
    for (int i = 0; i < count; i++)
        inputs[i] = emit_value(site->work, site->operands[i]);
    site->results[0].name = fresh_name(site->out);
    begin_line(site->out);
    text_print(
        site->out->body, "%s\n",
        definition_emit(site->work, position, emit_value(site->work, site->results[0]), inputs, count));
}

void write_inline(const write_site *site, const txpr *source) {
    const written *outputs = write_program(site->out, source, site->operands);
    for (int i = 0; i < site->result_count; i++)
        site->results[i].name = outputs[i].name;
}

/* `own` is an attribute of the port, or NULL. */
static void write_port_attributes(const writer *out, const char *own, const tz_dims *placement) {
    bool is_placed = placement && out->grid;
    if (own || is_placed)
        text_print(out->body, " {%s%s%s%s}", own ? own : "", own && is_placed ? ", " : "",
                   is_placed ? "sdy.sharding = " : "",
                   is_placed ? sharding_text(out->work, out->grid, placement) : "");
}

static void write_parameters(const writer *out, const write_request *request, const written *inputs) {
    const txpr *source = request->source;
    const char **aliases = NEW(out->work, const char *, source->inputs.count);
    for (int i = 0; request->donors && i < source->outputs.count; i++)
        if (request->donors[i] != ABSENT)
            aliases[request->donors[i]] = format_text(out->work, "tf.aliasing_output = %d : i32", i);
    for (int i = 0; i < request->input_count; i++) {
        const char *name = source->variables.at[source->inputs.at[i]].name;
        text_print(out->body, "%s", i ? ", " : "");
        print_values(out, &inputs[i], 1, NAMES | TYPES);
        write_port_attributes(out, aliases[i], request->placed ? &request->placed->inputs[i] : NULL);
        if (name) {
            text_print(out->body, " loc(");
            text_quoted(out->body, name);
            text_print(out->body, ")");
        }
    }
}

static void write_result_types(const writer *out, const write_request *request) {
    for (int i = 0; i < request->source->outputs.count; i++) {
        text name = {.owner = out->work};
        if (request->output_names) {
            text_print(&name, "jax.result_info = ");
            text_quoted(&name, request->output_names[i]);
        }
        text_print(out->body, "%s", i ? ", " : "");
        mlir_print_type(out->body, output_type(request->source, i));
        write_port_attributes(out, name.length ? text_string(&name) : NULL,
                              request->placed ? &request->placed->outputs[i] : NULL);
    }
}

/* Only main has names for its ports, and it has captures for its last inputs. */
static void write_function(writer *out, const char *declaration, const write_request *request) {
    const txpr *source = request->source;
    written *inputs = fresh_inputs(out, source);
    text_print(out->body, "  func.func %s(", declaration);
    write_parameters(out, request, inputs);
    text_print(out->body, ") -> (");
    write_result_types(out, request);
    text_print(out->body, ") {\n");
    out->depth = 2;
    for (int i = request->input_count; i < source->inputs.count; i++)
        inputs[i] = write_constant(out, inputs[i].type, request->captures[i - request->input_count]);
    out->depth = 1;
    write_body(out, source, inputs, "func.return");
    text_print(out->body, "\n");
}

/* Returns the number in its name. */
static int write_decomposition(writer *out, const txpr *source) {
    text *outer_body = out->body;
    int outer_depth = out->depth;
    int number = out->function_count++;
    out->body = &(text){.owner = out->work};
    write_function(out, format_text(out->work, "private @decomposition%d", number),
                   &(write_request){.source = source, .input_count = source->inputs.count});
    text_append(&out->functions, out->body->chars, out->body->length);
    out->body = outer_body;
    out->depth = outer_depth;
    return number;
}

void write_expansion(const write_site *site, const char *composite, region_recipe recipe) {
    tensor_type *types = NEW(site->work, tensor_type, site->count);
    for (int i = 0; i < site->count; i++)
        types[i] = *site->operands[i].type;
    lowered expansion = region_trace(site->work, operation_name(site->op), types, site->count, recipe);
    ENSURE(expansion.found.count == 0 && expansion.program->outputs.count == site->result_count);
    if (composite)
        write_op(site, "stablehlo.composite", "name = \"%s\", decomposition = @decomposition%d", composite,
                 write_decomposition(site->out, expansion.program));
    else
        write_inline(site, expansion.program);
}

void stablehlo_write(arena *work, text *out, const write_request *request) {
    writer state = {work, out, .functions = {.owner = work}};
    text_print(out, "module @");
    text_quoted(out, request->source->name && *request->source->name ? request->source->name : "program");
    if (request->grid && mesh_devices(request->grid) > 1) {
        state.grid = request->grid;
        text_print(out, " attributes {mhlo.num_partitions = %d : i32, mhlo.num_replicas = 1 : i32}",
                   mesh_devices(state.grid));
    }
    text_print(out, " {\n");
    if (state.grid)
        write_mesh(out, state.grid);
    write_function(&state, "public @main", request);
    text_print(out, "%s}\n", text_string(&state.functions));
}

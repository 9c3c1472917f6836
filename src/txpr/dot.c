/* Txpr as a graph for Graphviz: a box for each instruction, and a cluster for each region that is not scalar.
 */
#include "base/encoding.h"
#include "txpr/txpr.h"

#include <string.h>

/* Graphviz refuses a node that is much wider. */
enum { LONGEST_NAME = 200 };

typedef struct drawing {
    text *out;
    text label;
    int program_count;
} drawing;

/* Graphviz reads backslashes and entities even in a quoted label, and one byte that is not UTF-8 changes how
 * it reads them all. Returns what follows the character. */
static const char *write_character(text *out, const char *next) {
    static const char replacement[] = "\xEF\xBF\xBD";
    int length = printable_length(next);
    if (*next == '\n')
        text_print(out, "\\n");
    else if (*next == '&')
        text_print(out, "&amp;");
    else if (length == 0)
        text_print(out, "%s", replacement);
    else
        text_print(out, "%s%.*s", *next == '"' || *next == '\\' ? "\\" : "", length, next);
    return next + (length ? length : 1);
}

static void finish_node(drawing *state, const char *shape) {
    text_print(state->out, " [shape=%s, label=\"", shape);
    for (const char *next = text_string(&state->label); *next;)
        next = write_character(state->out, next);
    text_print(state->out, "\"];\n");
    state->label.length = 0;
}

static void draw_edge(const drawing *state, const txpr *program, int number, int value, char kind,
                      int index) {
    int producer = program->variables.at[value].producer;
    text_print(state->out, "  p%d%c%d -> p%d%c%d;\n", number, producer == ABSENT ? 'v' : 'i',
               producer == ABSENT ? value : producer, number, kind, index);
}

static void draw_port(drawing *state, const txpr *program, int value, const char *name, const char *role,
                      int index) {
    if (name)
        text_print(&state->label, "%.*s%s", LONGEST_NAME, name, strlen(name) > LONGEST_NAME ? "..." : "");
    else
        text_print(&state->label, "%s %d", role, index);
    text_print(&state->label, "\n%s", TYPE_TEXT(txpr_type(program, value)));
    finish_node(state, "ellipse");
}

static void draw_program(drawing *state, const txpr *program, const char *const *output_names);

static void draw_instruction(drawing *state, const txpr *program, int number, int index) {
    const instruction *step = &program->instructions.at[index];
    text_print(state->out, "  p%di%d", number, index);
    text_print(&state->label, "%s", operation_name(&step->op));
    attributes_print(&state->label, &step->op);
    for (int i = 0; i < step->result_count; i++)
        text_print(&state->label, "\n%s", TYPE_TEXT(txpr_type(program, step->result + i)));
    finish_node(state, "box");
    for (int i = 0; i < step->operand_count; i++)
        draw_edge(state, program, number, step->operands[i], 'i', index);
    for (int i = 0; op_is(step->op.kind, OPAQUE) && i < step->op.region_count; i++) {
        int inner = state->program_count;
        text_print(state->out, "  subgraph cluster%d {\n  label=\"%s, region %d\";\n", inner,
                   op_table[step->op.kind].name, i);
        draw_program(state, step->op.regions[i], NULL);
        text_print(state->out, "  }\n");
        if (step->op.regions[i]->outputs.count > 0)
            text_print(state->out, "  p%do0 -> p%di%d [style=dashed];\n", inner, number, index);
    }
}

static void draw_program(drawing *state, const txpr *program, const char *const *output_names) {
    int number = state->program_count++;
    for (int i = 0; i < program->inputs.count; i++) {
        int value = program->inputs.at[i];
        text_print(state->out, "  p%dv%d", number, value);
        draw_port(state, program, value, program->variables.at[value].name, "input", i);
    }
    for (int i = 0; i < program->instructions.count; i++)
        draw_instruction(state, program, number, i);
    for (int i = 0; i < program->outputs.count; i++) {
        text_print(state->out, "  p%do%d", number, i);
        draw_port(state, program, program->outputs.at[i], output_names ? output_names[i] : NULL, "output", i);
        draw_edge(state, program, number, program->outputs.at[i], 'o', i);
    }
}

void txpr_draw(text *out, const txpr *program, const char *const *output_names) {
    text_print(out, "digraph txpr {\n");
    draw_program(&(drawing){out, .label = {.owner = out->owner}}, program, output_names);
    text_print(out, "}\n");
}

/* The syntax tree as text, with the labels that MLIR's tutorial gives it. */
#include "toy/syntax.h"

#include <inttypes.h>

/* A long sum is as deep as it is long, and its indents would be quadratic. */
enum { DEEPEST_INDENT = 100 };

static void indent(text *out, int depth) {
    text_print(out, "%*s", 2 * (int)min64(depth, DEEPEST_INDENT), "");
}

static void print_place(text *out, const source_location *where) {
    text_print(out, " @%s:%d:%d\n", where->file, where->line, where->column);
}

static void print_sizes(text *out, const tz_dims *shape, int first) {
    for (int axis = first; axis < shape->count; axis++)
        text_print(out, "%s%" PRId64, axis > first ? ", " : "", shape->at[axis]);
}

/* Returns the index of the next element. */
static int64_t print_nest(text *out, const toy_literal *literal, int axis, int64_t index) {
    const tz_dims *shape = &literal->type->shape;
    if (axis == shape->count) {
        text_print(out, "%e", toy_literal_element(literal, index));
        return index + 1;
    }
    text_print(out, "<");
    print_sizes(out, shape, axis);
    for (int64_t i = 0; i < shape->at[axis]; i++) {
        text_print(out, i ? ", " : ">[ ");
        index = print_nest(out, literal, axis + 1, index);
    }
    text_print(out, "]");
    return index;
}

static void print_declaration(text *out, const syntax_node *node) {
    text_print(out, "VarDecl %s<%s", node->name, node->struct_name ? node->struct_name : "");
    if (node->shaped)
        print_sizes(out, &node->shaped->shape, 0);
    text_print(out, ">");
}

static void print_callee(text *out, const syntax_node *call) {
    if (call->grad_count == 0 && strcmp(call->name, "print") == 0) {
        text_print(out, "Print [");
        return;
    }
    text_print(out, "Call '");
    for (int i = 0; i <= 2 * call->grad_count; i++)
        text_print(out, "%s", i < call->grad_count ? "grad(" : i == call->grad_count ? call->name : ")");
    text_print(out, "' [");
}

static void print_opening(text *out, const syntax_node *node, int depth) {
    source_location where = node->where;
    indent(out, depth);
    switch (node->kind) {
    case NODE_LITERAL:
        text_print(out, "%s", node->literal->type->shape.count ? "Literal: " : "");
        print_nest(out, node->literal, 0, 0);
        break;
    case NODE_STRUCT:
        text_print(out, "Struct Literal: ");
        return;
    case NODE_VARIABLE:
        text_print(out, "var: %s", node->name);
        break;
    case NODE_MEMBER:
        text_print(out, "BinOp: .");
        break;
    case NODE_NEGATION:
        text_print(out, "UnaryOp: -");
        break;
    case NODE_BINARY:
        text_print(out, "BinOp: %c", node->sign);
        where.line = node->right_line;
        where.column = node->right_column;
        break;
    case NODE_CALL:
        print_callee(out, node);
        break;
    case NODE_DECLARATION:
        print_declaration(out, node);
        break;
    case NODE_RETURN:
        text_print(out, "Return\n");
        return;
    }
    print_place(out, &where);
}

/* What follows a node's children. */
static void print_closing(text *out, const syntax_node *node, int depth) {
    if (node->kind == NODE_MEMBER) {
        print_opening(out, &(syntax_node){NODE_VARIABLE, node->where, .name = node->name}, depth + 1);
    } else if (node->kind == NODE_STRUCT) {
        indent(out, depth);
        print_place(out, &node->where);
    } else if (node->kind == NODE_CALL) {
        indent(out, depth);
        text_print(out, "]\n");
    } else if (node->kind == NODE_RETURN && node->children.count == 0) {
        indent(out, depth + 1);
        text_print(out, "(void)\n");
    }
}

typedef struct visit {
    const syntax_node *node;
    int next_child;
} visit;

static void print_statement(text *out, const syntax_node *nodes, int root, int depth) {
    ARRAY(visit) path = {0};
    PUSH(out->owner, path, (visit){&nodes[root], 0});
    while (path.count > 0) {
        visit *last = &path.at[path.count - 1];
        if (last->next_child == 0)
            print_opening(out, last->node, depth + path.count);
        if (last->next_child < last->node->children.count) {
            visit child = {&nodes[last->node->children.at[last->next_child++]], 0};
            PUSH(out->owner, path, child);
        } else {
            print_closing(out, last->node, depth + path.count--);
        }
    }
}

static void print_function(text *out, const syntax_definition *function) {
    text_print(out, "    Function \n      Proto '%s'", function->name);
    print_place(out, &function->where);
    text_print(out, "      Params: [");
    for (int i = 0; i < function->variables.count; i++)
        text_print(out, "%s%s", i ? ", " : "", function->variables.at[i].name);
    text_print(out, "]\n      Block {\n");
    for (int i = 0; i < function->statements.count; i++)
        print_statement(out, function->nodes.at, function->statements.at[i], 3);
    text_print(out, "      } // Block\n");
}

static void print_struct(text *out, const syntax_definition *record) {
    text_print(out, "    Struct: %s", record->name);
    print_place(out, &record->where);
    text_print(out, "      Variables: [\n");
    for (int i = 0; i < record->variables.count; i++)
        print_opening(out, &record->variables.at[i], 4);
    text_print(out, "      ]\n");
}

void toy_print_syntax(text *out, const toy_syntax *syntax) {
    text_print(out, "  Module:\n");
    for (int i = 0; i < syntax->definitions.count; i++)
        (syntax->definitions.at[i].is_struct ? print_struct : print_function)(out,
                                                                              &syntax->definitions.at[i]);
}

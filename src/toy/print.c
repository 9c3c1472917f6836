#include "toy/print.h"

#include "mlir/module.h"

typedef struct printer {
    text *out;
    const toy_function *function;
    int *numbers; /* of each value: ops without one take none */
} printer;

static void print_value(const printer *state, int value) {
    text_print(state->out, "%%%s%d", value < state->function->argument_count ? "arg" : "",
               state->numbers[value]);
}

static void print_symbol(text *out, const char *name) {
    static const char plain[] = "0123456789.$_ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
    text_print(out, "@");
    if (name[strspn(name, plain)] == '\0' && strchr(plain, *name) >= strchr(plain, '_') && *name)
        text_print(out, "%s", name);
    else
        text_quoted(out, name);
}

static void print_literal(text *out, const toy_literal *literal) {
    const toy_type *type = literal->type;
    for (int i = 0; i < type->members.count; i++) {
        text_print(out, i ? ", " : "[");
        print_literal(out, literal->members[i]);
    }
    if (literal->members) {
        text_print(out, "]");
        return;
    }
    mlir_print_elements(out, &(tensor_type){TZ_F64, type->shape}, literal->elements);
    text_print(out, " : ");
    toy_print_type(out, type);
}

/* An op's syntax is a pattern in which these letters stand for its parts. */
static void print_part(const printer *state, const toy_op *op, char letter) {
    text *out = state->out;
    switch (letter) {
    case 'V': /* its operands */
    case 'T': /* their types */
        for (int i = 0; i < op->operands.count; i++) {
            text_print(out, "%s", i ? ", " : "");
            if (letter == 'V')
                print_value(state, op->operands.at[i]);
            else
                toy_print_type(out, toy_operand_type(state->function, op, i));
        }
        break;
    case 'R': /* its result's type */
        if (op->type)
            toy_print_type(out, op->type);
        else
            text_print(out, "()");
        break;
    case 'L':
        print_literal(out, op->literal);
        break;
    case 'M':
        text_print(out, "%d", op->member);
        break;
    case 'S':
        print_symbol(out, op->callee ? op->callee->name : op->name);
        break;
    default:
        text_append(out, &letter, 1);
    }
}

static const char *list_pattern(const toy_function *function, const toy_op *op) {
    if (!op->type)
        return op->operands.count ? " V : T" : "";
    for (int i = 0; i < op->operands.count; i++)
        if (!toy_type_equal(op->type, toy_operand_type(function, op, i)))
            return " V : (T) -> R";
    return " V : R";
}

static const char *pattern_of(const toy_function *function, const toy_op *op) {
    static const char *const patterns[] = {[AS_ACCESS] = " V[M] : T -> R",
                                           [AS_VIEW] = "(V : T) to R",
                                           [AS_CONVERSION] = " V : T to R",
                                           [AS_CALL] = " S(V) : (T) -> R"};
    toy_notation notation = toy_op_table[op->kind].notation;
    if (notation == AS_LITERAL)
        return op->kind == TOY_CONSTANT ? " L" : " L : R";
    return notation == AS_LIST ? list_pattern(function, op) : patterns[notation];
}

static void print_signature(const printer *state) {
    const toy_function *function = state->function;
    text_print(state->out, "  toy.func %s", strcmp(function->name, "main") == 0 ? "" : "private ");
    print_symbol(state->out, function->name);
    text_print(state->out, "(");
    for (int i = 0; i < function->argument_count; i++) {
        text_print(state->out, "%s%%arg%d: ", i ? ", " : "", state->numbers[i] = i);
        toy_print_type(state->out, function->ops.at[i].type);
    }
    text_print(state->out, function->result ? ") -> " : ")");
    if (function->result)
        toy_print_type(state->out, function->result);
}

static void print_function(text *out, const toy_function *function) {
    printer state = {out, function, NEW(out->owner, int, function->ops.count)};
    print_signature(&state);
    text_print(out, " {\n");
    for (int i = function->argument_count, next = 0; i < function->ops.count; i++) {
        const toy_op *op = &function->ops.at[i];
        text_print(out, "    ");
        if (op->type)
            text_print(out, "%%%d = ", state.numbers[i] = next++);
        text_print(out, "%s", toy_op_table[op->kind].name);
        for (const char *letter = pattern_of(function, op); *letter; letter++)
            print_part(&state, op, *letter);
        text_print(out, "\n");
    }
    text_print(out, "  }\n");
}

void toy_print_module(text *out, const toy_module *module) {
    text_print(out, "module {\n");
    for (int i = 0; i < module->functions.count; i++)
        print_function(out, module->functions.at[i]);
    text_print(out, "}\n");
}

static void print_with_callees(text *out, const toy_function *function, map *printed) {
    int *mark = map_slot(printed, &function, sizeof(const toy_function *));
    if (*mark != ABSENT)
        return;
    *mark = true;
    for (int i = 0; i < function->ops.count; i++)
        if (function->ops.at[i].callee)
            print_with_callees(out, function->ops.at[i].callee, printed);
    print_function(out, function);
}

void toy_print_entry(text *out, const toy_function *function) {
    text_print(out, "module {\n");
    print_with_callees(out, function, &(map){.owner = out->owner});
    text_print(out, "}\n");
}

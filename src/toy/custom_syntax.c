/* The dialect's own MLIR syntax, which the shared parser turns into generic ops. */
#include "toy/custom_syntax.h"

#include "toy/dialect.h"

static mlir_types one_type(parser *in, const mlir_type *type) {
    mlir_types types = {0};
    PUSH(in->owner, types, type);
    return types;
}

/* literal: dictionary? dense | '[' attributes ']' signature */
static void parse_literal(parser *in, mlir_op *op) {
    parse_optional_entries(in, &op->attributes);
    mlir_attribute value = parse_attribute(in);
    add_entry(in, &op->attributes, "value", value);
    if (value.kind == MLIR_ELEMENTS) {
        op->result_types = one_type(in, value.type);
    } else {
        parse_optional_entries(in, &op->attributes);
        expect(in, ":");
        op->result_types = parse_result_types(in);
    }
}

/* list: operands signature. One type is that of the operands too. */
static void parse_list(parser *in, mlir_op *op) {
    parse_operands(in, op);
    parse_signature(in, op);
    while (op->result_types.count == 1 && op->operand_types.count < op->operands.count && op->result_types.at)
        PUSH(in->owner, op->operand_types, op->result_types.at[0]);
}

/* access: operand '[' integer ']' signature */
static void parse_access(parser *in, mlir_op *op) {
    parse_operand(in, op);
    expect(in, "[");
    add_entry(in, &op->attributes, "index", INTEGER_ATTRIBUTE(parse_integer(in)));
    expect(in, "]");
    parse_signature(in, op);
}

/* view: '(' operand ':' type ')' dictionary? 'to' type
 * conversion: operand dictionary? ':' type 'to' type */
static void parse_conversion(parser *in, mlir_op *op) {
    bool has_brackets = consume(in, "(");
    parse_operand(in, op);
    parse_optional_entries(in, &op->attributes);
    expect(in, ":");
    op->operand_types = one_type(in, parse_type(in));
    if (has_brackets)
        expect(in, ")");
    parse_optional_entries(in, &op->attributes);
    expect(in, "to");
    op->result_types = one_type(in, parse_type(in));
}

static void parse_toy_op(parser *in, mlir_op *op) {
    static void (*const notations[])(parser * in, mlir_op * op) = {
        [AS_LITERAL] = parse_literal,       [AS_LIST] = parse_list,
        [AS_ACCESS] = parse_access,         [AS_VIEW] = parse_conversion,
        [AS_CONVERSION] = parse_conversion, [AS_CALL] = parse_call};
    int kind = toy_op_named(op->name, strlen(op->name));
    if (strcmp(op->name, "toy.func") == 0)
        parse_function(in, op);
    else if (kind == TOY_RETURN)
        parse_return(in, op);
    else if (kind != ABSENT)
        notations[toy_op_table[kind].notation](in, op);
    else
        fail_parsing(in, op->where, TZ_INVALID_ARGUMENT, "%s is not an op of the Toy dialect", op->name);
}

const mlir_dialect toy_dialect = {parse_toy_op, .tuple_name = "!toy.struct"};

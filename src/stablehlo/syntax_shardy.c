/* The custom syntax of Shardy's ops. */
#include "stablehlo/module.h"

/* sharding_constraint: operand attribute signature */
void parse_sharding_constraint(parser *in, mlir_op *op) {
    parse_operand(in, op);
    parse_attribute(in);
    parse_signature(in, op);
}

/* mesh: symbol '=' '<' '[' (string '=' integer),* ']' (',' 'device_ids' '=' list)? '>' dictionary? */
void parse_mesh(parser *in, mlir_op *op) {
    add_entry(in, &op->attributes, "sym_name", STRING_ATTRIBUTE(parse_symbol(in)));
    mlir_attribute axes = {.kind = MLIR_DICTIONARY};
    expect(in, "=");
    expect(in, "<");
    expect(in, "[");
    for (int i = 0; another(in, "]", i); i++) {
        const char *name = parse_string(in);
        expect(in, "=");
        add_entry(in, &axes, name, INTEGER_ATTRIBUTE(parse_integer(in)));
    }
    add_entry(in, &op->attributes, "axes", axes);
    if (consume(in, ","))
        parse_entries(in, ">", &op->attributes);
    else
        expect(in, ">");
    parse_optional_entries(in, &op->attributes);
}

/* axes: '{' (string | '?'),* '}' */
static mlir_attribute parse_axes(parser *in) {
    mlir_attribute names = {.kind = MLIR_LIST};
    expect(in, "{");
    for (int i = 0; another(in, "}", i); i++)
        if (!consume(in, "?"))
            add_item(in, &names, STRING_ATTRIBUTE(parse_string(in)));
    return names;
}

/* sharding: '<' symbol ',' '[' axes,* ']' (',' 'replicated' '=' axes)? '>' */
static mlir_attribute parse_sharding(parser *in) {
    mlir_attribute sharding = {.kind = MLIR_DICTIONARY};
    mlir_attribute dimensions = {.kind = MLIR_LIST};
    expect(in, "<");
    add_entry(in, &sharding, "mesh", STRING_ATTRIBUTE(parse_symbol(in)));
    expect(in, ",");
    expect(in, "[");
    for (int i = 0; another(in, "]", i); i++)
        add_item(in, &dimensions, parse_axes(in));
    add_entry(in, &sharding, "dimensions", dimensions);
    if (consume(in, ",")) {
        expect(in, "replicated");
        expect(in, "=");
        parse_axes(in);
    }
    expect(in, ">");
    return sharding;
}

/* shardings: name '=' '[' sharding,* ']' */
static void parse_shardings(parser *in, mlir_op *op, const char *name) {
    mlir_attribute list = {.kind = MLIR_LIST};
    expect(in, name);
    expect(in, "=");
    expect(in, "[");
    for (int i = 0; another(in, "]", i); i++)
        add_item(in, &list, parse_sharding(in));
    add_entry(in, &op->attributes, name, list);
}

/* manual_computation: '(' operands ')' shardings shardings 'manual_axes' '=' axes '(' argument,* ')' region
 *                     signature */
void parse_manual_computation(parser *in, mlir_op *op) {
    parse_parenthesized_operands(in, op);
    parse_shardings(in, op, "in_shardings");
    parse_shardings(in, op, "out_shardings");
    expect(in, "manual_axes");
    expect(in, "=");
    add_entry(in, &op->attributes, "manual_axes", parse_axes(in));
    arguments shards = {0};
    expect(in, "(");
    while (another(in, ")", shards.count)) {
        argument shard = parse_argument(in);
        PUSH(in->work, shards, shard);
    }
    parse_region(in, op, shards);
    parse_signature(in, op);
}

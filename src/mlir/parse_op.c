/* Ops, regions, and the names of their values. */
#include "mlir/parser.h"

#include <string.h>

/* Names are never hidden, so leaving a region only has to forget them. */
static const binding *find(const parser *in, byte_span name) {
    int position = map_get(&in->value_names, name.data, name.size);
    return position >= in->first_visible ? &in->bindings.at[position] : NULL;
}

static void bind_name(parser *in, cursor place, byte_span name, int count) {
    if (find(in, name))
        FAIL_AT(in, place, TZ_INVALID_ARGUMENT, "%.*s is defined twice", (int)name.size,
                (const char *)name.data);
    *map_slot(&in->value_names, name.data, name.size) =
        PUSH(in->work, in->bindings, (binding){name, in->value_count, count});
    in->value_count += count;
}

static void forget(parser *in, int kept) {
    while (in->bindings.count > kept) {
        byte_span name = in->bindings.at[--in->bindings.count].name;
        *map_slot(&in->value_names, name.data, name.size) = ABSENT;
    }
}

/* operand: '%' name ('#' integer)? */
void parse_operand(parser *in, mlir_op *op) {
    cursor place = in->here;
    const binding *named = find(in, parse_name(in, '%'));
    int64_t index = consume(in, "#") ? parse_integer(in) : 0;
    if (!named || index < 0 || index >= named->count)
        FAIL_AT(in, place, TZ_INVALID_ARGUMENT, "this value is not defined");
    PUSH(in->owner, op->operands, named->first + (int)index);
}

void parse_operands(parser *in, mlir_op *op) {
    while (peek(in) == '%') {
        parse_operand(in, op);
        cursor after = in->here;
        if (!consume(in, ",") || peek(in) != '%') {
            in->here = after;
            return;
        }
    }
}

void parse_parenthesized_operands(parser *in, mlir_op *op) {
    expect(in, "(");
    for (int i = 0; another(in, ")", i); i++)
        parse_operand(in, op);
}

/* signature: dictionary? ':' (function-type | types '->' result-types | types)
 * Types alone end with those of the results. */
void parse_signature(parser *in, mlir_op *op) {
    parse_optional_entries(in, &op->attributes);
    expect(in, ":");
    mlir_types types = parse_types(in);
    int wanted = op->result_types.count;
    if (types.at[0]->kind == MLIR_FUNCTION) {
        op->operand_types = types.at[0]->members;
        op->result_types = types.at[0]->results;
    } else if (consume(in, "->")) {
        op->operand_types = types;
        op->result_types = parse_result_types(in);
    } else {
        op->operand_types = types.count == op->operands.count && wanted == 0 ? types : op->operand_types;
        wanted = (int)min64(wanted, types.count);
        op->result_types = (mlir_types){types.at + types.count - wanted, wanted, wanted};
    }
}

/* argument: '%' name ':' type dictionary? location? */
argument parse_argument(parser *in) {
    argument read = {in->here, .attributes = {.kind = MLIR_DICTIONARY}};
    read.name = parse_name(in, '%');
    expect(in, ":");
    read.type = parse_type(in);
    parse_optional_entries(in, &read.attributes);
    read.location = parse_optional_location(in);
    return read;
}

/* label: '^' name ('(' arguments? ')')? ':' */
static arguments parse_label(parser *in) {
    arguments named = {0};
    parse_name(in, '^');
    for (bool has_list = consume(in, "("); has_list && another(in, ")", named.count);) {
        argument next = parse_argument(in);
        PUSH(in->work, named, next);
    }
    expect(in, ":");
    return named;
}

/* block: label? op* '}' */
static mlir_region parse_block(parser *in, arguments given) {
    if (peek(in) == '^' && given.count == 0)
        given = parse_label(in);
    mlir_region region = {in->value_count,
                          .argument_locations = NEW(in->owner, const mlir_attribute *, given.count)};
    for (int i = 0; i < given.count; i++) {
        bind_name(in, given.at[i].place, given.at[i].name, 1);
        PUSH(in->owner, region.argument_types, given.at[i].type);
        region.argument_locations[i] = given.at[i].location;
    }
    while (!consume(in, "}")) {
        if (peek(in) == '^')
            FAIL_AT(in, in->here, TZ_UNSUPPORTED, "a region may have only one block");
        const mlir_op *op = parse_op(in);
        PUSH(in->owner, region.ops, op);
    }
    return region;
}

bool mlir_is_function(const mlir_op *op) {
    const char *dot = strchr(op->name, '.');
    return dot && strcmp(dot, ".func") == 0;
}

/* region: '{' block */
void parse_region(parser *in, mlir_op *op, arguments given) {
    bool is_function = mlir_is_function(op);
    int outer_bindings = in->bindings.count;
    int outer_visible = in->first_visible;
    int outer_values = in->value_count;
    if (is_function) {
        in->first_visible = outer_bindings;
        in->value_count = 0;
    }
    descend(in);
    expect(in, "{");
    mlir_region region = parse_block(in, given);
    PUSH(in->owner, op->regions, region);
    ascend(in);
    forget(in, outer_bindings);
    if (is_function) {
        op->value_count = (int)max64(op->value_count, in->value_count);
        in->first_visible = outer_visible;
        in->value_count = outer_values;
    }
}

/* regions: ('(' region (',' region)* ')')? */
void parse_regions(parser *in, mlir_op *op) {
    for (bool has_list = consume(in, "("); has_list && another(in, ")", op->regions.count);)
        parse_region(in, op, (arguments){0});
}

/* generic-op: string '(' operands ')' ('<' dictionary '>')? regions signature */
static void parse_generic(parser *in, mlir_op *op) {
    op->name = parse_string(in);
    parse_parenthesized_operands(in, op);
    if (consume(in, "<")) {
        parse_optional_entries(in, &op->attributes);
        expect(in, ">");
    }
    parse_regions(in, op);
    parse_signature(in, op);
}

static void parse_custom(parser *in, mlir_op *op) {
    if (!looks_at_word(in))
        expected(in, "an op");
    op->name = parse_word(in);
    if (in->here.at == in->end)
        expected(in, "the rest of the op");
    if (!parse_builtin_op(in, op))
        in->dialect->parse_op(in, op);
}

typedef struct result_name {
    cursor place;
    byte_span name;
    int count;
} result_name;
typedef ARRAY(result_name) result_names;

/* results: (result (',' result)* '=')?
 * result: '%' name (':' integer)? */
static result_names parse_results(parser *in, int *out_total) {
    result_names names = {0};
    for (bool has_list = peek(in) == '%'; has_list && another(in, "=", names.count);) {
        result_name next = {.place = in->here};
        next.name = parse_name(in, '%');
        int64_t count = consume(in, ":") ? parse_integer(in) : 1;
        if (count < 1 || count > INT32_MAX - *out_total)
            FAIL_AT(in, next.place, TZ_INVALID_ARGUMENT, "this name cannot stand for %lld results",
                    (long long)count);
        *out_total += next.count = (int)count;
        PUSH(in->work, names, next);
    }
    return names;
}

/* op: results (generic-op | custom-op) location? */
const mlir_op *parse_op(parser *in) {
    int named = 0;
    result_names names = parse_results(in, &named);
    mlir_op *op = NEW(in->owner, mlir_op, 1);
    op->where = location_of(in, in->here);
    op->attributes.kind = MLIR_DICTIONARY;
    op->result_types.count = named;
    (peek(in) == '"' ? parse_generic : parse_custom)(in, op);
    if (consume(in, "loc"))
        skip_brackets(in);

    int count = op->result_types.at ? op->result_types.count : 0;
    if (named != count && named > 0)
        fail_parsing(in, op->where, TZ_INVALID_ARGUMENT, "%s has %d results, but %d are named", op->name,
                     count, named);
    if (op->operand_types.count > 0 && op->operand_types.count != op->operands.count)
        fail_parsing(in, op->where, TZ_INVALID_ARGUMENT, "%s has %d operands, but types for %d", op->name,
                     op->operands.count, op->operand_types.count);
    op->first_result = in->value_count;
    for (int i = 0; i < names.count; i++)
        bind_name(in, names.at[i].place, names.at[i].name, names.at[i].count);
    in->value_count = op->first_result + count;
    return op;
}

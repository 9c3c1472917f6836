/* The custom syntax of StableHLO's ops, CHLO's and the checks'. Most have one form; the rest have a function.
 */
#include "stablehlo/import.h"

#include <string.h>

/* The attributes that custom syntax calls something shorter. */
static const char *attribute_for(const mlir_op *op, const char *keyword) {
    static const struct {
        const char *keyword;
        const char *op;
        const char *attribute;
    } names[] = {
        {"dim", "stablehlo.iota", "iota_dimension"},
        {"dim", "stablehlo.dynamic_iota", "iota_dimension"},
        {"dim", NULL, "dimension"},
        {"dims", "stablehlo.reverse", "dimensions"},
        {"dims", "stablehlo.transpose", "permutation"},
        {"dims", NULL, "broadcast_dimensions"},
        {"sizes", "stablehlo.broadcast", "broadcast_sizes"},
        {"sizes", NULL, "slice_sizes"},
        {"low", NULL, "edge_padding_low"},
        {"high", NULL, "edge_padding_high"},
        {"interior", NULL, "interior_padding"},
        {"type", NULL, "fft_type"},
        {"length", NULL, "fft_length"},
        {"distribution", NULL, "rng_distribution"},
        {"algorithm", "stablehlo.rng_bit_generator", "rng_algorithm"},
        {"stride", NULL, "window_strides"},
        {"pad", NULL, "padding"},
        {"lhs_dilate", NULL, "lhs_dilation"},
        {"rhs_dilate", NULL, "rhs_dilation"},
        {"reverse", NULL, "window_reversal"},
    };
    for (int i = 0; i < COUNT_OF(names); i++)
        if (strcmp(keyword, names[i].keyword) == 0 && (!names[i].op || strcmp(op->name, names[i].op) == 0))
            return names[i].attribute;
    return keyword;
}

static void set(parser *in, mlir_op *op, const char *name, mlir_attribute value) {
    add_entry(in, &op->attributes, name, value);
}

/* keywords: (','? bare-id '=' attribute)* */
static void parse_keywords(parser *in, mlir_op *op) {
    while (consume(in, ",") || looks_at_word(in)) {
        const char *keyword = parse_word(in);
        expect(in, "=");
        set(in, op, attribute_for(op, keyword), parse_attribute(in));
    }
}

/* plain: dictionary? operands keywords signature dictionary? */
static void parse_plain(parser *in, mlir_op *op) {
    parse_optional_entries(in, &op->attributes);
    parse_operands(in, op);
    parse_keywords(in, op);
    parse_signature(in, op);
    parse_optional_entries(in, &op->attributes);
}

/* barrier: plain | '(' ')' */
static void parse_barrier(parser *in, mlir_op *op) {
    parse_optional_entries(in, &op->attributes);
    (peek(in) == '(' ? parse_parenthesized_operands : parse_plain)(in, op);
}

static const mlir_attribute *parse_value(parser *in, mlir_op *op) {
    cursor place = in->here;
    parse_optional_entries(in, &op->attributes);
    set(in, op, "value", parse_attribute(in));
    const mlir_attribute *value = &op->attributes.items.at[op->attributes.items.count - 1];
    if (value->kind != MLIR_ELEMENTS)
        FAIL_AT(in, place, TZ_INVALID_ARGUMENT, "expected a tensor such as dense<1.0> : tensor<f32>");
    return value;
}

/* constant: dictionary? dense */
static void parse_constant(parser *in, mlir_op *op) {
    const mlir_type *type = parse_value(in, op)->type;
    op->result_types = (mlir_types){0};
    PUSH(in->owner, op->result_types, type);
}

/* check-constant: operand ',' dense keywords dictionary? */
static void parse_check_constant(parser *in, mlir_op *op) {
    parse_operand(in, op);
    expect(in, ",");
    parse_value(in, op);
    if (peek(in) == ',') {
        expect(in, ",");
        expect(in, "tolerance");
        expect(in, "=");
        set(in, op, "tolerance", parse_attribute(in));
    }
    parse_optional_entries(in, &op->attributes);
}

/* compare: bare-id ',' operands (',' bare-id)? signature */
static void parse_compare(parser *in, mlir_op *op) {
    set(in, op, "comparison_direction", STRING_ATTRIBUTE(parse_word(in)));
    expect(in, ",");
    parse_operands(in, op);
    if (consume(in, ","))
        set(in, op, "compare_type", STRING_ATTRIBUTE(parse_word(in)));
    parse_signature(in, op);
}

/* slice: operand '[' (range (',' range)*)? ']' signature
 * range: integer ':' integer (':' integer)? */
static void parse_slice(parser *in, mlir_op *op) {
    static const char *const names[] = {"start_indices", "limit_indices", "strides"};
    mlir_attribute lists[] = {{.kind = MLIR_LIST}, {.kind = MLIR_LIST}, {.kind = MLIR_LIST}};
    parse_operand(in, op);
    expect(in, "[");
    while (another(in, "]", lists[0].items.count)) {
        add_item(in, &lists[0], INTEGER_ATTRIBUTE(parse_integer(in)));
        expect(in, ":");
        add_item(in, &lists[1], INTEGER_ATTRIBUTE(parse_integer(in)));
        add_item(in, &lists[2], INTEGER_ATTRIBUTE(consume(in, ":") ? parse_integer(in) : 1));
    }
    for (int i = 0; i < COUNT_OF(names); i++)
        set(in, op, names[i], lists[i]);
    parse_signature(in, op);
}

/* tuple-element: operand '[' integer ']' signature */
static void parse_tuple_element(parser *in, mlir_op *op) {
    parse_operand(in, op);
    expect(in, "[");
    set(in, op, "index", INTEGER_ATTRIBUTE(parse_integer(in)));
    expect(in, "]");
    parse_signature(in, op);
}

static int64_t parse_width(parser *in, char letter) {
    const char *next = in->here.at + 1;
    if (peek(in) != letter)
        expected(in, "a format such as e5m10");
    int64_t width = 0;
    for (; next < in->end && *next >= '0' && *next <= '9'; next++)
        width = min64(10 * width + *next - '0', INT32_MAX);
    advance(in, next);
    return width;
}

/* reduce-precision: operand ',' 'format' '=' 'e' integer 'm' integer signature */
static void parse_reduce_precision(parser *in, mlir_op *op) {
    parse_operand(in, op);
    expect(in, ",");
    expect(in, "format");
    expect(in, "=");
    set(in, op, "exponent_bits", INTEGER_ATTRIBUTE(parse_width(in, 'e')));
    set(in, op, "mantissa_bits", INTEGER_ATTRIBUTE(parse_width(in, 'm')));
    parse_signature(in, op);
}

/* axis-pair: (keyword '=' attribute 'x' attribute ','?)? */
static void parse_axis_pair(parser *in, const char *keyword, const char *left, const char *right,
                            mlir_attribute *numbers) {
    if (!consume(in, keyword))
        return;
    expect(in, "=");
    add_entry(in, numbers, left, parse_attribute(in));
    expect(in, "x");
    add_entry(in, numbers, right, parse_attribute(in));
    consume(in, ",");
}

/* dot-general: operands ',' axis-pair axis-pair keywords signature */
static void parse_dot_general(parser *in, mlir_op *op) {
    mlir_attribute numbers = {.kind = MLIR_DICTIONARY};
    parse_operands(in, op);
    expect(in, ",");
    parse_axis_pair(in, "batching_dims", "lhs_batching_dimensions", "rhs_batching_dimensions", &numbers);
    parse_axis_pair(in, "contracting_dims", "lhs_contracting_dimensions", "rhs_contracting_dimensions",
                    &numbers);
    set(in, op, "dot_dimension_numbers", numbers);
    parse_keywords(in, op);
    parse_signature(in, op);
}

/* layout: '[' label (',' label)* ']', where a label is one of two letters or the number of a spatial axis */
static void parse_layout(parser *in, const convolution_layout *names, mlir_attribute *numbers) {
    cursor place = in->here;
    tz_dims roles = {0};
    expect(in, "[");
    while (another(in, "]", roles.count) && dims_valid(&roles))
        dims_push(&roles, consume(in, names->letters[0]) ? 0
                          : consume(in, names->letters[1])
                              ? 1
                              : 2 + clamp64(parse_integer(in), -TZ_MAX_RANK, TZ_MAX_RANK));
    if (!dims_valid(&roles) || roles.count < 2 || !dims_are_axes(&roles, roles.count))
        FAIL_AT(in, place, TZ_INVALID_ARGUMENT, "expected %s, %s and the spatial axes from 0, each once",
                names->letters[0], names->letters[1]);
    tz_dims axes = dims_invert(roles);
    mlir_attribute spatial = {.kind = MLIR_LIST};
    for (int i = 2; i < axes.count; i++)
        add_item(in, &spatial, INTEGER_ATTRIBUTE(axes.at[i]));
    for (int i = 0; i < 3; i++)
        add_entry(in, numbers, names->fields[i], i < 2 ? INTEGER_ATTRIBUTE(axes.at[i]) : spatial);
}

/* layouts: layout 'x' layout '->' layout */
static mlir_attribute parse_layouts(parser *in) {
    mlir_attribute numbers = {.kind = MLIR_DICTIONARY};
    parse_layout(in, &convolution_layouts[0], &numbers);
    expect(in, "x");
    parse_layout(in, &convolution_layouts[1], &numbers);
    expect(in, "->");
    parse_layout(in, &convolution_layouts[2], &numbers);
    return numbers;
}

/* convolution: '(' operands ')' 'dim_numbers' '=' layouts ',' 'window' '=' '{' keywords '}' signature */
static void parse_convolution(parser *in, mlir_op *op) {
    parse_parenthesized_operands(in, op);
    expect(in, "dim_numbers");
    expect(in, "=");
    set(in, op, "dimension_numbers", parse_layouts(in));
    expect(in, ",");
    expect(in, "window");
    expect(in, "=");
    expect(in, "{");
    parse_keywords(in, op);
    expect(in, "}");
    parse_signature(in, op);
}

/* reducer: 'reducer' ('(' argument ',' argument ')')+ region. The region takes the first of each pair, and
 * then the seconds. */
static void parse_reducer(parser *in, mlir_op *op, int count) {
    arguments all = {NEW(in->work, argument, 2 * count), 2 * count, 2 * count};
    expect(in, "reducer");
    for (int i = 0; i < count; i++) {
        expect(in, "(");
        all.at[i] = parse_argument(in);
        expect(in, ",");
        all.at[count + i] = parse_argument(in);
        expect(in, ")");
    }
    parse_region(in, op, all);
}

/* reduce: pair (',' pair)* ('applies' bare-id)? 'across' keywords signature reducer?
 * pair: '(' operand 'init' ':' operand ')' */
static void parse_reduce(parser *in, mlir_op *op) {
    mlir_op initial = {0};
    do {
        expect(in, "(");
        parse_operand(in, op);
        expect(in, "init");
        expect(in, ":");
        parse_operand(in, &initial);
        expect(in, ")");
    } while (consume(in, ","));
    for (int i = 0; i < initial.operands.count; i++)
        PUSH(in->owner, op->operands, initial.operands.at[i]);
    bool is_compact = consume(in, "applies");
    if (is_compact)
        set(in, op, "applies", STRING_ATTRIBUTE(parse_word(in)));
    expect(in, "across");
    parse_keywords(in, op);
    parse_signature(in, op);
    if (!is_compact)
        parse_reducer(in, op, initial.operands.count);
}

/* while: '(' (name '=' operand (',' name '=' operand)*)? ')' (':' types)? ('attributes' dictionary)?
 *        'cond' region 'do' region */
static void parse_while(parser *in, mlir_op *op) {
    arguments carries = {0};
    expect(in, "(");
    while (another(in, ")", carries.count)) {
        argument carry = {.place = in->here};
        carry.name = parse_name(in, '%');
        PUSH(in->work, carries, carry);
        expect(in, "=");
        parse_operand(in, op);
    }
    op->operand_types = op->result_types = consume(in, ":") ? parse_types(in) : (mlir_types){0};
    if (op->operand_types.count != carries.count)
        expected(in, "a type for each value of the loop");
    for (int i = 0; i < carries.count; i++)
        carries.at[i].type = op->operand_types.at[i];
    if (consume(in, "attributes"))
        parse_optional_entries(in, &op->attributes);
    expect(in, "cond");
    parse_region(in, op, carries);
    expect(in, "do");
    parse_region(in, op, carries);
}

/* custom-call: symbol '(' operands ')' signature */
static void parse_custom_call(parser *in, mlir_op *op) {
    set(in, op, "call_target_name", STRING_ATTRIBUTE(parse_symbol(in)));
    parse_parenthesized_operands(in, op);
    parse_signature(in, op);
}

/* composite: string operands regions signature */
static void parse_composite(parser *in, mlir_op *op) {
    set(in, op, "name", STRING_ATTRIBUTE(parse_string(in)));
    parse_operands(in, op);
    parse_regions(in, op);
    parse_signature(in, op);
}

/* top-k: '(' operand keywords ')' signature */
static void parse_top_k(parser *in, mlir_op *op) {
    expect(in, "(");
    parse_operand(in, op);
    parse_keywords(in, op);
    expect(in, ")");
    parse_signature(in, op);
}

/* scan: '(' operands ')' 'inits' '(' operands ')' 'dimension' '=' integer ('attributes' dictionary)? region
 * signature */
static void parse_scan(parser *in, mlir_op *op) {
    mlir_attribute sizes = {.kind = MLIR_LIST};
    parse_parenthesized_operands(in, op);
    int inputs = op->operands.count;
    expect(in, "inits");
    parse_parenthesized_operands(in, op);
    add_item(in, &sizes, INTEGER_ATTRIBUTE(inputs));
    add_item(in, &sizes, INTEGER_ATTRIBUTE(op->operands.count - inputs));
    set(in, op, "operandSegmentSizes", sizes);
    expect(in, "dimension");
    expect(in, "=");
    set(in, op, "dimension", INTEGER_ATTRIBUTE(parse_integer(in)));
    if (consume(in, "attributes"))
        parse_optional_entries(in, &op->attributes);
    parse_region(in, op, (arguments){0});
    parse_signature(in, op);
}

void parse_stablehlo_op(parser *in, mlir_op *op) {
    static const struct {
        const char *name;
        void (*parse)(parser *in, mlir_op *op);
    } forms[] = {
        {"stablehlo.constant", parse_constant},
        {"stablehlo.compare", parse_compare},
        {"stablehlo.return", parse_return},
        {"stablehlo.slice", parse_slice},
        {"stablehlo.reduce", parse_reduce},
        {"stablehlo.dot_general", parse_dot_general},
        {"stablehlo.convolution", parse_convolution},
        {"stablehlo.while", parse_while},
        {"stablehlo.custom_call", parse_custom_call},
        {"stablehlo.composite", parse_composite},
        {"stablehlo.get_tuple_element", parse_tuple_element},
        {"stablehlo.optimization_barrier", parse_barrier},
        {"stablehlo.reduce_precision", parse_reduce_precision},
        {"chlo.constant", parse_constant},
        {"chlo.top_k", parse_top_k},
        {"chlo.scan", parse_scan},
        {"check.expect_eq_const", parse_check_constant},
        {"check.expect_almost_eq_const", parse_check_constant},
        {"sdy.sharding_constraint", parse_sharding_constraint},
        {"sdy.reshard", parse_sharding_constraint},
        {"sdy.manual_computation", parse_manual_computation},
        {"sdy.return", parse_return},
        {"sdy.mesh", parse_mesh},
    };
    for (int i = 0; i < COUNT_OF(forms); i++) {
        if (strcmp(op->name, forms[i].name) == 0) {
            forms[i].parse(in, op);
            return;
        }
    }
    if (!module_rule(in->dialect->data, op->name) && !registered_op(op->name)) {
        tz_error error;
        explain_unknown(op->name, &error);
        fail_at(&op->where, error.status, "%s", error.message);
    }
    parse_plain(in, op);
}

/* enumerator: '<' bare-id bare-id '>'
 * numbers: '<' (layouts | 'raw'? entries) '>' */
bool parse_stablehlo_attribute(parser *in, const char *name, mlir_attribute *out_attribute) {
    static const char *const with_fields[] = {"stablehlo.gather", "stablehlo.scatter", "stablehlo.dot",
                                              "stablehlo.conv", "chlo.ragged_dot"};
    if (strcmp(name, "stablehlo") == 0 || strcmp(name, "chlo") == 0) {
        expect(in, "<");
        parse_word(in);
        *out_attribute = STRING_ATTRIBUTE(parse_word(in));
        expect(in, ">");
        return true;
    }
    for (int i = 0; i < COUNT_OF(with_fields); i++) {
        if (strcmp(name, with_fields[i]) != 0)
            continue;
        expect(in, "<");
        consume(in, "raw");
        *out_attribute = peek(in) == '[' ? parse_layouts(in) : (mlir_attribute){.kind = MLIR_DICTIONARY};
        parse_entries(in, ">", out_attribute);
        return true;
    }
    return false;
}

/* Toy source to its syntax tree, by recursive descent. */
#include "base/number.h"
#include "toy/lexer.h"
#include "toy/syntax.h"

#include <math.h>
#include <string.h>

enum { DEEPEST_BRACKETS = 256, LONGEST_QUOTE = 40 };

typedef struct reader {
    arena *owner;
    const char *file;
    lexer tokens;
    token subject; /* what a failure with no place of its own is about */
    text digits;
    int depth;
    syntax_definition *function;
    toy_syntax *syntax;
} reader;

static source_location place_of(const reader *in, token at) {
    return location_make(in->owner, in->file, at.line, at.line_start, at.first, in->tokens.end);
}

#define FAIL_AT(in, at, ...) ((in)->subject = (at), fail(__VA_ARGS__))

static token peek(const reader *in) {
    return in->tokens.current;
}

static token take(reader *in) {
    lexer_advance(&in->tokens);
    return in->tokens.previous;
}

static bool consume(reader *in, int kind) {
    return peek(in).kind == kind && take(in).kind;
}

/* What is missing at the end of a line is shown there, rather than on the next line. */
static _Noreturn void expected(reader *in, const char *what) {
    token found = peek(in);
    token gap = in->tokens.previous;
    gap.first = gap.end;
    if (found.kind == TOKEN_END)
        FAIL_AT(in, gap, TZ_INVALID_ARGUMENT, "expected %s, but the text ends here", what);
    if (*found.first <= ' ' || *found.first > '~')
        FAIL_AT(in, found, TZ_INVALID_ARGUMENT,
                "expected %s, but found the byte 0x%02X, which is not ASCII text", what,
                (unsigned char)*found.first);
    FAIL_AT(in, *what == '\'' && found.line > gap.line ? gap : found, TZ_INVALID_ARGUMENT,
            "expected %s, but found '%.*s'", what, (int)min64(found.end - found.first, LONGEST_QUOTE),
            found.first);
}

static void expect(reader *in, char kind) {
    if (!consume(in, kind))
        expected(in, (char[]){'\'', kind, '\'', '\0'});
}

/* For a list with commas, whose bracket is open. */
static bool another(reader *in, char closer, int count) {
    if (consume(in, closer))
        return false;
    if (count > 0 && !consume(in, ','))
        expected(in, closer == ')' ? "',' or ')'" : closer == ']' ? "',' or ']'" : "',' or '}'");
    return true;
}

static const char *parse_name(reader *in) {
    if (!consume(in, TOKEN_NAME))
        expected(in, "a name");
    size_t length = (size_t)(in->tokens.previous.end - in->tokens.previous.first);
    return memcpy(NEW(in->owner, char, length + 1), in->tokens.previous.first, length);
}

static syntax_node node_at(const reader *in, node_kind kind, token at) {
    return (syntax_node){kind, .where = place_of(in, at)};
}

static int add(reader *in, syntax_node node) {
    return PUSH(in->owner, in->function->nodes, node);
}

static void adopt(reader *in, syntax_node *parent, int child) {
    PUSH(in->owner, parent->children, child);
}

/* signed: ('+' | '-')? number */
static double parse_number(reader *in) {
    bool is_negative = !consume(in, '+') && consume(in, '-');
    if (peek(in).kind != TOKEN_NUMBER)
        expected(in, "a number");
    token number = take(in);
    in->digits.length = 0;
    text_append(&in->digits, number.first, (size_t)(number.end - number.first));
    double value = real_parse(text_string(&in->digits), NULL);
    if (isinf(value))
        FAIL_AT(in, number, TZ_INVALID_ARGUMENT, "this number is too large for f64");
    return is_negative ? -value : value;
}

/* nest: signed | '[' nest (',' nest)* ']'. Returns its shape. */
static tz_dims parse_nest(reader *in, text *elements, int axis) {
    token opening = peek(in);
    if (!consume(in, '[')) {
        text_append(elements, &(double){parse_number(in)}, sizeof(double));
        return TZ_NO_DIMS;
    }
    if (axis == TZ_MAX_RANK)
        FAIL_AT(in, opening, TZ_LIMIT_EXCEEDED, "this literal nests deeper than the limit of %d axes",
                TZ_MAX_RANK);
    tz_dims first = parse_nest(in, elements, axis + 1);
    int64_t count = 1;
    for (; another(in, ']', 1); count++) {
        token start = peek(in);
        tz_dims next = parse_nest(in, elements, axis + 1);
        if (!dims_equal(&first, &next))
            FAIL_AT(in, start, TZ_INVALID_ARGUMENT,
                    "the literal is ragged: this item's shape is %s, but the first one's is %s",
                    toy_describe(in->owner, toy_ranked(in->owner, next)),
                    toy_describe(in->owner, toy_ranked(in->owner, first)));
    }
    return dims_join(TZ_DIMS(count), first);
}

static int parse_literal(reader *in) {
    syntax_node node = node_at(in, NODE_LITERAL, peek(in));
    text elements = {.owner = arena_child(in->owner)};
    const toy_type *type = toy_ranked(in->owner, parse_nest(in, &elements, 0));
    byte_span kept = {arena_copy(in->owner, elements.chars, elements.length), elements.length};
    arena_release_early(in->owner, elements.owner);
    node.literal = toy_tensor_literal(in->owner, type, kept);
    return add(in, node);
}

static int parse_expression(reader *in);

/* list: expression (',' expression)* */
static void parse_list(reader *in, syntax_node *parent, char closer) {
    while (another(in, closer, parent->children.count))
        adopt(in, parent, parse_expression(in));
}

/* struct-value: '{' list '}' */
static int parse_struct_value(reader *in) {
    token opening = take(in);
    syntax_node node = node_at(in, NODE_STRUCT, opening);
    parse_list(in, &node, '}');
    syntax_node *nodes = in->function->nodes.at;
    const toy_literal **members = NEW(in->owner, const toy_literal *, node.children.count);
    for (int i = 0; i < node.children.count; i++)
        if (!(members[i] = nodes[node.children.at[i]].literal))
            return add(in, node);
    in->subject = opening;
    node.literal = toy_struct_literal(in->owner, members, node.children.count);
    for (int i = 0; i < node.children.count; i++)
        nodes[node.children.at[i]].is_in_literal = true;
    return add(in, node);
}

/* A program may have a `grad` of its own, which is called like any function. */
static int count_grads(lexer ahead) {
    int count = 0;
    for (; ahead.current.end - ahead.current.first == 4 && memcmp(ahead.current.first, "grad", 4) == 0;
         count++) {
        lexer_advance(&ahead);
        if (ahead.current.kind != '(')
            return 0;
        lexer_advance(&ahead);
    }
    for (int i = 0; i <= count; i++) {
        if (ahead.current.kind != (i ? ')' : TOKEN_NAME))
            return 0;
        lexer_advance(&ahead);
    }
    return ahead.current.kind == '(' ? count : 0;
}

/* use: name | callee '(' list? ')'
 * callee: name | 'grad' '(' callee ')' */
static int parse_use(reader *in) {
    syntax_node node = node_at(in, NODE_VARIABLE, peek(in));
    node.grad_count = count_grads(in->tokens);
    for (int i = 0; i < 2 * node.grad_count; i++)
        take(in);
    node.name = parse_name(in);
    for (int i = 0; i < node.grad_count; i++)
        take(in);
    if (consume(in, '(')) {
        node.kind = NODE_CALL;
        parse_list(in, &node, ')');
    }
    return add(in, node);
}

/* primary: nest | struct-value | use | '(' expression ')' */
static int parse_primary(reader *in) {
    switch (peek(in).kind) {
    case '+':
    case '-':
    case '[':
    case TOKEN_NUMBER:
        return parse_literal(in);
    case '{':
        return parse_struct_value(in);
    case TOKEN_NAME:
        return parse_use(in);
    default:
        if (!consume(in, '('))
            expected(in, "an expression");
        int inner = parse_expression(in);
        expect(in, ')');
        return inner;
    }
}

/* postfix: primary ('.' name)* */
static int parse_postfix(reader *in) {
    int whole = parse_primary(in);
    while (consume(in, '.')) {
        syntax_node node = node_at(in, NODE_MEMBER, peek(in));
        node.name = parse_name(in);
        adopt(in, &node, whole);
        whole = add(in, node);
    }
    return whole;
}

static bool looks_at_prefix(const reader *in) {
    lexer ahead = in->tokens;
    lexer_advance(&ahead);
    return (peek(in).kind == '+' || peek(in).kind == '-') && ahead.current.kind != TOKEN_NUMBER;
}

/* unary: ('+' | '-') unary | postfix. All recursion passes through here. */
static int parse_unary(reader *in) {
    if (in->depth++ > DEEPEST_BRACKETS)
        FAIL_AT(in, in->tokens.previous, TZ_LIMIT_EXCEEDED,
                "this expression nests deeper than the limit of %d", DEEPEST_BRACKETS);
    token prefix = looks_at_prefix(in) ? take(in) : (token){0};
    int operand = prefix.kind ? parse_unary(in) : parse_postfix(in);
    in->depth--;
    if (prefix.kind != '-')
        return operand;
    syntax_node node = node_at(in, NODE_NEGATION, prefix);
    adopt(in, &node, operand);
    return add(in, node);
}

static int parse_chain(reader *in, char one, char other, int (*parse_operand)(reader *in)) {
    int left = parse_operand(in);
    while (peek(in).kind == one || peek(in).kind == other) {
        syntax_node node = node_at(in, NODE_BINARY, peek(in));
        node.sign = (char)take(in).kind;
        node.right_line = peek(in).line;
        node.right_column = (int)min64(peek(in).first - peek(in).line_start + 1, INT32_MAX);
        adopt(in, &node, left);
        adopt(in, &node, parse_operand(in));
        left = add(in, node);
    }
    return left;
}

/* product: unary (('*' | '/') unary)* */
static int parse_product(reader *in) {
    return parse_chain(in, '*', '/', parse_unary);
}

/* expression: product (('+' | '-') product)* */
static int parse_expression(reader *in) {
    return parse_chain(in, '+', '-', parse_product);
}

/* shape: '<' (number ','?)* '>'. An empty one says nothing. */
static const toy_type *parse_shape(reader *in) {
    token opening = take(in);
    tz_dims shape = {0};
    for (; !consume(in, '>'); consume(in, ',')) {
        token size = peek(in);
        if (size.kind != TOKEN_NUMBER)
            expected(in, "a size or '>'");
        double value = parse_number(in);
        if (value != floor(value) || value > (double)LARGEST_SIZE)
            FAIL_AT(in, size, TZ_INVALID_ARGUMENT, "a size should be a whole number of at most 2^48");
        dims_push(&shape, (int64_t)value);
    }
    in->subject = opening;
    return shape.count ? toy_ranked(in->owner, shape) : NULL;
}

static bool looks_at_two_names(const reader *in) {
    lexer ahead = in->tokens;
    lexer_advance(&ahead);
    return peek(in).kind == TOKEN_NAME && ahead.current.kind == TOKEN_NAME;
}

/* parameter: name? name */
static syntax_node parse_parameter(reader *in) {
    syntax_node node = node_at(in, NODE_DECLARATION, peek(in));
    node.struct_name = looks_at_two_names(in) ? parse_name(in) : NULL;
    node.name = parse_name(in);
    return node;
}

/* declaration: 'var' name shape? | name name */
static syntax_node parse_declaration(reader *in) {
    if (looks_at_two_names(in))
        return parse_parameter(in);
    if (peek(in).kind != TOKEN_VAR)
        expected(in, "a member such as 'var x;' or 'Struct x;'");
    syntax_node node = node_at(in, NODE_DECLARATION, take(in));
    node.name = parse_name(in);
    node.shaped = peek(in).kind == '<' ? parse_shape(in) : NULL;
    return node;
}

/* statement: declaration '=' expression | 'return' expression? | expression */
static int parse_statement(reader *in) {
    syntax_node node;
    if (peek(in).kind == TOKEN_RETURN) {
        node = node_at(in, NODE_RETURN, take(in));
    } else if (peek(in).kind == TOKEN_VAR || looks_at_two_names(in)) {
        node = parse_declaration(in);
        expect(in, '=');
    } else {
        int value = parse_expression(in);
        if (peek(in).kind == '=')
            FAIL_AT(in, peek(in), TZ_INVALID_ARGUMENT,
                    "a variable cannot change: declare a new one, with var");
        return value;
    }
    if (node.kind == NODE_DECLARATION || peek(in).kind != ';')
        adopt(in, &node, parse_expression(in));
    return add(in, node);
}

/* function: 'def' name '(' (parameter (',' parameter)*)? ')' '{' (statement? ';')* '}' */
static void parse_function(reader *in, syntax_definition *function) {
    in->function = function;
    expect(in, '(');
    while (another(in, ')', function->variables.count)) {
        syntax_node parameter = parse_parameter(in);
        PUSH(in->owner, function->variables, parameter);
    }
    for (expect(in, '{'); !consume(in, '}'); expect(in, ';')) {
        int next = peek(in).kind;
        if (next == TOKEN_END || next == TOKEN_DEF || next == TOKEN_STRUCT)
            expected(in, "'}'");
        if (next != ';') {
            int statement = parse_statement(in);
            PUSH(in->owner, function->statements, statement);
        }
    }
}

/* struct: 'struct' name '{' (declaration ';')+ '}' */
static void parse_struct(reader *in, syntax_definition *record) {
    expect(in, '{');
    do {
        syntax_node member = parse_declaration(in);
        PUSH(in->owner, record->variables, member);
        expect(in, ';');
    } while (!consume(in, '}'));
}

/* No node is made without one of these. */
static bool counts_toward_limit(int kind) {
    return kind == TOKEN_NAME || kind == TOKEN_NUMBER || kind == TOKEN_RETURN ||
           (kind < TOKEN_END && strchr("+-*/[{", kind));
}

/* It comes first because it takes no memory. A tensor's literal counts once, whatever its size. */
static void require_modest(reader *in) {
    int count = 0;
    int open_brackets = 0;
    for (lexer ahead = in->tokens; ahead.current.kind != TOKEN_END; lexer_advance(&ahead)) {
        int kind = ahead.current.kind;
        if (open_brackets == 0 && counts_toward_limit(kind) && ++count > LARGEST_TOY_PROGRAM)
            FAIL_AT(in, ahead.current, TZ_LIMIT_EXCEEDED,
                    "the text has more names, literals and operators than the limit of %d",
                    LARGEST_TOY_PROGRAM);
        open_brackets += (kind == '[') - (kind == ']');
    }
}

/* file: (function | struct | ';')* */
static void parse_file(arena *work, void *data) {
    reader *in = data;
    in->digits.owner = work;
    require_modest(in);
    in->syntax->start = place_of(in, peek(in).kind == TOKEN_END ? in->tokens.previous : peek(in));
    while (peek(in).kind != TOKEN_END) {
        if (consume(in, ';'))
            continue;
        if (peek(in).kind != TOKEN_DEF && peek(in).kind != TOKEN_STRUCT)
            expected(in, "def or struct");
        syntax_definition next = {.is_struct = peek(in).kind == TOKEN_STRUCT};
        next.where = place_of(in, take(in));
        next.name = parse_name(in);
        (next.is_struct ? parse_struct : parse_function)(in, &next);
        PUSH(in->owner, in->syntax->definitions, next);
    }
}

const toy_syntax *toy_parse(arena *owner, const char *file, byte_span source) {
    reader in = {owner, arena_string(owner, file), lexer_begin(source), .syntax = NEW(owner, toy_syntax, 1)};
    tz_error error;
    in.subject = peek(&in);
    if (attempt(&owner->allocator, parse_file, &in, &error) == TZ_OK)
        return in.syntax;
    source_location where = place_of(&in, in.subject);
    error_locate(&error, &where);
    fail_with(&error);
}

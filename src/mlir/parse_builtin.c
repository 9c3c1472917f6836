/* The custom syntax that every dialect shares: modules, functions, calls and returns. */
#include "mlir/parser.h"

#include <string.h>

static void parse_keyword_entries(parser *in, mlir_op *op) {
    if (consume(in, "attributes")) {
        expect(in, "{");
        parse_entries(in, "}", &op->attributes);
    }
}

/* module: 'module' symbol? ('attributes' dictionary)? region */
static void parse_module(parser *in, mlir_op *op) {
    if (peek(in) == '@')
        parse_symbol(in);
    parse_keyword_entries(in, op);
    parse_region(in, op, (arguments){0});
}

/* A declaration names none of its inputs. */
static arguments parse_inputs(parser *in, mlir_op *op, mlir_type *signature) {
    arguments inputs = {0};
    mlir_attribute attributes = {.kind = MLIR_LIST};
    expect(in, "(");
    while (another(in, ")", inputs.count)) {
        argument next = {.attributes = {.kind = MLIR_DICTIONARY}};
        if (inputs.count > 0 ? inputs.at[0].name.data != NULL : peek(in) == '%') {
            next = parse_argument(in);
        } else {
            next.type = parse_type(in);
            parse_optional_entries(in, &next.attributes);
        }
        PUSH(in->work, inputs, next);
        PUSH(in->owner, signature->members, next.type);
        add_item(in, &attributes, next.attributes);
    }
    add_entry(in, &op->attributes, "arg_attrs", attributes);
    return inputs;
}

/* outputs: type | '(' (type dictionary? (',' type dictionary?)*)? ')' */
static void parse_outputs(parser *in, mlir_op *op, mlir_type *signature) {
    if (!consume(in, "(")) {
        signature->results = parse_result_types(in);
        return;
    }
    mlir_attribute attributes = {.kind = MLIR_LIST};
    while (another(in, ")", signature->results.count)) {
        const mlir_type *type = parse_type(in);
        mlir_attribute own = {.kind = MLIR_DICTIONARY};
        parse_optional_entries(in, &own);
        PUSH(in->owner, signature->results, type);
        add_item(in, &attributes, own);
    }
    add_entry(in, &op->attributes, "res_attrs", attributes);
}

/* function: 'func.func' visibility? symbol '(' inputs? ')' ('->' outputs)? ('attributes' dictionary)? region?
 */
void parse_function(parser *in, mlir_op *op) {
    if (looks_at(in, "public") || looks_at(in, "private") || looks_at(in, "nested"))
        parse_word(in);
    add_entry(in, &op->attributes, "sym_name", STRING_ATTRIBUTE(parse_symbol(in)));
    mlir_type *signature = NEW(in->owner, mlir_type, 1);
    signature->kind = MLIR_FUNCTION;
    arguments inputs = parse_inputs(in, op, signature);
    if (consume(in, "->"))
        parse_outputs(in, op, signature);
    add_entry(in, &op->attributes, "function_type", (mlir_attribute){MLIR_TYPE, .type = signature});
    parse_keyword_entries(in, op);
    if (inputs.count > 0 ? inputs.at[0].name.data != NULL : peek(in) == '{' || peek(in) == '\0')
        parse_region(in, op, inputs);
}

/* call: 'func.call' symbol '(' operands ')' signature */
void parse_call(parser *in, mlir_op *op) {
    add_entry(in, &op->attributes, "callee", STRING_ATTRIBUTE(parse_symbol(in)));
    parse_parenthesized_operands(in, op);
    parse_signature(in, op);
}

/* return: 'func.return' dictionary? (operands signature)? */
void parse_return(parser *in, mlir_op *op) {
    parse_optional_entries(in, &op->attributes);
    parse_operands(in, op);
    if (op->operands.count > 0)
        parse_signature(in, op);
}

bool parse_builtin_op(parser *in, mlir_op *op) {
    static const struct {
        const char *name;
        void (*parse)(parser *in, mlir_op *op);
    } forms[] = {
        {"builtin.module", parse_module},
        {"func.func", parse_function},
        {"func.call", parse_call},
        {"func.return", parse_return},
    };
    for (int i = 0; i < COUNT_OF(forms); i++) {
        if (strcmp(op->name, forms[i].name) == 0 || strcmp(op->name, strchr(forms[i].name, '.') + 1) == 0) {
            op->name = forms[i].name;
            forms[i].parse(in, op);
            return true;
        }
    }
    return false;
}

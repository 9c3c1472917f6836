/* A function in C: a statement for each instruction, and a variable for each carry. */
#include "kir/c/printer.h"

#include <inttypes.h>
#include <stdio.h>

static const char *const service_functions[SERVICE_COUNT] = {
    [RECEIVE_INPUT] = "receive_input",
    [RECEIVE_CONSTANT] = "receive_constant",
    [RECEIVE_PREPARED] = "receive_prepared",
    [SEND_OUTPUT] = "send_output",
    [ALLOCATE] = "allocate_scratch",
    [LAUNCH] = "perform_action",
    [DISPATCH] = "perform_action",
    [COPY] = "copy_buffer",
    [GOES_ON] = "run_goes_on",
};

static kir_type type_of(const c_printer *printer, kir_value value) {
    return (kir_type)kir_at(printer->function, value)->type;
}

/* The statement goes on from here. */
static void begin_definition(const c_printer *printer, kir_value value) {
    text_print(printer->out, "%*s%s v%d = ", 4 * printer->depth, "",
               c_type(printer, type_of(printer, value)).chars, value);
}

/* Floats are given by their bits, which no locale and no compiler reads otherwise. */
static void print_constant(const c_printer *printer, kir_value value) {
    kir_type type = type_of(printer, value);
    int lanes = type == KIR_WORD ? 1 : printer->function->lanes;
    bool is_wide = kir_lane_bytes(type) == 8;
    short_text bits = c_vector(printer, is_wide ? TZ_U64 : TZ_U32, lanes);
    text_print(printer->out, "BITS(%s, %s, ((%s){", bits.chars, c_type(printer, type).chars, bits.chars);
    for (int lane = 0; lane < lanes; lane++)
        text_print(printer->out, "%s%#" PRIx64, lane ? ", " : "",
                   (uint64_t)kir_lane_bits(printer->function, value, lane) &
                       (is_wide ? UINT64_MAX : UINT32_MAX));
    text_print(printer->out, "}))");
}

static void print_shuffle(const c_printer *printer, const kir_instruction *shuffle) {
    text_print(printer->out, "__builtin_shufflevector(v%d, v%d", shuffle->operand[0],
               shuffle->operand[shuffle->operand[1] != KIR_NONE]);
    for (int lane = 0; lane < printer->function->lanes; lane++)
        text_print(printer->out, ", %d", (int)printer->function->tables.at[shuffle->immediate + lane]);
    text_print(printer->out, ")");
}

static void print_spread_word(const c_printer *printer, const kir_instruction *conversion) {
    text_print(printer->out, "(%s){0} + (%s)(i64)v%d", c_type(printer, (kir_type)conversion->type).chars,
               tz_dtype_name(c_dtype((kir_type)conversion->type)), conversion->operand[0]);
}

static void print_request(const c_printer *printer, const kir_instruction *request) {
    text_print(printer->out, "%s(context, %" PRId64, service_functions[request->detail],
               printer->function->callees.at[request->immediate].number);
    for (int i = 0; i < 2; i++)
        text_print(printer->out, request->operand[i] ? ", (void *)v%d" : ", NULL", request->operand[i]);
    text_print(printer->out, ")");
}

static void print_formula(const c_printer *printer, kir_instruction instruction) {
    c_use use = {(kir_type)instruction.type, .immediate = instruction.immediate};
    for (int i = 0; i < COUNT_OF(use.types) && instruction.operand[i]; i++) {
        bool is_negated = instruction.opcode == KIR_FMA && instruction.detail & (i == 0   ? KIR_NEGATE_PRODUCT
                                                                                 : i == 2 ? KIR_NEGATE_ADDEND
                                                                                          : 0);
        use.types[i] = type_of(printer, instruction.operand[i]);
        snprintf(use.operands[i].chars, sizeof use.operands[i].chars, "%sv%d", is_negated ? "-" : "",
                 instruction.operand[i]);
    }
    c_apply(printer, printer->out, c_formula_for(printer->function, &instruction), &use);
}

static void print_expression(const c_printer *printer, kir_value value) {
    static const char *const arguments[] = {NULL, "buffers", "task", "workspace"};
    const kir_instruction *instruction = kir_at(printer->function, value);
    int opcode = instruction->opcode;
    if (kir_is_constant(printer->function, value))
        print_constant(printer, value);
    else if (opcode == KIR_ARGUMENT)
        text_print(printer->out, "(u64)%s", arguments[instruction->immediate]);
    else if (opcode == KIR_SPARE_ADDRESS)
        text_print(printer->out, "(u64)&spare");
    else if (opcode == KIR_CARRY || opcode == KIR_RESULT)
        text_print(printer->out, "v%d", instruction->operand[0]);
    else if (opcode == KIR_SHUFFLE)
        print_shuffle(printer, instruction);
    else if (opcode == KIR_REQUEST)
        print_request(printer, instruction);
    else if (opcode == KIR_CONVERT && type_of(printer, instruction->operand[0]) == KIR_WORD)
        print_spread_word(printer, instruction);
    else
        print_formula(printer, *instruction);
}

static void print_definition(const c_printer *printer, kir_value value) {
    begin_definition(printer, value);
    print_expression(printer, value);
    text_print(printer->out, ";\n");
}

/* Its operands are copied, so that only the copies need addresses. */
static void print_call(const c_printer *printer, kir_value value) {
    const kir_instruction *call = kir_at(printer->function, value);
    kir_value b = call->operand[call->operand[1] != KIR_NONE];
    c_line(printer, "%s r%d;", c_type(printer, (kir_type)call->type).chars, value);
    c_line(printer, "%s(&r%d, (%s[]){v%d}, (%s[]){v%d}, %d);",
           printer->function->callees.at[call->immediate].name, value,
           c_type(printer, type_of(printer, call->operand[0])).chars, call->operand[0],
           c_type(printer, type_of(printer, b)).chars, b, printer->function->lanes);
    begin_definition(printer, value);
    text_print(printer->out, "r%d;\n", value);
}

/* The bracket after it is the next value. */
static void print_test(const c_printer *printer, kir_value value) {
    kir_instruction comparison = *kir_at(printer->function, value);
    comparison.opcode = comparison.detail;
    comparison.type = KIR_WORD;
    text_print(printer->out, "%*sbool v%d = ", 4 * printer->depth, "", value + 1);
    print_formula(printer, comparison);
    text_print(printer->out, ";\n");
}

static bool is_carry(const c_printer *printer, kir_value value) {
    return kir_at(printer->function, value)->opcode == KIR_CARRY;
}

static void begin_region(c_printer *printer, kir_value begin) {
    for (kir_value carry = begin + 1; is_carry(printer, carry); carry++)
        print_definition(printer, carry);
    c_line(printer, kir_at(printer->function, begin)->opcode == KIR_IF ? "if (v%d) {" : "for (;;) {", begin);
    printer->depth++;
}

static void end_region(c_printer *printer, kir_value end) {
    const kir_instruction *bracket = kir_at(printer->function, end);
    for (kir_value carry = (kir_value)bracket->immediate + 1; is_carry(printer, carry); carry++)
        if (kir_at(printer->function, carry)->operand[1] != carry)
            c_line(printer, "v%d = v%d;", carry, kir_at(printer->function, carry)->operand[1]);
    if (bracket->opcode == KIR_END_LOOP)
        c_line(printer, "if (!v%d) break;", end);
    printer->depth--;
    c_line(printer, "}");
}

/* C calls routines by name, so of what is read through the context it needs only the flag. */
static void print_access(const c_printer *printer, kir_value value) {
    const kir_instruction *base =
        kir_at(printer->function, kir_at(printer->function, value)->operand[KIR_BASE]);
    bool is_field = base->opcode == KIR_LOAD && type_of(printer, base->operand[KIR_BASE]) == KIR_CONTEXT;
    if (is_field && base->immediate == offsetof(execution, cancel))
        c_line(printer, "u64 v%d = is_cancelled(context);", value);
    else if (!is_field && base->type != KIR_CONTEXT)
        c_print_access(printer, value);
    int bytes = printer->function->lanes * kir_lane_bytes(type_of(printer, value));
    if (kir_is_float(type_of(printer, value)) && printer->uses[value] > 1 && bytes >= 32)
        c_line(printer, "HOLD_%d(v%d);", bytes, value);
}

static const int *count_uses(const kir_function *function) {
    int *uses = NEW(function->owner, int, function->code.count);
    for (kir_value value = 1; value < function->code.count; value++)
        for (int i = 0; i < KIR_OPERANDS; i++)
            uses[kir_at(function, value)->operand[i]]++;
    return uses;
}

static void print_statement(c_printer *printer, kir_value value) {
    int opcode = kir_at(printer->function, value)->opcode;
    if (kir_begins_region(opcode))
        begin_region(printer, value);
    else if (kir_ends_region(opcode))
        end_region(printer, value);
    else if (opcode == KIR_TEST)
        print_test(printer, value);
    else if (opcode == KIR_CALL)
        print_call(printer, value);
    else if (kir_is_access(opcode))
        print_access(printer, value);
    else if (opcode != KIR_CARRY && type_of(printer, value) != KIR_CONTEXT)
        print_definition(printer, value);
}

/* One function of C. It defines the constants that it uses, and a part is given the other earlier values. */
typedef struct c_body {
    c_printer printer;
    kir_value first;
    map known;
    text constants;
    text parameters;
    text arguments;
    text statements;
} c_body;

static c_body *begin_body(c_printer printer, kir_value first) {
    arena *owner = printer.function->owner;
    c_body *body = NEW(owner, c_body, 1);
    text empty = {.owner = owner};
    *body = (c_body){printer, first, {.owner = owner}, empty, empty, empty, empty};
    body->printer.out = &body->statements;
    body->printer.depth = 1;
    return body;
}

static void provide(c_body *body, kir_value value) {
    c_printer top = body->printer;
    bool is_constant = kir_is_constant(top.function, value);
    if ((!is_constant && value >= body->first) || type_of(&top, value) == KIR_CONTEXT)
        return;
    int *seen = map_slot(&body->known, &value, sizeof value);
    if (*seen != ABSENT)
        return;
    *seen = 0;
    if (is_constant) {
        top.out = &body->constants;
        top.depth = 1;
        print_definition(&top, value);
    } else {
        text_print(&body->parameters, ", %s v%d", c_type(&top, type_of(&top, value)).chars, value);
        text_print(&body->arguments, ", v%d", value);
    }
}

static void add_statement(c_body *body, kir_value value) {
    const kir_value *operands = kir_at(body->printer.function, value)->operand;
    if (kir_is_constant(body->printer.function, value))
        return;
    for (int i = 0; i < KIR_OPERANDS; i++)
        if (operands[i])
            provide(body, operands[i]);
    print_statement(&body->printer, value);
}

static void end_body(c_body *body) {
    text_print(&body->printer.unit->functions, ") {\n    u64 spare = 0;\n%s%s}\n",
               text_string(&body->constants), text_string(&body->statements));
}

static void add_part(c_body *whole, kir_value first, kir_value end) {
    const char *name = whole->printer.function->name;
    c_body *part = begin_body(whole->printer, first);
    for (kir_value value = first; value < end; value++)
        add_statement(part, value);
    text_print(&whole->printer.unit->functions,
               "\n__attribute__((noinline)) static void %s_part_%d(execution *context%s", name, first,
               text_string(&part->parameters));
    end_body(part);
    c_line(&whole->printer, "%s_part_%d(context%s);", name, first, text_string(&part->arguments));
}

void kir_print_c(c_unit *unit, const kir_function *function) {
    ENSURE(function->finished && function->name);
    c_body *body =
        begin_body((c_printer){unit, function, .uses = count_uses(function), c_last_uses(function)}, 1);
    for (kir_value value = 1; value < function->code.count;) {
        kir_value end = c_part_end(&body->printer, value);
        if (end)
            add_part(body, value, end);
        else
            add_statement(body, value);
        value = end ? end : value + 1;
    }
    text_print(&unit->functions,
               "\nstatic void %s(execution *context, void *const *buffers, int64_t task, void *workspace",
               function->name);
    end_body(body);
}

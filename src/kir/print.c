/* A finished function as text for people, and as a key for caches. */
#include "kir/ir.h"

#include <inttypes.h>
#include <string.h>

static const char *const type_names[] = {"void", "context", "word", "f32", "f64", "i32", "i64", "m32", "m64"};

static const char *const opcode_names[KIR_OPCODE_COUNT] = {
    [KIR_NEG] = "neg",
    [KIR_ABS] = "abs",
    [KIR_SQRT] = "sqrt",
    [KIR_FLOOR] = "floor",
    [KIR_CEIL] = "ceil",
    [KIR_ROUND] = "round",
    [KIR_TRUNCATE] = "truncate",
    [KIR_NOT] = "not",
    [KIR_ADD] = "add",
    [KIR_SUB] = "sub",
    [KIR_MUL] = "mul",
    [KIR_MAX] = "max",
    [KIR_MIN] = "min",
    [KIR_DIV] = "div",
    [KIR_REM] = "rem",
    [KIR_PICK_GREATER] = "pick_greater",
    [KIR_PICK_LESS] = "pick_less",
    [KIR_MAX_UNSIGNED] = "max_unsigned",
    [KIR_MIN_UNSIGNED] = "min_unsigned",
    [KIR_AND] = "and",
    [KIR_OR] = "or",
    [KIR_XOR] = "xor",
    [KIR_SHIFT_LEFT] = "shift_left",
    [KIR_SHIFT_RIGHT] = "shift_right",
    [KIR_SHIFT_RIGHT_UNSIGNED] = "shift_right_unsigned",
    [KIR_EQUAL] = "equal",
    [KIR_NOT_EQUAL] = "not_equal",
    [KIR_LESS] = "less",
    [KIR_LESS_EQUAL] = "less_equal",
    [KIR_LESS_UNSIGNED] = "less_unsigned",
    [KIR_LESS_EQUAL_UNSIGNED] = "less_equal_unsigned",
    [KIR_TABLE] = "table",
    [KIR_SPARE_ADDRESS] = "spare_address",
    [KIR_COPY] = "copy",
    [KIR_BITCAST] = "bitcast",
    [KIR_CONVERT] = "convert",
    [KIR_FROM_HALF] = "from_half",
    [KIR_TO_HALF] = "to_half",
    [KIR_FMA] = "fma",
    [KIR_SCALE] = "scale",
    [KIR_SELECT] = "select",
    [KIR_MUL_HIGH] = "mul_high",
    [KIR_MUL_HALVES] = "mul_halves",
    [KIR_ROTATE_LEFT] = "rotate_left",
    [KIR_SHUFFLE] = "shuffle",
    [KIR_EXTRACT] = "extract",
    [KIR_MASK_BITS] = "mask_bits",
    [KIR_LOAD] = "load",
    [KIR_BROADCAST] = "broadcast",
    [KIR_GATHER] = "gather",
    [KIR_STORE] = "store",
    [KIR_SCATTER] = "scatter",
    [KIR_PREFETCH] = "prefetch",
    [KIR_TEST] = "test",
    [KIR_IF] = "if",
    [KIR_END_IF] = "end_if",
    [KIR_LOOP] = "loop",
    [KIR_END_LOOP] = "end_loop",
    [KIR_CARRY] = "carry",
    [KIR_RESULT] = "result",
};

static const char *const service_names[SERVICE_COUNT] = {
    [RECEIVE_INPUT] = "receive_input",
    [RECEIVE_CONSTANT] = "receive_constant",
    [RECEIVE_PREPARED] = "receive_prepared",
    [SEND_OUTPUT] = "send_output",
    [ALLOCATE] = "allocate",
    [LAUNCH] = "launch",
    [DISPATCH] = "dispatch",
    [COPY] = "copy_bytes",
    [GOES_ON] = "goes_on",
};

static bool has_table(const kir_instruction *instruction) {
    return instruction->opcode == KIR_TABLE || instruction->opcode == KIR_SHUFFLE;
}

static void print_table(text *out, const kir_function *function, int64_t position) {
    for (int lane = 0; lane < function->lanes; lane++)
        text_print(out, "%c%" PRId64, lane ? ' ' : '<', function->tables.at[position + lane]);
    text_print(out, ">");
}

static void print_value(text *out, const kir_function *function, kir_value value) {
    const kir_instruction *source = kir_at(function, value);
    if (source->opcode == KIR_TABLE)
        print_table(out, function, source->immediate);
    else if (source->opcode != KIR_CONSTANT)
        text_print(out, "%%%d", value);
    else if (kir_is_float((kir_type)source->type))
        text_print(out, "%.*g", source->type == KIR_F32 ? 9 : 17, kir_real_of(function, value));
    else
        text_print(out, "%" PRId64, source->immediate);
}

static void print_operand(text *out, const kir_function *function, const char *prefix, kir_value value) {
    if (value) {
        text_print(out, "%s", prefix);
        print_value(out, function, value);
    }
}

/* As in "f32 %4[%7] + 64 bytes, 2 lanes". */
static void print_access(text *out, const kir_function *function, const kir_instruction *access) {
    const kir_value *operand = access->operand;
    text_print(out, " %s", tz_dtype_name((tz_dtype)access->detail));
    print_operand(out, function, " ", operand[KIR_BASE]);
    if (operand[KIR_INDEX] || operand[KIR_INDICES]) {
        print_operand(out, function, "[", operand[KIR_INDEX] ? operand[KIR_INDEX] : operand[KIR_INDICES]);
        text_print(out, "]");
    }
    if (access->immediate)
        text_print(out, " + %" PRId64 " bytes", access->immediate);
    print_operand(out, function, ", ", operand[KIR_STORED]);
    print_operand(out, function, " where ", operand[KIR_MASK]);
    if (access->count > 0 && access->count < function->lanes)
        text_print(out, ", first %d", access->count);
}

static void print_operands(text *out, const kir_function *function, const kir_instruction *instruction) {
    int opcode = instruction->opcode;
    if (opcode == KIR_TEST)
        text_print(out, " %s", opcode_names[instruction->detail]);
    int negated = opcode == KIR_FMA ? instruction->detail : 0;
    print_operand(out, function, negated & KIR_NEGATE_PRODUCT ? " -" : " ", instruction->operand[0]);
    print_operand(out, function, ", ", instruction->operand[1]);
    print_operand(out, function, negated & KIR_NEGATE_ADDEND ? ", -" : ", ", instruction->operand[2]);
    if (opcode == KIR_SHUFFLE) {
        text_print(out, " ");
        print_table(out, function, instruction->immediate);
    } else if (opcode == KIR_MUL_HIGH || opcode == KIR_ROTATE_LEFT || opcode == KIR_EXTRACT) {
        text_print(out, " #%" PRIu64, (uint64_t)instruction->immediate);
    }
}

/* As in "launch %1, @step_0, %7, %8" or "call @tan_f32 at %9, %5". */
static void print_call(text *out, const kir_function *function, const kir_instruction *call) {
    kir_callee callee = function->callees.at[call->immediate];
    if (call->opcode == KIR_CALL)
        text_print(out, "call @%s at %%%d", callee.name, call->operand[2]);
    else
        text_print(out, "%s %%%d", service_names[call->detail], call->operand[2]);
    if (call->opcode == KIR_REQUEST && callee.name)
        text_print(out, ", @%s", callee.name);
    else if (call->opcode == KIR_REQUEST && call->detail != GOES_ON && call->detail != RECEIVE_PREPARED)
        text_print(out, ", #%" PRId64, callee.number);
    print_operand(out, function, ", ", call->operand[0]);
    print_operand(out, function, ", ", call->operand[1]);
}

static void print_instruction(text *out, const kir_function *function, const kir_instruction *instruction) {
    static const char *const arguments[] = {"context", "buffers", "task", "workspace"};
    if (instruction->opcode == KIR_ARGUMENT) {
        text_print(out, "argument %s", arguments[instruction->immediate]);
    } else if (instruction->opcode == KIR_CALL || instruction->opcode == KIR_REQUEST) {
        print_call(out, function, instruction);
    } else if (kir_is_access(instruction->opcode) &&
               kir_at(function, instruction->operand[KIR_BASE])->type == KIR_CONTEXT) {
        text_print(out, "%s %%%d",
                   instruction->immediate == offsetof(execution, cancel) ? "cancel_flag" : "lane_routines",
                   instruction->operand[KIR_BASE]);
    } else {
        text_print(out, "%s", opcode_names[instruction->opcode]);
        (kir_is_access(instruction->opcode) ? print_access : print_operands)(out, function, instruction);
    }
}

void kir_print(text *out, const kir_function *function) {
    ENSURE(function->finished);
    text_print(out, "%s %s, %s, %d lanes\n", function->is_entry ? "entry" : "kernel",
               function->name ? function->name : "unnamed", function->target->name, function->lanes);
    int depth = 1;
    for (kir_value value = 1; value < function->code.count; value++) {
        const kir_instruction *instruction = kir_at(function, value);
        if (kir_is_constant(function, value))
            continue;
        depth -= kir_ends_region(instruction->opcode);
        text_print(out, "%*s", 2 * depth, "");
        depth += kir_begins_region(instruction->opcode);
        if (instruction->type != KIR_VOID && !(instruction->opcode == KIR_REQUEST && instruction->operand[0]))
            text_print(out, "%%%d: %s = ", value, type_names[instruction->type]);
        print_instruction(out, function, instruction);
        text_print(out, "\n");
    }
}

void kir_key(text *out, const kir_function *function) {
    ENSURE(function->finished);
    text_append(out, function->target->name, strlen(function->target->name) + 1);
    text_number(out, function->lanes);
    text_number(out, function->code.count);
    for (kir_value value = 1; value < function->code.count; value++) {
        kir_instruction instruction = *kir_at(function, value);
        bool tabled = has_table(&instruction);
        int64_t table = instruction.immediate;
        if (tabled)
            instruction.immediate = 0;
        text_append(out, &instruction, KIR_IDENTITY_BYTES);
        if (tabled)
            text_append(out, &function->tables.at[table], (size_t)function->lanes * sizeof(int64_t));
        if (instruction.opcode == KIR_REQUEST)
            text_number(out, function->callees.at[instruction.immediate].number);
    }
}

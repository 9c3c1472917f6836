/* Loads and stores in C. Narrow elements travel as vectors of their own, and are widened in between. */
#include "kir/c/printer.h"

#include <inttypes.h>
#include <stdio.h>

typedef struct c_access {
    c_printer printer; /* a copy, whose depth changes within a block */
    const kir_instruction *instruction;
    tz_dtype element; /* as C sees it in memory */
    tz_dtype lane;    /* f16 is in lanes as its bits */
    int lanes;
    const char *address;
} c_access;

static const char *address_of(const c_printer *printer, const kir_instruction *access) {
    text address = {.owner = printer->function->owner};
    text_print(&address, "v%d", access->operand[KIR_BASE]);
    if (access->operand[KIR_INDEX])
        text_print(&address, " + v%d * %d", access->operand[KIR_INDEX], kir_element_bytes(access));
    if (access->immediate)
        text_print(&address, " + %" PRId64, access->immediate);
    return text_string(&address);
}

/* Compilers convert vectors well only from one width to the next. */
static void print_resized(text *out, const c_access *at, const char *from, tz_dtype source, tz_dtype result) {
    bool is_double_step = tz_dtype_size(source) + tz_dtype_size(result) == 5;
    if (tz_dtype_size(source) == tz_dtype_size(result) || at->lanes == 1)
        text_print(out, "(%s)%s", c_vector(&at->printer, result, at->lanes).chars, from);
    else if (is_double_step)
        text_print(out, "__builtin_convertvector(__builtin_convertvector(%s, %s), %s)", from,
                   c_vector(&at->printer, TZ_I16, at->lanes).chars,
                   c_vector(&at->printer, result, at->lanes).chars);
    else
        text_print(out, "__builtin_convertvector(%s, %s)", from,
                   c_vector(&at->printer, result, at->lanes).chars);
}

static void print_lane_numbers(text *out, int count, int limit) {
    for (int lane = 0; lane < count; lane++)
        text_print(out, ", %d", lane < limit ? lane : limit);
    text_print(out, ")");
}

/* Whether x86 has a masked move for it, and the condition under which that can be used. */
static const char *masked_move(text *out, const c_access *at, bool stores) {
    int bits = 8 * (int)tz_dtype_size(at->element);
    int width = bits * at->lanes;
    const char *prefix = width == 128 ? "_mm" : width == 256 ? "_mm256" : "_mm512";
    const char *suffix = bits == 32 ? "ps" : "pd";
    const char *kind = bits == 32 ? "" : "d";
    int mask = at->instruction->operand[KIR_MASK];
    if (bits < 32 || width < 128 || at->instruction->operand[KIR_INDICES])
        return NULL;
    if (!stores)
        text_print(out, "moved = (__typeof__(moved))");
    if (width == 512 && stores)
        text_print(
            out, "_mm512_mask_storeu_%s((void *)(%s), _mm512_movepi%d_mask((__m512i)v%d), (__m512%s)moved);",
            suffix, at->address, bits, mask, kind);
    else if (width == 512)
        text_print(out, "_mm512_maskz_loadu_%s(_mm512_movepi%d_mask((__m512i)v%d), (void *)(%s));", suffix,
                   bits, mask, at->address);
    else if (stores)
        text_print(out, "%s_maskstore_%s((void *)(%s), (__m%di)v%d, (__m%d%s)moved);", prefix, suffix,
                   at->address, width, mask, width, kind);
    else
        text_print(out, "%s_maskload_%s((void *)(%s), (__m%di)v%d);", prefix, suffix, at->address, width,
                   mask);
    return width == 512 ? "HAS_AVX512" : "HAS_AVX2";
}

/* Between memory and the vector `moved`, for the lanes that are on. */
static void print_by_lane(const c_access *at, bool stores) {
    const c_printer *printer = &at->printer;
    const kir_value *operand = at->instruction->operand;
    text quick = {.owner = printer->function->owner};
    text element = {.owner = printer->function->owner};
    const char *condition = operand[KIR_MASK] ? masked_move(&quick, at, stores) : NULL;
    text_print(&element, "AT(%s, %s + ", tz_dtype_name(at->element), at->address);
    if (operand[KIR_INDICES])
        text_print(&element, "(u64)(i%d)v%d[i]",
                   8 * kir_lane_bytes((kir_type)kir_at(printer->function, operand[KIR_INDICES])->type),
                   operand[KIR_INDICES]);
    text_print(&element, "%s * %d)", operand[KIR_INDICES] ? "" : "i", (int)tz_dtype_size(at->element));
    if (condition) {
        text_print(printer->out, "#ifdef %s\n", condition);
        c_line(printer, "%s", text_string(&quick));
        text_print(printer->out, "#else\n");
    }
    c_line(printer, "EACH_LANE(%d) if (%s) %s = %s;", at->lanes,
           operand[KIR_MASK] ? c_lane(printer, operand[KIR_MASK], "i").chars : "1",
           stores ? text_string(&element) : "moved[i]", stores ? "moved[i]" : text_string(&element));
    text_print(printer->out, "%s", condition ? "#endif\n" : "");
}

static bool goes_by_lane(const c_access *at) {
    return at->instruction->operand[KIR_MASK] || at->instruction->operand[KIR_INDICES];
}

/* The first `count` elements, and then zeros. */
static const char *contiguous_load(const c_access *at) {
    int count = at->lanes == 1 ? 1 : at->instruction->count;
    short_text part = c_vector(&at->printer, at->element, count);
    text loaded = {.owner = at->printer.function->owner};
    if (count == at->lanes) {
        text_print(&loaded, "AT(%s, %s)", part.chars, at->address);
    } else if (count == 1) {
        text_print(&loaded, "((%s){AT(%s, %s)})", c_vector(&at->printer, at->element, at->lanes).chars,
                   part.chars, at->address);
    } else {
        text_print(&loaded, "__builtin_shufflevector(AT(%s, %s), (%s){0}", part.chars, at->address,
                   part.chars);
        print_lane_numbers(&loaded, at->lanes, count);
    }
    return text_string(&loaded);
}

static void open_block(c_access *at) {
    c_line(&at->printer, "{");
    at->printer.depth++;
}

static void close_block(c_access *at) {
    at->printer.depth--;
    c_line(&at->printer, "}");
}

static void print_load(c_access *at, kir_value value) {
    const c_printer *printer = &at->printer;
    short_text type = c_type(printer, (kir_type)at->instruction->type);
    text widened = {.owner = printer->function->owner};
    print_resized(&widened, at, goes_by_lane(at) ? "moved" : contiguous_load(at), at->element, at->lane);
    if (at->instruction->detail == TZ_F16) {
        c_line(printer, "%s h%d = %s;", c_type(printer, KIR_I32).chars, value, text_string(&widened));
        c_use use = {KIR_F32, .types = {KIR_I32}};
        snprintf(use.operands[0].chars, sizeof use.operands[0].chars, "h%d", value);
        widened.length = 0;
        c_apply(printer, &widened, c_half_formula(printer->function, KIR_FROM_HALF), &use);
    }
    if (!goes_by_lane(at)) {
        c_line(printer, "%s v%d = %s;", type.chars, value, text_string(&widened));
        return;
    }
    c_line(printer, "%s v%d;", type.chars, value);
    open_block(at);
    c_line(printer, "%s moved = {0};", c_vector(printer, at->element, at->lanes).chars);
    print_by_lane(at, false);
    c_line(printer, "v%d = %s;", value, text_string(&widened));
    close_block(at);
}

static void print_store(c_access *at) {
    const c_printer *printer = &at->printer;
    c_use use = {KIR_I32, .types = {KIR_F32}, {c_lane(printer, at->instruction->operand[KIR_STORED], NULL)}};
    text stored = {.owner = printer->function->owner};
    text narrowed = {.owner = printer->function->owner};
    if (at->instruction->detail == TZ_F16)
        c_apply(printer, &stored, c_half_formula(printer->function, KIR_TO_HALF), &use);
    else
        text_print(&stored, "%s", use.operands[0].chars);
    print_resized(&narrowed, at, text_string(&stored), at->lane, at->element);
    int count = at->lanes == 1 ? 1 : at->instruction->count;
    if (count == at->lanes && !goes_by_lane(at)) {
        c_line(printer, "AT(%s, %s) = %s;", c_vector(printer, at->element, count).chars, at->address,
               text_string(&narrowed));
        return;
    }
    open_block(at);
    c_line(printer, "%s moved = %s;", c_vector(printer, at->element, at->lanes).chars,
           text_string(&narrowed));
    if (goes_by_lane(at)) {
        print_by_lane(at, true);
    } else {
        text part = {.owner = printer->function->owner};
        text_print(&part, count == 1 ? "moved[0]" : "__builtin_shufflevector(moved, moved");
        if (count > 1)
            print_lane_numbers(&part, count, count);
        c_line(printer, "AT(%s, %s) = %s;", c_vector(printer, at->element, count).chars, at->address,
               text_string(&part));
    }
    close_block(at);
}

static void print_broadcast(const c_access *at, kir_value value) {
    const c_printer *printer = &at->printer;
    short_text type = c_type(printer, (kir_type)at->instruction->type);
    text lanes = {.owner = printer->function->owner};
    for (int lane = 0; lane < at->lanes; lane++)
        text_print(&lanes, "%ss%d", lane ? ", " : "", value);
    c_line(printer, "%s s%d = AT(%s, %s);", tz_dtype_name(at->lane), value, tz_dtype_name(at->lane),
           at->address);
    c_line(printer, "%s v%d = {%s};", type.chars, value, text_string(&lanes));
}

void c_print_access(const c_printer *printer, kir_value value) {
    const kir_instruction *access = kir_at(printer->function, value);
    bool stores = access->opcode == KIR_STORE || access->opcode == KIR_SCATTER;
    kir_type type =
        (kir_type)(stores ? kir_at(printer->function, access->operand[KIR_STORED]) : access)->type;
    bool is_half = access->detail == TZ_F16;
    c_access at = {*printer,
                   access,
                   is_half ? TZ_U16 : (tz_dtype)access->detail,
                   is_half ? TZ_U32 : c_dtype(type),
                   type == KIR_WORD ? 1 : printer->function->lanes,
                   address_of(printer, access)};
    if (access->opcode == KIR_PREFETCH)
        c_line(printer, "__builtin_prefetch((const void *)(%s));", at.address);
    else if (access->opcode == KIR_BROADCAST)
        print_broadcast(&at, value);
    else if (stores)
        print_store(&at);
    else
        print_load(&at, value);
}

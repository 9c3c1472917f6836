/* Writing out formulas. One that is a plain expression stands where it is used. Any other becomes a helper,
 * which chooses between an intrinsic and the portable form. */
#include "kir/c/printer.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

typedef struct spelling {
    const c_printer *printer;
    const c_use *use;
    int lanes; /* 1 for the formula of a lane */
    bool is_neon;
} spelling;

/* The last operand has the type that the operation works on, as in a select. */
static kir_type working_type(const c_use *use) {
    return use->types[2] ? use->types[2] : use->types[0];
}

static int register_bytes(const c_printer *printer, const c_use *use) {
    return printer->function->lanes * kir_lane_bytes(working_type(use));
}

static void print_register_type(text *out, const spelling *how, kir_type type) {
    int bits = 8 * kir_lane_bytes(type);
    if (how->is_neon)
        text_print(out, "%s%dx%d_t", kir_is_float(type) ? "float" : "int", bits, 128 / bits);
    else
        text_print(out, "__m%d%s", bits * how->lanes, type == KIR_F32 ? "" : type == KIR_F64 ? "d" : "i");
}

static void print_intrinsic_part(text *out, const spelling *how, char letter) {
    kir_type type = working_type(how->use);
    int bits = 8 * kir_lane_bytes(type);
    if (letter == 'm') {
        text_print(out, bits * how->lanes == 128 ? "_mm" : "_mm%d", bits * how->lanes);
    } else if (letter == 'i') {
        print_register_type(out, how, kir_integer_type(type));
    } else if (letter == 's' && how->is_neon) {
        text_print(out, "%c%d", kir_is_float(type) ? 'f' : 's', bits);
    } else if (letter == 's') {
        text_print(out, type == KIR_F32 ? "ps" : type == KIR_F64 ? "pd" : "epi%d", bits);
    } else {
        text_print(out, "(");
        print_register_type(out, how, type);
        text_print(out, ")%s", how->use->operands[letter - 'x'].chars);
    }
}

static tz_dtype dtype_named(const c_use *use, char letter) {
    kir_type type = letter == 'T' || letter == 'R' ? use->result : use->types[0];
    return letter == 'H' ? TZ_U16
           : letter == 'T' || letter == 'A'
               ? c_dtype(type)
               : dtype_integer(letter == 'U' ? UNSIGNED : SIGNED, 8 * kir_lane_bytes(type));
}

static void spell(text *out, const spelling *how, const char *formula) {
    const c_use *use = how->use;
    for (const char *mark; (mark = strchr(formula, '$')); formula = mark + 2) {
        char letter = mark[1];
        text_append(out, formula, (size_t)(mark - formula));
        if (strchr("abc", letter))
            text_print(out, "%s", use->operands[letter - 'a'].chars);
        else if (strchr("TASURH", letter))
            text_print(out, "%s", c_vector(how->printer, dtype_named(use, letter), how->lanes).chars);
        else if (letter == 'n')
            text_print(out, "%" PRIu64 "u", (uint64_t)use->immediate);
        else if (letter == 'w')
            text_print(out, "%d", 8 * kir_lane_bytes(use->types[0]));
        else if (letter == 'f')
            text_print(out, "%s", use->types[0] == KIR_F32 ? "f" : "");
        else
            print_intrinsic_part(out, how, letter);
    }
    text_print(out, "%s", formula);
}

static c_use with_operands(const c_use *use, const char *format) {
    c_use renamed = *use;
    for (int i = 0; i < COUNT_OF(use->operands); i++)
        snprintf(renamed.operands[i].chars, sizeof renamed.operands[i].chars, "%c%s", 'a' + i, format);
    return renamed;
}

static void print_return(text *out, const spelling *how, const char *formula) {
    text_print(out, "    return (%s)(", c_type(how->printer, how->use->result).chars);
    spell(out, how, formula);
    text_print(out, ");\n");
}

static void print_portable(text *out, const c_printer *printer, const c_formula *formula, const c_use *use) {
    int lanes = printer->function->lanes;
    c_use whole = with_operands(use, "");
    c_use one = with_operands(use, "[i]");
    if (formula->vector) {
        print_return(out, &(spelling){printer, &whole, lanes, false}, formula->vector);
        return;
    }
    text_print(out, "    %s result = {0};\n    EACH_LANE(%d) result%s ", c_type(printer, use->result).chars,
               lanes, use->result == KIR_WORD ? " |=" : "[i] =");
    spell(out, &(spelling){printer, &one, 1, false}, formula->lane);
    text_print(out, "%s;\n    return result;\n", use->result == KIR_WORD ? " << i" : "");
}

/* Returns whether there is any. */
static bool print_intrinsics(text *out, const c_printer *printer, const c_formula *formula,
                             const c_use *use) {
    int bytes = register_bytes(printer, use);
    bool needs_avx512 = bytes == 64 || !formula->avx2;
    const char *x86 = bytes < 16 ? NULL : needs_avx512 ? formula->avx512 : formula->avx2;
    const char *neon = bytes == 16 ? formula->neon : NULL;
    c_use whole = with_operands(use, "");
    if (x86) {
        text_print(out, "#if defined(HAS_%s)\n", needs_avx512 ? "AVX512" : "AVX2");
        print_return(out, &(spelling){printer, &whole, printer->function->lanes, false}, x86);
    }
    if (neon) {
        text_print(out, "#%s defined(HAS_NEON)\n", x86 ? "elif" : "if");
        print_return(out, &(spelling){printer, &whole, printer->function->lanes, true}, neon);
    }
    return x86 || neon;
}

/* It is put together aside, because the types in it are defined as they come up. */
static void define_helper(const c_printer *printer, const char *name, const c_formula *formula,
                          const c_use *use) {
    text helper = {.owner = printer->unit->definitions.owner};
    text_print(&helper, "\nOPERATION %s %s(", c_type(printer, use->result).chars, name);
    for (int i = 0; i < COUNT_OF(use->types) && use->types[i]; i++)
        text_print(&helper, "%s%s %c", i ? ", " : "", c_type(printer, use->types[i]).chars, 'a' + i);
    text_print(&helper, ") {\n");
    bool has_intrinsics = print_intrinsics(&helper, printer, formula, use);
    text_print(&helper, "%s", has_intrinsics ? "#else\n" : "");
    print_portable(&helper, printer, formula, use);
    text_print(&printer->unit->definitions, "%s%s}\n\n", text_string(&helper),
               has_intrinsics ? "#endif\n" : "");
}

void c_apply(const c_printer *printer, text *out, const c_formula *formula, const c_use *use) {
    int lanes = working_type(use) == KIR_WORD ? 1 : printer->function->lanes;
    if (lanes == 1 || !formula->name) {
        spell(out, &(spelling){printer, use, lanes, false}, lanes == 1 ? formula->lane : formula->vector);
        return;
    }
    short_text name;
    snprintf(name.chars, sizeof name.chars, "%.20s_%.8s", formula->name,
             c_type(printer, working_type(use)).chars);
    if (c_is_new(printer, name.chars))
        define_helper(printer, name.chars, formula, use);
    text_print(out, "%s(", name.chars);
    for (int i = 0; i < COUNT_OF(use->types) && use->types[i]; i++)
        text_print(out, "%s%s", i ? ", " : "", use->operands[i].chars);
    text_print(out, ")");
}

/* Arithmetic on symbolic sizes, which is done as it is imported, and the assertions about them. */
#include "reference/reference.h"
#include "stablehlo/import.h"

#include <stdlib.h>
#include <string.h>

/* A padding has two numbers for each axis. One op of the text may be a few primitives deep. */
enum { MOST_SIZES = 2 * TZ_MAX_RANK, DEEPEST_FOLD = 3 };

static bool element_of(const tz_tensor *x, int64_t index, int depth, scalar *out_value);

static bool computed_element(const tz_tensor *x, int64_t index, int depth, scalar *out_value) {
    scalar operands[3];
    for (int i = 0; i < x->input_count; i++)
        if (!element_of(x->inputs[i].tensor, index, depth, &operands[i]))
            return false;
    tz_dtype dtype = x->inputs[x->input_count - 1].tensor->type.dtype;
    *out_value = scalar_round(x->type.dtype, reference_element(&x->op, dtype, operands));
    return true;
}

static bool element_of(const tz_tensor *x, int64_t index, int depth, scalar *out_value) {
    if (x->op.kind == TZ_OP_CONSTANT && x->op.constant) {
        *out_value = constant_element(x->op.constant, index);
        return true;
    }
    if (depth == 0 || x->input_count == 0 || x->source.tensor || x->op.kind == TZ_OP_BITCAST)
        return false;
    const edge *part = x->inputs;
    if (x->op.kind == TZ_OP_BROADCAST && type_elements(&part->tensor->type) == 1)
        return element_of(part->tensor, 0, depth - 1, out_value);
    if (x->op.kind == TZ_OP_RESHAPE || (x->op.kind == TZ_OP_CONCATENATE && *x->op.axis == 0)) {
        for (; index >= type_elements(&part->tensor->type); part++)
            index -= type_elements(&part->tensor->type);
        return element_of(part->tensor, index, depth - 1, out_value);
    }
    return op_is(x->op.kind, ELEMENTWISE) && computed_element(x, index, depth - 1, out_value);
}

tz_tensor *fold_sizes(tz_tensor *x) {
    if (x->trace || x->input_count == 0 || !dtype_is(x->type.dtype, BOOLS | INTEGERS) ||
        type_elements(&x->type) > MOST_SIZES)
        return x;
    int64_t elements[MOST_SIZES];
    for (int64_t i = 0; i < type_elements(&x->type); i++) {
        scalar value;
        if (!element_of(x, i, DEEPEST_FOLD, &value))
            return x;
        scalar_store(x->type.dtype, elements, i, value);
    }
    constant_attributes constant = {x->type.dtype, x->type.shape, {elements, type_bytes(&x->type)}};
    return primitive(&(operation){TZ_OP_CONSTANT, .constant = &constant}, NULL, 0);
}

/* {0} stands for the first of the values that follow the condition. */
static const char *filled_in(const import_site *site, const char *message) {
    text out = {.owner = site->work};
    for (const char *next = message; *next; next++) {
        size_t digits = *next == '{' ? strspn(next + 1, "0123456789") : 0;
        long position = digits > 0 && next[digits + 1] == '}' ? strtol(next + 1, NULL, 10) : site->count;
        if (position < site->count - 1) {
            text_print(&out, "%lld", (long long)known_integer(site->work, site->operands[position + 1]));
            next += digits + 1;
        } else {
            text_append(&out, next, 1);
        }
    }
    return text_string(&out);
}

void import_shape_assertion(import_site *site) {
    REQUIRE(site->count > 0 && type_equal(&site->operands[0]->type, &(tensor_type){TZ_BOOL, {0}}),
            "%s: its first operand should be a scalar of bool", site->name);
    const char *message = mlir_string(mlir_get(site->attributes, "error_message"));
    REQUIRE(*(const char *)known_elements(site->work, site->operands[0]).data, "%s",
            filled_in(site, message));
}

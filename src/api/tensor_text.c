/* A tensor's elements as text. */
#include "api/eval.h"
#include "base/c_locale.h"
#include "base/number.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* As in NumPy. */
enum { MOST_SHOWN = 1000, EDGE_ITEMS = 3 };

typedef struct printer {
    text out;
    tensor_type type;
    const void *data;
    int digits;
    bool summarizes;
} printer;

static short_text rounded(double value, int digits) {
    short_text out = {"nan"};
    if (!isnan(value))
        snprintf(out.chars, sizeof out.chars, "%.*g", digits, value);
    return out;
}

/* With the fewest digits that give the same number again. */
static short_text exact(double value, bool is_double) {
    for (int digits = is_double ? DBL_DIG : FLT_DIG; digits < DBL_DECIMAL_DIG; digits++) {
        short_text out = rounded(value, digits);
        if (value == (is_double ? strtod(out.chars, NULL) : strtof(out.chars, NULL)))
            return out;
    }
    return rounded(value, DBL_DECIMAL_DIG);
}

static void print_real(printer *to, double value, const char *plus) {
    short_text number =
        to->digits ? rounded(value, to->digits) : exact(value, dtype_part(to->type.dtype) == TZ_F64);
    text_print(&to->out, "%s%s", number.chars[0] == '-' ? "" : plus, number.chars);
}

static void print_element(printer *to, int64_t index) {
    tz_dtype dtype = to->type.dtype;
    scalar element = scalar_load(dtype, to->data, index);
    if (dtype == TZ_BOOL)
        text_print(&to->out, "%s", element.bits ? "true" : "false");
    else if (dtype_is(dtype, INTEGERS))
        text_print(&to->out, "%s", SCALAR_TEXT(dtype, element));
    else
        print_real(to, element.real, "");
    if (dtype_is(dtype, COMPLEXES)) {
        print_real(to, element.imaginary, "+");
        text_print(&to->out, "j");
    }
}

static void print_separator(printer *to, int depth) {
    if (depth + 1 == to->type.shape.count)
        text_print(&to->out, ", ");
    else
        text_print(&to->out, ",\n%*s", depth + 1, "");
}

/* `block` counts the subarrays of this depth that came before. */
static void print_block(printer *to, int depth, int64_t block) {
    if (depth == to->type.shape.count) {
        print_element(to, block);
        return;
    }
    int64_t size = to->type.shape.at[depth];
    text_print(&to->out, "[");
    for (int64_t i = 0; i < size; i++) {
        if (i > 0)
            print_separator(to, depth);
        if (to->summarizes && i == EDGE_ITEMS && i < size - EDGE_ITEMS) {
            text_print(&to->out, "...");
            print_separator(to, depth);
            i = size - EDGE_ITEMS;
        }
        print_block(to, depth + 1, block * size + i);
    }
    text_print(&to->out, "]");
}

static void restore_locale(void *users) {
    uselocale(users);
}

typedef struct printing {
    tz_tensor *tensor;
    const tz_text_options *options;
    const char **text;
} printing;

static void print_tensor(arena *work, void *data) {
    const printing *job = data;
    tz_text_options options;
    REQUIRE(job->text, "tensor_text: out_text is NULL");
    REQUIRE(options_read(&options, sizeof options, job->options), OPTIONS_REFUSED, "tensor_text");
    REQUIRE(options.digits >= 0 && options.digits <= DBL_DECIMAL_DIG,
            "tensor_text: it can show up to %d digits, not %d", DBL_DECIMAL_DIG, options.digits);
    const char *elements = evaluate_on_host(work, scope_context(NULL), "tensor_text", job->tensor);
    int64_t count = type_elements(&job->tensor->type);
    printer to = {{.owner = work},
                  job->tensor->type,
                  elements,
                  options.digits,
                  !options.complete && count > MOST_SHOWN};
    to.type.shape = count > 0 ? to.type.shape : TZ_DIMS(0);
    arena_defer(work, restore_locale, uselocale(c_locale()));
    print_block(&to, 0, 0);
    *job->text = scope_string(text_string(&to.out));
}

tz_status tz_tensor_text(tz_tensor *tensor, const tz_text_options *options, const char **out_text,
                         tz_error *error) {
    return attempt_in_scope(print_tensor, &(printing){tensor, options, out_text}, error);
}

/* JAX's export writes erfc, erf_inv and lgamma as formulas under selects, and a formula is often infinite
 * where it is not selected. In reverse, op by op, its zero cotangent would turn to NaN there. Going forward a
 * select just drops it, so the slope is found forward, and only the product with that is linear. */
#include "transform/jvp.h"

#include "base/map.h"

#include <math.h>
#include <stdlib.h>

/* The longest is the second derivative of erfc in f64. */
enum { FEWEST_OPS = 16, MOST_OPS = 2048 };

/* Simplifying lets the formulas go around a negation or a magnitude of their argument. */
static int without_sign(const txpr *source, int value) {
    int negated = txpr_operand_of(source, value, TZ_OP_NEG, 0);
    int inner = negated == ABSENT ? txpr_operand_of(source, value, TZ_OP_ABS, 0) : negated;
    return inner != ABSENT && dtype_is(txpr_type(source, inner)->dtype, REALS) ? inner : value;
}

/* Each of them begins by comparing |x| with one or with infinity. */
int piecewise_argument(const txpr *source, const instruction *select) {
    const instruction *test = txpr_match(source, select->operands[0], TZ_OP_COMPARE);
    int x = test ? txpr_operand_of(source, test->operands[0], TZ_OP_ABS, 0) : ABSENT;
    scalar bound;
    if (x == ABSENT || !dtype_is(txpr_type(source, x)->dtype, REALS) ||
        !type_equal(txpr_type(source, x), txpr_type(source, select->result)) ||
        !txpr_is_splat(source, test->operands[1], &bound) || (bound.real != 1 && bound.real != INFINITY))
        return ABSENT;
    return without_sign(source, without_sign(source, x));
}

static int by_number(const void *a, const void *b) {
    return *(const int *)a - *(const int *)b;
}

static bool is_plain(const txpr *source, const instruction *step) {
    jvp_rule *idiom = jvp_idiom(source, step);
    return op_is(step->op.kind, ELEMENTWISE) && (!idiom || idiom == jvp_piecewise);
}

/* The varying values from which the site's result is made, in order and with that last. There are none unless
 * all are elementwise in `x`. */
static int_array formula_values(const jvp_site *site, int x, map *places) {
    int_array values = {0};
    PUSH(site->work, values, site->step->result);
    for (int next = 0; next < values.count; next++) {
        const instruction *step = txpr_producer(site->source, values.at[next]);
        if (!step || !is_plain(site->source, step) || values.count > MOST_OPS)
            return (int_array){0};
        for (int i = 0; i < step->operand_count; i++) {
            int operand = step->operands[i];
            int *place = map_slot(places, &operand, sizeof operand);
            if (operand != x && site->values[operand].tangent && *place == ABSENT)
                *place = PUSH(site->work, values, operand);
        }
    }
    qsort(values.at, (size_t)values.count, sizeof *values.at, by_number);
    for (int i = 0; i < values.count; i++)
        *map_slot(places, &values.at[i], sizeof values.at[i]) = i;
    return values;
}

static tz_tensor *forward_slope(const jvp_site *site, int x, int_array values, map *places) {
    dual unit = {site->values[x].primal, full_like(site->values[x].primal, 1)};
    dual *found = NEW(site->work, dual, values.count);
    for (int next = 0; next < values.count; next++) {
        const instruction *step = txpr_producer(site->source, values.at[next]);
        dual *operands = NEW(site->work, dual, step->operand_count);
        for (int i = 0; i < step->operand_count; i++) {
            int operand = step->operands[i];
            int place = map_get(places, &operand, sizeof operand);
            operands[i] = operand == x ? unit : place == ABSENT ? site->values[operand] : found[place];
        }
        found[next] = jvp_apply(site->work, &step->op, operands, step->operand_count);
    }
    return tangent_or_zeros(found[values.count - 1]);
}

void jvp_piecewise(const jvp_site *site) {
    int x = piecewise_argument(site->source, site->step);
    map places = {.owner = site->work};
    int_array values = site->values[x].tangent ? formula_values(site, x, &places) : (int_array){0};
    if (values.count < FEWEST_OPS)
        jvp_linear(site);
    else
        site->results[0].tangent = tz_mul(site->values[x].tangent, forward_slope(site, x, values, &places));
}

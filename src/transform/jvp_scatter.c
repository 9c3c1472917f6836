/* The derivatives of the scatters that JAX has: set, add, subtract, multiply, maximum and minimum. What is
 * gathered for an update that is out of range is never used, because scattering drops it again. */
#include "transform/jvp.h"

static tz_tensor *scatter(const jvp_site *site, tz_op_kind combiner, tz_tensor *into, tz_tensor *updates) {
    return primitive_combining((operation){TZ_OP_SCATTER, .indexing = site->op->indexing}, combiner,
                               TENSORS(into, site->operands[1].primal, updates));
}

/* For each update, the element of `x` that it meets. */
static tz_tensor *gather(const jvp_site *site, tz_tensor *x) {
    return primitive(&(operation){TZ_OP_GATHER, .indexing = site->op->indexing},
                     TENSORS(x, site->operands[1].primal));
}

static tz_tensor *masked(tz_tensor *mask, tz_tensor *x) {
    return x ? tz_select(mask, x, tz_scalar(0)) : NULL;
}

/* Either may be NULL. */
static tz_tensor *plus_scattered(const jvp_site *site, tz_tensor *x, tz_tensor *updates) {
    return updates ? scatter(site, TZ_OP_ADD, x ? x : full_like(site->results[0].primal, 0), updates) : x;
}

/* Tied extremes share the derivative equally. */
static tz_tensor *tangent_of_extreme(const jvp_site *site, dual x, dual updates) {
    tz_tensor *y = site->results[0].primal;
    tz_tensor *stays = tz_equal(x.primal, y);
    tz_tensor *wins = tz_equal(updates.primal, gather(site, y));
    tz_tensor *ties = plus_scattered(site, convert_to(stays, y->type.dtype), convert_to(wins, y->type.dtype));
    return tz_div(plus_scattered(site, masked(stays, x.tangent), masked(wins, updates.tangent)),
                  one_for_zero(ties));
}

/* For each update, the product of all else that meets in its place. Zeros are counted apart, since they
 * cannot be divided out. A lone zero stays as a factor, which keeps the second derivative right. */
static tz_tensor *other_factors(const jvp_site *site, tz_tensor *x, tz_tensor *updates) {
    tz_tensor *is_zero = tz_equal(updates, tz_scalar(0));
    tz_tensor *nonzero = tz_select(is_zero, tz_scalar(1), updates);
    tz_tensor *product = tz_div(gather(site, scatter(site, TZ_OP_MUL, x, nonzero)), nonzero);
    tz_tensor *own[] = {convert_to(is_zero, TZ_I32), tz_select(is_zero, updates, tz_scalar(0))};
    tz_tensor *others[2];
    for (int i = 0; i < 2; i++)
        others[i] = tz_sub(
            gather(site, scatter(site, TZ_OP_ADD, tz_zeros(own[i]->type.dtype, x->type.shape), own[i])),
            own[i]);
    return tz_select(tz_equal(others[0], tz_integer(0)), product,
                     masked(tz_equal(others[0], tz_integer(1)), tz_mul(product, others[1])));
}

static tz_tensor *tangent_of_product(const jvp_site *site, dual x, dual updates) {
    tz_tensor *factors = scatter(site, TZ_OP_MUL, full_like(x.primal, 1), updates.primal);
    return plus_scattered(
        site, x.tangent ? tz_mul(x.tangent, factors) : NULL,
        updates.tangent ? tz_mul(updates.tangent, other_factors(site, x.primal, updates.primal)) : NULL);
}

static bool subtracts(const txpr *region) {
    return region->outputs.count == 1 &&
           txpr_operand_of(region, region->outputs.at[0], TZ_OP_SUB, 0) == region->inputs.at[0] &&
           txpr_operand_of(region, region->outputs.at[0], TZ_OP_SUB, 1) == region->inputs.at[1];
}

void jvp_scatter(const jvp_site *site) {
    tz_op_kind combiner = combiner_kind(site->op->regions[0]);
    dual x = site->operands[0];
    dual updates = site->operands[2];
    tz_tensor **tangent = &site->results[0].tangent;
    if (combiner == TZ_OP_PARAMETER)
        jvp_linear(site);
    else if (combiner == TZ_OP_ADD)
        *tangent = plus_scattered(site, x.tangent, updates.tangent);
    else if (combiner == TZ_OP_MAX || combiner == TZ_OP_MIN)
        *tangent = tangent_of_extreme(site, x, updates);
    else if (combiner == TZ_OP_MUL)
        *tangent = tangent_of_product(site, x, updates);
    else if (subtracts(site->op->regions[0]))
        *tangent = plus_scattered(site, x.tangent, updates.tangent ? tz_neg(updates.tangent) : NULL);
    else
        fail(TZ_UNSUPPORTED,
             "scatter: it has a derivative only where it sets, adds, subtracts, multiplies, or "
             "takes a maximum or a minimum");
}

/* Export erases JAX's custom derivatives. These rules give back those of idioms that can still be told. */
#include "transform/jvp.h"

/* Taken op by op, the kinks of the maximum and of |a - b| would not cancel at a tie, as in softplus(0). */
static void jvp_logaddexp(const jvp_site *site) {
    const instruction *maximum = match_logaddexp(site->source, site->step->result);
    dual a = site->values[maximum->operands[0]];
    dual b = site->values[maximum->operands[1]];
    site->results[0].tangent =
        add_tangents(a.tangent ? tz_mul(a.tangent, tz_sigmoid(tz_sub(a.primal, b.primal))) : NULL,
                     b.tangent ? tz_mul(b.tangent, tz_sigmoid(tz_sub(b.primal, a.primal))) : NULL);
}

jvp_rule *jvp_idiom(const txpr *source, const instruction *step) {
    if (step->op.kind == TZ_OP_ADD && match_logaddexp(source, step->result))
        return jvp_logaddexp;
    return NULL;
}

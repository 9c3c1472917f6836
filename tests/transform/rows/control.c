/* Branches, loops, checkpoints and custom derivatives, alone and inside each other. */
#include "transform/row.h"

#define SCAN(...) (&(tz_scan_options){.size = sizeof(tz_scan_options), __VA_ARGS__})

static tz_tensor *total(tz_tensor *x) {
    return tz_sum(x, NONE, false);
}

CALLBACK(root) {
    OUT("y", tz_mul(tz_sqrt(IN("x")), IN("w")));
}

CALLBACK(wave) {
    OUT("y", tz_sin(tz_mul(IN("x"), IN("w"))));
}

CALLBACK(captured) {
    OUT("y", tz_square(user));
}

/* The branch that is not taken would give NaN. */
static tz_tensor *guarded_root(tz_tensor *x, tz_tensor *w) {
    return tz_get(tz_cond(tz_greater(x, tz_scalar(0.505)), FUNCTION(root), FUNCTION(wave),
                          SET("x", tz_sub(x, tz_scalar(0.505)), "w", w)),
                  "y");
}

static tz_tensor *three_ways(tz_tensor *x, tz_tensor *w, tz_tensor *index) {
    tz_function *branches[] = {FUNCTION(root), CLOSURE(captured, w), FUNCTION(wave)};
    return tz_get(tz_switch(index, branches, 3, SET("x", x, "w", w)), "y");
}

/* A recurrent cell, which captures its weights. */
CALLBACK(cell) {
    tz_tensor *next = tz_tanh(tz_add(tz_matmul(IN("h"), tz_exp(user)), IN("x")));
    OUT("h", next);
    OUT("y", tz_mul(next, total(IN("x"))));
    OUT("sign", tz_greater(next, tz_scalar(0)));
}

static tz_tensor *recurrence(tz_tensor *h, tz_tensor *x, tz_tensor *w, bool backward) {
    tz_set *last = tz_scan(CLOSURE(cell, w), SET("h", h), SET("x", x), SCAN(.backward = backward));
    return tz_add(tz_get(last, "h"), tz_get(last, "y"));
}

/* A derivative takes three trips to get from the first carry to the last. */
CALLBACK(relay) {
    OUT("third", tz_mul(IN("second"), IN("third")));
    OUT("second", tz_sin(IN("first")));
    OUT("first", tz_mul(IN("first"), IN("w")));
    OUT("time", tz_add(IN("time"), tz_sqrt(IN("time"))));
}

static tz_tensor *relayed(tz_tensor *w, tz_tensor *end) {
    tz_tensor *one = tz_full(TZ_F64, NONE, 1);
    tz_set *state = SET("first", one, "second", one, "third", one, "time", tz_zeros(TZ_F64, NONE), "w", w);
    tz_set *last = tz_for("i", tz_integer(1), end, FUNCTION(relay), state);
    return tz_add(tz_get(last, "third"), tz_get(last, "time"));
}

CALLBACK(look_up) {
    tz_tensor *entry = tz_gather(IN("table"), tz_rem(IN("i"), tz_integer(3)), 0);
    OUT("x",
        tz_scatter_set(IN("x"), tz_rem(IN("i"), tz_integer(2)), total(tz_sin(tz_mul(IN("x"), entry))), 0));
}

static tz_tensor *looked_up(tz_tensor *x, tz_tensor *table, tz_tensor *end) {
    return tz_get(tz_for("i", tz_integer(2), end, FUNCTION(look_up), SET("x", x, "table", table)), "x");
}

CALLBACK(is_small) {
    OUT("more", tz_less(total(IN("x")), tz_scalar(5)));
}

/* One trip too many would give NaN. */
CALLBACK(grow) {
    tz_tensor *room = tz_sqrt(tz_sub(tz_scalar(5), total(IN("x"))));
    OUT("x", tz_add(tz_mul(IN("x"), tz_add(user, tz_scalar(1))), tz_mul(room, tz_scalar(0.001))));
}

static tz_tensor *grown(tz_tensor *x, tz_tensor *rate) {
    return tz_get(tz_while(FUNCTION(is_small), CLOSURE(grow, rate), SET("x", x)), "x");
}

CALLBACK(grow_and_choose) {
    tz_tensor *chosen = guarded_root(IN("x"), IN("h"));
    OUT("h", tz_mul(grown(tz_add(tz_square(chosen), tz_scalar(1)), user), tz_scalar(0.1)));
}

static tz_tensor *nested(tz_tensor *h, tz_tensor *x, tz_tensor *rate) {
    return tz_get(tz_scan(CLOSURE(grow_and_choose, rate), SET("h", h), SET("x", x), NULL), "h");
}

CALLBACK(inner_scan) {
    OUT("h", tz_mean(recurrence(IN("h"), IN("x"), user, false), TZ_DIMS(0), false));
}

static tz_tensor *scan_of_scans(tz_tensor *h, tz_tensor *x, tz_tensor *w, bool checkpoints) {
    tz_function *body = CLOSURE(inner_scan, w);
    return tz_get(tz_scan(checkpoints ? tz_checkpoint(body) : body, SET("h", h), SET("x", x), NULL), "h");
}

/* Only a rule gives it a derivative by its inputs. */
CALLBACK(opaque_product) {
    OUT("y", tz_add(tz_stop_gradient(tz_mul(tz_exp(IN("x")), IN("w"))), tz_sin(user)));
    OUT("count", tz_full(TZ_I32, NONE, 2));
}

CALLBACK(scale_tangent) {
    OUT("y", tz_mul(IN("t"), tz_exp(IN("x"))));
}

/* Its tangent goes through a branch. */
CALLBACK(product_forward) {
    tz_set *inputs =
        SET("x", IN("input.x"), "t", tz_add(tz_mul(IN("tangent.x"), IN("input.w")), IN("tangent.w")));
    tz_put_group(out, NULL,
                 tz_cond(tz_less(IN("input.w"), tz_scalar(0)), FUNCTION(scale_tangent),
                         FUNCTION(scale_tangent), inputs));
}

CALLBACK(product_back) {
    tz_tensor *weighted = tz_mul(IN("cotangent.y"), tz_exp(IN("input.x")));
    OUT("x", tz_mul(IN("cotangent.y"), tz_sub(IN("output.y"), tz_sin(user))));
    OUT("w", total(weighted));
}

static tz_tensor *by_jvp(tz_tensor *x, tz_tensor *w, tz_tensor *offset) {
    return APPLY(tz_custom_jvp(CLOSURE(opaque_product, offset), FUNCTION(product_forward)), "y", "x", x, "w",
                 w);
}

static tz_tensor *by_vjp(tz_tensor *x, tz_tensor *w, tz_tensor *offset) {
    return APPLY(tz_custom_vjp(CLOSURE(opaque_product, offset), CLOSURE(product_back, offset)), "y", "x", x,
                 "w", w);
}

CALLBACK(custom_step) {
    OUT("x", tz_tanh(by_vjp(by_jvp(IN("x"), IN("w"), IN("w")), IN("w"), tz_zeros(TZ_F64, NONE))));
}

static tz_tensor *custom_in_scan(tz_tensor *x, tz_tensor *w) {
    return tz_get(tz_scan(FUNCTION(custom_step), SET("x", x), SET("w", w), NULL), "x");
}

/* clang-format off */
ROW(cond,        guarded_root(a, b), ANY, "f64[] 0.5", "f64[3]")
ROW(other_cond,  guarded_root(a, b), ANY, "f64[] 1.5", "f64[3]")
ROW(switch_low,  three_ways(a, b, c), POSITIVE, "f64[2]", "f64[2]", "i32[] -1")
ROW(switch_high, three_ways(a, b, c), POSITIVE, "f64[2]", "f64[2]", "u8[] 1")

ROW(scan,          recurrence(a, b, c, false), SMALL, "f64[2]", "f64[4,2]", "f64[2,2]")
ROW(scan_backward, recurrence(a, b, c, true), SMALL, "f64[2]", "f64[3,2]", "f64[2,2]")
ROW(scan_once,     recurrence(a, b, c, false), SMALL, "f64[2]", "f64[1,2]", "f64[2,2]")
ROW(scan_never,    tz_get(tz_scan(CLOSURE(cell, c), SET("h", a), SET("x", b), NULL), "h"),
    SMALL, "f64[2]", "f64[0,2]", "f64[2,2]")
ROW(complex_scan,  tz_get(tz_scan(FUNCTION(wave), SET("x", a), SET("w", b), NULL), "y"), SMALL, "c128[]", "c128[3]")
ROW(fixed_relay,   relayed(a, tz_integer(6)), POSITIVE, "f64[] 1.2")
ROW(open_relay,    relayed(a, b), POSITIVE, "f64[] 1.2", "i32[] 5")
ROW(fixed_table,   looked_up(a, b, tz_integer(7)), SMALL, "f64[2]", "f64[3,2]")
ROW(open_table,    looked_up(a, b, c), SMALL, "f64[2]", "f64[3,2]", "i64[] 6")
ROW(open_empty,    looked_up(a, b, c), SMALL, "f64[2]", "f64[3,2]", "i64[] 1")
ROW(short_while,   grown(a, b), POSITIVE, "f64[2] 1.3 1.19", "f64[] 0.25")
ROW(long_while,    grown(a, tz_mul(b, tz_scalar(0.01))), POSITIVE, "f64[2] 0.8 0.7", "f64[] 1.1")
ROW(nested,        nested(a, b, c), POSITIVE, "f64[] 0.7", "f64[2] 0.3 0.9", "f64[] 0.41")
ROW(scan_of_scans, scan_of_scans(a, b, c, false), SMALL, "f64[2]", "f64[2,3,2]", "f64[2,2]")
ROW(checkpointed_scans, scan_of_scans(a, b, c, true), SMALL, "f64[2]", "f64[2,3,2]", "f64[2,2]")

ROW(checkpoint,     APPLY(tz_checkpoint(FUNCTION(wave)), "y", "x", a, "w", b), ANY, "f64[3]", "f64[]")
ROW(custom_jvp,     by_jvp(a, b, c), SMALL, "f64[3]", "f64[]", "f64[3]")
ROW(custom_vjp,     by_vjp(a, b, c), SMALL, "f64[3]", "f64[]", "f64[3]")
ROW(custom_in_scan, custom_in_scan(a, b), SMALL, "f64[2]", "f64[3]")
/* clang-format on */

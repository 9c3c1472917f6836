/* Applies the ops of ops.c, with their first and second derivatives, to a batch. */
#include "support/basics.h"

#include <stdio.h>

static void mish(const tz_set *in, tz_set *out, void *user) {
    tz_put(out, "y", tz_op_apply("mish", (tz_tensor *[]){tz_get(in, "x")}, 1));
}

static void digamma(const tz_set *in, tz_set *out, void *user) {
    tz_put(out, "y", tz_op_apply("digamma", (tz_tensor *[]){tz_get(in, "x")}, 1));
}

static void kepler(const tz_set *in, tz_set *out, void *user) {
    tz_put(out, "y", tz_op_apply("kepler", (tz_tensor *[]){tz_get(in, "x"), tz_scalar(0.5)}, 2));
}

static void print_derivatives(tz_function *function, const tz_set *batch) {
    for (int order = 0; order < 3; order++) {
        double y[3];
        tz_set *out = tz_function_apply(tz_vmap(function, "x", NULL), batch);
        check(tz_read(tz_set_tensor(out, 0), y, sizeof y, &last_error));
        printf("%-20s %9.5f %9.5f %9.5f\n", tz_function_name(function), y[0], y[1], y[2]);
        function = tz_grad(function, "x");
    }
}

int main(void) {
    tz_scope_begin(NULL);
    tz_set *batch = tz_set_new();
    tz_put(batch, "x", tz_constant(TZ_F64, TZ_DIMS(3), (double[]){0.5, 1, 2}));
    print_derivatives(tz_function_new("mish", mish, NULL, NULL), batch);
    print_derivatives(tz_function_new("digamma", digamma, NULL, NULL), batch);
    print_derivatives(tz_function_new("kepler", kepler, NULL, NULL), batch);
    tz_scope_end();
    return 0;
}

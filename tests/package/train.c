/* Fits a line to four points, and fails unless the loss falls. */
#include <tenzr/tenzr.h>

#include <stdio.h>

static void loss(const tz_set *in, tz_set *out, void *user) {
    (void)user;
    tz_tensor *x = tz_constant(TZ_F32, TZ_DIMS(4), (float[]){-1, 0, 1, 2});
    tz_tensor *y = tz_constant(TZ_F32, TZ_DIMS(4), (float[]){-1, 1, 3, 5});
    tz_tensor *line = tz_add(tz_mul(tz_get(in, "parameters.slope"), x), tz_get(in, "parameters.offset"));
    tz_put(out, "loss", tz_mean(tz_square(tz_sub(line, y)), TZ_NO_DIMS, false));
}

static void step(const tz_set *in, tz_set *out, void *loss_and_gradient) {
    tz_set *results = tz_function_apply(loss_and_gradient, in);
    tz_put_group(out, NULL,
                 tz_sgd_update(in, tz_get_group(results, "grad.parameters"), tz_scalar(0.1), NULL));
    tz_put(out, "loss", tz_get(results, "loss"));
}

static tz_status train(double *out_losses, int steps, tz_error *error) {
    tz_set *parameters = tz_set_new();
    tz_put(parameters, "slope", tz_zeros(TZ_F32, TZ_NO_DIMS));
    tz_put(parameters, "offset", tz_zeros(TZ_F32, TZ_NO_DIMS));
    tz_set *state = tz_sgd_init(parameters, NULL);
    tz_function *loss_and_gradient =
        tz_value_and_grad(tz_function_new("loss", loss, NULL, NULL), "parameters");
    tz_function *update = tz_function_new("step", step, loss_and_gradient, NULL);
    tz_status status = TZ_OK;
    for (int i = 0; i < steps && status == TZ_OK; i++) {
        status = tz_function_call(update, state, state, error);
        if (status == TZ_OK)
            status = tz_item(tz_get(state, "loss"), &out_losses[i], error);
    }
    return status;
}

int main(void) {
    enum { STEPS = 100 };
    double losses[STEPS];
    tz_error error;
    tz_scope_begin(NULL);
    tz_status status = train(losses, STEPS, &error);
    tz_scope_end();
    if (status != TZ_OK) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    printf("The loss went from %g to %g\n", losses[0], losses[STEPS - 1]);
    return losses[0] == 9 && losses[STEPS - 1] < 1e-6 ? 0 : 1;
}

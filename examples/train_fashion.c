/* Trains a small neural network on Fashion-MNIST with Adam.
 *
 * Usage: train_fashion [FOLDER]
 */
#include "support/basics.h"
#include "support/fashion_data.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { HIDDEN = 256, BATCH = 128, EPOCHS = 6 };
static const double FIRST_RATE = 2e-3;

/* The model. Nothing here computes: each call adds to a graph, and any error travels along it. */

static tz_set *layer_new(tz_tensor *key, int64_t inputs, int64_t outputs) {
    tz_set *layer = tz_set_new();
    tz_put(layer, "weights", tz_random_weights(key, TZ_F32, TZ_DIMS(inputs, outputs), TZ_HE_NORMAL));
    tz_put(layer, "bias", tz_zeros(TZ_F32, TZ_DIMS(outputs)));
    return layer;
}

static tz_tensor *dense(const tz_set *layer, tz_tensor *x) {
    return tz_linear(x, tz_get(layer, "weights"), tz_get(layer, "bias"));
}

static tz_tensor *predict(const tz_set *parameters, tz_tensor *images) {
    tz_tensor *pixels = tz_mul(images, tz_scalar(1.0 / 255));
    return dense(tz_get_group(parameters, "output"),
                 tz_relu(dense(tz_get_group(parameters, "hidden"), pixels)));
}

static void loss(const tz_set *in, tz_set *out, void *examples) {
    tz_tensor *images = tz_gather(tz_get(examples, "images"), tz_get(in, "rows"), 0);
    tz_tensor *labels = tz_gather(tz_get(examples, "labels"), tz_get(in, "rows"), 0);
    tz_put(out, "loss", tz_cross_entropy(predict(tz_get_group(in, "parameters"), images), labels));
}

/* One step of training. It is traced once, and becomes one program. */
static void step(const tz_set *in, tz_set *out, void *loss_and_gradients) {
    tz_set *batch = tz_set_new();
    tz_put_group(batch, "parameters", tz_get_group(in, "state.parameters"));
    tz_put(batch, "rows",
           tz_dynamic_slice(tz_get(in, "order"), (tz_tensor *[]){tz_get(in, "first")}, 1, TZ_DIMS(BATCH)));
    tz_set *found = tz_function_apply(loss_and_gradients, batch);
    tz_put_group(out, "state",
                 tz_adam_update(tz_get_group(in, "state"), tz_get_group(found, "grad.parameters"),
                                tz_get(in, "rate"), NULL));
    tz_put(out, "losses", tz_add(tz_get(in, "losses"), tz_get(found, "loss")));
}

/* The training loop. */

/* Returns the mean loss. The step reads `run`, and writes its results back over it. */
static double train_epoch(tz_function *train_step, tz_set *run, int64_t examples, int epoch) {
    int64_t batches = examples / BATCH;
    tz_put(run, "order", tz_random_permutation(tz_random_key(100 + (uint64_t)epoch), examples));
    tz_put(run, "losses", tz_zeros(TZ_F32, TZ_NO_DIMS));
    for (int64_t batch = 0; batch < batches; batch++) {
        double progress = (epoch + (double)batch / (double)batches) / EPOCHS;
        tz_scope_begin(NULL);
        tz_put(run, "first", tz_integer(batch * BATCH));
        tz_put(run, "rate", tz_scalar(FIRST_RATE * (1 - progress)));
        check(tz_function_call(train_step, run, run, &last_error));
        tz_scope_end();
    }
    return item(tz_get(run, "losses")) / (double)batches;
}

static tz_set *train(tz_set *examples) {
    tz_set *parameters = tz_set_new();
    tz_put_group(parameters, "hidden", layer_new(tz_random_key(1), PIXELS, HIDDEN));
    tz_put_group(parameters, "output", layer_new(tz_random_key(2), HIDDEN, CLASSES));
    tz_set *run = tz_set_new();
    tz_put_group(run, "state", tz_adam_init(parameters));

    tz_function *gradients = tz_value_and_grad(tz_function_new("loss", loss, examples, NULL), "parameters");
    tz_function *train_step = tz_function_donating(tz_function_new("step", step, gradients, NULL), "state");
    double start = seconds();
    for (int epoch = 0; epoch < EPOCHS; epoch++) {
        double mean_loss =
            train_epoch(train_step, run, tz_tensor_elements(tz_get(examples, "labels")), epoch);
        printf("epoch %d/%d   loss %.4f   %.2f s\n", epoch + 1, EPOCHS, mean_loss, seconds() - start);
        fflush(stdout);
    }
    return tz_get_group(run, "state.parameters");
}

static void log_step(void *user, const char *line) {
    (void)user;
    if (strstr(line, "\"step\""))
        printf("%.*s\n", (int)strcspn(line, ":"), line);
}

int main(int argument_count, char **arguments) {
    const char *folder = argument_count > 1 ? arguments[1] : DEBIAN_FOLDER;
    tz_context *context = NULL;
    check(tz_context_create(
        &(tz_context_options){sizeof(tz_context_options), .no_fallback = true, .log = log_step}, &context,
        &last_error));
    tz_scope_begin(context);
    tz_set *training = tz_set_new();
    tz_set *test = tz_set_new();
    bool has_data = fashion_read(folder, "train", training) && fashion_read(folder, "t10k", test);
    if (has_data) {
        printf("training on %d threads, with %s\n", tz_context_threads(context), tz_context_isa(context));
        tz_tensor *guesses = tz_argmax(predict(train(training), tz_get(test, "images")), -1, false);
        printf("test accuracy: %.4f\n",
               item(tz_mean(tz_equal(guesses, tz_get(test, "labels")), TZ_NO_DIMS, false)));
    }
    tz_scope_end();
    tz_context_release(context);
    return has_data ? EXIT_SUCCESS : EXIT_FAILURE;
}

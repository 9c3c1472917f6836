/* Trains a convolutional network on Fashion-MNIST, with batch norm and AdamW.
 *
 * Usage: train_convnet [FOLDER]
 */
#include "support/basics.h"
#include "support/fashion_data.h"

#include <stdio.h>
#include <stdlib.h>

enum { NARROW = 16, WIDE = 32, HIDDEN = 128, BATCH = 100, EPOCHS = 2 };
static const tz_adam_options ADAMW = {sizeof ADAMW, .weight_decay = 0.1, .exempt_vectors = true};

/* The model. */

typedef struct network {
    tz_set *parameters;
    tz_set *statistics; /* of the batch norms, which training updates */
    bool is_training;
} network;

static void add_layer(const network *net, const char *name, uint64_t seed, tz_dims shape, bool has_norm) {
    int64_t features = shape.at[shape.count - 1];
    tz_set *layer = tz_set_new();
    tz_put(layer, "weights", tz_random_weights(tz_random_key(seed), TZ_F32, shape, TZ_LECUN_NORMAL));
    tz_put(layer, "bias", tz_zeros(TZ_F32, TZ_DIMS(features)));
    if (has_norm) {
        tz_put(layer, "scale", tz_full(TZ_F32, TZ_DIMS(features), 1));
        tz_put_group(net->statistics, name, tz_batch_norm_init(features));
    }
    tz_put_group(net->parameters, name, layer);
}

static network network_new(void) {
    network net = {tz_set_new(), tz_set_new(), true};
    add_layer(&net, "first", 1, TZ_DIMS(3, 3, 1, NARROW), true);
    add_layer(&net, "second", 2, TZ_DIMS(3, 3, NARROW, WIDE), true);
    add_layer(&net, "hidden", 3, TZ_DIMS(PIXELS / 16L * WIDE, HIDDEN), false);
    add_layer(&net, "output", 4, TZ_DIMS(HIDDEN, CLASSES), false);
    return net;
}

/* Pooling comes first, which leaves the norm a quarter of the work. */
static tz_tensor *stage(const network *net, const char *name, tz_tensor *x) {
    tz_set *layer = tz_get_group(net->parameters, name);
    tz_set *statistics = tz_get_group(net->statistics, name);
    tz_tensor *scale = tz_get(layer, "scale");
    tz_tensor *bias = tz_get(layer, "bias");
    x = tz_convolution_layer(x, tz_get(layer, "weights"), NULL, TZ_PADDING_SAME, NULL);
    x = tz_max_pool(x, TZ_DIMS(2, 2), TZ_NO_DIMS, TZ_PADDING_VALID);
    x = net->is_training ? tz_batch_norm_training(x, scale, bias, statistics, NULL)
                         : tz_batch_norm(x, scale, bias, statistics, NULL);
    tz_put_group(net->statistics, name, statistics);
    return tz_relu(x);
}

static tz_tensor *dense(const network *net, const char *name, tz_tensor *x) {
    tz_set *layer = tz_get_group(net->parameters, name);
    return tz_linear(x, tz_get(layer, "weights"), tz_get(layer, "bias"));
}

static tz_tensor *predict(const network *net, tz_tensor *images) {
    tz_tensor *x = tz_reshape(tz_mul(images, tz_scalar(1.0 / 255)), TZ_DIMS(-1, SIDE, SIDE, 1));
    x = stage(net, "second", stage(net, "first", x));
    x = tz_reshape(x, TZ_DIMS(tz_tensor_shape(x).at[0], -1));
    return dense(net, "output", tz_relu(dense(net, "hidden", x)));
}

static network network_in(const tz_set *run, bool is_training) {
    return (network){tz_get_group(run, "state.parameters"), tz_get_group(run, "statistics"), is_training};
}

/* Training. An epoch takes a batch from each row of "order". */

static void loss(const tz_set *in, tz_set *out, void *examples) {
    network net = network_in(in, true);
    tz_tensor *order = tz_get(in, "order");
    tz_tensor *rows =
        tz_gather(order, tz_rem(tz_get(in, "state.step"), tz_integer(tz_tensor_shape(order).at[0])), 0);
    tz_tensor *logits = predict(&net, tz_gather(tz_get(examples, "images"), rows, 0));
    tz_put(out, "loss", tz_cross_entropy(logits, tz_gather(tz_get(examples, "labels"), rows, 0)));
    tz_put_group(out, "statistics", net.statistics);
}

static void step(const tz_set *in, tz_set *out, void *loss_and_gradients) {
    int64_t steps = EPOCHS * tz_tensor_shape(tz_get(in, "order")).at[0];
    tz_schedule schedule = {sizeof schedule, .peak = 4e-3, .warmup_steps = steps / 10,
                            .decay = TZ_DECAY_LINEAR, .total_steps = steps};
    tz_set *found = tz_function_apply(loss_and_gradients, in);
    tz_put_group(out, "state",
                 tz_adam_update(tz_get_group(in, "state"), tz_get_group(found, "grad.state.parameters"),
                                tz_learning_rate(tz_get(in, "state.step"), &schedule), &ADAMW));
    tz_put_group(out, "statistics", tz_get_group(found, "statistics"));
    tz_put(out, "losses", tz_add(tz_get(in, "losses"), tz_get(found, "loss")));
}

static network train(tz_set *examples) {
    network net = network_new();
    tz_set *run = tz_set_new();
    tz_put_group(run, "state", tz_adam_init(net.parameters, NULL));
    tz_put_group(run, "statistics", net.statistics);
    tz_function *gradients =
        tz_value_and_grad(tz_function_new("loss", loss, examples, NULL), "state.parameters");
    tz_function *train_step = tz_function_donating(tz_function_new("step", step, gradients, NULL), "state");

    int64_t count = tz_tensor_elements(tz_get(examples, "labels"));
    int64_t batches = (count + BATCH - 1) / BATCH;
    double start = seconds();
    for (int epoch = 1; epoch <= EPOCHS; epoch++) {
        tz_tensor *shuffled = tz_random_permutation(tz_random_key(100 + (uint64_t)epoch), batches * BATCH);
        tz_put(run, "order", tz_reshape(tz_rem(shuffled, tz_integer(count)), TZ_DIMS(batches, BATCH)));
        tz_put(run, "losses", tz_zeros(TZ_F32, TZ_NO_DIMS));
        for (int64_t batch = 0; batch < batches; batch++)
            check(tz_function_call(train_step, run, run, &last_error));
        printf("epoch %d/%d   loss %.4f   %.1f s\n", epoch, EPOCHS,
               item(tz_get(run, "losses")) / (double)batches, seconds() - start);
        fflush(stdout);
    }
    return network_in(run, false);
}

int main(int argument_count, char **arguments) {
    const char *folder = argument_count > 1 ? arguments[1] : DEBIAN_FOLDER;
    tz_scope_begin(NULL);
    tz_set *training = tz_set_new();
    tz_set *test = tz_set_new();
    bool has_data = fashion_read(folder, "train", training) && fashion_read(folder, "t10k", test);
    if (has_data) {
        network net = train(training);
        tz_tensor *guesses = tz_argmax(predict(&net, tz_get(test, "images")), -1, false);
        printf("test accuracy: %.4f\n",
               item(tz_mean(tz_equal(guesses, tz_get(test, "labels")), TZ_NO_DIMS, false)));
    }
    tz_scope_end();
    return has_data ? EXIT_SUCCESS : EXIT_FAILURE;
}

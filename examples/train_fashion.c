/* Trains a small neural network on Fashion-MNIST with Adam.
 *
 * Usage: train_fashion [--backend pjrt:PLUGIN.so [--plugin-options LIST] [--mesh data=COUNT]] [FOLDER]
 *        mpirun -n COUNT train_fashion --mpi [FOLDER]
 */
#include "support/basics.h"
#include "support/fashion_data.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tenzr/mpi.h>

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
    /* On a mesh, each device takes its part of the batch. */
    check(tz_tensor_set_sharding(images, (const char *[]){"data", NULL}, 2, &last_error));
    tz_put(out, "loss", tz_cross_entropy(predict(tz_get_group(in, "parameters"), images), labels));
}

/* Under MPI each replica has its part of the batch. With one replica this does nothing. */
static tz_set *mean_of_replicas(const tz_set *own) {
    tz_set *means = tz_set_new();
    for (int i = 0; i < tz_set_count(own); i++)
        tz_put(means, tz_set_name(own, i),
               tz_div(tz_all_reduce(tz_set_tensor(own, i), TZ_OP_ADD), tz_integer(tz_replica_count())));
    check(tz_set_status(own, &last_error));
    return means;
}

/* One step of training. It is traced once, and becomes one program. */
static void step(const tz_set *in, tz_set *out, void *loss_and_gradients) {
    int share = BATCH / tz_replica_count();
    tz_tensor *first = tz_add(tz_get(in, "first"), tz_mul(tz_replica_id(), tz_integer(share)));
    tz_set *batch = tz_set_new();
    tz_put_group(batch, "parameters", tz_get_group(in, "state.parameters"));
    tz_put(batch, "rows", tz_dynamic_slice(tz_get(in, "order"), &first, 1, TZ_DIMS(share)));
    tz_set *found = mean_of_replicas(tz_function_apply(loss_and_gradients, batch));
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
    tz_put_group(run, "state", tz_adam_init(parameters, NULL));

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

static void log_step(const char *line, void *user) {
    (void)user;
    if (strstr(line, "\"step\""))
        printf("%.*s\n", (int)strcspn(line, ":"), line);
}

static tz_communicator *world;

#ifdef TENZR_HAS_MPI
static void leave_world(void) {
    tz_mpi_close(world);
}

static void join_world(void) {
    check(tz_mpi_open(NULL, &world, &last_error));
    if (BATCH % world->replicas != 0)
        quit("a batch of %d does not divide among %d processes", BATCH, world->replicas);
    if (world->replica > 0 && !freopen("/dev/null", "w", stdout))
        quit("cannot silence replica %d", world->replica);
}
#else
static void leave_world(void) {
}

static void join_world(void) {
    quit("--mpi needs the build that `make mpi` gives");
}
#endif

static tz_context_options read_options(int argument_count, char **arguments) {
    static const struct option flags[] = {{"backend", required_argument, NULL, 0},
                                          {"plugin-options", required_argument, NULL, 0},
                                          {"mesh", required_argument, NULL, 0},
                                          {"mpi", no_argument, NULL, 'm'},
                                          {0}};
    tz_context_options options = {sizeof options, .no_fallback = true, .log = log_step};
    const char **values[] = {&options.backend, &options.plugin_options, &options.mesh};
    for (int which = 0, found; (found = getopt_long(argument_count, arguments, "", flags, &which)) != -1;) {
        if (found == 'm')
            join_world();
        else if (found == 0)
            *values[which] = optarg;
        else
            quit("the options are --backend, --plugin-options, --mesh and --mpi");
    }
    return options;
}

int main(int argument_count, char **arguments) {
    tz_context_options options = read_options(argument_count, arguments);
    options.host = &(tz_host){sizeof(tz_host), .communicator = world};
    const char *folder = optind < argument_count ? arguments[optind] : DEBIAN_FOLDER;
    tz_context *context = NULL;
    check(tz_context_create(&options, &context, &last_error));
    tz_scope_begin(context);
    tz_set *training = tz_set_new();
    tz_set *test = tz_set_new();
    bool has_data = fashion_read(folder, "train", training) && fashion_read(folder, "t10k", test);
    if (has_data) {
        if (tz_context_device(context, 0))
            printf("training on %s, through PJRT\n", tz_context_device(context, 0)->kind);
        else
            printf("training on %d threads, with %s\n", tz_context_threads(context), tz_context_isa(context));
        tz_tensor *guesses = tz_argmax(predict(train(training), tz_get(test, "images")), -1, false);
        printf("test accuracy: %.4f\n",
               item(tz_mean(tz_equal(guesses, tz_get(test, "labels")), TZ_NO_DIMS, false)));
    }
    tz_scope_end();
    tz_context_release(context);
    leave_world();
    return has_data ? EXIT_SUCCESS : EXIT_FAILURE;
}

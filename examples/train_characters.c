/* Trains a small transformer to predict the next character of a text, and prints what it then writes.
 *
 * Usage: train_characters TEXT CHECKPOINT [STEPS]
 *
 * It goes on from CHECKPOINT if that exists, and stops when STEPS have been taken in all. Everything that a
 * step depends on is in that file, so stopping and resuming changes no bit of the result.
 */
#include "support/basics.h"
#include "support/characters.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { CONTEXT = 64, WIDTH = 64, HEADS = 4, BATCH = 16, SAVE_EVERY = 100, SAMPLE = 300 };
static const char *const BLOCKS[] = {"first", "second"};
static const double DROPOUT = 0.1;
static const double TEMPERATURE = 0.7;
static const tz_adam_options ADAMW = {sizeof ADAMW, .beta2 = 0.99, .weight_decay = 0.1,
                                      .exempt_vectors = true};
/* This decay has no end, so a finished run can be taken further. */
static const tz_schedule SCHEDULE = {sizeof SCHEDULE, .peak = 1e-2, .warmup_steps = 100,
                                     .decay = TZ_DECAY_INVERSE_ROOT};

/* The model. */

/* Gives a new key, and moves `key` on. */
static tz_tensor *draw_key(tz_tensor **key) {
    tz_tensor *pair = tz_random_split(*key, 2);
    *key = tz_gather(pair, tz_integer(0), 0);
    return tz_gather(pair, tz_integer(1), 0);
}

static tz_tensor *matrix_new(tz_tensor **key, int64_t rows, int64_t columns) {
    return tz_random_weights(draw_key(key), TZ_F32, TZ_DIMS(rows, columns), TZ_GLOROT_UNIFORM);
}

static tz_set *parameters_new(tz_tensor **key, int64_t alphabet) {
    tz_set *parameters = tz_set_new();
    tz_put(parameters, "characters", matrix_new(key, alphabet, WIDTH));
    tz_put(parameters, "positions", matrix_new(key, CONTEXT, WIDTH));
    for (size_t i = 0; i < sizeof BLOCKS / sizeof *BLOCKS; i++) {
        tz_set *block = tz_set_new();
        tz_put(block, "project", matrix_new(key, WIDTH, 3L * WIDTH));
        tz_put(block, "mix", matrix_new(key, WIDTH, WIDTH));
        tz_put(block, "expand", matrix_new(key, WIDTH, 4L * WIDTH));
        tz_put(block, "shrink", matrix_new(key, 4L * WIDTH, WIDTH));
        tz_put_group(parameters, BLOCKS[i], block);
    }
    tz_put(parameters, "output", matrix_new(key, WIDTH, alphabet));
    return parameters;
}

static tz_tensor *project_normed(tz_tensor *x, tz_tensor *weights) {
    return tz_linear(tz_rms_norm(x, NULL, 1e-5), weights, NULL);
}

static tz_tensor *attend(const tz_set *block, tz_tensor *x) {
    tz_tensor *all = project_normed(x, tz_get(block, "project"));
    tz_tensor *parts[3];
    tz_split(tz_reshape(all, TZ_DIMS(-1, CONTEXT, 3L * HEADS, WIDTH / HEADS)), NULL, 3, 2, parts);
    tz_attention_options causal = {sizeof causal, .causal = true};
    tz_tensor *heads = tz_attention(parts[0], parts[1], parts[2], &causal);
    return tz_linear(tz_reshape(heads, tz_tensor_shape(x)), tz_get(block, "mix"), NULL);
}

static tz_tensor *feed_forward(const tz_set *block, tz_tensor *x) {
    return tz_linear(tz_gelu_tanh(project_normed(x, tz_get(block, "expand"))), tz_get(block, "shrink"), NULL);
}

/* For each character of `windows`, [..., CONTEXT], the logits of the one that follows. */
static tz_tensor *predict(const tz_set *parameters, tz_tensor *windows, tz_tensor *key, double dropout) {
    tz_tensor *x =
        tz_add(tz_embedding(tz_get(parameters, "characters"), windows), tz_get(parameters, "positions"));
    for (size_t i = 0; i < sizeof BLOCKS / sizeof *BLOCKS; i++) {
        tz_set *block = tz_get_group(parameters, BLOCKS[i]);
        x = tz_add(x, attend(block, x));
        x = tz_add(x, tz_dropout(draw_key(&key), feed_forward(block, x), dropout));
    }
    return project_normed(x, tz_get(parameters, "output"));
}

/* Training. The rows of a batch are evenly spaced readers, which go round the text from "position". */

static void loss(const tz_set *in, tz_set *out, void *text) {
    int64_t length = tz_tensor_elements(text);
    tz_tensor *readers =
        tz_div(tz_mul(tz_iota(TZ_I64, TZ_DIMS(BATCH, 1), 0), tz_integer(length)), tz_integer(BATCH));
    tz_tensor *places = tz_add(tz_add(readers, tz_get(in, "position")), tz_iota(TZ_I64, TZ_DIMS(CONTEXT), 0));
    tz_tensor *windows = tz_gather(text, tz_rem(places, tz_integer(length)), 0);
    tz_tensor *targets = tz_gather(text, tz_rem(tz_add(places, tz_integer(1)), tz_integer(length)), 0);
    tz_tensor *key = tz_get(in, "key");
    tz_tensor *logits = predict(tz_get_group(in, "parameters"), windows, draw_key(&key), DROPOUT);
    tz_put(out, "loss", tz_cross_entropy(logits, targets));
    tz_put(out, "key", key);
}

static void step(const tz_set *in, tz_set *out, void *loss_and_gradients) {
    tz_set *found = tz_function_apply(loss_and_gradients, in);
    tz_set *gradients = tz_clip_by_global_norm(tz_get_group(found, "grad.parameters"), 1);
    tz_tensor *rate = tz_learning_rate(tz_get(in, "step"), &SCHEDULE);
    tz_put_group(out, NULL, tz_adam_update(in, gradients, rate, &ADAMW));
    tz_put(out, "key", tz_get(found, "key"));
    tz_put(out, "position", tz_add(tz_get(in, "position"), tz_integer(CONTEXT)));
    tz_put(out, "loss", tz_get(found, "loss"));
}

/* The graph is lazy, so first weights that a checkpoint replaces are never drawn. */
static tz_set *start_or_resume(const tz_set *corpus, const char *checkpoint) {
    tz_tensor *key = tz_random_key(0);
    tz_set *run = tz_adam_init(parameters_new(&key, tz_tensor_elements(tz_get(corpus, "alphabet"))), NULL);
    tz_put(run, "key", key);
    tz_put(run, "position", tz_zeros(TZ_I64, TZ_NO_DIMS));
    tz_put(run, "loss", tz_zeros(TZ_F32, TZ_NO_DIMS));
    tz_put(run, "checksum", tz_get(corpus, "checksum"));
    if (access(checkpoint, F_OK) != 0)
        return run;
    tz_set *saved = tz_set_load(checkpoint);
    if (tz_has(saved, "checksum") && item(tz_get(saved, "checksum")) != item(tz_get(corpus, "checksum")))
        quit("%s was trained on another text; name a new checkpoint", checkpoint);
    return tz_set_restore(checkpoint, run);
}

static void train(tz_set *run, tz_tensor *text, const char *checkpoint, long steps) {
    tz_function *gradients = tz_value_and_grad(tz_function_new("loss", loss, text, NULL), "parameters");
    tz_function *train_step =
        tz_function_donating(tz_function_new("step", step, gradients, NULL), "parameters, mean, variance");
    double start = seconds();
    for (long taken = (long)item(tz_get(run, "step")) + 1; taken <= steps; taken++) {
        check(tz_function_call(train_step, run, run, &last_error));
        if (taken == 1 || taken == steps || taken % SAVE_EVERY == 0) {
            check(tz_set_save(run, checkpoint, TZ_ARCHIVE_SAFETENSORS, &last_error));
            printf("step %ld/%ld   loss %.4f   %.1f s\n", taken, steps, item(tz_get(run, "loss")),
                   seconds() - start);
            fflush(stdout);
        }
    }
}

/* Sampling, which goes on from the first window of the text. */

static void write_character(const tz_set *in, tz_set *out, void *parameters) {
    tz_tensor *key = tz_get(in, "key");
    tz_tensor *window = tz_get(in, "window");
    tz_tensor *logits = tz_gather(predict(parameters, window, key, 0), tz_integer(-1), 0);
    tz_tensor *next = tz_random_categorical(draw_key(&key), tz_div(logits, tz_scalar(TEMPERATURE)), 0);
    tz_tensor *parts[] = {tz_slice(window, TZ_DIMS(1), TZ_DIMS(CONTEXT), TZ_NO_DIMS),
                          tz_expand_dims(next, 0)};
    tz_put(out, "window", tz_concatenate(parts, 2, 0));
    tz_put(out, "key", key);
    tz_put(out, "written", next);
}

static void print_sample(const tz_set *run, const tz_set *corpus) {
    tz_set *state = tz_set_new();
    tz_put(state, "window", tz_slice(tz_get(corpus, "text"), TZ_DIMS(0), TZ_DIMS(CONTEXT), TZ_NO_DIMS));
    tz_put(state, "key", tz_get(run, "key"));
    tz_function *body = tz_function_new("write", write_character, tz_get_group(run, "parameters"), NULL);
    tz_set *sample =
        tz_scan(body, state, NULL, &(tz_scan_options){sizeof(tz_scan_options), .length = SAMPLE});
    int32_t points[SAMPLE];
    check(tz_read(tz_gather(tz_get(corpus, "alphabet"), tz_get(sample, "written"), 0), points, sizeof points,
                  &last_error));
    characters_print(points, SAMPLE);
}

int main(int argument_count, char **arguments) {
    if (argument_count < 3 || argument_count > 4)
        quit("usage: train_characters TEXT CHECKPOINT [STEPS]");
    long steps = argument_count > 3 ? count_from("STEPS", arguments[3]) : 2000;
    tz_scope_begin(NULL);
    tz_set *corpus = characters_read(arguments[1]);
    tz_tensor *text = tz_get(corpus, "text");
    if (tz_tensor_elements(text) <= CONTEXT)
        quit("%s: it is too short: training needs at least %d characters", arguments[1], CONTEXT + 1);
    tz_set *run = start_or_resume(corpus, arguments[2]);
    train(run, text, arguments[2], steps);
    print_sample(run, corpus);
    tz_scope_end();
    return EXIT_SUCCESS;
}

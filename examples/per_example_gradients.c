/* A gradient for each example of a batch, by vmap of grad. Their lengths show which label is wrong. */
#include "support/basics.h"

#include <stdio.h>

enum { EXAMPLES = 8, FEATURES = 5, CLASSES = 3, MISLABELLED = 5 };

/* It is written for one example. */
static void loss(const tz_set *in, tz_set *out, void *user) {
    (void)user;
    tz_tensor *logits = tz_matmul(tz_get(in, "x"), tz_get(in, "weights"));
    tz_put(out, "loss", tz_cross_entropy(logits, tz_get(in, "label")));
}

/* The model is sure of every label, until one is changed. */
static tz_set *make_batch(void) {
    tz_tensor *x = tz_random_normal(tz_random_key(1), TZ_F32, TZ_DIMS(EXAMPLES, FEATURES));
    tz_tensor *weights = tz_random_normal(tz_random_key(2), TZ_F32, TZ_DIMS(FEATURES, CLASSES));
    tz_tensor *labels = tz_argmax(tz_matmul(x, weights), -1, false);
    tz_tensor *shift = tz_equal(tz_iota(TZ_I32, TZ_DIMS(EXAMPLES), 0), tz_integer(MISLABELLED));
    tz_set *batch = tz_set_new();
    tz_put(batch, "weights", tz_mul(weights, tz_scalar(3)));
    tz_put(batch, "x", x);
    tz_put(batch, "label", tz_rem(tz_add(labels, shift), tz_integer(CLASSES)));
    return batch;
}

int main(void) {
    tz_scope_begin(NULL);
    tz_set *batch = make_batch();
    tz_function *of_one = tz_function_new("loss", loss, NULL, NULL);

    /* The weights are not listed, so all the examples share them. */
    tz_function *of_each = tz_vmap(tz_grad(of_one, "weights"), "x, label", NULL);
    tz_tensor *each = tz_get(tz_function_apply(of_each, batch), "weights");
    tz_tensor *lengths = tz_sqrt(tz_sum(tz_square(each), TZ_DIMS(1, 2), false));
    for (int i = 0; i < EXAMPLES; i++)
        printf("example %d: %.4f\n", i, item(tz_gather(lengths, tz_integer(i), 0)));
    printf("the longest gradient is that of example %.0f\n", item(tz_argmax(lengths, 0, false)));

    tz_tensor *whole = tz_get(tz_function_apply(tz_grad(of_one, "weights"), batch), "weights");
    tz_tensor *gaps = tz_abs(tz_sub(tz_mean(each, TZ_DIMS(0), false), whole));
    printf("their mean is the batch's gradient, to within %.5f\n", item(tz_max(gaps, TZ_NO_DIMS, false)));
    tz_scope_end();
    return 0;
}

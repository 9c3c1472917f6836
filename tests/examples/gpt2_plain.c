/* The tiny GPT-2 in plain loops over the whole text, as an oracle: gpt2_plain FILE TOKEN...
 * For each token it prints the likeliest one to follow. The library only reads the file. */
#include "gpt2_tiny.h"
#include "tenzr/tenzr.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { QUERIES = 0, KEYS = WIDTH, VALUES = 2 * WIDTH };

/* A vector for each position, with room for the widest. */
typedef double row[4 * WIDTH];

static const float *numbers(const tz_set *weights, const char *name) {
    const void *data = NULL;
    tz_error error;
    if (tz_data(tz_get(weights, name), &data, &error) != TZ_OK) {
        fprintf(stderr, "%s\n", error.message);
        exit(EXIT_FAILURE);
    }
    return data;
}

static void normalize(const tz_set *weights, const double *x, double *out) {
    const float *scale = numbers(weights, "weight");
    const float *bias = numbers(weights, "bias");
    double mean = 0;
    double variance = 0;
    for (int i = 0; i < WIDTH; i++)
        mean += x[i] / WIDTH;
    for (int i = 0; i < WIDTH; i++)
        variance += (x[i] - mean) * (x[i] - mean) / WIDTH;
    for (int i = 0; i < WIDTH; i++)
        out[i] = (x[i] - mean) / sqrt(variance + 1e-5) * scale[i] + bias[i];
}

static void add_linear(const tz_set *weights, const double *x, double *sum) {
    tz_dims shape = tz_tensor_shape(tz_get(weights, "weight"));
    const float *matrix = numbers(weights, "weight");
    const float *bias = numbers(weights, "bias");
    for (int64_t j = 0; j < shape.at[1]; j++) {
        sum[j] += bias[j];
        for (int64_t i = 0; i < shape.at[0]; i++)
            sum[j] += x[i] * matrix[i * shape.at[1] + j];
    }
}

/* The head whose features begin at `first`. */
static void attend(row *joined, int position, int first, double *out) {
    double total = 0;
    for (int seen = 0; seen <= position; seen++) {
        double score = 0;
        for (int i = first; i < first + DEPTH; i++)
            score += joined[position][QUERIES + i] * joined[seen][KEYS + i];
        double share = exp(score / sqrt(DEPTH));
        total += share;
        for (int i = first; i < first + DEPTH; i++)
            out[i] += share * joined[seen][VALUES + i];
    }
    for (int i = first; i < first + DEPTH; i++)
        out[i] /= total;
}

static void add_attention(const tz_set *block, row *x, int count) {
    row joined[POSITIONS] = {0};
    for (int position = 0; position < count; position++) {
        row normal;
        row heads = {0};
        normalize(tz_get_group(block, "ln_1"), x[position], normal);
        add_linear(tz_get_group(block, "attn.c_attn"), normal, joined[position]);
        for (int head = 0; head < HEADS; head++)
            attend(joined, position, head * DEPTH, heads);
        add_linear(tz_get_group(block, "attn.c_proj"), heads, x[position]);
    }
}

static double gelu(double x) {
    return x / 2 * (1 + tanh(sqrt(2 / M_PI) * (x + 0.044715 * x * x * x)));
}

static void add_perceptron(const tz_set *block, double *x) {
    row normal = {0};
    row hidden = {0};
    normalize(tz_get_group(block, "ln_2"), x, normal);
    add_linear(tz_get_group(block, "mlp.c_fc"), normal, hidden);
    for (int i = 0; i < 4 * WIDTH; i++)
        hidden[i] = gelu(hidden[i]);
    add_linear(tz_get_group(block, "mlp.c_proj"), hidden, x);
}

static int likeliest(const tz_set *weights, const double *x) {
    const float *table = numbers(weights, "wte.weight");
    row normal;
    normalize(tz_get_group(weights, "ln_f"), x, normal);
    double logits[VOCABULARY] = {0};
    int best = 0;
    for (int token = 0; token < VOCABULARY; token++) {
        for (int i = 0; i < WIDTH; i++)
            logits[token] += table[token * WIDTH + i] * normal[i];
        best = logits[token] > logits[best] ? token : best;
    }
    return best;
}

static void embed(const tz_set *weights, long token, int position, double *out) {
    const float *tokens = numbers(weights, "wte.weight");
    const float *positions = numbers(weights, "wpe.weight");
    for (int i = 0; i < WIDTH; i++)
        out[i] = (double)tokens[token * WIDTH + i] + positions[position * WIDTH + i];
}

int main(int argument_count, char **arguments) {
    tz_scope_begin(NULL);
    tz_set *weights = tz_set_load(arguments[1]);
    int count = argument_count - 2;
    row x[POSITIONS] = {0};
    for (int position = 0; position < count; position++)
        embed(weights, strtol(arguments[2 + position], NULL, 10), position, x[position]);
    for (int layer = 0; layer < LAYERS; layer++) {
        char group[16];
        snprintf(group, sizeof group, "h.%d", layer);
        add_attention(tz_get_group(weights, group), x, count);
        for (int position = 0; position < count; position++)
            add_perceptron(tz_get_group(weights, group), x[position]);
    }
    for (int position = 0; position < count; position++)
        printf("%d\n", likeliest(weights, x[position]));
    tz_scope_end();
    return EXIT_SUCCESS;
}

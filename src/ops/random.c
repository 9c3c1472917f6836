/* Random numbers from explicit keys: Threefry, applied to the position of each element. */
#include "ops/bits.h"
#include "ops/composed.h"
#include "ops/generator.h"
#include "ops/special.h"

#include <math.h>

static word_pair scrambled(tz_tensor *key, word_pair counter) {
    return threefry((word_pair){reshape_to(slice_axis(key, 0, 0, 1), TZ_NO_DIMS),
                                reshape_to(slice_axis(key, 0, 1, 2), TZ_NO_DIMS)},
                    counter);
}

/* Two words for each element of a sound shape, from its row-major position. */
static word_pair words_for(tz_tensor *key, tz_dims shape) {
    tz_dims flat = TZ_DIMS(dims_product(&shape));
    if (flat.at[0] <= INT32_MAX)
        return scrambled(key,
                         (word_pair){tz_zeros(TZ_U32, shape), reshape_to(tz_iota(TZ_U32, flat, 0), shape)});
    tz_tensor *positions = reshape_to(tz_iota(TZ_U64, flat, 0), shape);
    return scrambled(key, (word_pair){convert_to(tz_shift_right(positions, tz_integer(32)), TZ_U32),
                                      convert_to(positions, TZ_U32)});
}

/* The words as the last axis. */
static tz_tensor *keys_from(word_pair words) {
    tz_dims shape = dims_join(words.second->type.shape, TZ_DIMS(1));
    return tz_concatenate(TENSORS(reshape_to(words.first, shape), reshape_to(words.second, shape)), -1);
}

typedef struct draw {
    const char *op;
    tz_tensor *key;
    tensor_type type;
    unsigned dtypes;
} draw;

static tz_tensor *refuse_draw(arena *work, const void *data) {
    (void)work;
    const draw *wanted = data;
    tensor_require(wanted->op, wanted->key);
    REQUIRE(type_equal(&wanted->key->type, &(tensor_type){TZ_U32, {1, {2}}}),
            "%s: the key is %s, but should be u32[2]", wanted->op, TYPE_TEXT(&wanted->key->type));
    type_check(wanted->op, &wanted->type);
    REQUIRE(dtype_is(wanted->type.dtype, wanted->dtypes), "%s: it is not defined for %s", wanted->op,
            TYPE_TEXT(&wanted->type));
    return NULL;
}

static tz_tensor *check_draw(const char *op, tz_tensor *key, tz_dtype dtype, tz_dims shape, unsigned dtypes) {
    return tensor_attempt(refuse_draw, &(draw){op, key, {dtype, shape}, dtypes});
}

tz_tensor *tz_random_key(uint64_t seed) {
    return tz_constant(TZ_U32, TZ_DIMS(2), (uint32_t[]){(uint32_t)(seed >> 32), (uint32_t)seed});
}

tz_tensor *tz_random_fold_in(tz_tensor *key, tz_tensor *data) {
    tz_tensor *failure = check_draw("random_fold_in", key, TZ_U32, TZ_NO_DIMS, UNSIGNED);
    failure = failure ? failure : check_operands("random_fold_in", &data, 1);
    if (failure)
        return failure;
    if (rank_of(data) > 0 || !dtype_is(data->type.dtype, INTEGERS))
        return INVALID("random_fold_in: the data is %s, but should be an integer scalar",
                       TYPE_TEXT(&data->type));
    return keys_from(scrambled(key, (word_pair){tz_zeros(TZ_U32, TZ_NO_DIMS), convert_to(data, TZ_U32)}));
}

tz_tensor *tz_random_split(tz_tensor *key, int64_t count) {
    tz_tensor *failure = check_draw("random_split", key, TZ_U32, TZ_DIMS(count, 2), UNSIGNED);
    return failure ? failure : keys_from(words_for(key, TZ_DIMS(count)));
}

/* A row of tz_random_split. */
static tz_tensor *child_key(tz_tensor *key, int64_t index) {
    return tz_random_fold_in(key, tz_integer(index));
}

tz_tensor *tz_random_bits(tz_tensor *key, tz_dtype dtype, tz_dims shape) {
    tz_tensor *failure = check_draw("random_bits", key, dtype, shape, UNSIGNED);
    if (failure)
        return failure;
    word_pair words = words_for(key, shape);
    if (dtype == TZ_U64)
        return tz_or(tz_shift_left(convert_to(words.first, dtype), tz_integer(32)),
                     convert_to(words.second, dtype));
    return convert_to(tz_xor(words.first, words.second), dtype);
}

static bool holds_integer(tz_dtype dtype, int64_t value) {
    return value < 0 ? value >= scalar_lowest(dtype).integer : (uint64_t)value <= scalar_highest(dtype).bits;
}

/* The remainder of a number two words long, so that its bias is slight. The arithmetic wraps as JAX's does,
 * and a span of 2^32 wraps to zero, by which a remainder changes nothing. */
tz_tensor *tz_random_integers(tz_tensor *key, tz_dtype dtype, tz_dims shape, int64_t low, int64_t high) {
    const char *op = "random_integers";
    tz_tensor *failure = check_draw(op, key, dtype, shape, INTEGERS);
    if (failure)
        return failure;
    if (low >= high || !holds_integer(dtype, low) || !holds_integer(dtype, high - 1))
        return INVALID("%s: the range from %lld to %lld is empty, or does not fit in %s", op, (long long)low,
                       (long long)high, tz_dtype_name(dtype));
    tensor_type word = {dtype_bits(dtype) == 64 ? TZ_U64 : TZ_U32, {0}};
    tz_tensor *span = splat(&word, (scalar){.bits = (uint64_t)high - (uint64_t)low});
    tz_tensor *half_weight = tz_rem(tz_integer(INT64_C(1) << dtype_bits(word.dtype) / 2), span);
    tz_tensor *upper = tz_rem(tz_random_bits(child_key(key, 0), word.dtype, shape), span);
    tz_tensor *lower = tz_rem(tz_random_bits(child_key(key, 1), word.dtype, shape), span);
    tz_tensor *offset = tz_rem(tz_add(tz_mul(upper, tz_rem(tz_square(half_weight), span)), lower), span);
    return blamed_on(op, convert_to(tz_add(offset, splat(&word, (scalar){.integer = low})), dtype));
}

/* Random bits as the fraction of a number from 1 to 2. */
tz_tensor *tz_random_uniform(tz_tensor *key, tz_dtype dtype, tz_dims shape) {
    tz_tensor *failure = check_draw("random_uniform", key, dtype, shape, REALS);
    if (failure)
        return failure;
    tz_dtype drawn = dtype_integer(UNSIGNED, fraction_bits(dtype));
    tz_dtype whole = dtype_integer(UNSIGNED, dtype_bits(dtype));
    tz_tensor *fraction = tz_shift_right(convert_to(tz_random_bits(key, drawn, shape), whole),
                                         tz_integer(dtype_bits(drawn) - fraction_bits(dtype)));
    tz_tensor *one = tz_full(dtype, TZ_NO_DIMS, 1);
    return tz_sub(tz_bitcast(tz_or(fraction, tz_bitcast(one, whole)), dtype), one);
}

static tz_tensor *uniform_between(tz_tensor *key, tz_dtype dtype, tz_dims shape, tz_tensor *low,
                                  tz_tensor *high) {
    return tz_add(tz_mul(tz_random_uniform(key, dtype, shape), tz_sub(high, low)), low);
}

/* The quantile function of a number strictly between -1 and 1. */
tz_tensor *tz_random_normal(tz_tensor *key, tz_dtype dtype, tz_dims shape) {
    tz_tensor *failure = check_draw("random_normal", key, dtype, shape, REALS);
    if (failure)
        return failure;
    tz_tensor *lowest = tz_scalar(ldexp(1, -fraction_bits(dtype) - 1) - 1);
    tz_tensor *centred = tz_add(tz_mul(tz_random_uniform(key, dtype, shape), tz_scalar(2)), lowest);
    return tz_mul(erf_inverse(centred), tz_scalar(M_SQRT2));
}

/* In deviations: where a tail starts, and how far out erfc can still be told from zero. */
enum { NEAREST_TAIL = 2, FURTHEST_TAIL = 35 };

/* The same between the bounds' own quantiles, which rounding must not take to an infinite one. */
static tz_tensor *central_quantiles(tz_tensor *key, tz_dims shape, tz_tensor *lower, tz_tensor *upper) {
    tz_dtype dtype = lower->type.dtype;
    tz_tensor *root = tz_scalar(M_SQRT2);
    double below_one = 1 - ldexp(1, -fraction_bits(dtype) - 1);
    tz_tensor *centred =
        uniform_between(key, dtype, shape, tz_erf(tz_div(lower, root)), tz_erf(tz_div(upper, root)));
    return tz_mul(erf_inverse(tz_clip(centred, tz_scalar(-below_one), tz_scalar(below_one))), root);
}

/* In a tail erf rounds to 1, so this solves erfc y = share * erfc(near / sqrt 2) in f64, by Newton's method
 * on the logarithms. It starts from the answer for a tail that falls as exp(-y^2). */
static tz_tensor *tail_quantiles(tz_tensor *uniform, double low, double high) {
    enum { STEPS = 4 };
    bool is_upper = low > 0;
    double near = (is_upper ? low : -high) * M_SQRT1_2, far = (is_upper ? high : -low) * M_SQRT1_2;
    double beyond = erfc(far) / erfc(near);
    tz_tensor *inward = convert_to(uniform, TZ_F64);
    inward = is_upper ? tz_sub(tz_scalar(1), inward) : inward;
    tz_tensor *share = tz_add(tz_mul(inward, tz_scalar(1 - beyond)), tz_scalar(beyond));
    tz_tensor *log_share =
        tz_log(tz_maximum(share, tz_scalar(ldexp(1, -fraction_bits(uniform->type.dtype) - 1))));
    tz_tensor *goal = tz_add(log_share, tz_scalar(log(erfc(near))));
    tz_tensor *y = tz_sqrt(tz_sub(tz_scalar(near * near), log_share));
    for (int step = 0; step < STEPS; step++) {
        tz_tensor *logarithm = tz_log(tz_erfc(y));
        tz_tensor *run = tz_div(tz_exp(tz_add(logarithm, tz_square(y))), tz_scalar(M_2_SQRTPI));
        y = tz_add(y, tz_mul(tz_sub(logarithm, goal), run));
    }
    return convert_to(tz_mul(y, tz_scalar(is_upper ? M_SQRT2 : -M_SQRT2)), uniform->type.dtype);
}

/* Rounding can carry a result onto a bound or past it. */
tz_tensor *tz_random_truncated_normal(tz_tensor *key, tz_dtype dtype, tz_dims shape, double low,
                                      double high) {
    tz_tensor *failure = check_draw("random_truncated_normal", key, dtype, shape, REALS);
    if (failure)
        return failure;
    if (!(low < high))
        return INVALID("random_truncated_normal: its low bound is not below its high one");
    double distance = fmax(low, -high);
    if (distance > FURTHEST_TAIL)
        return INVALID("random_truncated_normal: its bounds are over %d deviations out", FURTHEST_TAIL);
    tz_tensor *lower = tz_full(dtype, TZ_NO_DIMS, low);
    tz_tensor *upper = tz_full(dtype, TZ_NO_DIMS, high);
    tz_tensor *drawn = distance < NEAREST_TAIL
                           ? central_quantiles(key, shape, lower, upper)
                           : tail_quantiles(tz_random_uniform(key, dtype, shape), low, high);
    return tz_minimum(tz_maximum(drawn, next_after(lower, upper)), next_after(upper, lower));
}

/* A 16-bit uniform number has too few values to decide a small chance, or to choose among many. */
static tz_dtype deciding_dtype(const tz_tensor *x) {
    tz_dtype dtype = x->type.dtype;
    return x->is_weak || dtype == TZ_F16 || dtype == TZ_BF16 ? TZ_F32 : dtype;
}

tz_tensor *tz_random_bernoulli(tz_tensor *key, tz_tensor *probability, tz_dims shape) {
    const char *op = "random_bernoulli";
    tz_tensor *failure = check_operands(op, TENSORS(key, probability));
    if (failure)
        return failure;
    tz_dtype dtype = deciding_dtype(probability);
    failure = check_draw(op, key, dtype, shape, REALS);
    return failure ? failure
                   : tz_less(tz_random_uniform(key, dtype, shape),
                             stretch(op, convert_to(probability, dtype), shape));
}

/* Gumbel's trick. The uniform numbers start at the least normal one, so that the noise is finite. */
tz_tensor *tz_random_categorical(tz_tensor *key, tz_tensor *logits, int axis) {
    const char *op = "random_categorical";
    tz_tensor *failure = check_axis(op, logits, &axis);
    failure = failure ? failure : check_draw(op, key, logits->type.dtype, logits->type.shape, REALS);
    if (failure)
        return failure;
    tz_dtype dtype = deciding_dtype(logits);
    tz_tensor *least = tz_full(dtype, TZ_NO_DIMS, ldexp(1, 2 - (1 << (exponent_bits(dtype) - 1))));
    tz_tensor *uniform = uniform_between(key, dtype, logits->type.shape, least, full_like(least, 1));
    return blamed_on(op, tz_argmax(tz_sub(logits, tz_log(tz_neg(tz_log(uniform)))), axis, false));
}

/* Sorts by random keys, until it is unlikely that any two elements have tied every time. */
tz_tensor *tz_random_permutation(tz_tensor *key, int64_t count) {
    tz_tensor *failure = check_draw("random_permutation", key, TZ_I32, TZ_DIMS(count), SIGNED);
    if (failure)
        return failure;
    if (count > INT32_MAX)
        return tensor_error(TZ_LIMIT_EXCEEDED, "random_permutation: i32 cannot count to %lld",
                            (long long)count);
    tz_tensor *order = tz_iota(TZ_I32, TZ_DIMS(count), 0);
    int rounds = (int)ceil(3 * log((double)max64(count, 1)) / log(UINT32_MAX));
    for (int i = 0; i < rounds; i++) {
        order = tz_argsort(tz_random_bits(child_key(key, 1), TZ_U32, TZ_DIMS(count)), order, 0, TZ_ASCENDING);
        key = child_key(key, 0);
    }
    return order;
}

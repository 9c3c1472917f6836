/* The ops that src/ops composes: special functions, bits, normalisation, random numbers and most of CHLO. */
#include "ops/batch_norm.h"
#include "ops/bits.h"
#include "ops/generator.h"
#include "ops/ragged.h"
#include "ops/special.h"
#include "stablehlo/import.h"

#include <math.h>
#include <string.h>

static void require_dtype(const import_site *site, const tensor_type *type, unsigned dtypes) {
    REQUIRE(dtype_is(type->dtype, dtypes), "%s: it is not defined for %s", site->name, TYPE_TEXT(type));
}

/* The operand at `index`, which must have this type. */
static tz_tensor *typed_operand(const import_site *site, int index, const tensor_type *type) {
    tz_tensor *x = site->operands[index];
    REQUIRE(type_equal(&x->type, type), "%s: operand %d is %s, but should be %s", site->name, index,
            TYPE_TEXT(&x->type), TYPE_TEXT(type));
    return x;
}

static tz_tensor *first_operand(const import_site *site, unsigned dtypes) {
    require_dtype(site, &site->operands[0]->type, dtypes);
    return site->operands[0];
}

static tz_tensor *is_infinite(tz_tensor *x) {
    return tz_equal(tz_abs(x), tz_scalar(INFINITY));
}

static tz_tensor *is_highest(tz_tensor *x) {
    return tz_equal(x, tz_scalar(INFINITY));
}

static tz_tensor *is_lowest(tz_tensor *x) {
    return tz_equal(x, tz_scalar(-INFINITY));
}

static tz_tensor *conjugate(tz_tensor *z) {
    return dtype_is(z->type.dtype, COMPLEXES) ? tz_complex(tz_real(z), tz_neg(tz_imag(z))) : z;
}

/* (x - y) (x + y) + 2xyi neither cancels nor overflows early, as a product of complex numbers would. */
static tz_tensor *square(tz_tensor *z) {
    if (!dtype_is(z->type.dtype, COMPLEXES))
        return tz_square(z);
    tz_tensor *x = tz_real(z);
    tz_tensor *y = tz_imag(z);
    tz_tensor *is_diagonal = tz_and(tz_is_finite(x), tz_equal(tz_abs(x), tz_abs(y)));
    tz_tensor *product = tz_mul(x, y);
    /* On a diagonal one factor is zero, and the other may overflow. The zero is written to keep its slope. */
    tz_tensor *on_diagonal = tz_mul(tz_mul(tz_sub(tz_abs(x), tz_abs(y)), tz_scalar(2)), tz_abs(x));
    return tz_complex(tz_select(is_diagonal, on_diagonal, tz_mul(tz_sub(x, y), tz_add(x, y))),
                      tz_add(product, product));
}

/* CHLO defines sinh and cosh from e^x / 2 = exp(x - log 2). In f32 the rounding of that difference is part of
 * the results that JAX gives, and the formula is faster than the more accurate primitive. */
static bool computes_in_f32(const tz_tensor *x) {
    return dtype_is(x->type.dtype, REALS) && x->type.dtype != TZ_F64;
}

static tz_tensor *half_exp(tz_tensor *x) {
    return tz_exp(tz_sub(x, tz_scalar(M_LN2)));
}

static tz_tensor *hyperbolic_cosine(tz_tensor *x) {
    if (!computes_in_f32(x))
        return tz_cosh(x);
    tz_tensor *wide = widened(x);
    return convert_to(tz_add(half_exp(wide), half_exp(tz_neg(wide))), x->type.dtype);
}

/* Near zero it is (m + m / (m + 1)) / 2 for m = e^x - 1, which does not cancel. */
static tz_tensor *hyperbolic_sine(tz_tensor *x) {
    if (!computes_in_f32(x))
        return tz_sinh(x);
    tz_tensor *wide = widened(x);
    tz_tensor *is_small = tz_less(tz_abs(wide), tz_scalar(1));
    tz_tensor *m = tz_expm1(tz_select(is_small, wide, tz_scalar(0)));
    tz_tensor *small = tz_mul(tz_add(m, tz_div(m, tz_add(m, tz_scalar(1)))), tz_scalar(0.5));
    return convert_to(tz_select(is_small, small, tz_sub(half_exp(wide), half_exp(tz_neg(wide)))),
                      x->type.dtype);
}

/* Functions of operands that have one type. A rule's detail is a position here. */
enum {
    BESSEL_I1E,
    CONJUGATE,
    DIGAMMA,
    ERF_INVERSE,
    HYPERBOLIC_COSINE,
    HYPERBOLIC_SINE,
    IS_HIGHEST,
    IS_INFINITE,
    IS_LOWEST,
    LEADING_ZEROS,
    MULTIPLY_HIGH,
    NEXT_AFTER,
    POLYGAMMA,
    POPULATION_COUNT,
    ROUND_AWAY,
    SQUARE,
    TANGENT,
    ZETA
};

static const struct {
    unsigned dtypes;
    tz_tensor *(*unary)(tz_tensor *x);
    tz_tensor *(*binary)(tz_tensor *a, tz_tensor *b);
} functions[] = {
    [BESSEL_I1E] = {REALS, bessel_i1e, NULL},
    [CONJUGATE] = {INEXACT, conjugate, NULL},
    [DIGAMMA] = {REALS, digamma, NULL},
    [ERF_INVERSE] = {REALS, erf_inverse, NULL},
    [HYPERBOLIC_COSINE] = {INEXACT, hyperbolic_cosine, NULL},
    [HYPERBOLIC_SINE] = {INEXACT, hyperbolic_sine, NULL},
    [IS_HIGHEST] = {REALS, is_highest, NULL},
    [IS_INFINITE] = {REALS, is_infinite, NULL},
    [IS_LOWEST] = {REALS, is_lowest, NULL},
    [LEADING_ZEROS] = {INTEGERS, leading_zeros, NULL},
    [MULTIPLY_HIGH] = {INTEGERS, NULL, multiply_high},
    [NEXT_AFTER] = {REALS, NULL, next_after},
    [POLYGAMMA] = {REALS, NULL, polygamma},
    [POPULATION_COUNT] = {INTEGERS, population_count, NULL},
    [ROUND_AWAY] = {REALS, round_away, NULL},
    [SQUARE] = {NUMBERS, square, NULL},
    [TANGENT] = {INEXACT, tz_tan, NULL},
    [ZETA] = {REALS, NULL, hurwitz_zeta},
};

static void import_composed(import_site *site) {
    tz_tensor *x = first_operand(site, functions[site->detail].dtypes);
    give(site, site->count == 1 ? functions[site->detail].unary(x)
                                : functions[site->detail].binary(x, typed_operand(site, 1, &x->type)));
}

/* The writer marks the ones that were primitives, so that they read back as they were. */
static void import_hyperbolic(import_site *site) {
    if (mlir_find(site->attributes, "tenzr.primitive"))
        give(site, PRIMITIVE(site->detail == HYPERBOLIC_SINE ? TZ_OP_SINH : TZ_OP_COSH, site->operands[0]));
    else
        import_composed(site);
}

/* A scalar, or one for each element of `x`. */
static tz_tensor *bound_of(const import_site *site, int index, const tz_tensor *x) {
    return typed_operand(site, index,
                         rank_of(site->operands[index]) ? &x->type : &(tensor_type){x->type.dtype, {0}});
}

static void import_clamp(import_site *site) {
    tz_tensor *x = site->operands[1];
    tz_tensor *low = bound_of(site, 0, x);
    give(site, tz_minimum(tz_maximum(x, low), bound_of(site, 2, x)));
}

static void import_bitcast(import_site *site) {
    give(site, reinterpret(site->operands[0], declared_type(site, 0)->dtype));
}

static void import_reduce_precision(import_site *site) {
    int64_t exponent = SITE_INTEGER(site, "exponent_bits");
    int64_t fraction = SITE_INTEGER(site, "mantissa_bits");
    REQUIRE(exponent >= 1 && fraction >= 0, "%s: e%lldm%lld is not a format", site->name, (long long)exponent,
            (long long)fraction);
    give(site,
         reduce_precision(first_operand(site, REALS), (int)min64(exponent, 64), (int)min64(fraction, 64)));
}

static tz_tensor *feature_vector(const import_site *site, const batch_norm *layer, int index) {
    const tensor_type *type = &layer->x->type;
    return typed_operand(site, index,
                         &(tensor_type){type->dtype, TZ_DIMS(type->shape.at[layer->feature_axis])});
}

/* Without its statistics. */
static batch_norm read_batch_norm(const import_site *site) {
    tz_tensor *x = first_operand(site, REALS);
    int64_t axis = SITE_INTEGER(site, "feature_index");
    REQUIRE(axis >= 0 && axis < rank_of(x), "%s: %s has no axis %lld", site->name, TYPE_TEXT(&x->type),
            (long long)axis);
    batch_norm layer = {x, (int)axis, .epsilon = (float)mlir_real(mlir_get(site->attributes, "epsilon"))};
    layer.scale = feature_vector(site, &layer, 1);
    return layer;
}

static void import_batch_norm_inference(import_site *site) {
    batch_norm layer = read_batch_norm(site);
    layer.mean = feature_vector(site, &layer, 3);
    layer.variance = feature_vector(site, &layer, 4);
    give(site, batch_norm_apply(&layer, feature_vector(site, &layer, 2)));
}

static void import_batch_norm_training(import_site *site) {
    batch_norm layer = read_batch_norm(site);
    batch_norm_measure(&layer);
    give(site, batch_norm_apply(&layer, feature_vector(site, &layer, 2)));
    give(site, layer.mean);
    give(site, layer.variance);
}

static void import_batch_norm_grad(import_site *site) {
    batch_norm layer = read_batch_norm(site);
    layer.mean = feature_vector(site, &layer, 2);
    layer.variance = feature_vector(site, &layer, 3);
    tz_tensor *gradients[3];
    batch_norm_gradients(&layer, typed_operand(site, 4, &layer.x->type), gradients);
    for (int i = 0; i < 3; i++)
        give(site, gradients[i]);
}

/* From `low` up to but not including `high`. */
static tz_tensor *uniform_between(tz_tensor *key, tz_tensor *low, tz_tensor *high, tz_dims shape) {
    tz_dtype dtype = low->type.dtype;
    if (dtype_is(dtype, REALS)) {
        tz_tensor *y = tz_add(low, tz_mul(tz_random_uniform(key, dtype, shape), tz_sub(high, low)));
        return tz_select(tz_less(y, high), y, low);
    }
    low = convert_to(low, TZ_U64);
    tz_tensor *offset = tz_rem(tz_random_bits(key, TZ_U64, shape), tz_sub(convert_to(high, TZ_U64), low));
    return convert_to(tz_add(low, offset), dtype);
}

/* The specification lets the numbers be fixed. Each such op has its own, which are the same at every run. */
static void import_rng(import_site *site) {
    static const char *const distributions[] = {"UNIFORM", "NORMAL"};
    bool is_normal = SITE_CHOICE(site, "rng_distribution", distributions) == 1;
    tensor_type type = {first_operand(site, is_normal ? REALS : BOOLS | INTEGERS | REALS)->type.dtype, {0}};
    tz_tensor *a = typed_operand(site, 0, &type);
    tz_tensor *b = typed_operand(site, 1, &type);
    tz_dims shape = known_dims(site->work, site->operands[2]);
    tz_tensor *key = tz_random_key(site->frame->shared->draws++);
    give(site, is_normal ? tz_add(a, tz_mul(b, tz_random_normal(key, type.dtype, shape)))
                         : uniform_between(key, a, b, shape));
}

/* The default is Philox, as on XLA:CPU. The dynamic one has its shape as a second operand. */
static void import_rng_bit_generator(import_site *site) {
    static const char *const algorithms[] = {"THREE_FRY", "PHILOX", "DEFAULT"};
    bool is_threefry = SITE_CHOICE(site, "rng_algorithm", algorithms) == 0;
    tensor_type type = {declared_type(site, 1)->dtype, site->count == 2
                                                           ? known_dims(site->work, site->operands[1])
                                                           : static_type(site, 1)->shape};
    type_check(site->name, &type);
    require_dtype(site, &type, INTEGERS | REALS);
    generated stream =
        generate_bits(is_threefry ? GENERATOR_THREEFRY : GENERATOR_PHILOX, site->operands[0], &type);
    give(site, stream.state);
    give(site, stream.bits);
}

static void import_constant_like(import_site *site) {
    const mlir_attribute *value = mlir_get(site->attributes, "value");
    tensor_type type = {declared_type(site, 0)->dtype, site->operands[0]->type.shape};
    scalar element = value->kind == MLIR_INTEGER
                         ? scalar_convert((scalar){.integer = value->integer}, TZ_I64, type.dtype)
                         : scalar_of(type.dtype, mlir_real(value));
    give(site, splat(&type, element));
}

/* The operand of lower rank may name the axes that it lies along. Otherwise broadcasting is NumPy's. */
static void align_ranks(const import_site *site, tz_tensor **operands) {
    const mlir_attribute *given = mlir_find(site->attributes, "broadcast_dimensions");
    if (!given || site->count != 2 || rank_of(operands[0]) == rank_of(operands[1]))
        return;
    int lower = rank_of(operands[1]) < rank_of(operands[0]);
    tz_dims axes = mlir_dims(given);
    tz_dims shape = dims_filled(rank_of(operands[!lower]), 1);
    REQUIRE(axes.count == rank_of(operands[lower]) && dims_are_axes(&axes, shape.count),
            "%s: %s cannot lie along axes %s of %s", site->name, TYPE_TEXT(&operands[lower]->type),
            DIMS_TEXT(axes), TYPE_TEXT(&operands[!lower]->type));
    for (int i = 0; i < axes.count; i++)
        shape.at[axes.at[i]] = operands[lower]->type.shape.at[i];
    operands[lower] = broadcast_along(operands[lower], shape, axes);
}

enum { OF_STABLEHLO, OF_CHLO };

/* chlo.broadcast_NAME is one dialect's op NAME, on broadcast operands. */
static void import_broadcasting(import_site *site) {
    tz_tensor **operands = tensor_array_of(site->work, site->operands, site->count).at;
    align_ranks(site, operands);
    tz_tensor *failure = check_broadcast(site->name, operands, site->count);
    if (failure)
        tensor_require(site->name, failure);
    site->operands = operands;
    text name = {.owner = site->work};
    const char *own_name = site->name;
    text_print(&name, "%s.%s", site->detail == OF_CHLO ? "chlo" : "stablehlo",
               own_name + strlen("chlo.broadcast_"));
    if (!import_by_name(site, text_string(&name)))
        refuse_unknown(own_name);
}

/* The op names its lists of axes, and a composite gives them in this order. */
static void import_ragged_dot(import_site *site) {
    static const char *const names[] = {"lhs_batching_dimensions",    "rhs_batching_dimensions",
                                        "lhs_contracting_dimensions", "rhs_contracting_dimensions",
                                        "lhs_ragged_dimensions",      "rhs_group_dimensions"};
    const mlir_attribute *numbers = mlir_get(site->attributes, "ragged_dot_dimension_numbers");
    ragged_attributes how = {0};
    tz_dims ragged = {0};
    tz_dims *lists[] = {&how.dot.batch[0],      &how.dot.batch[1], &how.dot.contracted[0],
                        &how.dot.contracted[1], &ragged,           &how.group_axes};
    for (int i = 0; i < COUNT_OF(names); i++)
        *lists[i] = numbers->kind == MLIR_LIST ? mlir_dims(mlir_item(numbers, i))
                                               : mlir_dims_or(numbers, names[i], TZ_NO_DIMS);
    REQUIRE(ragged.count == 1, "%s: its ragged axes are %s, but there should be one", site->name,
            DIMS_TEXT(ragged));
    how.ragged_axis = ragged.at[0];
    tz_dtype dtype = declared_type(site, 0)->dtype;
    give(site, ragged_dot(convert_to(site->operands[0], dtype), convert_to(site->operands[1], dtype),
                          site->operands[2], &how));
}

const import_rule math_rules[] = {
    {"stablehlo.batch_norm_grad", import_batch_norm_grad, 5, 0},
    {"stablehlo.batch_norm_inference", import_batch_norm_inference, 5, 0},
    {"stablehlo.batch_norm_training", import_batch_norm_training, 3, 0},
    {"stablehlo.bitcast_convert", import_bitcast, 1, 0},
    {"stablehlo.clamp", import_clamp, 3, 0},
    {"stablehlo.count_leading_zeros", import_composed, 1, LEADING_ZEROS},
    {"stablehlo.popcnt", import_composed, 1, POPULATION_COUNT},
    {"stablehlo.reduce_precision", import_reduce_precision, 1, 0},
    {"stablehlo.rng", import_rng, 3, 0},
    {"stablehlo.rng_bit_generator", import_rng_bit_generator, 1, 0},
    {"@stablehlo.dynamic_rng_bit_generator", import_rng_bit_generator, 2, 0},
    {"stablehlo.round_nearest_afz", import_composed, 1, ROUND_AWAY},
    {"chlo.bessel_i1e", import_composed, 1, BESSEL_I1E},
    {"chlo.broadcast_*", import_broadcasting, 2, OF_STABLEHLO},
    {"chlo.broadcast_next_after", import_broadcasting, 2, OF_CHLO},
    {"chlo.broadcast_polygamma", import_broadcasting, 2, OF_CHLO},
    {"chlo.broadcast_select", import_broadcasting, 3, OF_STABLEHLO},
    {"chlo.broadcast_zeta", import_broadcasting, 2, OF_CHLO},
    {"chlo.conj", import_composed, 1, CONJUGATE},
    {"chlo.constant_like", import_constant_like, 1, 0},
    {"chlo.cosh", import_hyperbolic, 1, HYPERBOLIC_COSINE},
    {"chlo.digamma", import_composed, 1, DIGAMMA},
    {"chlo.erf_inv", import_composed, 1, ERF_INVERSE},
    {"chlo.is_inf", import_composed, 1, IS_INFINITE},
    {"chlo.is_neg_inf", import_composed, 1, IS_LOWEST},
    {"chlo.is_pos_inf", import_composed, 1, IS_HIGHEST},
    {"chlo.mulhi", import_composed, 2, MULTIPLY_HIGH},
    {"chlo.next_after", import_composed, 2, NEXT_AFTER},
    {"chlo.polygamma", import_composed, 2, POLYGAMMA},
    {"chlo.ragged_dot", import_ragged_dot, 3, 0},
    {"chlo.sinh", import_hyperbolic, 1, HYPERBOLIC_SINE},
    {"chlo.square", import_composed, 1, SQUARE},
    {"chlo.tan", import_composed, 1, TANGENT},
    {"chlo.zeta", import_composed, 2, ZETA},
    {0},
};

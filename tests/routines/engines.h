/* Runs one op on the reference evaluator and on every ISA here. All of it needs an attempt. */
#ifndef TESTS_ROUTINES_ENGINES_H
#define TESTS_ROUTINES_ENGINES_H

#include "compiler/support.h"

#include <complex.h>

typedef long double complex number;

typedef struct array {
    tensor_type type;
    void *data;
} array;

static const tz_dtype inexact_dtypes[] = {TZ_F32, TZ_F64, TZ_C64, TZ_C128};

/* Parts between -1 and 1. */
array random_array(arena *work, tz_dtype dtype, tz_dims shape);
array array_of(arena *work, const tensor_type *type, const double *reals);
number get(const array *values, int64_t index);
void put(const array *values, int64_t index, number value);
/* Element (row, column) of matrix `item` of a batch. */
number entry(const array *matrices, int64_t item, int64_t row, int64_t column);
double epsilon(tz_dtype dtype);

/* The results on engine 0, the reference, or on a later one; NULL past the last. Those allow no fallback, and
 * must give the same bits with one thread as with three. Every buffer has a fence at one end. */
const array *run_on(arena *work, int engine, const operation *op, const array *operands, int count);

/* The op must be refused, for operands of these types, with a message that has `part`. */
void expect_refusal(const char *part, const operation *op, const tensor_type *const *types, int count);
#define TYPES(...) (const tensor_type *[]){__VA_ARGS__}, COUNT_OF(((const tensor_type *[]){__VA_ARGS__}))

#endif

/* An op with its attributes and regions: what a graph node and a Txpr instruction have in common. Primitives
 * mean what their StableHLO namesakes do. */
#ifndef TXPR_OPERATION_H
#define TXPR_OPERATION_H

#include "base/scalar.h"
#include "base/shape.h"
#include "base/text.h"
#include "tenzr/kind.h"
#include "tenzr/registry.h"

enum { OP_COUNT = TZ_OP_CUSTOM + 1, VARIADIC = -1 };

typedef struct txpr txpr;

/* Attribute structs hold only int64_t, tz_dims and byte_span, so that a list of fields can describe them. */

/* `elements` holds all of them, or else one that stands for all. */
typedef struct constant_attributes {
    int64_t dtype;
    tz_dims shape;
    byte_span elements;
} constant_attributes;

typedef struct iota_attributes {
    int64_t dtype;
    tz_dims shape;
    int64_t axis;
} iota_attributes;

enum { COMPARE_EQ, COMPARE_NE, COMPARE_LT, COMPARE_LE, COMPARE_GT, COMPARE_GE, COMPARE_DIRECTIONS };

typedef struct compare_attributes {
    int64_t direction;
    int64_t total_order; /* reals compare by their bits: -NaN < -inf < -0 < +0 < inf < NaN */
} compare_attributes;

/* Each pair is for the left operand and then the right. */
typedef struct dot_attributes {
    tz_dims contracted[2];
    tz_dims batch[2];
} dot_attributes;

typedef struct window_attributes {
    tz_dims shape;
    tz_dims strides;
    tz_dims low;
    tz_dims high;
    tz_dims input_dilation;
    tz_dims window_dilation;
} window_attributes;

/* The axes are listed as [batch, feature, spatial...], and for the kernel as [output, input, spatial...]. The
 * window covers the spatial axes. */
typedef struct convolution_attributes {
    tz_dims input_axes;
    tz_dims kernel_axes;
    tz_dims result_axes;
    window_attributes window;
    int64_t feature_groups;
    int64_t batch_groups;
} convolution_attributes;

/* Axis i of the operand becomes axes[i] of the result. */
typedef struct broadcast_attributes {
    tz_dims shape;
    tz_dims axes;
} broadcast_attributes;

typedef struct slice_attributes {
    tz_dims starts;
    tz_dims limits;
    tz_dims steps;
} slice_attributes;

typedef struct pad_attributes {
    tz_dims low;
    tz_dims high;
    tz_dims interior;
} pad_attributes;

/* As tz_indexing. A scatter has `slice_sizes` too, so that it and its gather are each other's transpose. */
typedef struct indexing_attributes {
    tz_dims window_axes;
    tz_dims collapsed_axes;
    tz_dims operand_batch_axes;
    tz_dims index_batch_axes;
    tz_dims indexed_axes;
    int64_t index_vector_axis;
    tz_dims slice_sizes;
} indexing_attributes;

/* Element i is the region applied to the elements up to i, or with `backward` from i on. The region is
 * associative, and takes the earlier element of the axis first. */
typedef struct cumulative_attributes {
    int64_t axis;
    int64_t backward;
} cumulative_attributes;

enum { FFT_FORWARD, FFT_INVERSE, FFT_REAL_FORWARD, FFT_REAL_INVERSE, FFT_MODES };

/* Over the last axes, one for each length. */
typedef struct fft_attributes {
    int64_t mode;
    tz_dims lengths;
} fft_attributes;

enum { NOT_TRANSPOSED, TRANSPOSED, ADJOINT, TRANSPOSITIONS };

typedef struct solve_attributes {
    int64_t left_side;
    int64_t lower;
    int64_t unit_diagonal;
    int64_t transposition;
} solve_attributes;

/* A routine of the system's LAPACK, with the operands and results that JAX gives its custom call. */
typedef struct lapack_attributes {
    int64_t routine;
    tz_dims modes;
} lapack_attributes;

enum { CHECK_EQUAL, CHECK_ALMOST_EQUAL, CHECK_CLOSE, CHECK_MODES };
extern const char *const check_names[CHECK_MODES];

/* The run fails unless the first operand matches the second. The last five fields are a source_location. */
typedef struct check_attributes {
    int64_t mode;
    int64_t tolerance_bits; /* of a double */
    int64_t least_ulps;
    int64_t most_ulps;
    int64_t line;
    int64_t column;
    int64_t caret;
    byte_span file;
    byte_span excerpt;
} check_attributes;

/* The one op that reaches other replicas. `replicas` has an int for each. In a permutation it is where that
 * one sends its operand, or ABSENT. Otherwise it lists groups as long as the operand's first axis, and row j
 * of member i becomes row i of member j. */
typedef struct exchange_attributes {
    int64_t is_permutation;
    byte_span replicas;
} exchange_attributes;

static inline int exchange_replicas(const exchange_attributes *how) {
    return (int)(how->replicas.size / sizeof(int));
}

/* The table need not be aligned. */
int exchange_entry(const exchange_attributes *how, int position);

/* A user's kernel, by its position in the registry, and the type of its result. */
typedef struct custom_attributes {
    int64_t dtype;
    tz_dims shape;
    int64_t definition;
} custom_attributes;

/* Regions are closed: they see only their own inputs. Those of reduce, reduce-window, cumulative, scatter and
 * sort are elementwise programs over scalars. Six ops have no namesake in StableHLO, or mean more here:
 *
 *     barrier     Gives its operands. Work on them is not merged with work on its results.
 *     sharding    Gives its operand, placed on the mesh as `axes` says. Only a context with a mesh makes it.
 *     checkpoint  A call whose derivative keeps only the operands, and computes the rest again.
 *     custom_jvp  A call with a rule: (results, tangents of the first operands, operands) -> tangents.
 *     custom_vjp  The same, with (results, cotangents, operands) -> cotangents of the first operands.
 *     pullback    A linear map of its first operands that is known only by its transpose, the region:
 *                 (cotangents, the other operands) -> cotangents. Only linear programs hold it. */
typedef struct operation {
    tz_op_kind kind;
    int region_count;
    txpr *const *regions;
    union {
        const void *attributes;
        const int64_t *dtype; /* convert, bitcast */
        const int64_t *axis;  /* concatenate, sort */
        const tz_dims *axes;  /* transpose, reverse, reduce, sharding */
        const tz_dims *shape; /* reshape, dynamic slice */
        const constant_attributes *constant;
        const iota_attributes *iota;
        const compare_attributes *compare;
        const dot_attributes *dot;
        const convolution_attributes *convolution;
        const window_attributes *window;
        const broadcast_attributes *broadcast;
        const slice_attributes *slice;
        const pad_attributes *pad;
        const indexing_attributes *indexing;
        const cumulative_attributes *cumulative;
        const int64_t *k; /* top-k */
        const fft_attributes *fft;
        const solve_attributes *solve;
        const lapack_attributes *lapack;
        const check_attributes *check;
        const exchange_attributes *exchange;
        const custom_attributes *custom;
    };
} operation;

typedef enum field_kind { FIELD_END, FIELD_INTEGER, FIELD_DTYPE, FIELD_DIMS, FIELD_BYTES } field_kind;

/* A field with no name is left out of printed text, which shows it in another way. */
typedef struct field {
    const char *name;
    field_kind kind;
} field;

enum {
    ELEMENTWISE = 1 << 0, /* operands and result have one shape, and each element stands alone */
    COMMUTATIVE = 1 << 1,
    PREDICATE = 1 << 2,  /* the result is bool */
    REARRANGES = 1 << 3, /* each element of the result is an element of the one operand, chosen statically */
    GRAPH_ONLY = 1 << 4, /* lowering replaces it, so no Txpr holds it */
    COSTLY = 1 << 5,     /* an elementwise op that is not worth computing twice */
    OPAQUE = 1 << 6,     /* never run at compile time: it calls the user, or may not end */
    EFFECT = 1 << 7,     /* it runs, in its order, whether or not anything uses it */
    FLAT = 1 << 8,       /* its derivative is zero */
    CALLS = 1 << 9,      /* its results are those of its first region on its operands */
    /* It matters only to derivatives, and is gone before a program runs. */
    STEERS = 1 << 10,
};

typedef struct op_info {
    const char *name;
    const char *stablehlo_name;
    tz_op_category category;
    int operand_count;
    unsigned dtypes; /* the classes that its first operand may have */
    unsigned properties;
    const field *fields; /* of its attribute struct, in order; NULL if it has none */
} op_info;

extern const op_info op_table[OP_COUNT];

static inline bool op_is(tz_op_kind kind, unsigned properties) {
    return (op_table[kind].properties & properties) != 0;
}

static inline bool is_control_flow(tz_op_kind kind) {
    return kind == TZ_OP_WHILE || kind == TZ_OP_CASE;
}

/* The registered name for a user's op, and the table's for any other. */
const char *operation_name(const operation *op);

/* Whether it is an EFFECT, or has one in a region. */
bool operation_has_effects(const operation *op);
/* The bytes that operation_copy needs. */
size_t operation_bytes(const operation *op);
/* A copy whose attributes and list of regions are in `storage`. The caller retains the regions. */
operation operation_copy(const operation *op, void *storage);
/* Equal keys mean equal operations. */
void operation_key(text *out, const operation *op);
/* The named attributes, as " name=value" each. */
void attributes_print(text *out, const operation *op);

bool constant_is_splat(const constant_attributes *constant);
scalar constant_element(const constant_attributes *constant, int64_t index);

/* Sums of 16-bit floats are kept in f32, but for short windows and cumulative ops, which round at each step.
 */
static inline bool sum_stays_narrow(tz_op_kind kind, int64_t terms) {
    enum { MOST_TERMS = 16 };
    return (kind == TZ_OP_REDUCE_WINDOW || kind == TZ_OP_CUMULATIVE) && terms <= MOST_TERMS;
}

/* The axes of one operand, 0 or 1, that are neither batched nor contracted. */
tz_dims dot_free_axes(const dot_attributes *dot, int side, int rank);
/* The axes of the operand that a window spans, in the order of `window_axes`. */
tz_dims indexing_spanned_axes(const indexing_attributes *indexing);
/* The axes of the indices that run over windows: all but the index vector's. */
tz_dims indexing_position_axes(const indexing_attributes *indexing, int index_rank);

#endif

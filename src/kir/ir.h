/* How Kir is stored, and the calls that the builder's files share.
 *
 * There is no pass between building and register allocation. Each request is simplified (fold.c, sum.c),
 * rewritten in terms of what the target has (legalize.c, access.c), and then numbered and placed
 * (function.c). A rewrite is itself a series of requests, so its pieces are folded, shared and hoisted like
 * any other value.
 */
#ifndef KIR_IR_H
#define KIR_IR_H

#include "base/map.h"
#include "kir/kir.h"

#include <stddef.h>

enum { KIR_MAX_LANES = 16 };

/* An opcode is a kir_operator or one of these. */
enum {
    KIR_CONSTANT = KIR_OPERATOR_COUNT, /* `immediate` in every lane */
    KIR_TABLE,                         /* a constant whose lanes differ, at tables[immediate] */
    KIR_ARGUMENT,                      /* number `immediate` of a kernel_code */
    KIR_SPARE_ADDRESS,                 /* of 8 bytes that a masked-off lane may read and write */
    KIR_COPY,
    KIR_BITCAST, /* changes nothing in the register */
    KIR_CONVERT,
    KIR_FROM_HALF, /* f16 bits, zero-extended in i32 lanes, to f32 */
    KIR_TO_HALF,
    KIR_FMA,         /* `detail` is a set of KIR_NEGATE bits */
    KIR_SCALE,       /* a * 2^b, rounded once, for a float b that is whole */
    KIR_SELECT,      /* condition, if true, if false */
    KIR_MUL_HIGH,    /* of a word and `immediate`, both unsigned */
    KIR_MUL_HALVES,  /* the 64-bit product of the unsigned low halves */
    KIR_ROTATE_LEFT, /* by `immediate` */
    KIR_SHUFFLE,     /* the pattern is at tables[immediate] */
    KIR_EXTRACT,     /* integer lane `immediate` as a word */
    KIR_MASK_BITS,   /* a word with a bit for each lane */
    KIR_CALL,        /* a, b, the routine's address; its callee is callees[immediate] */
    KIR_REQUEST,     /* a, b, the context; `detail` is the service, and callees[immediate] has its number */

    /* The address is base + index * the size of the dtype in `detail` + `immediate`. Without a mask, `count`
     * elements are accessed, which is a power of two. */
    KIR_LOAD,
    KIR_BROADCAST,
    KIR_GATHER,
    KIR_STORE,
    KIR_SCATTER,
    KIR_PREFETCH,

    /* A region is one of
     *     TEST IF   CARRY... body      END_IF   RESULT...
     *          LOOP CARRY... body TEST END_LOOP RESULT...
     * and once finished each of its brackets has the position of the other in `immediate`. */
    KIR_TEST, /* compares two words, by the operator in `detail`, for the bracket that follows */
    KIR_IF,
    KIR_END_IF,
    KIR_LOOP,
    KIR_END_LOOP,
    KIR_CARRY,  /* its value on entry, and the value that it takes at the end of the body */
    KIR_RESULT, /* a carry, after its region */
    KIR_OPCODE_COUNT,
};

enum { KIR_NEGATE_PRODUCT = 1, KIR_NEGATE_ADDEND = 2 };

/* The operands of an access. Arithmetic leaves the last two free, and so can take over a load's address. */
enum { KIR_STORED, KIR_MASK, KIR_INDICES, KIR_BASE, KIR_INDEX, KIR_OPERANDS };

typedef struct kir_instruction {
    int64_t immediate;
    kir_value operand[KIR_OPERANDS];
    uint8_t opcode;
    uint8_t type;
    uint8_t detail;
    uint8_t count;
    /* What is above identifies a pure value. What is below is used only while building. */
    int32_t region;
    kir_value next;
} kir_instruction;

enum { KIR_IDENTITY_BYTES = offsetof(kir_instruction, region) };

/* What a target has instructions for. Legalisation supplies the rest. */
typedef struct kir_target_details {
    bool mask_registers; /* otherwise a mask is a vector whose lanes are 0 or -1 */
    bool wide_integers;  /* 64-bit multiply, abs, max, min, signed shift, and conversion to and from floats */
    bool all_comparisons; /* otherwise integer vectors have only KIR_EQUAL and KIR_LESS */
    bool float_extremes;  /* KIR_MAX and KIR_MIN of floats */
    bool rotate;
    bool scale;
    bool full_addresses; /* a scaled index and any 32-bit displacement, together and at no cost */
    bool masked_access;  /* of 32-bit and 64-bit elements */
    bool narrow_access;  /* stores that drop a lane's high bits, and any masked access to narrower elements */
    bool gather;
    bool scatter;
} kir_target_details;

/* The function's body, a loop or an `if`. Its instructions are a list, which joins its parent's only when the
 * region closes: so whatever is added to the parent until then is hoisted. */
typedef struct kir_region {
    int parent;
    int depth;
    int floor; /* the outermost region that pure values may be hoisted to */
    bool open;
    kir_value test;
    kir_value first, last;
} kir_region;

typedef enum kir_scope_kind { KIR_COUNTED_SCOPE, KIR_REPEAT_SCOPE, KIR_IF_SCOPE } kir_scope_kind;

/* A loop or an `if` that the client has begun. One that runs exactly once has no region. */
typedef struct kir_scope {
    kir_scope_kind kind;
    bool has_region;
    bool never_runs;
    int count;
    kir_value first_carry;
    kir_value counter, end;
    int64_t step;
} kir_scope;

struct kir_function {
    arena *owner;
    const kir_target *target;
    const kir_target_details *has;
    int lanes;
    bool finished;
    /* A value is an index here. Once finished, this is the order of execution, with the constants first. */
    ARRAY(kir_instruction) code;
    ARRAY(int64_t) tables;
    ARRAY(kir_callee) callees;
    const char *name;
    bool is_entry;

    ARRAY(kir_region) regions;
    ARRAY(kir_scope) scopes;
    int current_region;
    map table_positions;
    kir_value *numbered; /* a hash set of the pure values */
    uint32_t numbered_count, numbered_capacity;
};

static inline bool kir_is_float(kir_type type) {
    return type == KIR_F32 || type == KIR_F64;
}

static inline bool kir_is_integer_vector(kir_type type) {
    return type == KIR_I32 || type == KIR_I64;
}

static inline bool kir_is_mask(kir_type type) {
    return type == KIR_M32 || type == KIR_M64;
}

static inline int kir_lane_bytes(kir_type type) {
    return type == KIR_F32 || type == KIR_I32 || type == KIR_M32 ? 4 : 8;
}

/* The integer vector and the mask whose lanes are as wide as those of `type`. */
static inline kir_type kir_integer_type(kir_type type) {
    return kir_lane_bytes(type) == 4 ? KIR_I32 : KIR_I64;
}

static inline kir_type kir_mask_type(kir_type type) {
    return kir_lane_bytes(type) == 4 ? KIR_M32 : KIR_M64;
}

static inline bool kir_is_shift(int opcode) {
    return opcode >= KIR_SHIFT_LEFT && opcode <= KIR_SHIFT_RIGHT_UNSIGNED;
}

static inline bool kir_is_comparison(int opcode) {
    return opcode >= KIR_EQUAL && opcode <= KIR_LESS_EQUAL_UNSIGNED;
}

static inline bool kir_is_access(int opcode) {
    return opcode >= KIR_LOAD && opcode <= KIR_PREFETCH;
}

static inline int kir_element_bytes(const kir_instruction *access) {
    return (int)tz_dtype_size((tz_dtype)access->detail);
}

static inline bool kir_begins_region(int opcode) {
    return opcode == KIR_IF || opcode == KIR_LOOP;
}

static inline bool kir_ends_region(int opcode) {
    return opcode == KIR_END_IF || opcode == KIR_END_LOOP;
}

static inline kir_type kir_result_type(kir_operator op, kir_type operands) {
    return kir_is_comparison(op) && operands != KIR_WORD ? kir_mask_type(operands) : operands;
}

static inline bool kir_is_power_of_two(int64_t number) {
    return number > 0 && (number & (number - 1)) == 0;
}

static inline bool kir_fits_32_bits(int64_t number) {
    return number >= INT32_MIN && number <= INT32_MAX;
}

/* The pointer lasts until the next instruction is added. */
static inline const kir_instruction *kir_at(const kir_function *function, kir_value value) {
    return &function->code.at[value];
}

/* Only integer vectors and masks are ever tables. */
static inline bool kir_is_constant(const kir_function *function, kir_value value) {
    return kir_at(function, value)->opcode == KIR_CONSTANT || kir_at(function, value)->opcode == KIR_TABLE;
}

static inline bool kir_is_any_splat(const kir_function *function, kir_value value) {
    return kir_at(function, value)->opcode == KIR_CONSTANT;
}

/* Constants hold a lane's bits, extended by their sign. A set lane of a mask is -1. */
static inline bool kir_is_splat(const kir_function *function, kir_value value, int64_t bits) {
    return kir_is_any_splat(function, value) && kir_at(function, value)->immediate == bits;
}

static inline int64_t kir_lane_bits(const kir_function *function, kir_value constant, int lane) {
    const kir_instruction *source = kir_at(function, constant);
    return source->opcode == KIR_TABLE ? function->tables.at[source->immediate + lane] : source->immediate;
}

static inline int kir_depth(const kir_function *function, kir_value value) {
    return function->regions.at[kir_at(function, value)->region].depth;
}

/* function.c */

/* The value equal to this one, which is added as far out as it can be if there is none. */
kir_value kir_pure(kir_function *function, kir_instruction instruction);
/* Adds an instruction here and now. */
kir_value kir_append(kir_function *function, kir_instruction instruction);
/* kir_pure for the common case; `b` may be KIR_NONE. */
kir_value kir_make(kir_function *function, int opcode, kir_type type, kir_value a, kir_value b);
kir_value kir_splat(kir_function *function, kir_type type, int64_t bits);
/* Where these numbers, one for each lane, are in `tables`. */
int kir_table(kir_function *function, const int64_t *numbers);
int64_t kir_real_to_bits(kir_type type, double number);
/* The number in a float constant, whose lanes are always alike. */
double kir_real_of(const kir_function *function, kir_value constant);

/* arithmetic.c */

bool kir_commutes(int opcode);

/* fold.c and legalize.c: each gives another way to compute the operator, or KIR_NONE if it has none. */

kir_value kir_fold_unary(kir_function *function, kir_operator op, kir_value x);
kir_value kir_fold_binary(kir_function *function, kir_operator op, kir_value a, kir_value b);
kir_value kir_legalize_unary(kir_function *function, kir_operator op, kir_value x);
kir_value kir_legalize_binary(kir_function *function, kir_operator op, kir_value a, kir_value b);
kir_value kir_legalize_convert(kir_function *function, kir_value x, kir_type type);

/* sum.c */

/* A word as outer + inner + constant, where `outer` can be computed outside the region that `inner` needs.
 * Either may be KIR_NONE, which is zero. */
typedef struct kir_sum {
    kir_value outer, inner;
    int64_t constant;
} kir_sum;

kir_sum kir_split_sum(const kir_function *function, kir_value word);
/* As kir_fold_binary, for what is linear in words. */
kir_value kir_fold_words(kir_function *function, kir_operator op, kir_value a, kir_value b);

/* convert.c */

kir_value kir_extract(kir_function *function, kir_value integers, int lane);
kir_value kir_mask_bits(kir_function *function, kir_value mask);
/* Between the lanes that hold a dtype, and integer lanes whose low bits are what it has in memory. Decoding
 * expects those bits to be extended as a load would. */
kir_value kir_encode(kir_function *function, kir_value x, tz_dtype dtype);
kir_value kir_decode(kir_function *function, kir_value bits, tz_dtype dtype);

#endif

/* Kir, the kernel IR: structured SSA over words and vectors, and the calls that build it.
 *
 * The builder folds constants and identities, numbers equal values once, and places each pure value in the
 * outermost loop where its operands exist (but never outside its `if`). Unused values are dropped at the end.
 * So a client writes the innermost formula and leaves the hoisting to this layer. Floating-point arithmetic
 * is never reassociated or contracted. Misuse fails with TZ_INTERNAL. */
#ifndef KIR_KIR_H
#define KIR_KIR_H

#include "base/scalar.h"
#include "base/text.h"
#include "kir/target.h"

/* Every vector of a function has the same number of lanes; with one lane they are its float scalars. */
typedef enum kir_type {
    KIR_VOID,
    KIR_CONTEXT, /* the execution context, through which code reaches all that is outside it */
    KIR_WORD,    /* a 64-bit integer or pointer; a comparison of words gives a word, 0 or 1 */
    KIR_F32,
    KIR_F64,
    KIR_I32,
    KIR_I64,
    KIR_M32, /* a bool in each lane, as comparing 32-bit lanes gives */
    KIR_M64,
} kir_type;

typedef int32_t kir_value;
enum { KIR_NONE = 0 };

typedef struct kir_function kir_function;

/* `lanes` is a power of two, small enough for the widest type that the function uses to fit a register. */
kir_function *kir_begin(arena *owner, const kir_target *target, int lanes);
void kir_finish(kir_function *function);
/* For those who read it. An entry uses only its context; any other function is a kernel. */
void kir_name(kir_function *function, const char *name, bool is_entry);
/* These two take a finished function. Equal keys mean equal code. */
void kir_print(text *out, const kir_function *function);
void kir_key(text *out, const kir_function *function);

int kir_lanes(const kir_function *function);
kir_type kir_type_of(const kir_function *function, kir_value value);
/* Whether the value is a constant word, and if so which. */
bool kir_known_word(const kir_function *function, kir_value value, int64_t *out_number);

/* The arguments of a kernel, as words. */
kir_value kir_task(kir_function *function);
kir_value kir_workspace(kir_function *function);
/* buffers[index] */
kir_value kir_buffer(kir_function *function, int index);

kir_value kir_word(kir_function *function, int64_t number);
/* The same in every lane. kir_integer also makes masks, from 0 or 1, and words. */
kir_value kir_integer(kir_function *function, kir_type type, int64_t number);
kir_value kir_real(kir_function *function, kir_type type, double number);
/* Lane i of an integer vector or a mask is numbers[i]. */
kir_value kir_integers(kir_function *function, kir_type type, const int64_t *numbers);

/* Operands have one type, and so has the result unless it is a comparison. Integers wrap around. */
typedef enum kir_operator {
    /* Unary, on floats; the first two on integers as well. */
    KIR_NEG,
    KIR_ABS,
    KIR_SQRT,
    KIR_FLOOR,
    KIR_CEIL,
    KIR_ROUND, /* halves to even */
    KIR_TRUNCATE,
    /* Unary, on integer vectors and masks. */
    KIR_NOT,

    /* On words, integers and floats. */
    KIR_ADD,
    KIR_SUB,
    KIR_MUL,
    KIR_MAX, /* on floats NaN wins, and -0 is below +0 */
    KIR_MIN,
    /* On floats; and on a word that is not negative, by a positive constant. KIR_REM is for words only. */
    KIR_DIV,
    KIR_REM,
    /* On floats, and cheaper than KIR_MAX: a > b ? a : b, and a < b ? a : b. */
    KIR_PICK_GREATER,
    KIR_PICK_LESS,
    /* On integer vectors. */
    KIR_MAX_UNSIGNED,
    KIR_MIN_UNSIGNED,
    /* On words, integers and masks. */
    KIR_AND,
    KIR_OR,
    KIR_XOR,
    /* On words and integers. A count that is negative, or the width or more, shifts every bit out of a
     * vector; for a word it must be a constant in range. */
    KIR_SHIFT_LEFT,
    KIR_SHIFT_RIGHT,
    KIR_SHIFT_RIGHT_UNSIGNED,
    /* Comparisons of words, integers and floats. Only KIR_NOT_EQUAL holds for a NaN. */
    KIR_EQUAL,
    KIR_NOT_EQUAL,
    KIR_LESS,
    KIR_LESS_EQUAL,
    /* Comparisons of words and integers. */
    KIR_LESS_UNSIGNED,
    KIR_LESS_EQUAL_UNSIGNED,
    KIR_OPERATOR_COUNT,
} kir_operator;

kir_value kir_unary(kir_function *function, kir_operator op, kir_value x);
kir_value kir_binary(kir_function *function, kir_operator op, kir_value a, kir_value b);
/* With a constant of the type of `a` as the second operand. */
kir_value kir_immediate(kir_function *function, kir_operator op, kir_value a, int64_t b);
/* a * b + c, rounded once. */
kir_value kir_fma(kir_function *function, kir_value a, kir_value b, kir_value c);
/* A mask of either width chooses between vectors or masks, and a word between words. */
kir_value kir_select(kir_function *function, kir_value condition, kir_value if_true, kir_value if_false);

/* Between any two number types, or the two masks. Integers are signed, and narrow by wrapping. Floats become
 * integers by truncating; NaN and what is out of range give any value. A word goes to every lane of an
 * integer vector or a mask, and an integer vector or a mask gives its first lane to a word. */
kir_value kir_convert(kir_function *function, kir_value x, kir_type type);
kir_value kir_bitcast(kir_function *function, kir_value x, kir_type type);
/* A word: whether any lane of the mask is set. */
kir_value kir_any(kir_function *function, kir_value mask);

/* Lane i of the result is lane pattern[i] of `a` followed by `b`. Not for masks. */
kir_value kir_shuffle(kir_function *function, kir_value a, kir_value b, const int *pattern);
/* Transposes in place the square whose rows are these vectors, one for each lane. */
void kir_transpose(kir_function *function, kir_value *rows);

/* The lanes that hold a dtype: KIR_F32 for 16-bit floats, and KIR_I32 for bools (0 or 1) and narrow integers,
 * which are extended by their sign. KIR_VOID for complex numbers. */
kir_type kir_lane_type(tz_dtype dtype);
/* What storing `x` as `dtype` and loading it again gives. */
kir_value kir_narrow(kir_function *function, kir_value x, tz_dtype dtype);

/* Where the lanes are in memory. Lane i is at element `index + offset + i * stride + indices[i]` from `base`.
 * Only lanes below `count` whose mask is set touch memory; a load gives any value in the others. */
typedef struct kir_access {
    tz_dtype dtype;
    kir_value base;
    kir_value index; /* a word, or KIR_NONE */
    int64_t offset;
    int64_t stride;    /* 1 is contiguous and 0 a broadcast; any other works too */
    kir_value indices; /* an integer vector, or KIR_NONE; i * stride + indices[i] must fit its type */
    int count;         /* 0 means all lanes */
    kir_value mask;    /* of either width, or KIR_NONE */
    bool read_only;    /* the kernel never writes here, so the load is a pure value */
} kir_access;

/* The same address, as a value that is made here. Read-only loads through it stay below this point, so memory
 * that the kernel has finished writing can be read as if it never had. */
kir_value kir_settle(kir_function *function, kir_value address);
kir_value kir_load(kir_function *function, kir_access access);
/* Lanes with the same address are written in order. */
void kir_store(kir_function *function, kir_access access, kir_value value);
/* The first lane of an access to integers, extended by its sign or with zeros. */
kir_value kir_load_word(kir_function *function, kir_access access);
void kir_store_word(kir_function *function, kir_access access, kir_value word);
/* Asks for the cache line of the first lane, which need not be valid memory. */
void kir_prefetch(kir_function *function, kir_access access);

/* What is called: machine code finds it by its number, and C and readers by its name. */
typedef struct kir_callee {
    int64_t number;
    const char *name;
} kir_callee;

/* The pure value that one of the context's lane routines makes of `a` and `b`, which may be KIR_NONE. The
 * result has the type `type`. */
kir_value kir_call(kir_function *function, kir_callee routine, kir_type type, kir_value a, kir_value b);
/* The word that one of the context's services gives. `a` and `b` are words or KIR_NONE, and `about` need have
 * no name. */
kir_value kir_request(kir_function *function, service kind, kir_callee about, kir_value a, kir_value b);
/* A word that is not 0 once the run is cancelled. It is read here and now. */
kir_value kir_cancelled(kir_function *function);

/* In the calls below, `carried` is an array of `count` values. Each call replaces them with the values that
 * stand for them from there on. A value made inside a loop or an `if` can leave it only by being carried. */

/* for (i = first; i < end; i += step), which must run at least once. Returns i. */
kir_value kir_loop_begin(kir_function *function, kir_value first, kir_value end, int64_t step,
                         kir_value *carried, int count);
void kir_loop_end(kir_function *function, kir_value *carried);
/* do { ... } while (again), where `again` is a word. */
void kir_repeat_begin(kir_function *function, kir_value *carried, int count);
void kir_repeat_end(kir_function *function, kir_value again, kir_value *carried);
/* if (condition) { ... }, where `condition` is a word. The carried values stay as they were if it is zero. */
void kir_if_begin(kir_function *function, kir_value condition, kir_value *carried, int count);
void kir_if_end(kir_function *function, kir_value *carried);

#endif

/* Txpr: typed SSA in flat arrays. A program is built by appending, and never changes once it is shared. */
#ifndef TXPR_TXPR_H
#define TXPR_TXPR_H

#include "base/map.h"
#include "txpr/operation.h"

#include <stdatomic.h>

/* Code may recurse over regions, because they nest no deeper than this. */
enum { DEEPEST_NESTING = 64 };
/* The most instructions that a program may have once its calls are inlined. */
enum { LARGEST_PROGRAM = 1 << 24 };

typedef struct variable {
    const tensor_type *type;     /* equal types in one program are the same pointer */
    const char *name;            /* or NULL */
    const char *const *sharding; /* a mesh axis or NULL for each axis; NULL if it is replicated */
    int producer;                /* an instruction, or ABSENT for an input */
} variable;

/* Its results are the variables from `result` on. */
typedef struct instruction {
    operation op;
    const int *operands;
    int operand_count;
    int result;
    int result_count;
} instruction;

struct txpr {
    arena memory;
    atomic_int references;
    const char *name; /* or NULL */
    ARRAY(variable) variables;
    ARRAY(instruction) instructions;
    int_array inputs;
    int_array outputs;
    ARRAY(const tensor_type *) types;
    map type_numbers;
    /* The user's op that it composes, if that is to go out under its own name, and how many of its last
     * inputs are not that op's. */
    const tz_op_definition *stands_for;
    int capture_count;
    bool has_effects;
    int depth;
    int64_t inlined_size;
};

/* A program that lasts as long as `holder`, unless it is retained. */
txpr *txpr_new(arena *holder, const char *name);
txpr *txpr_retain(txpr *program);
void txpr_release(txpr *program);
/* Retains the program until `holder` is destroyed. */
txpr *txpr_hold(arena *holder, txpr *program);

/* The bytes that it keeps alive, with those of its regions. */
size_t txpr_weight(arena *work, const txpr *program);

/* Makes room in an empty program for as much as `model` has, so that it need not grow. */
void txpr_reserve(txpr *program, const txpr *model);

int txpr_input(txpr *program, const tensor_type *type);
/* Copies `op`, infers its results and returns the first. */
int txpr_append(txpr *program, const operation *op, const int *operands, int count);
void txpr_output(txpr *program, int value);
/* Copies a name and a sharding, either of which may be NULL, to a variable that has none. */
void txpr_annotate(txpr *program, int value, const char *name, const char *const *sharding);

static inline const tensor_type *txpr_type(const txpr *program, int value) {
    return program->variables.at[value].type;
}

static inline const tensor_type *operand_type(const txpr *program, const instruction *step, int index) {
    return txpr_type(program, step->operands[index]);
}

static inline const tensor_type *input_type(const txpr *program, int index) {
    return txpr_type(program, program->inputs.at[index]);
}

static inline const tensor_type *output_type(const txpr *program, int index) {
    return txpr_type(program, program->outputs.at[index]);
}

/* Whether an output is the input in the same position, as a carry that a loop leaves alone is. */
static inline bool txpr_passes_through(const txpr *program, int index) {
    return index < program->inputs.count && program->outputs.at[index] == program->inputs.at[index];
}

/* NULL for an input. The pointer is good until the next append. */
const instruction *txpr_producer(const txpr *program, int value);
/* The same, but also NULL unless the instruction is of this kind. */
const instruction *txpr_match(const txpr *program, int value, tz_op_kind kind);
/* Whether the value is a constant whose elements are all the same, and if so which. */
bool txpr_is_splat(const txpr *program, int value, scalar *out_element);

/* Whether it has an op of this kind, at any depth. */
bool txpr_contains(const txpr *program, tz_op_kind kind);

/* An operand of `value`, if that is made by an op of this kind. Otherwise ABSENT, as `value` may be too. */
int txpr_operand_of(const txpr *program, int value, tz_op_kind kind, int index);
/* If `value` is max(a, b) + log1p(exp(-|a - b|)), as JAX writes logaddexp and softplus, the maximum. */
const instruction *match_logaddexp(const txpr *program, int value);
/* Whether a region is JAX's logaddexp of its two inputs. */
bool is_logaddexp(const txpr *region);

/* How many of the operands of a custom_jvp or a custom_vjp its rule speaks for. */
static inline int ruled_operand_count(const operation *op) {
    const txpr *body = op->regions[0];
    const txpr *rule = op->regions[1];
    return op->kind == TZ_OP_CUSTOM_VJP ? rule->outputs.count
                                        : rule->inputs.count - body->outputs.count - body->inputs.count;
}

/* For the loop `while (i < end) { ...; i += 1; }`, the position of i. ABSENT for any other. */
int loop_counter(const operation *loop, int64_t *out_end);
/* Whether a carry is an integer scalar to which each trip adds a constant, and if so which. */
bool loop_advances(const txpr *body, int carry, scalar *out_step);

/* The region (a, b) -> kind(a, b). With TZ_OP_PARAMETER it is (a, b) -> b. */
txpr *combiner_new(arena *holder, tz_op_kind kind, tz_dtype dtype);
/* The kind that would give this region, or TZ_OP_ERROR. */
tz_op_kind combiner_kind(const txpr *region);
/* The value that a commutative kind leaves every other unchanged by; false if there is none. */
bool combiner_identity(tz_op_kind kind, tz_dtype dtype, scalar *out_identity);

/* Equal keys mean equal programs, names aside. */
void txpr_key(text *out, const txpr *program);
void dims_key(text *out, const tz_dims *dims);
void type_key(text *out, const tensor_type *type);

/* Fails unless each variable is defined once, before its uses, with the type that inference gives. */
void txpr_verify(arena *work, const txpr *program);
void txpr_print(text *out, const txpr *program);
/* For Graphviz. */
void txpr_draw(text *out, const txpr *program, const char *const *output_names);

#endif

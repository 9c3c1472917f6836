/* The one sweep that passes are made of. It proposes each instruction to a list of rules, and copies it if
 * none takes it. What a rule emits is proposed in turn, so rules that run together feed each other, and one
 * sweep reaches their fixed point. */
#ifndef PASSES_REWRITE_H
#define PASSES_REWRITE_H

#include "passes/passes.h"

typedef struct rewriter rewriter;

/* The operands and results are variables of the new program. */
typedef struct proposal {
    const operation *op;
    const int *operands;
    int count;
    int *results;
} proposal;

/* Either fills in the results and returns true, or does nothing. */
typedef bool rewrite_rule(rewriter *sweep, const proposal *next);

rewrite_rule inline_rule, fold_rule, simplify_rule, raise_rule, cse_rule;

typedef struct rewriting {
    rewrite_rule *rules[10]; /* ends with NULL */
    bool drops_dead;
    bool keeps_steering;  /* what STEERS derivatives stays */
    bool crosses_regions; /* see sink_operands and forward_results */
} rewriting;

struct rewriter {
    arena *work;
    const rewriting *how;
    txpr *program;
    map seen; /* for cse_rule */
    text key;
};

txpr *rewrite(arena *holder, const txpr *source, const rewriting *how);

/* Whether inline_rule puts the op's first region in its place. */
bool is_inlined(const rewriter *sweep, tz_op_kind kind);

void propose(rewriter *sweep, const proposal *next);
/* Copies the instruction, without asking the rules. */
void admit(rewriter *sweep, const proposal *next);
/* Proposes all of `source` on these arguments. */
void propose_program(rewriter *sweep, const txpr *source, const int *arguments, int *out_results);

/* These propose an instruction with one result, and return it. */
int emit(rewriter *sweep, const operation *op, const int *operands, int count);
int emit_splat(rewriter *sweep, const tensor_type *type, scalar value);
int emit_binary(rewriter *sweep, tz_op_kind kind, int a, int b);
int emit_reshape(rewriter *sweep, int x, tz_dims shape);
int emit_broadcast(rewriter *sweep, int x, tz_dims shape, tz_dims axes);
/* It turns -0 into +0. */
int emit_plus_zero(rewriter *sweep, int x);
#define VALUES(...) (const int[]){__VA_ARGS__}, (int)(sizeof((int[]){__VA_ARGS__}) / sizeof(int))

/* The types that the results will have. `one` is room for a single one. */
const tensor_type *proposed_types(rewriter *sweep, const proposal *next, tensor_type *one);

/* For each instruction, whether an output needs it. */
bool *live_instructions(arena *owner, const txpr *source);

/* What stands for each input of the region that `inner` is making for `site`, a loop or a case in `outer`. A
 * small constant is made again inside, and equal operands become one. */
const int *sink_operands(rewriter *inner, const txpr *outer, const proposal *site);
/* Replaces each result of a loop or a case that is always one of its operands. Its regions are rewritten. */
void forward_results(const proposal *next);

/* The two halves of simplify_rule. Each returns the value that replaces the result, or ABSENT. */
int simplify_arithmetic(rewriter *sweep, const proposal *next);
int simplify_view(rewriter *sweep, const proposal *next);

#endif

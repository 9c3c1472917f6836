/* Looking inside the compiler. Texts belong to the innermost scope, and their format may change. */
#ifndef TENZR_INSPECT_H
#define TENZR_INSPECT_H

#include "types.h"

typedef enum tz_stage {
    TZ_STAGE_TXPR,      /* as traced */
    TZ_STAGE_OPTIMIZED, /* after inlining, folding, simplification, CSE and DCE */
    TZ_STAGE_PLAN,      /* the back end's steps and buffers */
    TZ_STAGE_KIR,       /* the kernels, before register allocation */
    TZ_STAGE_STABLEHLO, /* a module for JAX, XLA or tz_function_parse, with captured tensors as constants */
    TZ_STAGE_DOT,       /* the optimised graph, for Graphviz */
    TZ_STAGE_AST,       /* the syntax tree of Toy source */
    TZ_STAGE_TOY,       /* a Toy program in its MLIR dialect, which tz_function_parse reads */
    TZ_STAGE_TOY_OPTIMIZED, /* its entry after inlining, shape inference, canonicalisation and CSE */
} tz_stage;

/* `inputs` may be NULL, as in tz_function_outputs. Toy's stages are only for the function that loading gave.
 * They need no input's shape, and a program with an error still shows those that come before it. */
TZ_API tz_status tz_function_emit(tz_function *function, const tz_set *inputs, tz_stage stage,
                                  const char **out_text, tz_error *error);

/* A step of the plan. The numbers are means for one run, and a loop's time includes that of its steps. */
typedef struct tz_step_time {
    const char *name; /* "step_2_1_0" is the first step in the second region of step 2 */
    const char *description;
    double calls;
    double seconds;
    const char *ops; /* all that are fused into it, views too, as "dot_general, add x2, broadcast" */
    /* These two are 0 where they are not counted: a loop, a branch, and the arithmetic of a library routine.
     */
    double flops; /* each op on floats counts as one, exp as much as add, and a multiply-add as two */
    double bytes; /* read and written, with each element counted once, however often it is touched */
} tz_step_time;

/* Compiles the function with a timer on each step, warms it up and runs it `runs` times. The steps come as a
 * list of pointers, in the plan's order, and belong to the innermost scope. Nothing is donated. */
TZ_API tz_status tz_function_profile(tz_function *function, const tz_set *inputs, int runs,
                                     const tz_step_time *const **out_steps, int *out_count, tz_error *error);

/* A graph lowered to Txpr and verified. Tensors with data and placeholders are its inputs. */
typedef struct tz_txpr tz_txpr;

/* The result belongs to the innermost scope. */
TZ_API tz_status tz_lower(tz_tensor *const *outputs, int count, const tz_txpr **out_txpr, tz_error *error);
/* As TZ_STAGE_TXPR prints it. It lasts as long as the view. In these, NULL reads as an empty program. */
TZ_API const char *tz_txpr_text(const tz_txpr *view);
TZ_API int tz_txpr_input_count(const tz_txpr *view);
TZ_API int tz_txpr_instruction_count(const tz_txpr *view);
/* The N of the variable %N that holds `tensor`, or -1 if it is not in the program. */
TZ_API int tz_txpr_variable(const tz_txpr *view, const tz_tensor *tensor);

#endif

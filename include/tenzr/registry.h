/* The op registry: process-wide, thread-safe and keyed by name. It holds the built-in ops and users' own. */
#ifndef TENZR_REGISTRY_H
#define TENZR_REGISTRY_H

#include "types.h"

typedef enum tz_op_category {
    TZ_CATEGORY_CUSTOM,
    TZ_CATEGORY_PARAMETER,
    TZ_CATEGORY_CONSTANT,
    TZ_CATEGORY_UNARY_ELEMENTWISE,
    TZ_CATEGORY_BINARY_ELEMENTWISE,
    TZ_CATEGORY_CONTRACTION,
    TZ_CATEGORY_REDUCTION,
    TZ_CATEGORY_VIEW,
} tz_op_category;

/* A value in StableHLO text, such as {"%3", "tensor<2x3xf32>"}. */
typedef struct tz_emit_value {
    const char *name;
    const char *type;
} tz_emit_value;

/* Row-major data for a kernel. Only its result may be written. */
typedef struct tz_array {
    tz_dtype dtype;
    tz_dims shape;
    void *data;
} tz_array;

/* An op with one result. Every callback is optional and gets `user` last. One that returns a status may
 * explain a failure in `error->message`. */
typedef struct tz_op_definition {
    size_t size; /* sizeof(tz_op_definition) */
    const char *name;
    tz_op_category category;
    const char *stablehlo_name; /* such as "stablehlo.add", or NULL */

    /* Without these, the result is like the first input. The inputs of an elementwise op are first broadcast
     * and promoted together. */
    tz_status (*shape)(const tz_dims *inputs, int count, tz_dims *out_shape, tz_error *error, void *user);
    tz_status (*dtype)(const tz_dtype *inputs, int count, tz_dtype *out_dtype, tz_error *error, void *user);
    /* Writes StableHLO text that defines `result`, and returns its length, exactly as snprintf does. */
    int (*emit)(char *out_text, size_t capacity, tz_emit_value result, const tz_emit_value *inputs, int count,
                void *user);

    /* The op computes by the first that it has of: `compose`, which builds it from other ops, so that it
     * fuses, differentiates and vectorises by itself; `kernel`; the StableHLO that `emit` or `stablehlo_name`
     * gives, which is read as a loaded program is. */
    tz_tensor *(*compose)(tz_tensor *const *inputs, int count, void *user);
    tz_status (*kernel)(const tz_array *inputs, int count, const tz_array *result, tz_error *error,
                        void *user);
    void *user;

    /* A kernel's rules, which build from ops as `compose` does, and may apply the op itself.
     *
     * Either of the first two serves both modes, provided that it passes its tangents or its cotangent only
     * through ops that have derivatives. `jvp` gives the result's tangent, and gets zeros for inputs that do
     * not vary. `vjp` fills in a cotangent for each input, or leaves it NULL for zero. */
    tz_tensor *(*jvp)(tz_tensor *const *inputs, int count, tz_tensor *result, tz_tensor *const *tangents,
                      void *user);
    void (*vjp)(tz_tensor *const *inputs, int count, tz_tensor *result, tz_tensor *cotangent,
                tz_tensor **out_cotangents, void *user);
    /* Under vmap. The marked inputs have the batch as one more axis in front, and so must the result. Without
     * it, an elementwise op takes the whole batch at once, and any other runs in a loop. */
    tz_tensor *(*batch)(tz_tensor *const *inputs, int count, const bool *is_batched, void *user);
} tz_op_definition;

/* Copies the definition and its strings, and keeps them for good. A name that is taken is an error. */
TZ_API tz_status tz_op_register(const tz_op_definition *definition, tz_error *error);
/* NULL if there is no such op. */
TZ_API const tz_op_definition *tz_op_find(const char *name);
/* Whether tz_op_find would give one. */
TZ_API bool tz_op_exists(const char *name);
/* The list of ops: built-ins first, then the others as they were registered. NULL outside it. */
TZ_API int tz_op_count(void);
TZ_API const tz_op_definition *tz_op_at(int index);

/* Applies a user's op, or a built-in that needs no attributes. */
TZ_API tz_tensor *tz_op_apply(const char *name, tz_tensor *const *inputs, int count);
/* The op's StableHLO text, from its emit callback or else its StableHLO name. It belongs to the innermost
 * scope. */
TZ_API tz_status tz_op_emit(const char *name, tz_emit_value result, const tz_emit_value *inputs, int count,
                            const char **out_text, tz_error *error);

/* The first failure of a TZ_REGISTER_OP, which has nobody to return it to. */
TZ_API tz_status tz_op_load_status(tz_error *error);
/* tz_op_register, with a failure kept for tz_op_load_status. */
TZ_API void tz_op_register_at_load(const tz_op_definition *definition);

/* At file scope, registers an op when its program or library loads:
 *     TZ_REGISTER_OP(cube, .category = TZ_CATEGORY_UNARY_ELEMENTWISE, .compose = build_cube) */
#define TZ_REGISTER_OP(op_name, ...)                                                                         \
    __attribute__((constructor)) static void tz_register_##op_name(void) {                                   \
        const tz_op_definition definition = {.size = sizeof definition, .name = #op_name, __VA_ARGS__};      \
        tz_op_register_at_load(&definition);                                                                 \
    }

#endif

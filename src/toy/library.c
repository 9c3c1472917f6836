#include "toy/library.h"

#include "graph/function.h"
#include "graph/primitive.h"
#include "tenzr/tenzr.h"
#include "txpr/registry.h"

#include <string.h>

/* A function of the C API that needs nothing but tensors, or has an evident default. It has one of these. */
typedef struct offering {
    const char *name;
    tz_tensor *(*unary)(tz_tensor *x);
    tz_tensor *(*binary)(tz_tensor *a, tz_tensor *b);
    tz_tensor *(*ternary)(tz_tensor *a, tz_tensor *b, tz_tensor *c);
    tz_tensor *(*over_all_axes)(tz_tensor *x, tz_dims axes, bool keep_dims);
    tz_tensor *(*along_last_axis)(tz_tensor *x, int axis);
} offering;

static const offering offerings[] = {
    {"sum", .over_all_axes = tz_sum},
    {"mean", .over_all_axes = tz_mean},
    {"product", .over_all_axes = tz_product},
    {"max", .over_all_axes = tz_max},
    {"min", .over_all_axes = tz_min},
    {"logsumexp", .over_all_axes = tz_logsumexp},
    {"softmax", .along_last_axis = tz_softmax},
    {"log_softmax", .along_last_axis = tz_log_softmax},
    {"cumsum", .along_last_axis = tz_cumsum},
    {"square", .unary = tz_square},
    {"gelu", .unary = tz_gelu},
    {"silu", .unary = tz_silu},
    {"softplus", .unary = tz_softplus},
    {"cholesky", .unary = tz_cholesky},
    {"solve", .binary = tz_solve},
    {"equal", .binary = tz_equal},
    {"not_equal", .binary = tz_not_equal},
    {"less", .binary = tz_less},
    {"less_equal", .binary = tz_less_equal},
    {"greater", .binary = tz_greater},
    {"greater_equal", .binary = tz_greater_equal},
    {"where", .ternary = tz_where},
    {"select", .ternary = tz_where},
    {"clip", .ternary = tz_clip},
};

void toy_require_count(const char *name, int wanted, int given) {
    REQUIRE(wanted == given, "%s takes %d argument%s, but got %d", name, wanted, wanted == 1 ? "" : "s",
            given);
}

static bool is_users(const char *name) {
    return tz_op_exists(name) && registry_kind(registry_position(name)) == TZ_OP_CUSTOM &&
           strcmp(name, op_table[TZ_OP_CUSTOM].name) != 0;
}

/* A user's op comes first, so that a new offering never changes what a program means. */
static const offering *offering_named(const char *name) {
    for (int i = 0; i < COUNT_OF(offerings); i++)
        if (strcmp(offerings[i].name, name) == 0)
            return is_users(name) ? NULL : &offerings[i];
    return NULL;
}

bool toy_library_has(const char *name) {
    return offering_named(name) || tz_op_exists(name);
}

static void require_callable(const char *name, int count) {
    const offering *own = offering_named(name);
    if (own) {
        toy_require_count(name, own->ternary ? 3 : own->binary ? 2 : 1, count);
    } else if (!is_users(name)) {
        tz_op_kind kind = registry_kind(registry_position(name));
        if (!builtin_is_plain(kind))
            fail(TZ_UNSUPPORTED, "the op %s needs attributes, so Toy cannot call it", name);
        toy_require_count(name, op_table[kind].operand_count, count);
    }
}

static tz_tensor *offer(const offering *own, tz_tensor *const *x) {
    return own->unary           ? own->unary(x[0])
           : own->binary        ? own->binary(x[0], x[1])
           : own->ternary       ? own->ternary(x[0], x[1], x[2])
           : own->over_all_axes ? own->over_all_axes(x[0], TZ_NO_DIMS, false)
                                : own->along_last_axis(x[0], -1);
}

tz_tensor *toy_library_apply(const char *name, tz_tensor *const *inputs, int count) {
    require_callable(name, count);
    const offering *own = offering_named(name);
    tz_tensor *result = own ? offer(own, inputs) : tz_op_apply(name, inputs, count);
    tensor_require(name, result);
    REQUIRE(!dtype_is(result->type.dtype, COMPLEXES), "%s: it gives %s, but Toy has no complex numbers", name,
            TYPE_TEXT(&result->type));
    return convert_to(result, TZ_F64);
}

/* The op is tried in a trace that ends with `work`, so its own rules are the only ones. */
const toy_type *toy_library_infer(arena *work, arena *owner, const char *name, toy_types inputs) {
    require_callable(name, inputs.count);
    for (int i = 0; i < inputs.count; i++)
        if (inputs.at[i]->kind == TOY_UNRANKED)
            return &toy_unranked;
    scope_open_trace(work, name);
    tz_tensor **parameters = NEW(work, tz_tensor *, inputs.count);
    for (int i = 0; i < inputs.count; i++)
        parameters[i] = trace_parameter(&(tensor_type){TZ_F64, inputs.at[i]->shape});
    return toy_ranked(owner, tz_tensor_shape(toy_library_apply(name, parameters, inputs.count)));
}

/* JAX's shard_map and pmap, with a replica for each device of the mesh. Outside the region every replica has
 * whole tensors. Inside it each has its shards, and collectives. */
#include "ops/collective.h"
#include "stablehlo/import.h"

#include <string.h>

/* Replicas lie along a mesh axis at this stride. */
typedef struct mesh_axis {
    int size;
    int stride;
} mesh_axis;

static const mlir_attribute *axes_of(const import_site *site, const mlir_attribute *sharding) {
    const char *name = mlir_string(mlir_get(sharding, "mesh"));
    const mlir_op *declared = module_mesh(site->frame->shared->module, name);
    REQUIRE(declared, "%s: there is no mesh @%s", site->name, name);
    const mlir_attribute *axes = mlir_get(&declared->attributes, "axes");
    const mlir_attribute *manual = mlir_get(site->attributes, "manual_axes");
    REQUIRE(axes->kind == MLIR_DICTIONARY && manual->kind == MLIR_LIST, "%s: its mesh has no axes",
            site->name);
    if (mlir_find(&declared->attributes, "device_ids") || manual->items.count != axes->items.count)
        fail(TZ_UNSUPPORTED, "%s: its mesh must have its devices in order, and every axis manual",
             site->name);
    int64_t devices = 1;
    for (int i = 0; i < axes->items.count && devices <= INT32_MAX; i++)
        devices *= clamp64(mlir_integer(&axes->items.at[i]), 0, INT32_MAX);
    REQUIRE(devices == tz_replica_count(),
            "%s: it is for %lld devices, so it needs as many replicas, but this context has %d", site->name,
            (long long)devices, tz_replica_count());
    return axes;
}

static mesh_axis find_axis(const import_site *site, const mlir_attribute *sharding,
                           const mlir_attribute *name) {
    const mlir_attribute *axes = axes_of(site, sharding);
    int stride = tz_replica_count();
    for (int i = 0; i < axes->items.count; i++) {
        int size = (int)axes->items.at[i].integer;
        stride /= size;
        if (strcmp(axes->items.at[i].name, mlir_string(name)) == 0)
            return (mesh_axis){size, stride};
    }
    fail(TZ_INVALID_ARGUMENT, "%s: its mesh has no axis \"%s\"", site->name, name->string);
}

/* The mesh axes that split one axis of a tensor, the outermost first. */
static const mlir_attribute *splitters(const import_site *site, const mlir_attribute *sharding, int axis) {
    const mlir_attribute *names = mlir_item(mlir_get(sharding, "dimensions"), axis);
    REQUIRE(names->kind == MLIR_LIST, "%s: a sharding should list axes", site->name);
    return names;
}

static tz_tensor *own_part(const import_site *site, tz_tensor *x, int axis, mesh_axis along) {
    tz_dims sizes = x->type.shape;
    REQUIRE(sizes.at[axis] % along.size == 0, "%s: axis %d of %s does not divide among %d replicas",
            site->name, axis, TYPE_TEXT(&x->type), along.size);
    sizes.at[axis] /= along.size;
    tz_tensor *position =
        convert_to(tz_rem(PRIMITIVE(TZ_OP_DIV, tz_replica_id(), tz_full(TZ_I32, TZ_NO_DIMS, along.stride)),
                          tz_integer(along.size)),
                   TZ_I64);
    tz_tensor *starts[TZ_MAX_RANK];
    for (int i = 0; i < sizes.count; i++)
        starts[i] = tz_mul(position, tz_integer(i == axis ? sizes.at[axis] : 0));
    tz_tensor *part = tz_dynamic_slice(x, starts, sizes.count, sizes);
    tensor_require(site->name, part);
    return part;
}

static replica_groups groups_along(arena *owner, mesh_axis along) {
    int *members = NEW(owner, int, tz_replica_count());
    int count = 0;
    for (int first = 0; first < tz_replica_count(); first++)
        for (int i = 0; first / along.stride % along.size == 0 && i < along.size; i++)
            members[count++] = first + i * along.stride;
    return (replica_groups){members, along.size};
}

static void pass_through(const tz_set *in, tz_set *out, void *user) {
    (void)user;
    tz_put(out, "x", tz_get(in, "x"));
}

static void average_tangents(const tz_set *in, tz_set *out, void *user) {
    (void)user;
    tz_put(out, "x",
           tz_div(tz_all_reduce(tz_get(in, "tangent.x"), TZ_OP_ADD), tz_integer(tz_replica_count())));
}

/* The replicas' copies of `x` are one tensor. Reverse mode finds each one's share in the sum of as many equal
 * results, so their mean is the gradient that JAX gives. */
static tz_tensor *as_one_tensor(tz_tensor *x) {
    if (tz_replica_count() == 1 || !dtype_is(x->type.dtype, INEXACT))
        return x;
    tz_set *inputs = tz_set_new();
    tz_put(inputs, "x", x);
    tz_function *tied = tz_custom_jvp(tz_function_new("replicated", pass_through, NULL, NULL),
                                      tz_function_new("replicated", average_tangents, NULL, NULL));
    return tz_get(tz_function_apply(tied, inputs), "x");
}

static tz_tensor *take_shard(const import_site *site, tz_tensor *x, const mlir_attribute *sharding) {
    axes_of(site, sharding);
    x = as_one_tensor(x);
    tensor_require(site->name, x);
    for (int axis = 0; axis < rank_of(x); axis++) {
        const mlir_attribute *names = splitters(site, sharding, axis);
        for (int i = 0; i < names->items.count; i++)
            x = own_part(site, x, axis, find_axis(site, sharding, &names->items.at[i]));
    }
    return x;
}

static tz_tensor *join_shards(const import_site *site, tz_tensor *x, const mlir_attribute *sharding) {
    axes_of(site, sharding);
    for (int axis = 0; axis < rank_of(x); axis++) {
        const mlir_attribute *names = splitters(site, sharding, axis);
        for (int i = names->items.count; i-- > 0;) {
            x = all_gather(x, axis, groups_along(site->work, find_axis(site, sharding, &names->items.at[i])));
            tensor_require(site->name, x);
        }
    }
    return x;
}

void import_manual_computation(import_site *site) {
    importer *shared = site->frame->shared;
    REQUIRE(!shared->is_manual, "%s: it cannot be nested", site->name);
    tz_tensor **shards = NEW(site->work, tz_tensor *, site->count);
    for (int i = 0; i < site->count; i++)
        shards[i] =
            take_shard(site, site->operands[i], mlir_item(mlir_get(site->attributes, "in_shardings"), i));
    shared->is_manual = true;
    tensor_array results = import_region(site->work, site->frame, site_region(site, 0), shards, site->count);
    shared->is_manual = false;
    for (int i = 0; i < results.count; i++)
        give(site,
             join_shards(site, results.at[i], mlir_item(mlir_get(site->attributes, "out_shardings"), i)));
}

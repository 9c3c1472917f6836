/* Collectives. A process is a replica, but inside a manual computation it is a partition. */
#include "ops/collective.h"
#include "stablehlo/import.h"

/* A matrix of replicas, as a list. `out_columns` is 0 if it is empty. */
static int_array read_replicas(const import_site *site, const char *name, int *out_columns) {
    const mlir_attribute *table = mlir_get(site->attributes, name);
    const tensor_type *type = table->kind == MLIR_ELEMENTS ? &table->type->tensor : NULL;
    REQUIRE(type && type->dtype == TZ_I64 && type->shape.count == 2 && table->elements->bytes.data,
            "%s: its %s should be a matrix of i64", site->name, name);
    constant_attributes elements = {type->dtype, type->shape, table->elements->bytes};
    int count = tz_replica_count();
    int_array replicas = {0};
    for (int64_t i = 0; i < type_elements(type); i++) {
        int64_t replica = constant_element(&elements, i).integer;
        if (replica == ABSENT)
            fail(TZ_UNSUPPORTED, "%s: its groups differ in size, which is not supported", site->name);
        REQUIRE(replica >= 0 && replica < count && i < 2 * (int64_t)count,
                "%s: its %s are not for the %d replicas of this context", site->name, name, count);
        PUSH(site->work, replicas, (int)replica);
    }
    *out_columns = replicas.count ? (int)type->shape.at[1] : 0;
    return replicas;
}

static replica_groups read_groups(const import_site *site) {
    int size = 0;
    int_array members = read_replicas(site, "replica_groups", &size);
    if (size == 0)
        return one_group(site->work);
    bool *is_listed = NEW(site->work, bool, tz_replica_count());
    for (int i = 0; i < members.count; i++) {
        REQUIRE(members.count == tz_replica_count() && !is_listed[members.at[i]],
                "%s: its replica_groups should list each of the %d replicas once", site->name,
                tz_replica_count());
        is_listed[members.at[i]] = true;
    }
    return (replica_groups){members.at, size};
}

static int read_axis(const import_site *site, const char *name, const tz_tensor *x) {
    int64_t axis = SITE_INTEGER(site, name);
    REQUIRE(axis >= 0 && axis < rank_of(x), "%s: %s has no axis %lld", site->name, TYPE_TEXT(&x->type),
            (long long)axis);
    return (int)axis;
}

enum { WHOLE, SCATTERED };

static void import_reduction(import_site *site) {
    const txpr *region = scalar_region(site, 0);
    tz_op_kind combiner = combiner_kind(region);
    for (int i = 0; i < site->count; i++) {
        tz_tensor *x = site->operands[i];
        widen_for(region, &x, 1);
        tensor_require(site->name, x);
        give(site,
             site->detail == WHOLE
                 ? all_reduce(x, combiner, read_groups(site))
                 : reduce_scatter(x, combiner, read_axis(site, "scatter_dimension", x), read_groups(site)));
    }
}

static void import_all_gather(import_site *site) {
    for (int i = 0; i < site->count; i++)
        give(site, all_gather(site->operands[i], read_axis(site, "all_gather_dim", site->operands[i]),
                              read_groups(site)));
}

static void import_all_to_all(import_site *site) {
    for (int i = 0; i < site->count; i++) {
        tz_tensor *x = site->operands[i];
        give(site, all_to_all(x, read_axis(site, "split_dimension", x),
                              read_axis(site, "concat_dimension", x), read_groups(site)));
    }
}

static void import_broadcast(import_site *site) {
    give(site, collective_broadcast(site->operands[0], 0, read_groups(site)));
}

static void import_permute(import_site *site) {
    int columns = 0;
    int_array pairs = read_replicas(site, "source_target_pairs", &columns);
    REQUIRE(columns == 0 || columns == 2, "%s: its source_target_pairs should be pairs", site->name);
    int count = tz_replica_count();
    int *destinations = NEW(site->work, int, count);
    for (int i = 0; i < count; i++)
        destinations[i] = ABSENT;
    for (int i = 0; i < pairs.count; i += 2) {
        REQUIRE(destinations[pairs.at[i]] == ABSENT, "%s: replica %d sends twice", site->name, pairs.at[i]);
        destinations[pairs.at[i]] = pairs.at[i + 1];
    }
    give(site, tz_collective_permute(site->operands[0], destinations, count));
}

enum { REPLICA, PARTITION };

static void import_id(import_site *site) {
    bool counts_processes = (site->detail == PARTITION) == site->frame->shared->is_manual;
    give(site, counts_processes ? convert_to(tz_replica_id(), TZ_U32) : tz_zeros(TZ_U32, TZ_NO_DIMS));
}

const import_rule collective_rules[] = {
    {"stablehlo.all_reduce", import_reduction, VARIADIC, WHOLE},
    {"stablehlo.reduce_scatter", import_reduction, 1, SCATTERED},
    {"stablehlo.all_gather", import_all_gather, VARIADIC, 0},
    {"stablehlo.all_to_all", import_all_to_all, VARIADIC, 0},
    {"stablehlo.collective_broadcast", import_broadcast, 1, 0},
    {"stablehlo.collective_permute", import_permute, 1, 0},
    {"stablehlo.replica_id", import_id, 0, REPLICA},
    {"stablehlo.partition_id", import_id, 0, PARTITION},
    {"sdy.manual_computation", import_manual_computation, VARIADIC, 0},
    {0},
};

/* Inference for leaves, elementwise ops and ops with regions, and the dispatch to the rest. */
#include "txpr/infer_rules.h"
#include "txpr/txpr.h"

void require_same_dtype(const inference *site, const tensor_type *a, const tensor_type *b) {
    REQUIRE(a->dtype == b->dtype, "%s: %s and %s differ in dtype", site->name, TYPE_TEXT(a), TYPE_TEXT(b));
}

void require_same_shape(const inference *site, const tensor_type *a, const tensor_type *b) {
    REQUIRE(a == b || dims_equal(&a->shape, &b->shape), "%s: %s and %s differ in shape", site->name,
            TYPE_TEXT(a), TYPE_TEXT(b));
}

void require_axes(const inference *site, const char *what, const tz_dims *axes, const tz_dims *shape) {
    REQUIRE(dims_are_axes(axes, shape->count), "%s: %s %s are not distinct axes of shape %s", site->name,
            what, DIMS_TEXT(*axes), DIMS_TEXT(*shape));
}

void require_list(const char *op, const char *what, const tz_dims *list, const tz_dims *shape,
                  int64_t least) {
    REQUIRE(list->count == shape->count, "%s: %s %s needs an entry for each axis of %s", op, what,
            DIMS_TEXT(*list), DIMS_TEXT(*shape));
    for (int i = 0; i < list->count; i++)
        REQUIRE(list->at[i] >= least && list->at[i] <= LARGEST_SIZE, "%s: %s %s is out of range for shape %s",
                op, what, DIMS_TEXT(*list), DIMS_TEXT(*shape));
}

static void require_type(const inference *site, const char *what, const tensor_type *given,
                         const tensor_type *wanted) {
    REQUIRE(type_equal(given, wanted), "%s: %s is %s, but should be %s", site->name, what, TYPE_TEXT(given),
            TYPE_TEXT(wanted));
}

static const txpr *scalar_region(const inference *site, int input_count, int output_count) {
    REQUIRE(site->op->region_count == 1, "%s: it needs one region", site->name);
    const txpr *region = site->op->regions[0];
    REQUIRE(region->inputs.count == input_count && region->outputs.count == output_count,
            "%s: its region should have %d inputs and %d outputs", site->name, input_count, output_count);
    for (int i = 0; i < region->instructions.count; i++) {
        const instruction *step = &region->instructions.at[i];
        REQUIRE((op_is(step->op.kind, ELEMENTWISE) || step->op.kind == TZ_OP_CONSTANT) &&
                    txpr_type(region, step->result)->shape.count == 0,
                "%s: its region may hold only scalar arithmetic, not %s", site->name,
                operation_name(&step->op));
    }
    return region;
}

void require_combiner(const inference *site, int count) {
    const txpr *region = scalar_region(site, 2 * count, count);
    for (int i = 0; i < count; i++) {
        tensor_type element = {site->operands[i]->dtype, {0}};
        require_type(site, "an input of its region", input_type(region, i), &element);
        require_type(site, "an input of its region", input_type(region, count + i), &element);
        require_type(site, "an output of its region", output_type(region, i), &element);
    }
}

static void infer_sort(const inference *site) {
    const txpr *comparator = scalar_region(site, 2 * site->count, 1);
    require_type(site, "the output of its region", output_type(comparator, 0), &(tensor_type){TZ_BOOL, {0}});
    require_axes(site, "axes", &TZ_DIMS(*site->op->axis), &site->operands[0]->shape);
    for (int i = 0; i < 2 * site->count; i++) {
        const tensor_type *operand = site->operands[i / 2];
        require_same_shape(site, site->operands[0], operand);
        require_type(site, "an input of its region", input_type(comparator, i),
                     &(tensor_type){operand->dtype, {0}});
        site->results[i / 2] = *operand;
    }
}

/* The region takes the operands from `first` on. */
static void require_arguments(const inference *site, const txpr *region, int first) {
    REQUIRE(region->inputs.count == site->count - first, "%s: its region takes %d operands, not %d",
            site->name, region->inputs.count, site->count - first);
    for (int i = first; i < site->count; i++)
        require_type(site, "an operand", site->operands[i], input_type(region, i - first));
}

static void infer_call(const inference *site, int first_argument) {
    const txpr *body = site->op->regions[0];
    require_arguments(site, body, first_argument);
    for (int i = 0; i < body->outputs.count; i++)
        site->results[i] = *output_type(body, i);
}

static void infer_case(const inference *site) {
    const txpr *first = site->op->regions[0];
    require_type(site, "its index", site->operands[0], &(tensor_type){TZ_I32, {0}});
    infer_call(site, 1);
    for (int i = 1; i < site->op->region_count; i++) {
        const txpr *branch = site->op->regions[i];
        require_arguments(site, branch, 1);
        REQUIRE(branch->outputs.count == first->outputs.count, "%s: its branches give %d and %d results",
                site->name, first->outputs.count, branch->outputs.count);
        for (int j = 0; j < branch->outputs.count; j++)
            require_type(site, "a branch's result", output_type(branch, j), &site->results[j]);
    }
}

static void infer_while(const inference *site) {
    REQUIRE(site->op->region_count == 2, "while: it needs a condition and a body");
    const txpr *condition = site->op->regions[0];
    const txpr *body = site->op->regions[1];
    require_arguments(site, condition, 0);
    require_arguments(site, body, 0);
    REQUIRE(condition->outputs.count == 1 && body->outputs.count == site->count,
            "while: its condition should give 1 result and its body %d", site->count);
    require_type(site, "its condition", output_type(condition, 0), &(tensor_type){TZ_BOOL, {0}});
    for (int i = 0; i < site->count; i++) {
        require_type(site, "a result of its body", output_type(body, i), site->operands[i]);
        site->results[i] = *site->operands[i];
    }
}

static tz_dtype elementwise_dtype(const inference *site) {
    tz_dtype dtype = site->operands[site->count - 1]->dtype;
    switch (site->op->kind) {
    case TZ_OP_ABS:
    case TZ_OP_REAL:
    case TZ_OP_IMAG:
        return dtype_part(dtype);
    case TZ_OP_COMPLEX:
        REQUIRE(dtype == TZ_F32 || dtype == TZ_F64, "complex: its parts are %s, but should be f32 or f64",
                tz_dtype_name(dtype));
        return dtype == TZ_F32 ? TZ_C64 : TZ_C128;
    case TZ_OP_BITCAST:
        REQUIRE(*site->op->dtype != TZ_BOOL &&
                    tz_dtype_size((tz_dtype)*site->op->dtype) == tz_dtype_size(dtype),
                "bitcast: %s cannot be read as %s", TYPE_TEXT(site->operands[0]),
                tz_dtype_name((tz_dtype)*site->op->dtype));
        return (tz_dtype)*site->op->dtype;
    case TZ_OP_CONVERT:
        return (tz_dtype)*site->op->dtype;
    case TZ_OP_COMPARE:
        REQUIRE((uint64_t)site->op->compare->direction < COMPARE_DIRECTIONS, "compare: unknown direction");
        return TZ_BOOL;
    default:
        return op_is(site->op->kind, PREDICATE) ? TZ_BOOL : dtype;
    }
}

static void infer_elementwise(const inference *site) {
    for (int i = 1; i < site->count; i++) {
        require_same_shape(site, site->operands[0], site->operands[i]);
        require_same_dtype(site, site->operands[site->op->kind == TZ_OP_SELECT], site->operands[i]);
    }
    site->results[0].dtype = elementwise_dtype(site);
}

static void infer_constant(const inference *site) {
    const constant_attributes *constant = site->op->constant;
    site->results[0] = (tensor_type){(tz_dtype)constant->dtype, constant->shape};
    type_check(site->name, site->results);
    REQUIRE(constant_is_splat(constant) || constant->elements.size == type_bytes(site->results),
            "constant: %zu bytes do not make %s", constant->elements.size, TYPE_TEXT(site->results));
}

static void infer_iota(const inference *site) {
    const iota_attributes *iota = site->op->iota;
    site->results[0] = (tensor_type){(tz_dtype)iota->dtype, iota->shape};
    type_check(site->name, site->results);
    require_axes(site, "axes", &TZ_DIMS(iota->axis), &iota->shape);
}

static void infer_cumulative(const inference *site) {
    require_axes(site, "axes", &TZ_DIMS(site->op->cumulative->axis), &site->operands[0]->shape);
    require_combiner(site, 1);
}

static void infer_top_k(const inference *site) {
    tz_dims *shape = &site->results[0].shape;
    int64_t k = *site->op->k;
    REQUIRE(shape->count > 0 && k >= 0 && k <= shape->at[shape->count - 1] &&
                shape->at[shape->count - 1] <= INT32_MAX,
            "top_k: it cannot take %lld along the last axis of %s", (long long)k,
            TYPE_TEXT(site->operands[0]));
    shape->at[shape->count - 1] = k;
    site->results[1] = (tensor_type){TZ_I32, *shape};
}

static void dispatch(const inference *site) {
    switch (site->op->kind) {
    case TZ_OP_CONSTANT:
        infer_constant(site);
        break;
    case TZ_OP_IOTA:
        infer_iota(site);
        break;
    case TZ_OP_DOT_GENERAL:
        infer_dot(site);
        break;
    case TZ_OP_CONVOLUTION:
        infer_convolution(site);
        break;
    case TZ_OP_GATHER:
        infer_gather(site);
        break;
    case TZ_OP_SCATTER:
        infer_scatter(site);
        break;
    case TZ_OP_REDUCE:
    case TZ_OP_REDUCE_WINDOW:
        infer_reduction(site);
        break;
    case TZ_OP_SORT:
        infer_sort(site);
        break;
    case TZ_OP_CUMULATIVE:
        infer_cumulative(site);
        break;
    case TZ_OP_TOP_K:
        infer_top_k(site);
        break;
    case TZ_OP_FFT:
    case TZ_OP_CHOLESKY:
    case TZ_OP_LU:
    case TZ_OP_TRIANGULAR_SOLVE:
    case TZ_OP_LAPACK:
        infer_matrix(site);
        break;
    case TZ_OP_CHECK:
        require_type(site, "its value", site->operands[0], site->operands[1]);
        break;
    case TZ_OP_CALL:
    case TZ_OP_CHECKPOINT:
    case TZ_OP_CUSTOM_JVP:
    case TZ_OP_CUSTOM_VJP:
        infer_call(site, 0);
        break;
    case TZ_OP_CASE:
        infer_case(site);
        break;
    case TZ_OP_EXCHANGE:
    case TZ_OP_BARRIER:
        for (int i = 0; i < site->count; i++)
            site->results[i] = *site->operands[i];
        break;
    case TZ_OP_SHARDING:
        ENSURE(site->op->axes->count == site->operands[0]->shape.count);
        site->results[0] = *site->operands[0];
        break;
    case TZ_OP_PULLBACK:
        for (int i = 0; i < infer_result_count(site->op, site->count); i++)
            site->results[i] = *input_type(site->op->regions[0], i);
        break;
    case TZ_OP_WHILE:
        infer_while(site);
        break;
    case TZ_OP_CUSTOM:
        site->results[0] = (tensor_type){(tz_dtype)site->op->custom->dtype, site->op->custom->shape};
        break;
    default:
        (op_is(site->op->kind, ELEMENTWISE) ? infer_elementwise : infer_view)(site);
    }
}

int infer_result_count(const operation *op, int operand_count) {
    switch (op->kind) {
    case TZ_OP_REDUCE:
    case TZ_OP_REDUCE_WINDOW:
    case TZ_OP_SCATTER:
        return operand_count / 2;
    case TZ_OP_SORT:
    case TZ_OP_WHILE:
    case TZ_OP_BARRIER:
        return operand_count;
    case TZ_OP_PULLBACK:
        return op->regions[0]->inputs.count - (operand_count - op->regions[0]->outputs.count);
    case TZ_OP_CALL:
    case TZ_OP_CHECKPOINT:
    case TZ_OP_CUSTOM_JVP:
    case TZ_OP_CUSTOM_VJP:
    case TZ_OP_CASE:
        REQUIRE(op->region_count > 0, "%s: it needs a region", operation_name(op));
        return op->regions[0]->outputs.count;
    case TZ_OP_TOP_K:
    case TZ_OP_LU:
        return 2;
    case TZ_OP_LAPACK:
        return lapack_result_count(op->lapack);
    case TZ_OP_CHECK:
        return 0;
    default:
        return 1;
    }
}

void infer(const operation *op, const tensor_type *const *operands, int count, tensor_type *out_results) {
    const op_info *info = &op_table[op->kind];
    inference site = {operation_name(op), op, operands, count, out_results};
    int result_count = infer_result_count(op, count);
    ENSURE(!op_is(op->kind, GRAPH_ONLY) && !info->fields == !op->attributes);
    bool may_have_none = op_is(op->kind, OPAQUE) && op->kind != TZ_OP_CASE;
    REQUIRE(info->operand_count == VARIADIC ? count > 0 || may_have_none : count == info->operand_count,
            "%s: it cannot take %d operands", site.name, count);
    REQUIRE(count == 0 || dtype_is(operands[0]->dtype, info->dtypes), "%s: it is not defined for %s",
            site.name, TYPE_TEXT(operands[0]));
    if (count > 0 && result_count > 0)
        out_results[0] = *operands[0];
    dispatch(&site);
    for (int i = 0; i < result_count; i++)
        type_check(site.name, &out_results[i]);
}

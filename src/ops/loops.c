/* The public loops. The carries of each are its state, and then what it stacks. */
#include "graph/function.h"
#include "graph/loop.h"
#include "ops/composed.h"

typedef struct loop {
    const char *op;
    tz_function *body;
    const tz_set *state;
    const tz_set *extras; /* what the body gets beside the state: placeholders, until a trip is built */
    const trace *traced;
    tz_set *stacked; /* placeholders for the outputs that are not in the state */

    tz_function *condition;
    const char *index_name;
    tz_tensor *bounds[2];
    const tz_set *sequences;
    const tz_scan_options *given;
    tz_scan_options options;
} loop;

static const tz_set *body_inputs(const loop *job, const tz_set *state, const tz_set *extras) {
    tz_set *inputs = tz_set_new();
    tz_put_group(inputs, NULL, state);
    tz_put_group(inputs, NULL, extras);
    return function_arrange(job->body, inputs);
}

static const trace *trace_body(arena *work, const loop *job) {
    return function_trace(work, job->body, body_inputs(job, job->state, job->extras));
}

static bool has_c_scalars(const tz_set *set) {
    for (int i = 0; i < set->entries.count; i++)
        if (set->entries.at[i].tensor->is_weak)
            return true;
    return false;
}

/* The C scalar `first`, in a dtype that holds both the carry that it has become and what replaces that. */
static tz_tensor *widened_carry(const loop *job, tz_tensor *first, tz_tensor *carry, tz_tensor *next) {
    tz_dtype dtype = common_dtype(TENSORS(carry, next));
    bool stays_weak = carry->is_weak && next->is_weak;
    if (dtype == carry->type.dtype && stays_weak == carry->is_weak)
        return carry;
    tz_tensor *widened = promote(job->op, first, dtype);
    return stays_weak ? weak_copy(widened) : widened;
}

/* Each C scalar takes the dtype of what replaces it, which may depend on another's. They only ever widen, so
 * this ends. */
static void settle_state(arena *work, loop *job) {
    const tz_set *given = job->state;
    for (bool has_changed = true; has_changed;) {
        const tz_set *outputs = trace_placeholders(trace_body(work, job));
        tz_set *settled = tz_set_new();
        has_changed = false;
        for (int i = 0; i < given->entries.count; i++) {
            const entry *first = &given->entries.at[i];
            tz_tensor *carry = job->state->entries.at[i].tensor;
            int position = set_find(outputs, first->name);
            tz_tensor *widened =
                first->tensor->is_weak && position != ABSENT
                    ? widened_carry(job, first->tensor, carry, outputs->entries.at[position].tensor)
                    : carry;
            has_changed |= widened != carry;
            tz_put(settled, first->name, widened);
        }
        set_require(job->op, settled);
        job->state = settled;
    }
}

static void require_unchanged(const loop *job, const entry *output, tz_tensor *carry) {
    const tensor_type *type = &output->tensor->type;
    bool fits = output->tensor->is_weak
                    ? rank_of(carry) == 0 && common_dtype(TENSORS(output->tensor, carry)) == carry->type.dtype
                    : type_equal(type, &carry->type);
    REQUIRE(fits, "%s: the state's \"%s\" is %s, but %s changes it to %s", job->op, output->name,
            TYPE_TEXT(&carry->type), job->body->name, TYPE_TEXT(type));
}

static void prepare(arena *work, loop *job) {
    function_require(job->op, job->body);
    set_require(job->op, job->state);
    set_require(job->op, job->extras);
    for (int i = 0; i < job->extras->entries.count; i++)
        REQUIRE(!tz_has(job->state, job->extras->entries.at[i].name), "%s: \"%s\" is in its state too",
                job->op, job->extras->entries.at[i].name);
    if (has_c_scalars(job->state))
        settle_state(work, job);

    job->traced = trace_body(work, job);
    job->stacked = tz_set_new();
    const tz_set *outputs = trace_placeholders(job->traced);
    for (int i = 0; i < outputs->entries.count; i++) {
        const entry *output = &outputs->entries.at[i];
        int position = set_find(job->state, output->name);
        REQUIRE(position != ABSENT || job->sequences, "%s: %s gives \"%s\", which is not in the state",
                job->op, job->body->name, output->name);
        if (position == ABSENT)
            tz_put(job->stacked, output->name, settle(job->op, output->tensor));
        else
            require_unchanged(job, output, job->state->entries.at[position].tensor);
    }
    set_require(job->op, job->stacked);
}

static tensor_array first_carries(arena *work, const loop *job) {
    return tensor_array_of(work, set_tensors(work, job->state), job->state->entries.count);
}

/* The next state, and then the rows to stack. */
static tensor_array take_trip(arena *work, const loop *job, tz_tensor *const *carries,
                              tz_tensor *const *extras) {
    const tz_set *outputs = trace_apply(
        job->traced, body_inputs(job, set_like(job->state, carries), set_like(job->extras, extras)));
    set_require(job->op, outputs);
    int count = job->state->entries.count;
    tensor_array next = tensors_absent(work, count + job->stacked->entries.count);
    for (int i = 0; i < count; i++) {
        const char *name = job->state->entries.at[i].name;
        next.at[i] =
            tz_has(outputs, name) ? convert_to(tz_get(outputs, name), carries[i]->type.dtype) : carries[i];
    }
    for (int i = 0; i < job->stacked->entries.count; i++)
        next.at[count + i] = settle(job->op, tz_get(outputs, job->stacked->entries.at[i].name));
    return next;
}

static tensor_array test_condition(arena *work, tz_tensor *const *carries, const void *data) {
    const loop *job = data;
    const tz_set *outputs = tz_function_apply(job->condition, set_like(job->state, carries));
    set_require("while", outputs);
    REQUIRE(outputs->entries.count == 1, "while: its condition, %s, has %d outputs, but should have one",
            job->condition->name, outputs->entries.count);
    tz_tensor *goes_on = outputs->entries.at[0].tensor;
    REQUIRE(type_equal(&goes_on->type, &(tensor_type){TZ_BOOL, {0}}),
            "while: its condition, %s, gives %s, but should give a bool scalar", job->condition->name,
            TYPE_TEXT(&goes_on->type));
    return TENSOR_ARRAY(work, goes_on);
}

/* The index of a `for` follows the carries. */
static tensor_array step(arena *work, tz_tensor *const *carries, const void *data) {
    const loop *job = data;
    return take_trip(work, job, carries, carries + job->state->entries.count);
}

static void put_while(arena *work, tz_set *out, const void *data) {
    loop job = *(const loop *)data;
    function_require("while", job.condition);
    job.extras = tz_set_new();
    prepare(work, &job);
    tensor_array last = loop_while(work, first_carries(work, &job), (region_recipe){test_condition, &job},
                                   (region_recipe){step, &job});
    tz_put_group(out, NULL, set_like(job.state, last.at));
}

tz_set *tz_while(tz_function *condition, tz_function *body, const tz_set *state) {
    return set_attempt(put_while, &(loop){"while", body, state, .condition = condition});
}

static void put_for(arena *work, tz_set *out, const void *data) {
    loop job = *(const loop *)data;
    REQUIRE(job.index_name, "for: the name of its index is NULL");
    for (int i = 0; i < 2; i++) {
        tensor_require("for", job.bounds[i]);
        REQUIRE(rank_of(job.bounds[i]) == 0 && dtype_is(job.bounds[i]->type.dtype, INTEGERS),
                "for: a bound is %s, but should be an integer scalar", TYPE_TEXT(&job.bounds[i]->type));
    }
    tz_dtype dtype = settled_dtype(job.bounds, 2);
    REQUIRE(dtype_is(dtype, INTEGERS), "for: no integer dtype holds both %s and %s",
            TYPE_TEXT(&job.bounds[0]->type), TYPE_TEXT(&job.bounds[1]->type));
    tz_set *extras = tz_set_new();
    tz_put(extras, job.index_name, tz_placeholder(dtype, TZ_NO_DIMS));
    job.extras = extras;
    prepare(work, &job);
    tensor_array last =
        loop_for(work, promote("for", job.bounds[0], dtype), promote("for", job.bounds[1], dtype),
                 first_carries(work, &job), (region_recipe){step, &job});
    tz_put_group(out, NULL, set_like(job.state, last.at));
}

tz_set *tz_for(const char *index_name, tz_tensor *first, tz_tensor *end, tz_function *body,
               const tz_set *state) {
    return set_attempt(put_for,
                       &(loop){"for", body, state, .index_name = index_name, .bounds = {first, end}});
}

/* Placeholders for the rows. It also settles the length. */
static const tz_set *measure_sequences(loop *job) {
    set_require("scan", job->sequences);
    REQUIRE(options_read(&job->options, sizeof job->options, job->given), OPTIONS_REFUSED, "scan");
    int64_t *length = &job->options.length;
    REQUIRE(*length >= 0 && *length <= LARGEST_SIZE, "scan: its length, %lld, is out of range",
            (long long)*length);
    REQUIRE(job->given || job->sequences->entries.count > 0, "scan: it needs a sequence or a length");
    tz_set *rows = tz_set_new();
    for (int i = 0; i < job->sequences->entries.count; i++) {
        const entry *sequence = &job->sequences->entries.at[i];
        const tensor_type *type = &sequence->tensor->type;
        REQUIRE(type->shape.count > 0, "scan: the sequence \"%s\" is %s, which has no rows", sequence->name,
                TYPE_TEXT(type));
        *length = i == 0 && *length == 0 ? type->shape.at[0] : *length;
        REQUIRE(type->shape.at[0] == *length, "scan: the sequence \"%s\" is %s, but should have %lld rows",
                sequence->name, TYPE_TEXT(type), (long long)*length);
        tz_put(rows, sequence->name,
               tz_placeholder(type->dtype, dims_pick(&type->shape, dims_range(1, type->shape.count))));
    }
    return rows;
}

static tensor_array scan_row(arena *work, tz_tensor *const *carries, const void *data) {
    const loop *job = data;
    int count = job->state->entries.count + job->stacked->entries.count;
    tz_tensor *index =
        job->options.backward ? tz_sub(tz_integer(job->options.length - 1), carries[count]) : carries[count];
    tz_tensor **rows = set_tensors(work, job->sequences);
    for (int i = 0; i < job->sequences->entries.count; i++)
        rows[i] = row_at(rows[i], index);
    tensor_array next = take_trip(work, job, carries, rows);
    for (int i = job->state->entries.count; i < count; i++)
        next.at[i] = with_row(carries[i], index, next.at[i]);
    return next;
}

static void put_scan(arena *work, tz_set *out, const void *data) {
    loop job = *(const loop *)data;
    job.state = job.state ? job.state : tz_set_new();
    job.sequences = job.sequences ? job.sequences : tz_set_new();
    job.extras = measure_sequences(&job);
    prepare(work, &job);
    tensor_array carries = first_carries(work, &job);
    for (int i = 0; i < job.stacked->entries.count; i++)
        PUSH(work, carries, rows_like(&job.stacked->entries.at[i].tensor->type, job.options.length));
    carries = loop_times(work, job.options.length, carries, (region_recipe){scan_row, &job});
    tz_put_group(out, NULL, set_like(job.state, carries.at));
    tz_put_group(out, NULL, set_like(job.stacked, carries.at + job.state->entries.count));
}

tz_set *tz_scan(tz_function *body, const tz_set *state, const tz_set *sequences,
                const tz_scan_options *options) {
    return set_attempt(put_scan, &(loop){"scan", body, state, .sequences = sequences, .given = options});
}

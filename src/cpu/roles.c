/* Gives each instruction its role, from the last to the first, so that all of a value's uses are known when
 * it is reached. Views are inlined into every use. Arithmetic is inlined if each element is then still
 * computed once, or if computing it again costs about as little as loading it. */
#include "cpu/express.h"

enum { UNUSED = 0, SEVERAL = -1 };

/* Expressing a value recurses through what is inlined, and a view takes more stack than arithmetic. */
enum { DEEPEST_INLINING = 192, VIEW_DEPTH = 8 };

/* In a group, an index might wait for the update that its part must be read before. So this many stored
 * values on the way to such an index are mapped by themselves too. */
enum { INDEX_REACH = 3 };

/* What may be computed again for each use: a formula of this many ops on broadcasts alone, and a chain of
 * this many on one tensor, which is then stored in its place. */
enum { MOST_FREE_OPS = 8, LONGEST_REPEATED = 3, MOST_REPEATS = 4 };

/* How much a consumer lets be inlined into it. */
typedef enum allowance {
    ANYTHING,
    VIEWS,       /* it takes elements several times */
    PLAIN_VIEWS, /* it must see a plain load */
    NOTHING,
} allowance;

/* What all the uses of a value add up to. A route stands for one mapping from a nest's points to elements. */
typedef struct demand {
    int route;
    int root;
    int depth;
    allowance allows;
    int repeated;    /* the ops between it and a use that are computed again */
    int index_reach; /* above 0 if the index of an extracted part is made from it */
    int64_t unread;  /* elements at the end of its last axis */
} demand;

typedef struct chooser {
    fusion *fused;
    const bool *is_updated;
    const int *free_ops; /* see count_free_ops */
    demand *demands;
    int *sizes; /* of what is inlined into each root */
    int route_count;
} chooser;

/* For each variable, how many ops make it from broadcasts and constants; more than MOST_FREE_OPS if it reads
 * a tensor of its own size. */
static const int *count_free_ops(arena *work, const txpr *source) {
    int *counts = NEW(work, int, source->variables.count);
    for (int value = 0; value < source->variables.count; value++) {
        const instruction *step = txpr_producer(source, value);
        tz_op_kind kind = step && fixed_role(source, step) == INLINED ? step->op.kind : TZ_OP_PARAMETER;
        bool is_cheap = op_is(kind, ELEMENTWISE) && !op_is(kind, COSTLY);
        bool is_leaf = kind == TZ_OP_BROADCAST || kind == TZ_OP_CONSTANT || kind == TZ_OP_IOTA;
        counts[value] = is_leaf ? 0 : is_cheap ? 1 : MOST_FREE_OPS + 1;
        for (int i = 0; step && is_cheap && i < step->operand_count; i++)
            counts[value] = (int)min64(counts[value] + counts[step->operands[i]], MOST_FREE_OPS + 1);
    }
    return counts;
}

/* An input or a value that is updated would live on, and could no longer be overwritten. */
static bool is_cheap_to_repeat(const chooser *state, const instruction *step, const demand *uses) {
    const txpr *source = state->fused->source;
    if (state->free_ops[step->result] <= MOST_FREE_OPS)
        return true;
    int tensor = ABSENT;
    for (int i = 0; i < step->operand_count; i++) {
        if (state->free_ops[step->operands[i]] == 0)
            continue;
        if (tensor != ABSENT && tensor != step->operands[i])
            return false;
        tensor = step->operands[i];
    }
    return op_is(step->op.kind, ELEMENTWISE) && !op_is(step->op.kind, COSTLY) &&
           uses->repeated < LONGEST_REPEATED && state->fused->use_counts[step->result] <= MOST_REPEATS &&
           txpr_producer(source, tensor) && !state->is_updated[tensor] &&
           type_bytes(txpr_type(source, tensor)) <= type_bytes(txpr_type(source, step->result));
}

/* That is how a strided view ends its last row. It then needs no guard, so it is a plain view. */
static bool pads_only_unread(const instruction *step, const demand *uses) {
    if (step->op.kind != TZ_OP_PAD || uses->unread == 0)
        return false;
    tz_dims high = step->op.pad->high;
    int64_t last = high.at[--high.count];
    return dims_all(&step->op.pad->low, 0) && dims_all(&high, 0) && last <= uses->unread;
}

static int64_t unread_of_operand(const txpr *source, const instruction *step, role chosen,
                                 const demand *uses) {
    if (step->op.kind != TZ_OP_SLICE && (step->op.kind != TZ_OP_RESHAPE || chosen != INLINED))
        return 0;
    const tz_dims *from = &operand_type(source, step, 0)->shape;
    int last = from->count - 1;
    if (last < 0 || from->at[last] == 1)
        return 0;
    return step->op.kind == TZ_OP_SLICE ? from->at[last] - step->op.slice->limits.at[last] : uses->unread;
}

static bool can_inline(const chooser *state, const instruction *step, const demand *uses) {
    tz_op_kind kind = step->op.kind;
    if (uses->allows == NOTHING || kind == TZ_OP_CONSTANT)
        return uses->allows != NOTHING;
    if (uses->depth > DEEPEST_INLINING)
        return false;
    if (op_is(kind, REARRANGES) || kind == TZ_OP_DYNAMIC_SLICE || unpacks_pairs(state->fused->source, step) ||
        pads_only_unread(step, uses))
        return true;
    if (kind == TZ_OP_PAD || kind == TZ_OP_IOTA)
        return uses->allows <= VIEWS;
    if (uses->allows != ANYTHING || state->sizes[uses->root] >= LARGEST_GROUP)
        return false;
    if (uses->route == SEVERAL)
        return is_cheap_to_repeat(state, step, uses);
    /* What depends only on bound inputs is done beforehand, if that saves more than a load costs. */
    return !op_is(kind, COSTLY) ||
           state->fused->is_fixed[step->result] ==
               state->fused->is_fixed[state->fused->source->instructions.at[uses->root].result];
}

static bool windows_overlap(const window_attributes *window) {
    for (int axis = 0; axis < window->shape.count; axis++)
        if (dilated_size(window->shape.at[axis], window->window_dilation.at[axis]) > window->strides.at[axis])
            return true;
    return false;
}

static bool takes_a_part(tz_op_kind kind) {
    return kind == TZ_OP_SLICE || kind == TZ_OP_DYNAMIC_SLICE || kind == TZ_OP_GATHER;
}

static bool takes_a_small_part(const txpr *source, const instruction *step) {
    enum { FEWEST_PARTS = 8 };
    return takes_a_part(step->op.kind) && FEWEST_PARTS * type_elements(txpr_type(source, step->result)) <=
                                              type_elements(operand_type(source, step, 0));
}

static allowance allowance_for_indices(const indexing_attributes *indexing) {
    return dims_all(&indexing->slice_sizes, 1) && indexing->indexed_axes.count == 1 ? ANYTHING : VIEWS;
}

static bool is_used_once_by_dot(const txpr *source, const instruction *step, int side) {
    const tz_dims *other = &operand_type(source, step, !side)->shape;
    tz_dims reuse = dims_pick(other, dot_free_axes(step->op.dot, !side, other->count));
    return dims_all(&reuse, 1);
}

static allowance allowance_for(const txpr *source, const instruction *step, int index) {
    bool is_first_half = index < step->operand_count / 2;
    switch (step->op.kind) {
    case TZ_OP_DOT_GENERAL:
        return is_used_once_by_dot(source, step, index) ? ANYTHING : PLAIN_VIEWS;
    case TZ_OP_CONVOLUTION:
        return PLAIN_VIEWS;
    case TZ_OP_BROADCAST:
        return VIEWS;
    case TZ_OP_REDUCE_WINDOW:
        return is_first_half && !windows_overlap(step->op.window) ? ANYTHING : VIEWS;
    case TZ_OP_REDUCE:
    case TZ_OP_PAD:
        return is_first_half ? ANYTHING : VIEWS;
    case TZ_OP_GATHER:
        return index > 0                          ? allowance_for_indices(step->op.indexing)
               : takes_a_small_part(source, step) ? ANYTHING
                                                  : VIEWS;
    case TZ_OP_SCATTER:
        return index == step->operand_count / 2 ? allowance_for_indices(step->op.indexing) : ANYTHING;
    case TZ_OP_DYNAMIC_SLICE:
        return index == 0 ? ANYTHING : VIEWS;
    case TZ_OP_DYNAMIC_UPDATE_SLICE:
        return index <= 1 ? ANYTHING : VIEWS;
    default:
        return ANYTHING;
    }
}

/* A result is filled from any formula, but a reshape must stay an alias for its memory to be taken over. */
static allowance allowance_with_heirs(const fusion *fused, int number, int index) {
    const instruction *step = &fused->source->instructions.at[number];
    if (fused->heirs[number] && fused->heirs[number][index] != ABSENT)
        return txpr_match(fused->source, step->operands[index], TZ_OP_RESHAPE) ? NOTHING : ANYTHING;
    return is_control_flow(step->op.kind) ? NOTHING : allowance_for(fused->source, step, index);
}

/* Inlined into a later step, it would keep the old value alive, and the update would have to copy all of
 * that. */
static bool is_extracted(const chooser *state, const instruction *step) {
    return takes_a_small_part(state->fused->source, step) && state->is_updated[step->operands[0]];
}

static void add_use(chooser *state, int value, demand use) {
    demand *uses = &state->demands[value];
    uses->route = uses->route == UNUSED || uses->route == use.route ? use.route : SEVERAL;
    uses->root = use.root;
    uses->depth = (int)max64(uses->depth, use.depth);
    uses->allows = use.allows > uses->allows ? use.allows : uses->allows;
    uses->repeated = (int)max64(uses->repeated, use.repeated);
    uses->index_reach = (int)max64(uses->index_reach, use.index_reach);
    uses->unread = state->fused->use_counts[value] ? min64(uses->unread, use.unread) : use.unread;
    state->fused->use_counts[value]++;
}

/* An update of an input that must stay as it is would copy all of it. One reader can look at both instead. */
static bool is_overlaid(const chooser *state, const instruction *step, const demand *uses) {
    return step->op.kind == TZ_OP_DYNAMIC_UPDATE_SLICE && state->fused->is_untouchable[step->operands[0]] &&
           uses->allows == ANYTHING && uses->route != SEVERAL && uses->depth <= DEEPEST_INLINING &&
           !state->is_updated[step->result] && !writes_pairs(state->fused->source, step);
}

static role role_for(const chooser *state, const instruction *step) {
    role fixed = fixed_role(state->fused->source, step);
    const demand *uses = &state->demands[step->result];
    if (fixed != INLINED)
        return fixed == ASSEMBLED && is_overlaid(state, step, uses) ? INLINED : fixed;
    if (is_extracted(state, step))
        return EXTRACTED;
    if (can_inline(state, step, uses))
        return INLINED;
    return step->op.kind == TZ_OP_RESHAPE ? ALIAS : uses->index_reach > 0 ? EXTRACTED : MAPPED;
}

static int index_reach(const chooser *state, const instruction *step, role chosen, int index) {
    if (chosen != INLINED && chosen != ALIAS && chosen != EXTRACTED)
        return 0;
    if (is_extracted(state, step))
        return index > 0 ? INDEX_REACH : 0;
    return state->demands[step->result].index_reach - (chosen == EXTRACTED);
}

static void choose(chooser *state, int number) {
    const instruction *step = &state->fused->source->instructions.at[number];
    role chosen = role_for(state, step);
    demand own = {
        ++state->route_count, number, 0, chosen == ALIAS || chosen == CALLED ? NOTHING : ANYTHING, 0, 0, 0};
    if (chosen == INLINED) {
        own = state->demands[step->result];
        state->fused->skips_padding[step->result] = pads_only_unread(step, &own);
    }
    state->fused->roles[number] = chosen;
    state->sizes[own.root]++;

    bool is_elementwise = op_is(step->op.kind, ELEMENTWISE);
    for (int i = 0; i < step->operand_count; i++) {
        demand use = own;
        allowance allows = allowance_with_heirs(state->fused, number, i);
        if (chosen == INLINED && step->op.kind == TZ_OP_DYNAMIC_UPDATE_SLICE)
            allows = VIEWS;
        use.allows = allows > own.allows ? allows : own.allows;
        use.index_reach = index_reach(state, step, chosen, i);
        use.unread = unread_of_operand(state->fused->source, step, chosen, &own);
        use.repeated += is_elementwise && own.route == SEVERAL;
        use.depth += is_elementwise ? 1 : VIEW_DEPTH;
        /* The inputs of one reduction are all taken at the same point. */
        if (!is_elementwise && own.route != SEVERAL && chosen != ACCUMULATED)
            use.route = ++state->route_count;
        add_use(state, step->operands[i], use);
    }
}

/* For each variable, whether it has an heir, or is a view of memory that has one. */
static const bool *updated_variables(arena *work, const fusion *fused) {
    const txpr *source = fused->source;
    bool *is_updated = NEW(work, bool, source->variables.count);
    for (int number = source->instructions.count - 1; number >= 0; number--) {
        const instruction *step = &source->instructions.at[number];
        for (int i = 0; fused->heirs[number] && i < step->operand_count; i++)
            is_updated[step->operands[i]] |= fused->heirs[number][i] != ABSENT;
        if (step->op.kind == TZ_OP_RESHAPE)
            is_updated[step->operands[0]] |= is_updated[step->result];
    }
    for (int number = 0; number < source->instructions.count; number++) {
        const instruction *step = &source->instructions.at[number];
        if ((op_is(step->op.kind, REARRANGES) || takes_a_part(step->op.kind) ||
             unpacks_pairs(source, step)) &&
            !takes_a_small_part(source, step))
            is_updated[step->result] |= is_updated[step->operands[0]];
    }
    return is_updated;
}

void choose_roles(arena *work, fusion *fused) {
    const txpr *source = fused->source;
    chooser state = {fused,
                     updated_variables(work, fused),
                     count_free_ops(work, source),
                     NEW(work, demand, source->variables.count),
                     NEW(work, int, source->instructions.count),
                     0};
    for (int i = 0; i < source->outputs.count; i++)
        add_use(&state, source->outputs.at[i], (demand){.route = SEVERAL, .allows = NOTHING});
    for (int number = source->instructions.count - 1; number >= 0; number--)
        choose(&state, number);
}

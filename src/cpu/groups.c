/* Merges the instructions that are not inlined into groups, from the first to the last. A map joins the
 * groups whose results it takes element for element, which gives a contraction its epilogue and an optimiser
 * its one pass. A group runs where its last member stands, so it can grow only until another group has used
 * it. */
#include "cpu/fusion.h"

/* Enough for a formula with all its derivatives. It bounds the streams of a kernel, and the cost of merging.
 */
enum { MOST_MEMBERS = 48 };

typedef struct cluster {
    group members;
    int size;
    int due;           /* the instruction at which it runs */
    int read_apart_by; /* the last instruction, plus one, that took an element of it other than its own */
    bool is_closed;
    bool is_accumulated;
    bool is_wide; /* it has 64-bit lanes, and so half as many */
} cluster;

typedef struct leaf {
    int value;
    bool is_aligned; /* taken element for element */
} leaf;

/* The last root, plus one, that reached an instruction; and the last that took another element than its own.
 */
typedef struct visit {
    int by;
    int apart_by;
} visit;

typedef struct grouper {
    arena *work;
    fusion *fused;
    cluster *clusters; /* each named by an instruction; `group_numbers` holds these names until the end */
    visit *visits;     /* for each instruction */
    ARRAY(leaf) leaves;
    ARRAY(leaf) pending;
} grouper;

int fusion_home(const fusion *fused, int value) {
    for (;;) {
        int producer = fused->source->variables.at[value].producer;
        if (producer == ABSENT || fused->roles[producer] != ALIAS)
            return value;
        value = fused->source->instructions.at[producer].operands[0];
    }
}

static bool is_wide(const txpr *source, int value) {
    return dtype_bits(dtype_part(txpr_type(source, value)->dtype)) == 64;
}

static void visit_operands(grouper *state, const instruction *step, bool is_aligned) {
    for (int i = 0; i < step->operand_count; i++)
        PUSH(state->work, state->pending,
             (leaf){step->operands[i], is_aligned && op_is(step->op.kind, ELEMENTWISE)});
}

/* Walks what is inlined into a root, to the values that are not. Returns the root as a cluster of its own. */
static cluster find_leaves(grouper *state, int root) {
    const fusion *fused = state->fused;
    const instruction *step = &fused->source->instructions.at[root];
    cluster own = {.size = 1, .due = root, .is_accumulated = fused->roles[root] == ACCUMULATED};
    own.is_closed = !own.is_accumulated && fused->roles[root] != MAPPED;
    own.is_wide = !own.is_closed && is_wide(fused->source, step->result);
    state->leaves.count = 0;
    visit_operands(state, step, true);
    while (state->pending.count > 0) {
        leaf next = state->pending.at[--state->pending.count];
        int producer = fused->source->variables.at[next.value].producer;
        own.is_wide |= is_wide(fused->source, next.value);
        if (producer == ABSENT || fused->roles[producer] != INLINED) {
            int home = fusion_home(fused, next.value);
            PUSH(state->work, state->leaves, (leaf){home, next.is_aligned && home == next.value});
            continue;
        }
        /* What is inlined twice may be aligned on one way to it, and not on the other. */
        visit *last = &state->visits[producer];
        if ((next.is_aligned ? last->by : last->apart_by) == root + 1)
            continue;
        own.size += last->by != root + 1;
        *last = (visit){root + 1, next.is_aligned ? last->apart_by : root + 1};
        visit_operands(state, &fused->source->instructions.at[producer], next.is_aligned);
    }
    return own;
}

static cluster *cluster_of(const grouper *state, int value) {
    int producer = state->fused->source->variables.at[value].producer;
    int name = producer == ABSENT ? ABSENT : state->fused->group_numbers[producer];
    return name == ABSENT ? NULL : &state->clusters[name];
}

static bool can_merge(const grouper *state, const cluster *own, const cluster *other, int root) {
    const instruction *steps = state->fused->source->instructions.at;
    role first = state->fused->roles[other->members.at[0]];
    return other->read_apart_by != root + 1 && (first == MAPPED || first == ACCUMULATED) &&
           !(own->is_accumulated && other->is_accumulated) && own->is_wide == other->is_wide &&
           own->size + other->size <= LARGEST_GROUP &&
           own->members.count + other->members.count <= MOST_MEMBERS &&
           state->fused->is_fixed[steps[root].result] ==
               state->fused->is_fixed[steps[other->members.at[0]].result];
}

/* The members of `other` come first, unless that would displace an accumulation. */
static void absorb(grouper *state, cluster *own, cluster *other) {
    group first = own->is_accumulated ? own->members : other->members;
    group second = own->is_accumulated ? other->members : own->members;
    for (int i = 0; i < second.count; i++)
        PUSH(state->work, first, second.at[i]);
    for (int i = 0; i < first.count; i++)
        state->fused->group_numbers[first.at[i]] = (int)(own - state->clusters);
    own->members = first;
    own->size += other->size;
    own->is_accumulated |= other->is_accumulated;
    other->members = (group){0};
}

/* A closed group cannot wait, so a map can join it only if nothing that the map needs comes later. */
static void join_latest(grouper *state, cluster *own, int root) {
    cluster *latest = NULL;
    for (int i = 0; i < state->leaves.count; i++) {
        cluster *other = cluster_of(state, state->leaves.at[i].value);
        latest = other && (!latest || other->due > latest->due) ? other : latest;
    }
    if (!latest || !can_merge(state, own, latest, root))
        return;
    own->due = latest->due;
    own->is_closed = true;
    absorb(state, own, latest);
}

static void join_producers(grouper *state, cluster *own, int root) {
    for (int i = 0; i < state->leaves.count; i++) {
        cluster *other = cluster_of(state, state->leaves.at[i].value);
        if (other && !state->leaves.at[i].is_aligned)
            other->read_apart_by = root + 1;
    }
    for (int i = 0; i < state->leaves.count; i++) {
        cluster *other = cluster_of(state, state->leaves.at[i].value);
        if (other && other != own && !other->is_closed && can_merge(state, own, other, root))
            absorb(state, own, other);
    }
    if (own->members.count == 1)
        join_latest(state, own, root);
}

static void place(grouper *state, int root) {
    cluster *own = &state->clusters[root];
    *own = find_leaves(state, root);
    PUSH(state->work, own->members, root);
    state->fused->group_numbers[root] = root;
    if (state->fused->roles[root] == MAPPED)
        join_producers(state, own, root);
    for (int i = 0; i < state->leaves.count; i++) {
        cluster *other = cluster_of(state, state->leaves.at[i].value);
        if (other && other != own) {
            other->is_closed = true;
            state->fused->is_stored[state->leaves.at[i].value] = true;
        }
    }
}

static void sort_members(group *members, int first) {
    for (int i = first + 1; i < members->count; i++) {
        for (int j = i; j > first && members->at[j] < members->at[j - 1]; j--) {
            int later = members->at[j - 1];
            members->at[j - 1] = members->at[j];
            members->at[j] = later;
        }
    }
}

/* A cluster is due at one of its own members. */
static void list_groups(grouper *state) {
    fusion *fused = state->fused;
    const int *names = arena_copy(state->work, fused->group_numbers,
                                  (size_t)fused->source->instructions.count * sizeof *names);
    for (int number = 0; number < fused->source->instructions.count; number++) {
        cluster *own = names[number] == ABSENT ? NULL : &state->clusters[names[number]];
        if (!own || own->due != number)
            continue;
        sort_members(&own->members, own->is_accumulated);
        for (int i = 0; i < own->members.count; i++)
            fused->group_numbers[own->members.at[i]] = fused->groups.count;
        PUSH(state->work, fused->groups, own->members);
    }
}

void form_groups(arena *work, fusion *fused) {
    const txpr *source = fused->source;
    int count = source->instructions.count;
    grouper state = {work, fused, .clusters = NEW(work, cluster, count), .visits = NEW(work, visit, count)};
    for (int number = 0; number < count; number++) {
        fused->group_numbers[number] = ABSENT;
        if (fused->roles[number] >= MAPPED)
            place(&state, number);
    }
    for (int i = 0; i < source->outputs.count; i++)
        fused->is_stored[fusion_home(fused, source->outputs.at[i])] = true;
    list_groups(&state);
}

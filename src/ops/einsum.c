/* Einstein's summation, as dots of two operands at a time.
 *
 * Each axis has a label. A letter's is its code, and the axes of an ellipsis have those just below
 * TZ_MAX_RANK. So ellipses line up from the right, and the labels of an implicit output are in ascending
 * order. */
#include "ops/composed.h"

#include <math.h>
#include <string.h>

enum { LABELS = 128 };
__extension__ typedef unsigned __int128 label_set;

typedef struct term {
    tz_tensor *value;
    tz_dims labels;
} term;

typedef struct summation {
    const char *subscripts;
    tz_tensor *const *operands;
    int count; /* of the operands, and then of the terms that are left */
    term *terms;
    label_set *sets; /* each term's labels again, which is all that choosing an order needs */
    tz_dims output;
    int64_t sizes[LABELS];
} summation;

static bool set_has(label_set set, int64_t label) {
    return set >> label & 1;
}

static label_set set_of(const tz_dims *labels) {
    label_set set = 0;
    for (int i = 0; i < labels->count; i++)
        set |= (label_set)1 << labels->at[i];
    return set;
}

/* The axes whose labels are in the set. */
static tz_dims axes_in(const tz_dims *labels, label_set set) {
    tz_dims axes = {0};
    for (int axis = 0; axis < labels->count; axis++)
        if (set_has(set, labels->at[axis]))
            dims_push(&axes, axis);
    return axes;
}

static tz_dims labels_in(const tz_dims *labels, label_set set) {
    return dims_pick(labels, axes_in(labels, set));
}

/* The axis that has each of the wanted labels. */
static tz_dims axes_named(const tz_dims *labels, tz_dims wanted) {
    for (int i = 0; i < wanted.count; i++)
        wanted.at[i] = dims_find(labels, wanted.at[i]);
    return wanted;
}

/* Reading the subscripts. */

static bool accept(const char **next, const char *token) {
    *next += strspn(*next, " ");
    bool is_there = strncmp(*next, token, strlen(token)) == 0;
    *next += is_there ? strlen(token) : 0;
    return is_there;
}

/* letters: (letter | " ")* */
static tz_dims parse_letters(const char **next) {
    tz_dims letters = {0};
    for (; **next == ' ' || (**next >= 'a' && **next <= 'z') || (**next >= 'A' && **next <= 'Z'); ++*next)
        if (**next != ' ' && dims_valid(&letters))
            dims_push(&letters, **next);
    return letters;
}

/* labels: letters ["..." letters]
 * An operand's ellipsis makes up its `rank`. The output's stands for `rank` axes. */
static tz_dims parse_labels(const char **next, int rank, bool is_output) {
    tz_dims before = parse_letters(next);
    if (!accept(next, "..."))
        return before;
    tz_dims after = parse_letters(next);
    int spanned = is_output ? rank : rank - before.count - after.count;
    return dims_join(dims_join(before, dims_range(TZ_MAX_RANK - spanned, TZ_MAX_RANK)), after);
}

static void require_end(const summation *sum, const char *next, bool is_at_end) {
    REQUIRE(is_at_end, "einsum: \"%s\" has an unexpected character at offset %td", sum->subscripts,
            next - sum->subscripts);
}

/* Among operands a size of 1 is broadcast. Within one, a repeated label has one size. */
static void bind_sizes(summation *sum, int operand, label_set bound) {
    const tz_dims *labels = &sum->terms[operand].labels;
    const tz_dims *shape = &sum->operands[operand]->type.shape;
    REQUIRE(labels->count == shape->count, "einsum: \"%s\" does not fit operand %d, of shape %s",
            sum->subscripts, operand, DIMS_TEXT(*shape));
    for (int axis = 0; axis < shape->count; axis++) {
        int64_t label = labels->at[axis];
        int first = dims_find(labels, label);
        if (first == axis && (!set_has(bound, label) || sum->sizes[label] == 1))
            sum->sizes[label] = shape->at[axis];
        int64_t wanted = first == axis ? sum->sizes[label] : shape->at[first];
        REQUIRE(shape->at[axis] == wanted || (shape->at[axis] == 1 && first == axis),
                "einsum: in \"%s\", axis %d of operand %d, of shape %s, should have size %lld",
                sum->subscripts, axis, operand, DIMS_TEXT(*shape), (long long)wanted);
    }
}

/* inputs: labels ("," labels)* */
static void parse_inputs(summation *sum, const char **next) {
    label_set bound = 0;
    for (int i = 0; i < sum->count; i++) {
        sum->terms[i].labels = parse_labels(next, rank_of(sum->operands[i]), false);
        bool has_more = accept(next, ",");
        require_end(sum, *next, has_more || !**next || strncmp(*next, "->", 2) == 0);
        REQUIRE(has_more == (i + 1 < sum->count), "einsum: \"%s\" is for %s operands than the %d given",
                sum->subscripts, has_more ? "more" : "fewer", sum->count);
        bind_sizes(sum, i, bound);
        bound |= set_of(&sum->terms[i].labels);
    }
}

/* output: ["->" labels]
 * Without one, it is the ellipsis and the letters that appear once. */
static void parse_output(summation *sum, const char **next) {
    int64_t uses[LABELS] = {0};
    for (int i = 0; i < sum->count; i++)
        for (int axis = 0; axis < sum->terms[i].labels.count; axis++)
            uses[sum->terms[i].labels.at[axis]]++;
    int spanned = 0;
    for (int label = 0; label < LABELS; label++) {
        spanned += label < TZ_MAX_RANK && uses[label] > 0;
        if (label < TZ_MAX_RANK ? uses[label] > 0 : uses[label] == 1)
            dims_push(&sum->output, label);
    }
    if (accept(next, "->"))
        sum->output = parse_labels(next, spanned, true);
    require_end(sum, *next, !**next);
    if (!dims_valid(&sum->output))
        fail(TZ_LIMIT_EXCEEDED, "einsum: the output of \"%s\" has over %d axes", sum->subscripts,
             TZ_MAX_RANK);
    for (int axis = 0; axis < sum->output.count; axis++) {
        int label = (int)sum->output.at[axis];
        REQUIRE(uses[label] > 0 && dims_find(&sum->output, label) == axis,
                "einsum: the output of \"%s\" has %c %s", sum->subscripts, label,
                uses[label] ? "twice" : "though no operand does");
    }
}

/* Choosing an order. */

static double volume(const summation *sum, label_set set) {
    double product = 1;
    for (int label = 0; label < LABELS; label++)
        product *= set_has(set, label) ? (double)sum->sizes[label] : 1;
    return product;
}

/* The labels that the output has, or a term other than these. */
static label_set needed_beyond(const summation *sum, const label_set *sets, int count, int left, int right) {
    label_set needed = set_of(&sum->output);
    for (int i = 0; i < count; i++)
        needed |= i == left || i == right ? 0 : sets[i];
    return needed;
}

/* The product takes the place of `left`, and the last term that of `right`. */
static void merge_sets(const summation *sum, label_set *sets, int count, int left, int right) {
    sets[left] = (sets[left] | sets[right]) & needed_beyond(sum, sets, count, left, right);
    sets[right] = sets[count - 1];
}

typedef struct pairing {
    int left;
    int right;
    double multiplications;
} pairing;

/* With few terms, the first step of the cheapest order. With more, the cheapest step that is no outer
 * product, among the first terms only so that each choice takes bounded time. */
static pairing cheapest_pair(const summation *sum, const label_set *sets, int count) {
    enum { FEW = 6, MOST_CONSIDERED = 32 };
    pairing best = {0, 1, count > 1 ? INFINITY : 0};
    for (int right = 1; right < min64(count, MOST_CONSIDERED); right++)
        for (int left = 0; left < right; left++) {
            double cost = volume(sum, sets[left] | sets[right]);
            if (cost >= best.multiplications || (count > FEW && !(sets[left] & sets[right])))
                continue;
            if (count <= FEW) {
                label_set rest[FEW];
                memcpy(rest, sets, (size_t)count * sizeof *sets);
                merge_sets(sum, rest, count, left, right);
                cost += cheapest_pair(sum, rest, count - 1).multiplications;
            }
            best = cost < best.multiplications ? (pairing){left, right, cost} : best;
        }
    return best;
}

/* Computing. */

static term term_of(tz_tensor *value, tz_dims labels) {
    tensor_require("einsum", value);
    return (term){value, labels};
}

/* With the two axes merged into one, the diagonal is a strided slice. It becomes the last axis. */
static term diagonal(term x, int first, int second) {
    int64_t size = x.value->type.shape.at[first];
    tz_dims others = dims_others(x.labels.count, TZ_DIMS(first, second));
    tz_dims merged = dims_join(dims_pick(&x.value->type.shape, others), TZ_DIMS(size * size));
    tz_tensor *flat = reshape_to(permute(x.value, dims_join(others, TZ_DIMS(first, second))), merged);
    tz_dims steps = dims_join(dims_filled(others.count, 1), TZ_DIMS(size + 1));
    return term_of(tz_slice(flat, dims_filled(merged.count, 0), merged, steps),
                   dims_pick(&x.labels, dims_join(others, TZ_DIMS(first))));
}

static term without_repeats(term x) {
    for (int axis = 0; axis < x.labels.count; axis++) {
        int first = dims_find(&x.labels, x.labels.at[axis]);
        if (first < axis)
            return without_repeats(diagonal(x, first, axis));
    }
    return x;
}

/* A term is the same all along an axis that would be broadcast, so it does without that label. */
static term without_broadcasts(const summation *sum, term x) {
    const tz_dims *shape = &x.value->type.shape;
    tz_dims kept = {0};
    for (int axis = 0; axis < shape->count; axis++)
        if (shape->at[axis] == sum->sizes[x.labels.at[axis]])
            dims_push(&kept, axis);
    return term_of(reshape_to(x.value, dims_pick(shape, kept)), dims_pick(&x.labels, kept));
}

static term summed_to(term x, label_set needed) {
    return term_of(reduce_axes(TZ_OP_ADD, x.value, axes_in(&x.labels, ~needed)),
                   labels_in(&x.labels, needed));
}

/* A label that only one of them has is needed. */
static term product(term a, term b, label_set needed) {
    label_set shared = set_of(&a.labels) & set_of(&b.labels);
    tz_dims batch = labels_in(&a.labels, shared & needed);
    tz_dims contracted = labels_in(&a.labels, shared & ~needed);
    return term_of(tz_dot_general(a.value, b.value, axes_named(&a.labels, contracted),
                                  axes_named(&b.labels, contracted), axes_named(&a.labels, batch),
                                  axes_named(&b.labels, batch)),
                   dims_join(batch, dims_join(labels_in(&a.labels, ~shared), labels_in(&b.labels, ~shared))));
}

/* What an operand can do alone makes it smaller, so that comes first. */
static void prepare_terms(summation *sum) {
    tz_dtype dtype = settled_dtype(sum->operands, sum->count);
    label_set seen = set_of(&sum->output);
    label_set seen_again = 0;
    for (int i = 0; i < sum->count; i++) {
        term x = term_of(promote("einsum", sum->operands[i], dtype), sum->terms[i].labels);
        sum->terms[i] = without_broadcasts(sum, without_repeats(x));
        seen_again |= seen & set_of(&sum->terms[i].labels);
        seen |= set_of(&sum->terms[i].labels);
    }
    for (int i = 0; i < sum->count; i++) {
        sum->terms[i] = summed_to(sum->terms[i], seen_again);
        sum->sets[i] = set_of(&sum->terms[i].labels);
    }
}

static tz_tensor *build_einsum(arena *work, const void *data) {
    summation sum = *(const summation *)data;
    REQUIRE(sum.subscripts, "einsum: its subscripts are NULL");
    REQUIRE(sum.count > 0, "einsum: it needs at least one tensor");
    term *terms = sum.terms = NEW(work, term, sum.count);
    sum.sets = NEW(work, label_set, sum.count);
    const char *next = sum.subscripts;
    parse_inputs(&sum, &next);
    parse_output(&sum, &next);
    prepare_terms(&sum);
    for (; sum.count > 1; sum.count--) {
        pairing pair = cheapest_pair(&sum, sum.sets, sum.count);
        merge_sets(&sum, sum.sets, sum.count, pair.left, pair.right);
        terms[pair.left] = product(terms[pair.left], terms[pair.right], sum.sets[pair.left]);
        terms[pair.right] = terms[sum.count - 1];
    }
    return tz_transpose(terms[0].value, axes_named(&terms[0].labels, sum.output));
}

tz_tensor *tz_einsum(const char *subscripts, tz_tensor *const *operands, int count) {
    summation sum = {.subscripts = subscripts, .operands = operands, .count = count};
    tz_tensor *failure = check_operands("einsum", operands, count);
    return failure ? failure : blamed_on("einsum", tensor_attempt(build_einsum, &sum));
}

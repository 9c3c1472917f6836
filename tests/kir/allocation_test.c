/* Seeded random programs, compiled and interpreted. They have more values of each kind than there are
 * registers, in nested loops and ifs that carry, exchange and drop them. KIR_PROGRAMS sets how many. */
#include "harness.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_VARIABLES = 48, CELLS = 8, DEEPEST = 4, MOST_TRIPS = 3, PROGRAMS = 400 };

typedef enum bank { WORDS, INTEGER_LANES, FLOAT_LANES, MASKS, BANKS } bank;

typedef enum statement_kind {
    ASSIGN,
    CONSTANT,
    COMBINE,
    CHOOSE,
    FMA,
    COMPARE,
    SPREAD,
    EXTRACT,
    DIVIDE,
    CALL,
    SHUFFLE,
    LOAD,
    GATHER,
    STORE,
    LOOP,
    REPEAT,
    IF,
    END,
} statement_kind;

/* `bank` is that of the result, where the kind leaves a choice. */
typedef struct statement {
    statement_kind kind;
    bank bank;
    int result, a, b, c;
    int number;
    int end;                 /* of a region */
    uint64_t carried[BANKS]; /* the other variables get their old values back after a region */
} statement;

typedef struct program {
    ARRAY(statement) statements;
    int lanes, variables;
} program;

static void generate(fixture *test, program *p, int length, int depth) {
    for (int i = 0; i < length; i++) {
        bool nests = depth < DEEPEST && random_below(test, 12) == 0;
        statement s = {.kind = nests ? LOOP + random_below(test, 3) : random_below(test, LOOP),
                       .bank = random_below(test, BANKS),
                       .result = random_below(test, p->variables),
                       .a = random_below(test, p->variables),
                       .b = random_below(test, p->variables),
                       .c = random_below(test, p->variables),
                       .number = random_below(test, 1000)};
        for (bank b = 0; b < BANKS; b++)
            s.carried[b] = random_below(test, 2) ? UINT64_MAX : random_bits(test) >> random_below(test, 64);
        int position = PUSH(test->work, p->statements, s);
        if (nests) {
            generate(test, p, random_below(test, 30), depth + 1);
            int end = PUSH(test->work, p->statements, (statement){.kind = END});
            p->statements.at[position].end = end;
        }
    }
}

static kir_operator operator_of(const statement *s) {
    static const kir_operator operators[BANKS][3] = {{KIR_ADD, KIR_MUL, KIR_XOR},
                                                     {KIR_SUB, KIR_MUL, KIR_XOR},
                                                     {KIR_SUB, KIR_ADD, KIR_PICK_LESS},
                                                     {KIR_AND, KIR_OR, KIR_XOR}};
    return operators[s->bank][s->number % 3];
}

static int shuffled_lane(const program *p, const statement *s, int lane) {
    return (lane * (s->number % 7) + s->number / 7) % (2 * p->lanes);
}

/* It uses vector registers itself, as any routine may. */
static void difference(void *out_results, const void *a, const void *b, int64_t lanes) {
    for (int64_t i = 0; i < lanes; i++)
        ((float *)out_results)[i] = ((const float *)a)[i] - 2 * ((const float *)b)[i];
}

/* The interpreter */

typedef struct values {
    uint64_t words[MOST_VARIABLES];
    uint32_t integers[MOST_VARIABLES][MOST_LANES];
    float floats[MOST_VARIABLES][MOST_LANES];
    bool masks[MOST_VARIABLES][MOST_LANES];
} values;

static uint64_t combine(kir_operator op, uint64_t a, uint64_t b) {
    const uint64_t results[] = {[KIR_ADD] = a + b, [KIR_SUB] = a - b, [KIR_MUL] = a * b,
                                [KIR_AND] = a & b, [KIR_OR] = a | b,  [KIR_XOR] = a ^ b};
    return results[op];
}

static void set(values *out, bank b, int variable, int lane, uint64_t integer, float real) {
    if (b == WORDS)
        out->words[variable] = integer;
    else if (b == INTEGER_LANES)
        out->integers[variable][lane] = (uint32_t)integer;
    else if (b == FLOAT_LANES)
        out->floats[variable][lane] = real;
    else
        out->masks[variable][lane] = integer != 0;
}

static uint64_t get(const values *in, bank b, int variable, int lane) {
    return b == WORDS   ? in->words[variable]
           : b == MASKS ? in->masks[variable][lane]
                        : in->integers[variable][lane];
}

static void interpret_lane(const program *p, const statement *s, const values *in, values *out,
                           uint32_t *memory, int lane) {
    float x = in->floats[s->a][lane], y = in->floats[s->b][lane], z = in->floats[s->c][lane];
    uint64_t a = get(in, s->bank, s->a, lane), b = get(in, s->bank, s->b, lane);
    uint32_t *cell = &memory[in->words[s->b] % CELLS + (uint64_t)lane];
    uint32_t *integer = &out->integers[s->result][lane];
    kir_operator op = operator_of(s);
    bool chosen = get(in, s->bank == WORDS ? WORDS : MASKS, s->c, lane) != 0;
    int source = shuffled_lane(p, s, lane);
    switch (s->kind) {
    case ASSIGN:
        set(out, s->bank, s->result, lane, a, x);
        break;
    case CONSTANT:
        set(out, s->bank, s->result, lane, (uint64_t)s->number % 5, (float)(s->number % 5));
        break;
    case COMBINE:
        set(out, s->bank, s->result, lane, combine(op, a, b),
            op == KIR_SUB   ? x - y
            : op == KIR_ADD ? x + y
            : x < y         ? x
                            : y);
        break;
    case CHOOSE:
        set(out, s->bank, s->result, lane, chosen ? a : b, chosen ? x : y);
        break;
    case FMA:
        out->floats[s->result][lane] = fmaf(x, y, z);
        break;
    case COMPARE:
        out->masks[s->result][lane] =
            s->number % 2 ? x < y : in->integers[s->a][lane] < in->integers[s->b][lane];
        break;
    case SPREAD:
        *integer = (uint32_t)in->words[s->a] + in->integers[s->b][lane];
        break;
    case EXTRACT:
        out->words[s->result] = (uint64_t)(int32_t)in->integers[s->a][0];
        break;
    case DIVIDE:
        out->words[s->result] = (in->words[s->a] >> 1) / (uint64_t)(s->number + 1);
        break;
    case CALL:
        difference(&out->floats[s->result][lane], &x, &y, 1);
        break;
    case SHUFFLE:
        *integer = in->integers[source < p->lanes ? s->a : s->b][source % p->lanes];
        break;
    case LOAD:
        *integer = *cell + in->integers[s->a][lane];
        break;
    case GATHER:
        *integer = in->masks[s->c][lane] ? memory[in->integers[s->a][lane] % CELLS] : 0;
        break;
    default:
        *cell = s->number % 2 || in->masks[s->c][lane] ? in->integers[s->a][lane] : *cell;
    }
}

static void interpret(const program *p, int first, int end, values *state, uint32_t *memory) {
    for (int i = first; i < end; i++) {
        const statement *s = &p->statements.at[i];
        values before = *state;
        if (s->kind < LOOP) {
            for (int lane = 0; lane < p->lanes; lane++)
                interpret_lane(p, s, &before, state, memory, lane);
            continue;
        }
        int trips = s->kind == IF ? before.words[s->a] <= before.words[s->b] : 1 + s->number % MOST_TRIPS;
        for (int trip = 0; trip < trips; trip++) {
            state->words[s->result] += s->kind == LOOP ? (uint64_t)trip : 0;
            interpret(p, i + 1, s->end, state, memory);
            for (bank b = 0; b < BANKS; b++)
                for (int v = 0; v < p->variables; v++)
                    for (int lane = 0; lane < p->lanes && !(s->carried[b] >> v & 1); lane++)
                        set(state, b, v, lane, get(&before, b, v, lane), before.floats[v][lane]);
        }
        i = s->end;
    }
}

/* The same in Kir */

typedef struct variables {
    kir_value of[BANKS][MOST_VARIABLES];
} variables;

enum { MEMORY, WORD_BUFFER, INTEGER_BUFFER, FLOAT_BUFFER, MASK_BUFFER };

static void build_statement(kir_function *function, const program *p, const statement *s, variables *state) {
    kir_value *words = state->of[WORDS], *integers = state->of[INTEGER_LANES],
              *floats = state->of[FLOAT_LANES];
    kir_value *masks = state->of[MASKS], *any = state->of[s->bank];
    kir_access access =
        at(function, MEMORY, TZ_U32, kir_immediate(function, KIR_AND, words[s->b], CELLS - 1), 0);
    int pattern[MOST_LANES];
    switch (s->kind) {
    case ASSIGN:
        any[s->result] = any[s->a];
        break;
    case CONSTANT:
        any[s->result] = kir_integer(function, kir_type_of(function, any[0]), s->number % 5);
        break;
    case COMBINE:
        any[s->result] = kir_binary(function, operator_of(s), any[s->a], any[s->b]);
        break;
    case CHOOSE:
        any[s->result] =
            kir_select(function, s->bank == WORDS ? words[s->c] : masks[s->c], any[s->a], any[s->b]);
        break;
    case FMA:
        floats[s->result] = kir_fma(function, floats[s->a], floats[s->b], floats[s->c]);
        break;
    case COMPARE:
        masks[s->result] = s->number % 2
                               ? kir_binary(function, KIR_LESS, floats[s->a], floats[s->b])
                               : kir_binary(function, KIR_LESS_UNSIGNED, integers[s->a], integers[s->b]);
        break;
    case SPREAD:
        integers[s->result] =
            kir_binary(function, KIR_ADD, kir_convert(function, words[s->a], KIR_I32), integers[s->b]);
        break;
    case EXTRACT:
        words[s->result] = kir_convert(function, integers[s->a], KIR_WORD);
        break;
    case DIVIDE:
        words[s->result] = kir_immediate(function, KIR_SHIFT_RIGHT_UNSIGNED, words[s->a], 1);
        words[s->result] = kir_immediate(function, KIR_DIV, words[s->result], s->number + 1);
        break;
    case CALL:
        floats[s->result] =
            kir_call(function, (kir_callee){0, "difference"}, KIR_F32, floats[s->a], floats[s->b]);
        break;
    case SHUFFLE:
        for (int lane = 0; lane < p->lanes; lane++)
            pattern[lane] = shuffled_lane(p, s, lane);
        integers[s->result] = kir_shuffle(function, integers[s->a], integers[s->b], pattern);
        break;
    case LOAD:
        integers[s->result] = kir_binary(function, KIR_ADD, kir_load(function, access), integers[s->a]);
        break;
    case GATHER:
        access = (kir_access){.dtype = TZ_U32,
                              .base = access.base,
                              .mask = masks[s->c],
                              .indices = kir_immediate(function, KIR_AND, integers[s->a], CELLS - 1)};
        integers[s->result] =
            kir_select(function, masks[s->c], kir_load(function, access), kir_integer(function, KIR_I32, 0));
        break;
    default:
        access.mask = s->number % 2 ? KIR_NONE : masks[s->c];
        kir_store(function, access, integers[s->a]);
    }
}

/* Copies the variables that the region carries to or from a list, and returns how many there are. */
static int exchange(const program *p, const statement *s, variables *state, kir_value *list, bool to_list) {
    int count = 0;
    for (bank b = 0; b < BANKS; b++) {
        for (int v = 0; v < p->variables; v++) {
            if (s->carried[b] >> v & 1) {
                *(to_list ? &list[count] : &state->of[b][v]) = to_list ? state->of[b][v] : list[count];
                count++;
            }
        }
    }
    return count;
}

static void build(kir_function *function, const program *p, int first, int end, variables *state) {
    for (int i = first; i < end; i++) {
        const statement *s = &p->statements.at[i];
        if (s->kind < LOOP) {
            build_statement(function, p, s, state);
            continue;
        }
        kir_value list[BANKS * MOST_VARIABLES + 1], *words = state->of[WORDS];
        kir_value trips = kir_word(function, 1 + s->number % MOST_TRIPS), trip = kir_word(function, 0);
        int count = exchange(p, s, state, list, true);
        list[count] = trips;
        if (s->kind == LOOP)
            trip = kir_loop_begin(function, trip, trips, 1, list, count);
        else if (s->kind == REPEAT)
            kir_repeat_begin(function, list, count + 1);
        else
            kir_if_begin(function, kir_binary(function, KIR_LESS_EQUAL_UNSIGNED, words[s->a], words[s->b]),
                         list, count);
        variables inner = *state;
        exchange(p, s, &inner, list, false);
        inner.of[WORDS][s->result] = kir_binary(function, KIR_ADD, inner.of[WORDS][s->result], trip);
        build(function, p, i + 1, s->end, &inner);
        exchange(p, s, &inner, list, true);
        list[count] = kir_immediate(function, KIR_SUB, list[count], 1);
        if (s->kind == LOOP)
            kir_loop_end(function, list);
        else if (s->kind == REPEAT)
            kir_repeat_end(function, list[count], list);
        else
            kir_if_end(function, list);
        exchange(p, s, state, list, false);
        i = s->end;
    }
}

static kir_access place_of(kir_function *function, bank b, int64_t variable) {
    static const tz_dtype dtypes[BANKS] = {TZ_U32, TZ_U32, TZ_F32, TZ_BOOL};
    kir_access access =
        at(function, WORD_BUFFER + (int)b, dtypes[b], KIR_NONE, variable * (b == WORDS ? 2 : MOST_LANES));
    access.count = b == WORDS;
    return access;
}

/* A word goes back in halves, because the function's lanes may be too many for 64 bits. */
static void store_variable(kir_function *function, bank b, int variable, kir_value value) {
    kir_access place = place_of(function, b, variable);
    if (b == MASKS)
        value =
            kir_select(function, value, kir_integer(function, KIR_I32, 1), kir_integer(function, KIR_I32, 0));
    kir_store(function, place, b == WORDS ? kir_convert(function, value, KIR_I32) : value);
    if (b == WORDS) {
        place.offset++;
        kir_store(function, place,
                  kir_convert(function, kir_immediate(function, KIR_SHIFT_RIGHT, value, 32), KIR_I32));
    }
}

static void run_compiled(fixture *test, const program *p, values *state, uint32_t *memory) {
    kir_function *function = kir_begin(test->work, test->target, p->lanes);
    variables all = {0};
    for (int v = 0; v < p->variables; v++) {
        all.of[WORDS][v] = kir_load_word(function, at(function, WORD_BUFFER, TZ_I64, KIR_NONE, v));
        for (bank b = INTEGER_LANES; b < BANKS; b++)
            all.of[b][v] = kir_load(function, place_of(function, b, v));
        all.of[MASKS][v] = kir_immediate(function, KIR_NOT_EQUAL, all.of[MASKS][v], 0);
    }
    build(function, p, 0, p->statements.count, &all);
    for (bank b = 0; b < BANKS; b++)
        for (int v = 0; v < p->variables; v++)
            store_variable(function, b, v, all.of[b][v]);
    run(test, function, (void *[]){memory, state->words, state->integers, state->floats, state->masks},
        (lane_code *[]){difference});
}

static void check_program(fixture *test, int seed) {
    test->random_state = (uint64_t)seed;
    int most = most_lanes(test, TZ_F32);
    int lanes = most >> (seed % 2 ? 0 : random_below(test, 1 + __builtin_ctz((unsigned)most)));
    program p = {.lanes = lanes, .variables = 1 + random_below(test, seed % 3 ? MOST_VARIABLES : 8)};
    generate(test, &p, 10 + random_below(test, 100), 0);
    values expected = {0};
    for (bank b = 0; b < BANKS; b++)
        for (int i = 0; i < MOST_VARIABLES * MOST_LANES; i++)
            set(&expected, b, i / MOST_LANES, i % MOST_LANES, random_bits(test) >> (b == MASKS ? 63 : 0),
                (float)random_below(test, 2000) / 1000 - 1);
    values actual = expected;
    size_t memory_bytes = (CELLS + MOST_LANES) * sizeof(uint32_t);
    uint32_t *expected_memory = random_array(test, TZ_U32, CELLS + MOST_LANES);
    uint32_t *memory = arena_copy(test->work, expected_memory, memory_bytes);
    interpret(&p, 0, p.statements.count, &expected, expected_memory);
    run_compiled(test, &p, &actual, memory);
    for (int i = 0; i < MOST_VARIABLES * MOST_LANES; i++) {
        int v = i / MOST_LANES, lane = i % MOST_LANES;
        bool same = same_scalar(TZ_F32, (scalar){.real = actual.floats[v][lane]},
                                (scalar){.real = expected.floats[v][lane]});
        for (bank b = 0; b < BANKS; b++)
            same &= get(&actual, b, v, lane) == get(&expected, b, v, lane);
        if (!same)
            fail_msg("program %d is wrong in lane %d of variable %d", seed, lane, v);
    }
    assert_memory_equal(memory, expected_memory, memory_bytes);
}

static void random_programs(fixture *test) {
    const char *wanted = getenv("KIR_PROGRAMS");
    for (int seed = 0; seed < (wanted ? strtol(wanted, NULL, 10) : PROGRAMS); seed++) {
        fixture inner = {.work = arena_child(test->work), .target = test->target};
        check_program(&inner, seed);
        arena_release_early(test->work, inner.work);
    }
}

int main(void) {
    static const target_test tests[] = {TARGET_TEST(random_programs)};
    return run_on_targets(tests, COUNT_OF(tests));
}

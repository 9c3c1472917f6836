/* Loads and stores. Each takes the cheapest route that the target has, and every target has the last: one
 * lane at a time, through words. All routes move raw bits in integer lanes, and conversion is done around
 * them. */
#include "kir/ir.h"

#include <stdlib.h>

typedef enum route {
    BROADCAST,
    CONTIGUOUS,
    IN_PIECES, /* a short stride: the few vectors that it spans, and shuffles */
    INDEXED,   /* a gather or a scatter */
    BY_LANE,
} route;

enum { LONGEST_SHORT_STRIDE = 4 };

static int64_t element_bytes(kir_access access) {
    return (int64_t)tz_dtype_size(access.dtype);
}

static int64_t wrapping_sum(int64_t a, int64_t b, int64_t times) {
    return (int64_t)((uint64_t)a + (uint64_t)b * (uint64_t)times);
}

/* Addresses */

static kir_value advance(kir_function *function, kir_value base, kir_value elements, int64_t bytes) {
    return elements ? kir_binary(function, KIR_ADD, base, kir_immediate(function, KIR_MUL, elements, bytes))
                    : base;
}

/* Whether base + outer would be computed outside a loop that the rest of the index is in. */
static bool worth_splitting(const kir_function *function, kir_value base, kir_sum index) {
    const kir_region *regions = function->regions.at;
    int depth = kir_depth(function, index.inner);
    return depth > kir_depth(function, base) &&
           depth > regions[regions[function->current_region].floor].depth;
}

/* The part of a displacement that AArch64 cannot encode. It has 9 signed bits of bytes, or 12 unsigned bits
 * of the size that is moved. */
static int64_t out_of_reach(int64_t displacement, int64_t size) {
    enum { BYTES_REACHED = 256, SIZES_REACHED = 4096 };
    if (displacement >= -BYTES_REACHED && displacement < BYTES_REACHED)
        return 0;
    return displacement & -(displacement % size == 0 ? SIZES_REACHED * size : BYTES_REACHED);
}

/* What an address cannot hold goes into its base, which is a value, and so is shared with its neighbours.
 * Only a lone element with no displacement keeps its index, if that needs no multiplying anyway. */
static void shorten_address(kir_function *function, kir_instruction *instruction, kir_access access) {
    kir_value *base = &instruction->operand[KIR_BASE], *index = &instruction->operand[KIR_INDEX];
    bool is_lone = instruction->opcode == KIR_BROADCAST || access.count <= 1;
    int64_t size =
        instruction->opcode == KIR_PREFETCH ? 8 : element_bytes(access) * (is_lone ? 1 : access.count);
    if (size == element_bytes(access) && instruction->immediate == 0 &&
        kir_at(function, *index)->opcode != KIR_MUL)
        return;
    int64_t excess = out_of_reach(instruction->immediate, size);
    *base = kir_immediate(function, KIR_ADD, advance(function, *base, *index, element_bytes(access)), excess);
    *index = KIR_NONE;
    instruction->immediate -= excess;
}

/* An instruction that addresses the first lane. Only the innermost term of the index stays an index: the
 * others join the base, and constants become the displacement. */
static kir_instruction address(kir_function *function, int opcode, kir_access access) {
    int64_t bytes = element_bytes(access);
    kir_sum index = kir_split_sum(function, access.index);
    if (index.outer && !worth_splitting(function, access.base, index)) {
        index.inner = kir_binary(function, KIR_ADD, index.outer, index.inner);
        index.outer = KIR_NONE;
    }
    kir_value base = advance(function, access.base, index.outer, bytes);
    if (opcode == KIR_GATHER || opcode == KIR_SCATTER) {
        base = advance(function, base, index.inner, bytes);
        index.inner = KIR_NONE;
    }
    int64_t displacement = wrapping_sum(0, wrapping_sum(access.offset, index.constant, 1), bytes);
    const kir_instruction *sum = kir_at(function, base);
    if (sum->opcode == KIR_ADD && kir_is_constant(function, sum->operand[1])) {
        displacement = wrapping_sum(displacement, kir_at(function, sum->operand[1])->immediate, 1);
        base = sum->operand[0];
    }
    if (!kir_fits_32_bits(displacement)) {
        base = kir_immediate(function, KIR_ADD, base, displacement);
        displacement = 0;
    }
    kir_instruction instruction = {.opcode = opcode,
                                   .detail = access.dtype,
                                   .operand = {[KIR_BASE] = base, [KIR_INDEX] = index.inner},
                                   .immediate = displacement};
    if (!function->has->full_addresses)
        shorten_address(function, &instruction, access);
    return instruction;
}

/* The access to one lane alone, without a mask. A lane that is off is sent to a harmless address. */
static kir_access one_lane(kir_function *function, kir_access access, int lane) {
    kir_access single = {.dtype = access.dtype,
                         .base = access.base,
                         .index = access.index,
                         .offset = wrapping_sum(access.offset, access.stride, lane),
                         .read_only = access.read_only};
    int64_t bytes = element_bytes(access);
    if (access.indices) {
        single.base = advance(function, single.base, single.index, bytes);
        single.index = kir_extract(function, access.indices, lane);
    }
    if (!access.mask || kir_is_constant(function, access.mask))
        return single;
    kir_value on = kir_immediate(function, KIR_AND, kir_mask_bits(function, access.mask), INT64_C(1) << lane);
    kir_value wanted = advance(function, single.base, single.index, bytes);
    wanted = kir_immediate(function, KIR_ADD, wanted, wrapping_sum(0, single.offset, bytes));
    kir_value spare = kir_make(function, KIR_SPARE_ADDRESS, KIR_WORD, KIR_NONE, KIR_NONE);
    return (kir_access){.dtype = access.dtype,
                        .base = kir_select(function, on, wanted, spare),
                        .read_only = access.read_only};
}

/* Masks */

static kir_value constant_mask(kir_function *function, kir_type lanes_type, uint32_t bits) {
    int64_t set[KIR_MAX_LANES];
    for (int lane = 0; lane < KIR_MAX_LANES; lane++)
        set[lane] = bits >> lane & 1;
    return kir_integers(function, kir_mask_type(lanes_type), set);
}

/* The mask and the count as one mask. */
static kir_value active_lanes(kir_function *function, kir_access access) {
    kir_type type = kir_lane_type(access.dtype);
    kir_value counted = constant_mask(function, type, (1U << access.count) - 1);
    if (!access.mask)
        return counted;
    return kir_binary(function, KIR_AND, kir_convert(function, access.mask, kir_mask_type(type)), counted);
}

static bool known_off(const kir_function *function, kir_access access, int lane) {
    return access.mask && kir_is_constant(function, access.mask) &&
           !kir_lane_bits(function, access.mask, lane);
}

/* Whether all lanes are known to be alike. The search gives up at a depth. */
static bool is_uniform(const kir_function *function, kir_value value, int depth) {
    const kir_instruction *source = kir_at(function, value);
    int opcode = source->opcode;
    if (source->type <= KIR_WORD || opcode == KIR_CONSTANT || opcode == KIR_BROADCAST)
        return true;
    bool is_by_lane = opcode < KIR_OPERATOR_COUNT || opcode == KIR_CONVERT || opcode == KIR_BITCAST;
    return is_by_lane && depth > 0 && is_uniform(function, source->operand[0], depth - 1) &&
           is_uniform(function, source->operand[1], depth - 1);
}

/* Routes */

static kir_access normalize(kir_function *function, kir_access access) {
    kir_type mask = kir_type_of(function, access.mask), indices = kir_type_of(function, access.indices);
    ENSURE(kir_lane_type(access.dtype) != KIR_VOID && access.count >= 0 && access.count <= function->lanes);
    ENSURE(kir_type_of(function, access.base) == KIR_WORD && kir_type_of(function, access.index) <= KIR_WORD);
    ENSURE((!access.mask || kir_is_mask(mask)) && (!access.indices || kir_is_integer_vector(indices)));
    if (access.count == 0)
        access.count = function->lanes;
    if (kir_is_splat(function, access.mask, -1))
        access.mask = KIR_NONE;
    if (access.count == 1)
        access.stride = 1;
    return access;
}

static bool needs_mask(kir_access access) {
    return access.mask || !kir_is_power_of_two(access.count);
}

static route choose_route(const kir_function *function, kir_access access, bool storing) {
    const kir_target_details *has = function->has;
    bool wide = element_bytes(access) >= 4;
    /* With fewer lanes, a mask would have to say something about the unused end of its register. */
    bool maskable = function->lanes >= 4 && has->masked_access && (wide || has->narrow_access);
    if (!access.indices && !access.mask && !storing && (access.stride == 0 || (access.count == 1 && wide)))
        return BROADCAST;
    if (!access.indices && access.stride == 1)
        return !needs_mask(access) || maskable ? CONTIGUOUS : BY_LANE;
    if (access.count <= 2)
        return BY_LANE;
    if (!access.indices && !access.mask && access.stride != 0 &&
        llabs(access.stride) <= LONGEST_SHORT_STRIDE && (maskable || access.stride == -1))
        return IN_PIECES;
    bool near = access.stride > INT32_MIN / KIR_MAX_LANES && access.stride < INT32_MAX / KIR_MAX_LANES;
    return wide && near && (storing ? has->scatter : has->gather) ? INDEXED : BY_LANE;
}

/* Padding along an outer axis masks all lanes or none, so one branch can serve instead of a test for each. */
static bool is_worth_a_branch(const kir_function *function, kir_access access, route way) {
    enum { DEEPEST_SEARCH = 8 };
    return way == BY_LANE && access.count > 1 && access.mask && !kir_is_constant(function, access.mask) &&
           is_uniform(function, access.mask, DEEPEST_SEARCH);
}

static kir_access without_mask(kir_access access) {
    access.mask = KIR_NONE;
    return access;
}

/* The first lanes of an access that goes by lane, as far as they can be moved at once. It may have none. */
static kir_access head_of(kir_access access) {
    bool is_plain = access.stride == 1 && !access.indices && !access.mask;
    access.count = is_plain ? 1 << (31 - __builtin_clz((unsigned)access.count)) : 0;
    return access;
}

static kir_instruction contiguous(kir_function *function, int opcode, kir_access access) {
    kir_instruction instruction = address(function, opcode, access);
    instruction.count = needs_mask(access) ? function->lanes : access.count;
    instruction.operand[KIR_MASK] = needs_mask(access) ? active_lanes(function, access) : KIR_NONE;
    return instruction;
}

static kir_instruction indexed(kir_function *function, int opcode, kir_access access) {
    int64_t steps[KIR_MAX_LANES];
    for (int lane = 0; lane < KIR_MAX_LANES; lane++)
        steps[lane] = lane * access.stride;
    kir_value indices =
        kir_integers(function, access.indices ? kir_type_of(function, access.indices) : KIR_I32, steps);
    kir_instruction instruction = address(function, opcode, access);
    instruction.operand[KIR_INDICES] =
        access.indices ? kir_binary(function, KIR_ADD, access.indices, indices) : indices;
    if (access.mask || access.count < function->lanes)
        instruction.operand[KIR_MASK] = active_lanes(function, access);
    return instruction;
}

/* One of the vectors that a short stride spans. */
typedef struct piece {
    kir_access access;
    int position[KIR_MAX_LANES]; /* of each lane in this piece, or -1 */
} piece;

static int piece_count(const kir_function *function, kir_access access) {
    return (access.count - 1) * abs((int)access.stride) / function->lanes + 1;
}

static piece cut_piece(kir_function *function, kir_access access, int number) {
    int stride = (int)access.stride;
    int start = (stride < 0 ? (access.count - 1) * stride : 0) + number * function->lanes;
    piece result = {.access = access};
    uint32_t used = 0;
    for (int lane = 0; lane < function->lanes; lane++) {
        int position = lane * stride - start;
        bool inside = lane < access.count && position >= 0 && position < function->lanes;
        result.position[lane] = inside ? position : -1;
        used |= inside ? 1U << position : 0;
    }
    result.access.offset = wrapping_sum(access.offset, start, 1);
    result.access.stride = 1;
    if (stride != -1) {
        result.access.count = function->lanes;
        result.access.mask = constant_mask(function, kir_lane_type(access.dtype), used);
    }
    return result;
}

/* The integer dtype that a dtype is moved as. */
static tz_dtype raw_dtype(tz_dtype dtype) {
    return dtype_is(dtype, INTEGERS) ? dtype : dtype_integer(UNSIGNED, 8 * (int)tz_dtype_size(dtype));
}

/* Whether the target's own load or store can be given the dtype, and will do any conversion. */
static bool moves_directly(kir_access access, route way) {
    if (access.dtype == TZ_F16)
        return way == CONTIGUOUS && !needs_mask(access);
    return access.dtype != TZ_BOOL && access.dtype != TZ_BF16 && way != BY_LANE;
}

/* Loads */

static kir_value add_load(kir_function *function, kir_instruction load, kir_type type, bool read_only) {
    load.type = type;
    return read_only ? kir_pure(function, load) : kir_append(function, load);
}

static kir_value load_word(kir_function *function, kir_access single) {
    return add_load(function, address(function, KIR_LOAD, single), KIR_WORD, single.read_only);
}

static kir_value load_broadcast(kir_function *function, kir_access single) {
    kir_type type = kir_lane_type(single.dtype);
    if (element_bytes(single) < 4)
        return kir_convert(function, load_word(function, single), type);
    return add_load(function, address(function, KIR_BROADCAST, single), type, single.read_only);
}

static kir_value load_by_lane(kir_function *function, kir_access access) {
    kir_type type = kir_lane_type(access.dtype);
    kir_access head = head_of(access);
    kir_value result = head.count ? kir_load(function, head) : KIR_NONE;
    for (int lane = head.count; lane < access.count; lane++) {
        if (known_off(function, access, lane))
            continue;
        kir_value loaded = load_broadcast(function, one_lane(function, access, lane));
        result =
            result ? kir_select(function, constant_mask(function, type, 1U << lane), loaded, result) : loaded;
    }
    return result ? result : kir_splat(function, type, 0);
}

static kir_value load_in_pieces(kir_function *function, kir_access access) {
    kir_value result = KIR_NONE;
    int pattern[KIR_MAX_LANES] = {0};
    int count = piece_count(function, access);
    for (int number = 0; number < count; number++) {
        piece part = cut_piece(function, access, number);
        kir_value loaded = kir_load(function, part.access);
        for (int lane = 0; lane < function->lanes; lane++)
            if (part.position[lane] >= 0)
                pattern[lane] = part.position[lane] + (result ? function->lanes : 0);
        /* The first piece waits to share a shuffle with the second. */
        if (number == 0 && count > 1) {
            result = loaded;
            continue;
        }
        result = kir_shuffle(function, result ? result : loaded, loaded, pattern);
        for (int lane = 0; lane < function->lanes; lane++)
            pattern[lane] = lane;
    }
    return result;
}

static kir_value load_by_route(kir_function *function, kir_access access, route way) {
    kir_type type = kir_lane_type(access.dtype);
    switch (way) {
    case BROADCAST:
        return load_broadcast(function, access);
    case CONTIGUOUS:
        return add_load(function, contiguous(function, KIR_LOAD, access), type, access.read_only);
    case IN_PIECES:
        return load_in_pieces(function, access);
    case INDEXED:
        return add_load(function, indexed(function, KIR_GATHER, access), type, access.read_only);
    default:
        return load_by_lane(function, access);
    }
}

static kir_value load_in_branch(kir_function *function, kir_access access) {
    kir_value result = kir_splat(function, kir_lane_type(access.dtype), 0);
    kir_if_begin(function, kir_convert(function, access.mask, KIR_WORD), &result, 1);
    result = kir_load(function, without_mask(access));
    kir_if_end(function, &result);
    return result;
}

kir_value kir_settle(kir_function *function, kir_value address) {
    ENSURE(kir_type_of(function, address) == KIR_WORD);
    return kir_append(function,
                      (kir_instruction){.opcode = KIR_COPY, .type = KIR_WORD, .operand = {address}});
}

kir_value kir_load(kir_function *function, kir_access access) {
    access = normalize(function, access);
    route way = choose_route(function, access, false);
    if (is_worth_a_branch(function, access, way))
        return load_in_branch(function, access);
    if (moves_directly(access, way))
        return load_by_route(function, access, way);
    tz_dtype dtype = access.dtype;
    access.dtype = raw_dtype(dtype);
    return kir_decode(function, load_by_route(function, access, way), dtype);
}

kir_value kir_load_word(kir_function *function, kir_access access) {
    ENSURE(dtype_is(access.dtype, BOOLS | INTEGERS));
    access = normalize(function, access);
    if (known_off(function, access, 0))
        return kir_word(function, 0);
    bool is_bool = access.dtype == TZ_BOOL;
    access.dtype = raw_dtype(access.dtype);
    kir_value word = load_word(function, one_lane(function, access, 0));
    return is_bool ? kir_immediate(function, KIR_NOT_EQUAL, word, 0) : word;
}

void kir_prefetch(kir_function *function, kir_access access) {
    access = without_mask(normalize(function, access));
    kir_append(function, address(function, KIR_PREFETCH, one_lane(function, access, 0)));
}

/* Stores */

static void add_store(kir_function *function, kir_instruction store, kir_value value) {
    store.operand[KIR_STORED] = value;
    kir_append(function, store);
}

static void store_contiguous(kir_function *function, kir_access access, kir_value value) {
    if (element_bytes(access) < 4 && access.dtype != TZ_F16 && !function->has->narrow_access)
        value = kir_immediate(function, KIR_AND, value, element_bytes(access) == 1 ? UINT8_MAX : UINT16_MAX);
    add_store(function, contiguous(function, KIR_STORE, access), value);
}

static void store_by_lane(kir_function *function, kir_access access, kir_value value) {
    kir_access head = head_of(access);
    if (head.count)
        store_contiguous(function, head, value);
    for (int lane = head.count; lane < access.count; lane++) {
        if (!known_off(function, access, lane)) {
            kir_instruction store = address(function, KIR_STORE, one_lane(function, access, lane));
            add_store(function, store, kir_extract(function, value, lane));
        }
    }
}

static void store_in_pieces(kir_function *function, kir_access access, kir_value value) {
    for (int number = 0; number < piece_count(function, access); number++) {
        piece part = cut_piece(function, access, number);
        int pattern[KIR_MAX_LANES] = {0};
        for (int lane = 0; lane < function->lanes; lane++)
            if (part.position[lane] >= 0)
                pattern[part.position[lane]] = lane;
        kir_store(function, part.access, kir_shuffle(function, value, value, pattern));
    }
}

void kir_store_word(kir_function *function, kir_access access, kir_value word) {
    ENSURE(dtype_is(access.dtype, INTEGERS) && kir_type_of(function, word) == KIR_WORD && !access.mask);
    add_store(function, address(function, KIR_STORE, one_lane(function, normalize(function, access), 0)),
              word);
}

void kir_store(kir_function *function, kir_access access, kir_value value) {
    access = normalize(function, access);
    ENSURE(kir_type_of(function, value) == kir_lane_type(access.dtype) && !access.read_only);
    route way = choose_route(function, access, true);
    if (is_worth_a_branch(function, access, way)) {
        kir_if_begin(function, kir_convert(function, access.mask, KIR_WORD), NULL, 0);
        kir_store(function, without_mask(access), value);
        kir_if_end(function, NULL);
        return;
    }
    if (!moves_directly(access, way)) {
        value = kir_encode(function, value, access.dtype);
        access.dtype = raw_dtype(access.dtype);
    }
    if (way == CONTIGUOUS)
        store_contiguous(function, access, value);
    else if (way == IN_PIECES)
        store_in_pieces(function, access, value);
    else if (way == INDEXED)
        add_store(function, indexed(function, KIR_SCATTER, access), value);
    else
        store_by_lane(function, access, value);
}

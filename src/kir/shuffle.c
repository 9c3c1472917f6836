/* Moving values between lanes. */
#include "kir/ir.h"

kir_value kir_shuffle(kir_function *function, kir_value a, kir_value b, const int *pattern) {
    kir_type type = kir_type_of(function, a);
    ENSURE(type > KIR_WORD && !kir_is_mask(type) && (!b || kir_type_of(function, b) == type));
    int lanes = function->lanes;
    bool reads_a = false, reads_b = false;
    for (int lane = 0; lane < lanes; lane++) {
        ENSURE(pattern[lane] >= 0 && pattern[lane] < (b ? 2 * lanes : lanes));
        *(pattern[lane] < lanes ? &reads_a : &reads_b) = true;
    }
    /* A shuffle of one vector always has it first, and nothing second. */
    if (!reads_a || !reads_b || a == b) {
        a = reads_a ? a : b;
        b = KIR_NONE;
    }
    int64_t sources[KIR_MAX_LANES] = {0};
    bool in_place = true;
    for (int lane = 0; lane < lanes; lane++) {
        sources[lane] = b ? pattern[lane] : pattern[lane] & (lanes - 1);
        in_place &= sources[lane] == lane;
    }
    if (in_place || (!b && kir_is_any_splat(function, a)))
        return a;
    int table = kir_table(function, sources);
    return kir_pure(
        function,
        (kir_instruction){.opcode = KIR_SHUFFLE, .type = type, .operand = {a, b}, .immediate = table});
}

/* Within each run of `span` lanes, the even or odd pieces of `a` and then those of `b`. */
static kir_value unzip(kir_function *function, kir_value a, kir_value b, int piece, int span, int odd) {
    int pattern[KIR_MAX_LANES] = {0};
    for (int lane = 0; lane < function->lanes; lane++) {
        int within = lane % span;
        int source = (within / piece * 2 + odd) * piece + within % piece;
        pattern[lane] = lane - within + (source < span ? source : source - span + function->lanes);
    }
    return kir_shuffle(function, a, b, pattern);
}

/* Transposes the pieces of every square `span` lanes wide. Unzipping pairs of rows rotates the bits of a
 * piece's row and column by one, so doing it once for each bit exchanges the two. */
static void transpose_pieces(kir_function *function, kir_value *rows, int piece, int span) {
    for (int width = piece; width < span; width *= 2) {
        kir_value unzipped[KIR_MAX_LANES];
        for (int row = 0; row < function->lanes; row++) {
            int within = row % span, odd = within >= span / 2;
            int first = row - within + within % (span / 2) / piece * 2 * piece + within % piece;
            unzipped[row] = unzip(function, rows[first], rows[first + piece], piece, span, odd);
        }
        copy_bytes(rows, unzipped, (size_t)function->lanes * sizeof *rows);
    }
}

/* First within blocks of 16 bytes and then between them, which is how vector units like to shuffle. */
void kir_transpose(kir_function *function, kir_value *rows) {
    int block = 16 / kir_lane_bytes(kir_type_of(function, rows[0]));
    transpose_pieces(function, rows, 1, block < function->lanes ? block : function->lanes);
    transpose_pieces(function, rows, block, function->lanes);
}

#include "kir/x86/x86.h"

#include "kir/x86/emitter.h"

#ifdef __x86_64__

#include <cpuid.h>

/* The state that the system saves for a thread, as bits of XCR0. */
enum { YMM_STATE = 0x06, ZMM_STATE = 0xE6 };

static bool has_all(unsigned bits, unsigned wanted) {
    return (bits & wanted) == wanted;
}

static bool supports(unsigned extended_features, unsigned state) {
    unsigned eax = 0, ebx = 0, ecx = 0, edx = 0;
    if (!__get_cpuid(1, &eax, &ebx, &ecx, &edx) || !has_all(ecx, bit_OSXSAVE | bit_AVX | bit_FMA | bit_F16C))
        return false;
    if (!__get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx) ||
        !has_all(ebx, bit_AVX2 | bit_BMI2 | extended_features))
        return false;
    __asm__ volatile("xgetbv" : "=a"(eax), "=d"(edx) : "c"(0));
    return has_all(eax, state);
}

static bool has_avx2(void) {
    return supports(0, YMM_STATE);
}

static bool has_avx512(void) {
    return supports(bit_AVX512F | bit_AVX512VL | bit_AVX512BW | bit_AVX512DQ, ZMM_STATE);
}

#else

static bool has_avx2(void) {
    return false;
}

static bool has_avx512(void) {
    return false;
}

#endif

/* One vector register of each target is the emitter's own. */

const kir_target x86_avx512 = {
    .name = "avx512",
    .vector_bytes = 64,
    .vector_registers = 31,
    .memory_broadcast = true,
    .runs_here = has_avx512,
    .emit = x86_emit,
    .details = &(const kir_target_details){.mask_registers = true,
                                           .wide_integers = true,
                                           .all_comparisons = true,
                                           .rotate = true,
                                           .scale = true,
                                           .full_addresses = true,
                                           .masked_access = true,
                                           .narrow_access = true,
                                           .gather = true,
                                           .scatter = true},
};

const kir_target x86_avx2 = {
    .name = "avx2",
    .vector_bytes = 32,
    .vector_registers = 15,
    .runs_here = has_avx2,
    .emit = x86_emit,
    .details = &(const kir_target_details){.full_addresses = true, .masked_access = true, .gather = true},
};

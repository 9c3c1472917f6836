/* A host may round another way, flush denormals or trap on NaN. Tenzr's results must not depend on that, and
 * the idle lanes of a vector must not trap. */
#ifndef RAL_FLOAT_MODE_H
#define RAL_FLOAT_MODE_H

#include <stdbool.h>
#include <stdint.h>

#if defined(__x86_64__)

/* MXCSR, whose low bits only record what has happened. */
enum { PLAIN_MODE = 0x1F80, FLUSHING = 0x8040, STICKY_FLAGS = 0x3F };

static inline uint64_t read_float_mode(void) {
    uint32_t bits;
    __asm__ volatile("stmxcsr %0" : "=m"(bits));
    return bits;
}

static inline void write_float_mode(uint64_t mode) {
    uint32_t bits = (uint32_t)mode;
    __asm__ volatile("ldmxcsr %0" : : "m"(bits) : "memory");
}

#elif defined(__aarch64__)

enum { PLAIN_MODE = 0, FLUSHING = 1 << 24, STICKY_FLAGS = 0 };

static inline uint64_t read_float_mode(void) {
    uint64_t bits;
    __asm__ volatile("mrs %0, fpcr" : "=r"(bits));
    return bits;
}

static inline void write_float_mode(uint64_t mode) {
    __asm__ volatile("msr fpcr, %0" : : "r"(mode) : "memory");
}

#else

/* Other CPUs keep the host's mode. */
enum { PLAIN_MODE = 0, FLUSHING = 0, STICKY_FLAGS = 0 };

static inline uint64_t read_float_mode(void) {
    return PLAIN_MODE;
}

static inline void write_float_mode(uint64_t mode) {
    (void)mode;
}

#endif

/* Writing the register is slow, so that is done only for a change. */
static inline uint64_t change_float_mode(uint64_t mode) {
    uint64_t previous = read_float_mode();
    if ((previous ^ mode) & ~(uint64_t)STICKY_FLAGS)
        write_float_mode(mode);
    return previous;
}

/* Returns the mode to change back to. */
static inline uint64_t enter_float_mode(bool flushes_denormals) {
    return change_float_mode(PLAIN_MODE | (flushes_denormals ? FLUSHING : 0));
}

#endif

/* The machines that Kir is compiled for. */
#ifndef KIR_TARGET_H
#define KIR_TARGET_H

#include "base/text.h"
#include "ral/execution.h"

struct kir_function;

typedef struct kir_target {
    const char *name;
    int vector_bytes;
    int vector_registers;  /* how many values can be in registers at once */
    bool memory_broadcast; /* whether a multiply-add can broadcast an operand from memory by itself */
    bool (*runs_here)(void);
    /* Appends position-independent code and its constants to `code`, which will start on a page. Returns the
     * offset of the kernel_code. */
    size_t (*emit)(arena *work, const struct kir_function *function, text *code);
    const struct kir_target_details *details; /* for this folder only */
} kir_target;

/* The targets, best first, whether or not they run here; NULL past the last. */
const kir_target *kir_target_at(int index);

/* Copies code to pages that are executable and not writable, and are unmapped with `owner`. NULL if the
 * system denies that. */
const char *kir_map_code(arena *owner, const text *code);
bool kir_is_code_denied(void);

#endif

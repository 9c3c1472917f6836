/* What the parts of the register allocator share.
 *
 * It makes one pass in order of execution, and when it runs out of registers evicts the value whose next use
 * is furthest away. A value that is ever evicted is stored once, where it is defined, so evicting costs no
 * code and never adds a store to an inner loop. Each region fixes on entry which value is in which register,
 * and restores that at its end. Positions and values are the same numbers. */
#ifndef KIR_ALLOCATOR_H
#define KIR_ALLOCATOR_H

#include "kir/machine.h"

enum { KIR_NEVER = INT32_MAX };

typedef struct kir_node {
    /* What must be in a register or at home: no implied constants, no bitcasts, and no folded load. */
    kir_value operand[KIR_OPERANDS];
    int32_t following[KIR_OPERANDS]; /* each operand's next use after this one */
    kir_value folded;
    kir_form form;
    int32_t use_count;
    int32_t next_use;
    int32_t last_use; /* at least the end of any loop that uses the value but does not define it */
    kir_value feeds;  /* the carry whose next value this is */
    int32_t weight;   /* scratch, for choosing what a loop keeps in registers */
    uint8_t bank;
    int8_t reg;
    int8_t entry_register; /* of a carry; with none, it is carried in its slot */
    bool absent;           /* needs no step */
    bool spilled;
} kir_node;

typedef struct kir_frame {
    struct kir_frame *outer;
    kir_value begin, end;
    int carry_count;
    kir_registers fixed;
    kir_value holder[KIR_REGISTERS]; /* of each fixed register, on entry */
} kir_frame;

typedef struct kir_allocator {
    arena *work;
    const kir_function *function;
    const kir_machine *machine;
    kir_node *nodes;
    kir_value holder[KIR_REGISTERS];
    kir_registers occupied;
    kir_frame *frame;        /* of the innermost region */
    kir_frame *spare_frames; /* linked by `outer` */
    int_array candidates;
    int32_t (*deaths)[KIR_BANKS]; /* scratch, by position */
    kir_allocation out;
} kir_allocator;

/* liveness.c */

kir_node *kir_analyze(arena *work, const kir_function *function, const kir_machine *machine);
int kir_carry_count(const kir_function *function, kir_value begin);
/* The last of the results that follow the end of a region, or that end if there are none. */
kir_value kir_last_result(const kir_function *function, kir_value end);
void kir_assign_slots(kir_allocator *state);

/* allocate.c */

kir_step *kir_add_step(kir_allocator *state, kir_action kind, kir_value value, int result, int source);
void kir_occupy(kir_allocator *state, int reg, kir_value value);
/* Empties the register. Its value, if it is needed after `position`, is from now on at home. */
void kir_vacate(kir_allocator *state, int reg, kir_value position);
/* An empty register, made so by eviction if need be, that is not one of `locked`. */
int kir_find_register(kir_allocator *state, kir_bank bank, kir_registers locked, kir_value position);

/* boundary.c */

void kir_enter_region(kir_allocator *state, kir_value begin);
void kir_leave_region(kir_allocator *state);

#endif

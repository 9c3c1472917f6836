/* Guard pages for generated code, which sanitizers cannot see into.
 *
 * A guarded back end makes the same plan and the same code as the plain one. For each run it moves the
 * inputs, outputs, constants, prepared data and scratch to memory that lies flush against pages that cannot
 * be touched. For each kernel or routine it does the same with every buffer of that step and with its
 * workspace, so a tensor inside the scratch has guards of its own. It also fails the test if a step's buffers
 * overlap in part, or if one that is only to be read changes.
 *
 * What lies within one workspace shares its guards, which stand at whole cache lines: a band's blocks, a
 * task's packed factors, and the inner values of a native loop or of a sort's comparator. */
#ifndef TESTS_CPU_GUARDS_H
#define TESTS_CPU_GUARDS_H

#include "runtime/backend.h"

/* A buffer that is no whole number of pages can touch a guard with only one of its ends. */
typedef enum guarded_end { GUARD_START, GUARD_END } guarded_end;

/* For the runs from now on. Guarded programs run one at a time. */
void guards_move_to(guarded_end end);

backend guarded_backend(const backend *plain);

#endif

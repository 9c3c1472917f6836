/* The stack of scopes on each thread. A scope holds what is built in it, and says in which context and trace.
 */
#ifndef GRAPH_SCOPE_H
#define GRAPH_SCOPE_H

#include "runtime/context.h"

/* NULL if objects can be built on this thread, or else why they cannot. */
const tz_error *scope_problem(void);
extern const tz_error no_scope_error;

/* The innermost scope's context; with no scope, `otherwise` or else the default. */
tz_context *scope_context(tz_context *otherwise);
/* The innermost trace, or 0. A trace is an id, so everything with a smaller id was made before it began. */
uint64_t scope_trace(void);
/* Whether a trace is still open on this thread. */
bool scope_is_in_trace(uint64_t trace);
/* What tz_scope_cancel_on set, or NULL. */
const volatile int *scope_cancel_flag(void);
uint64_t next_id(void);

/* An attempt with the allocator of the innermost scope. It fails at once if there is no usable scope. */
tz_status attempt_in_scope(void (*body)(arena *work, void *data), void *data, tz_error *error);

/* Opens a scope that closes with `holder`, along with any that a user leaves open inside it. */
void scope_open(arena *holder);
/* The same, with no need of an enclosing scope. */
void scope_open_in(arena *holder, tz_context *context);
/* As scope_open, and it begins a trace. Fails naming `function` if traces nest too deeply. */
uint64_t scope_open_trace(arena *holder, const char *function);
/* A trace for tangents, whose primals stay in the enclosing trace with their effects. */
uint64_t scope_open_tangents(arena *holder);
/* The trace in which a variable is read: the innermost that is not for tangents. */
uint64_t scope_primal_trace(void);

/* The innermost trace keeps its nodes with effects, in order. Outside a trace, a node runs only if it is
 * read. */
void scope_add_effect(tz_tensor *node);
tz_tensor *const *scope_effects(int *out_count);

/* Gives the innermost scope a reference of its own. False if there is a scope_problem, or memory is short. */
bool scope_try_hold(const void *held);
/* A zeroed object that the innermost scope holds. */
void *scope_new(size_t bytes, void (*finalize)(void *self));
/* A copy that the innermost scope holds. */
const char *scope_string(const char *string);

#endif

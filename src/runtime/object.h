/* The header of everything that is reference counted and belongs to a context. */
#ifndef RUNTIME_OBJECT_H
#define RUNTIME_OBJECT_H

#include "base/arena.h"

#include <stdatomic.h>

/* An object with no context is static, and counting it does nothing. */
typedef struct object {
    atomic_int references;
    bool keeps_context;
    bool calls_user; /* its finalizer does */
    tz_context *context;
    void (*finalize)(void *self);
    struct object *next_dead;
} object;

/* Zeroed, with one reference; NULL if memory is short. `finalize` may be NULL. */
void *object_try_new(tz_context *context, size_t bytes, void (*finalize)(void *self));
/* The same, but it fails instead, and the reference is `holder`'s. */
void *object_new(arena *holder, tz_context *context, size_t bytes, void (*finalize)(void *self));
/* For what the context itself holds, which must not keep it alive. Other holders must hold the context too.
 */
void object_detach(void *self);

/* These ignore NULL. Releasing takes constant stack, however long a chain of objects it frees. */
void *object_retain(const void *self);
void object_release(void *self);
/* Retains the object until `holder` is destroyed. */
void *object_hold(arena *holder, const void *self);

/* Between these, this thread frees no object that calls a user. Any allocation may drop a cached object, so
 * they go around a lock whose holder allocates. */
void object_postpone(void);
void object_resume(void);

#endif

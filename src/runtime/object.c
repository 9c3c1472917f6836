#include "runtime/object.h"

#include "runtime/context.h"

/* Objects that a finalizer let go of wait here, instead of being freed in a nested call. */
static _Thread_local object *dead;
static _Thread_local bool is_freeing;
static _Thread_local object *postponed;
static _Thread_local bool is_postponing;

void *object_try_new(tz_context *context, size_t bytes, void (*finalize)(void *self)) {
    object *created = memory_new(&context->allocator, bytes);
    if (!created)
        return NULL;
    atomic_init(&created->references, 1);
    created->keeps_context = true;
    created->context = context_retain(context);
    created->finalize = finalize;
    return created;
}

void *object_new(arena *holder, tz_context *context, size_t bytes, void (*finalize)(void *self)) {
    object *created = object_try_new(context, bytes, NULL);
    if (!created)
        fail_out_of_memory();
    arena_defer(holder, object_release, created);
    created->finalize = finalize;
    return created;
}

void object_detach(void *self) {
    object *detached = self;
    detached->keeps_context = false;
    context_release(detached->context);
}

void *object_retain(const void *self) {
    object *held = (object *)self;
    if (held && held->context)
        atomic_fetch_add_explicit(&held->references, 1, memory_order_relaxed);
    return held;
}

void *object_hold(arena *holder, const void *self) {
    arena_defer(holder, object_release, object_retain(self));
    return (void *)self;
}

static void destroy(object *doomed) {
    tz_context *context = doomed->context;
    bool keeps_context = doomed->keeps_context;
    if (doomed->finalize)
        doomed->finalize(doomed);
    memory_free(&context->allocator, doomed);
    if (keeps_context)
        context_release(context);
}

static void bury(object *doomed) {
    object **list = is_postponing && doomed->calls_user ? &postponed : &dead;
    doomed->next_dead = *list;
    *list = doomed;
    if (is_freeing)
        return;
    is_freeing = true;
    while (dead) {
        doomed = dead;
        dead = doomed->next_dead;
        destroy(doomed);
    }
    is_freeing = false;
}

void object_release(void *self) {
    object *held = self;
    if (!held || !held->context || atomic_fetch_sub(&held->references, 1) > 1)
        return;
    /* A detached object cannot wait, because its context may be on its way out. */
    if (held->keeps_context)
        bury(held);
    else
        destroy(held);
}

void object_postpone(void) {
    is_postponing = true;
}

void object_resume(void) {
    is_postponing = false;
    while (postponed) {
        object *doomed = postponed;
        postponed = doomed->next_dead;
        bury(doomed);
    }
}

#include "graph/scope.h"

#include "graph/tensor.h"

#include <string.h>

enum { FIRST_CAPACITY = 64 };

/* The nodes with effects that were built in a trace. */
typedef struct effects {
    arena *holder;
    ARRAY(tz_tensor *) nodes;
} effects;

typedef struct scope {
    struct scope *outer;
    tz_context *context;
    uint64_t trace;
    uint64_t primal_trace;
    int trace_depth;
    effects *effects;
    const volatile int *cancel;
    bool is_users;
    void **objects;
    size_t count;
    size_t capacity;
} scope;

static _Thread_local scope *innermost;
/* Scopes inside `innermost` that there was no memory for. */
static _Thread_local size_t unopened;

const tz_error no_scope_error = {TZ_INVALID_STATE,
                                 .message = "no scope is open on this thread: call tz_scope_begin first"};

const tz_error *scope_problem(void) {
    return unopened ? &no_memory_error : innermost ? NULL : &no_scope_error;
}

tz_context *scope_context(tz_context *otherwise) {
    return innermost ? innermost->context : context_or_default(otherwise);
}

uint64_t scope_trace(void) {
    return innermost ? innermost->trace : 0;
}

bool scope_is_in_trace(uint64_t trace) {
    const scope *open = innermost;
    while (open && open->trace != trace)
        open = open->outer;
    return open != NULL;
}

uint64_t scope_primal_trace(void) {
    return innermost ? innermost->primal_trace : 0;
}

const volatile int *scope_cancel_flag(void) {
    return innermost ? innermost->cancel : NULL;
}

void tz_scope_cancel_on(const volatile int *flag) {
    if (innermost && !unopened)
        innermost->cancel = flag;
}

uint64_t next_id(void) {
    static _Atomic uint64_t last;
    return atomic_fetch_add_explicit(&last, 1, memory_order_relaxed) + 1;
}

tz_status attempt_in_scope(void (*body)(arena *work, void *data), void *data, tz_error *error) {
    const tz_error *problem = scope_problem();
    return problem ? error_copy(error, problem) : attempt(&innermost->context->allocator, body, data, error);
}

/* A scope right inside one of the same context need not count as another of its users. */
static bool is_new_user(const scope *open) {
    return !open->outer || open->outer->context != open->context;
}

static void push(scope *opened, tz_context *context) {
    opened->outer = innermost;
    opened->context = context;
    (is_new_user(opened) ? context_use : context_retain)(context);
    opened->trace = scope_trace();
    opened->primal_trace = scope_primal_trace();
    opened->trace_depth = innermost ? innermost->trace_depth : 0;
    opened->effects = innermost ? innermost->effects : NULL;
    opened->cancel = scope_cancel_flag();
    innermost = opened;
}

static void pop(void) {
    scope *closed = innermost;
    tz_context *context = closed->context;
    bool was_user = is_new_user(closed);
    innermost = closed->outer;
    while (closed->count > 0)
        object_release(closed->objects[--closed->count]);
    memory_free(&context->allocator, closed->objects);
    if (closed->is_users)
        memory_free(&context->allocator, closed);
    (was_user ? tz_context_release : context_release)(context);
}

void tz_scope_begin(tz_context *context) {
    context = context ? context : scope_context(NULL);
    scope *opened = unopened ? NULL : memory_new(&context->allocator, sizeof *opened);
    if (!opened) {
        unopened++;
        return;
    }
    opened->is_users = true;
    push(opened, context);
}

void tz_scope_end(void) {
    if (unopened)
        unopened--;
    else if (innermost && innermost->is_users)
        pop();
}

static void close_opened(void *opened) {
    unopened = 0;
    while (innermost != opened)
        pop();
    pop();
}

void scope_open_in(arena *holder, tz_context *context) {
    if (unopened)
        fail_out_of_memory();
    scope *opened = NEW(holder, scope, 1);
    push(opened, context);
    arena_defer(holder, close_opened, opened);
}

void scope_open(arena *holder) {
    if (scope_problem())
        fail_with(scope_problem());
    scope_open_in(holder, innermost->context);
}

uint64_t scope_open_trace(arena *holder, const char *function) {
    scope_open(holder);
    if (++innermost->trace_depth > DEEPEST_NESTING)
        fail(TZ_LIMIT_EXCEEDED, "%s: calls nest deeper than the limit of %d", function, DEEPEST_NESTING);
    innermost->effects = NEW(holder, effects, 1);
    innermost->effects->holder = holder;
    return innermost->trace = innermost->primal_trace = next_id();
}

uint64_t scope_open_tangents(arena *holder) {
    scope_open(holder);
    return innermost->trace = next_id();
}

void scope_add_effect(tz_tensor *node) {
    effects *list = innermost->effects;
    if (!list || node->trace > innermost->primal_trace)
        return;
    object_hold(list->holder, node);
    PUSH(list->holder, list->nodes, node);
}

tz_tensor *const *scope_effects(int *out_count) {
    *out_count = innermost->effects->nodes.count;
    return innermost->effects->nodes.at;
}

static bool grow(scope *full) {
    size_t capacity = full->capacity ? 2 * full->capacity : FIRST_CAPACITY;
    void **objects = memory_aligned(&full->context->allocator, capacity * sizeof *objects);
    if (!objects)
        return false;
    copy_bytes(objects, full->objects, full->count * sizeof *objects);
    memory_free(&full->context->allocator, full->objects);
    full->objects = objects;
    full->capacity = capacity;
    return true;
}

bool scope_try_hold(const void *held) {
    if (scope_problem() || (innermost->count == innermost->capacity && !grow(innermost)))
        return false;
    innermost->objects[innermost->count++] = object_retain(held);
    return true;
}

void *scope_new(size_t bytes, void (*finalize)(void *self)) {
    if (scope_problem())
        fail_with(scope_problem());
    object *created = object_try_new(innermost->context, bytes, NULL);
    bool is_held = created && scope_try_hold(created);
    if (is_held)
        created->finalize = finalize;
    object_release(created);
    if (!is_held)
        fail_out_of_memory();
    return created;
}

const char *scope_string(const char *string) {
    size_t bytes = strlen(string) + 1;
    object *holder = scope_new(sizeof *holder + bytes, NULL);
    return memcpy(holder + 1, string, bytes);
}

#include "guards.h"

#include "cpu/link.h"

#include "compare.h"

#include <string.h>
#include <sys/mman.h>

/* A guard is far wider than a page, so that a stray row does not land in another buffer. */
enum { GUARD_BYTES = 4 << 20, ROOM_UNIT = 1 << 16, MOST_ROOMS = 1024 };

/* Memory between two guards. Rooms are taken as a stack and kept, because mapping costs more than most runs.
 */
typedef struct room {
    char *start;
    size_t bytes;
} room;

static room rooms[MOST_ROOMS];
static int rooms_taken;
static guarded_end flush_end;

void guards_move_to(guarded_end end) {
    flush_end = end;
}

static void enlarge(room *own, size_t bytes) {
    if (own->start)
        munmap(own->start - GUARD_BYTES, GUARD_BYTES + own->bytes + GUARD_BYTES);
    own->bytes = (bytes / ROOM_UNIT + 1) * ROOM_UNIT;
    char *pages =
        mmap(NULL, GUARD_BYTES + own->bytes + GUARD_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_ptr_not_equal(pages, MAP_FAILED);
    own->start = pages + GUARD_BYTES;
    assert_int_equal(mprotect(own->start, own->bytes, PROT_READ | PROT_WRITE), 0);
}

static char *take_room(size_t bytes) {
    assert_true(rooms_taken < MOST_ROOMS);
    room *own = &rooms[rooms_taken++];
    if (own->bytes <= bytes)
        enlarge(own, bytes);
    return flush_end == GUARD_START && bytes > 0 ? own->start : own->start + own->bytes - bytes;
}

/* Filled with what is NaN or huge in every dtype. */
static char *take_blank_room(size_t bytes) {
    return memset(take_room(bytes), 0xFF, bytes);
}

/* A buffer of a run or of a step. */
typedef struct guest {
    size_t bytes;
    bool is_written;
    bool is_unused; /* it has no address, or is only prefetched */
} guest;

typedef struct party {
    ARRAY(guest) guests;
    void **homes; /* where they are otherwise */
    void **moved;
} party;

/* The earlier guest that is the same buffer, or ABSENT. */
static int twin_of(const party *all, int number) {
    uintptr_t start = (uintptr_t)all->homes[number];
    size_t bytes = all->guests.at[number].bytes;
    for (int i = 0; bytes > 0 && i < number; i++) {
        const guest *other = &all->guests.at[i];
        uintptr_t other_start = (uintptr_t)all->homes[i];
        if (other->is_unused || other->bytes == 0 || other_start >= start + bytes ||
            start >= other_start + other->bytes)
            continue;
        if (other_start != start || other->bytes != bytes)
            fail_msg("buffers %d and %d overlap in part", i, number);
        return i;
    }
    return ABSENT;
}

static void move_in(const party *all) {
    for (int i = 0; i < all->guests.count; i++) {
        if (all->guests.at[i].is_unused) {
            all->moved[i] = NULL;
            continue;
        }
        int twin = twin_of(all, i);
        all->moved[i] = twin == ABSENT ? take_room(all->guests.at[i].bytes) : all->moved[twin];
        copy_bytes(all->moved[i], all->homes[i], all->guests.at[i].bytes);
    }
}

static void move_out(const party *all) {
    for (int i = 0; i < all->guests.count; i++)
        if (all->guests.at[i].is_written && !all->guests.at[i].is_unused)
            copy_bytes(all->homes[i], all->moved[i], all->guests.at[i].bytes);
    for (int i = 0; i < all->guests.count; i++) {
        const guest *own = &all->guests.at[i];
        if (!own->is_unused && own->bytes > 0 && memcmp(all->homes[i], all->moved[i], own->bytes) != 0)
            fail_msg("buffer %d was written, but should only be read", i);
    }
}

static void make_lists(arena *owner, party *all) {
    all->homes = NEW(owner, void *, all->guests.count);
    all->moved = NEW(owner, void *, all->guests.count);
}

typedef struct guarded_program {
    program plain;
    const txpr *source;
    linkage plain_links;
    party ports; /* the inputs, the outputs, the constants and the prepared data */
} guarded_program;

typedef struct guarded_step {
    const linkage *plain_links;
    int action;
    size_t workspace_bytes; /* of all its threads */
    party buffers;
} guarded_step;

static void run_step(ROUTINE_PARAMETERS) {
    const guarded_step *step = details;
    const linkage *links = context->links;
    int rooms_before = rooms_taken;
    copy_bytes(step->buffers.homes, data, (size_t)step->buffers.guests.count * sizeof *data);
    move_in(&step->buffers);
    context->links = step->plain_links;
    perform_action(context, step->action, step->buffers.moved, take_blank_room(step->workspace_bytes));
    context->links = links;
    move_out(&step->buffers);
    rooms_taken = rooms_before;
}

static action guarded_action(const guarded_program *made, const plan *whole, const plan_step *next) {
    guarded_step *step = NEW(whole->lasting, guarded_step, 1);
    *step = (guarded_step){
        &made->plain_links, next->action,
        .workspace_bytes = (size_t)(next->workspace_bytes * (next->is_shared ? whole->machine.threads : 1))};
    for (int i = 0; i < next->slots.count; i++) {
        const slot *use = &next->slots.at[i];
        const storage *held = storage_in(whole, use);
        PUSH(whole->lasting, step->buffers.guests,
             (guest){(size_t)held->bytes, use->is_written,
                     held->place.area == WORKSPACE || !(use->is_read || use->is_written)});
    }
    make_lists(whole->lasting, &step->buffers);
    return (action){1, .routine = run_step, step};
}

static void guard_steps(const guarded_program *made, const plan *whole, action *actions) {
    for (int number = 0; number < whole->steps.count; number++) {
        const plan_step *next = &whole->steps.at[number];
        if (next->action != ABSENT)
            actions[next->action] = guarded_action(made, whole, next);
        for (int i = 0; next->action == ABSENT && i < next->regions.count; i++)
            guard_steps(made, next->regions.at[i], actions);
    }
}

static void list_ports(arena *owner, guarded_program *made, const linked *tables) {
    party *ports = &made->ports;
    for (int i = 0; i < made->source->inputs.count; i++)
        PUSH(owner, ports->guests, (guest){.bytes = type_bytes(input_type(made->source, i))});
    for (int i = 0; i < made->source->outputs.count; i++)
        PUSH(owner, ports->guests, (guest){type_bytes(output_type(made->source, i)), .is_written = true});
    int first_constant = ports->guests.count;
    for (int i = 0; i < tables->constants.count; i++)
        PUSH(owner, ports->guests, (guest){.bytes = tables->constants.at[i].size});
    PUSH(owner, ports->guests, (guest){.bytes = made->plain.prepared_bytes});
    make_lists(owner, ports);
    for (int i = 0; i < tables->constants.count; i++)
        ports->homes[first_constant + i] = (void *)tables->constants.at[i].data;
}

/* Preparing has only the bound inputs, and no outputs. */
static tz_status enter(const guarded_program *self, const execution *call, bool prepares) {
    const party *ports = &self->ports;
    int input_count = self->source->inputs.count;
    int last = ports->guests.count - 1;
    for (int i = 0; i < input_count; i++)
        ports->homes[i] = (void *)call->inputs[i];
    for (int i = 0; i < self->source->outputs.count; i++)
        ports->homes[input_count + i] = prepares ? NULL : call->outputs[i];
    ports->homes[last] = call->prepared;
    ports->guests.at[last].is_written = prepares;
    for (int i = 0; i <= last; i++)
        ports->guests.at[i].is_unused = !ports->homes[i];

    rooms_taken = 0;
    move_in(ports);
    execution inner = *call;
    inner.inputs = (const void *const *)ports->moved;
    inner.outputs = ports->moved + input_count;
    inner.prepared = ports->moved[last];
    inner.scratch = take_blank_room(prepares ? self->plain.preparing_bytes : self->plain.scratch_bytes);
    tz_status status = (prepares ? self->plain.prepare : self->plain.run)(&self->plain, &inner);
    move_out(ports);
    return status;
}

static tz_status run(const program *self, execution *call) {
    return enter(self->details, call, false);
}

/* It is asked for only once, so it tries both ends itself. */
static tz_status prepare(const program *self, execution *call) {
    guarded_end chosen = flush_end;
    flush_end = chosen == GUARD_START ? GUARD_END : GUARD_START;
    tz_status status = enter(self->details, call, true);
    flush_end = chosen;
    return status == TZ_OK ? enter(self->details, call, true) : status;
}

static void compile(const backend *self, arena *work, const compile_request *request, program *out_program) {
    arena *lasting = &out_program->memory;
    const plan *whole = cpu_plan(work, lasting, self->target, request);
    if (request->plan_text)
        plan_print(request->plan_text, whole);
    linked tables =
        plan_load(whole, (linking){self->target, .links_prepare = true, .links_run = true}, out_program);
    linkage *links = &((loaded *)out_program->details)->links;
    guarded_program *made = NEW(lasting, guarded_program, 1);
    *made = (guarded_program){*out_program, whole->source, .plain_links = *links};
    list_ports(lasting, made, &tables);
    made->plain_links.constants = links->constants =
        (const void *const *)made->ports.moved + whole->source->inputs.count + whole->source->outputs.count;
    action *actions = arena_copy(lasting, links->actions, (size_t)tables.actions.count * sizeof *actions);
    guard_steps(made, whole, actions);
    links->actions = actions;
    out_program->details = made;
    out_program->prepare = out_program->prepare ? prepare : NULL;
    out_program->run = run;
}

backend guarded_backend(const backend *plain) {
    return (backend){plain->name, plain->isa, plain->target, compile};
}

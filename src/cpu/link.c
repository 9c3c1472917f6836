/* Generates each distinct kernel once, and gives each step its action. */
#include "cpu/link.h"

#include "cpu/native.h"

typedef struct linker {
    linked made;
    text key;
    map numbers; /* of functions, by their keys */
} linker;

/* As "step_2_1_0" for the first step in the second region of step 2. Names are made only for a reader. */
static const char *part_name(const linker *state, const plan *whole, const char *prefix, int number) {
    const compile_request *request = whole->request;
    if (!request->kernel_text && !request->profile && !request->context->perf_map && !state->made.how.c)
        return NULL;
    text name = {.owner = whole->work};
    text_print(&name, "%s_%d", prefix, number);
    return text_string(&name);
}

/* `origin` is NULL for an entry. */
static int emit_function(linker *state, arena *work, const plan *whole, const plan_step *origin,
                         const char *name, kir_function *function) {
    kir_name(function, name, !origin);
    symbol made = {.name = name};
    if (state->made.how.c)
        kir_print_c(state->made.how.c, function);
    else
        made.entry = state->made.how.target->emit(work, function, &state->made.code);
    made.end = state->made.code.length;
    if (whole->request->kernel_text)
        kir_print(whole->request->kernel_text, function);
    if (whole->request->context->perf_map) {
        text label = {.owner = whole->work};
        text_print(&label, "tenzr %s%s", name, origin ? ": " : "");
        if (origin)
            plan_describe(&label, whole, origin);
        made.label = text_string(&label);
    }
    return PUSH(whole->work, state->made.functions, made);
}

static void link_kernel(linker *state, const plan *whole, const plan_step *next, kernel_code **user) {
    arena *work = arena_child(whole->work);
    kir_function *kernel =
        (next->kind == STEP_KERNEL ? kernel_build : native_build)(work, state->made.how.target, whole, next);
    kir_finish(kernel);
    state->key.length = 0;
    kir_key(&state->key, kernel);
    int *number = map_slot(&state->numbers, state->key.chars, state->key.length);
    if (*number == ABSENT)
        *number = emit_function(state, work, whole, next, next->name, kernel);
    PUSH(whole->work, state->made.uses, (code_use){user, *number});
    arena_release_early(whole->work, work);
}

static void link_entry(linker *state, const plan *whole, const char *name, bool prepares,
                       kernel_code **user) {
    arena *work = arena_child(whole->work);
    kir_function *entry = entry_build(work, &state->made, whole, prepares);
    kir_finish(entry);
    int number = emit_function(state, work, whole, NULL, name, entry);
    PUSH(whole->work, state->made.uses, (code_use){user, number});
    arena_release_early(whole->work, work);
}

static int add_action(linker *state, const plan *whole, action made, dispatch use) {
    state->made.is_any_shared |= made.is_shared;
    PUSH(whole->work, state->made.dispatches, use);
    return PUSH(whole->work, state->made.actions, made);
}

static tz_step_time *timer_for(const plan *whole, const plan_step *next) {
    profile *times = whole->request->profile;
    tz_step_time *timer = NEW(times->owner, tz_step_time, 1);
    *timer = plan_account(times->owner, whole, next);
    timer->name = arena_string(times->owner, next->name);
    PUSH(times->owner, times->steps, timer);
    return timer;
}

static int add_timer(linker *state, const plan *whole, const plan_step *next) {
    tz_step_time *timer = timer_for(whole, next);
    int start = add_action(state, whole, (action){1, .routine = start_timer, timer}, (dispatch){0});
    add_action(state, whole, (action){1, .routine = stop_timer, timer}, (dispatch){0});
    return start;
}

static action with_stages_timed(const plan *whole, const plan_step *band, action plain) {
    band_timer *timers = arena_allocate(whole->lasting, 1,
                                        sizeof *timers + (size_t)plain.stage_count * sizeof(tz_step_time *));
    timers->band = plain;
    for (int i = 0; i < plain.stage_count; i++)
        timers->stages[i] = timer_for(whole, &band->stages.at[i]);
    return (action){plain.tasks, plain.workspace_bytes, plain.is_shared, .routine = run_timed_band, timers};
}

static int link_code(linker *state, const plan *whole, const plan_step *next) {
    bool is_band = next->kind == STEP_BAND;
    int count = is_band ? next->stages.count : 1;
    action_stage *stages = NEW(whole->lasting, action_stage, count);
    for (int i = 0, first_buffer = 0; i < count; i++) {
        if (is_band)
            next->stages.at[i].name = part_name(state, whole, next->name, i);
        const plan_step *kernel = is_band ? &next->stages.at[i] : next;
        stages[i].first_buffer = first_buffer;
        link_kernel(state, whole, kernel, &stages[i].kernel);
        first_buffer += kernel->slots.count;
    }
    action made = {next->tasks, next->workspace_bytes, next->is_shared, count, .stages = stages};
    return add_action(state, whole,
                      is_band && next->timer != ABSENT ? with_stages_timed(whole, next, made) : made,
                      (dispatch){0});
}

static int link_action(linker *state, const plan *whole, const plan_step *next) {
    if (has_nests(next) || is_native(next))
        return link_code(state, whole, next);
    const routine *library = next->routine;
    if (!library)
        return ABSENT;
    const instruction *origin = next->origin;
    return add_action(
        state, whole,
        (action){next->tasks, next->workspace_bytes, next->is_shared, .routine = library->run, library->job},
        (dispatch){library, origin->op.kind,
                   origin->operand_count ? operand_type(whole->source, origin, 0)->dtype : TZ_BOOL});
}

/* The region of a routine has an entry of its own. It is not timed, because several threads run it at once.
 */
static void link_steps(linker *state, const plan *whole, const char *prefix, bool is_timed) {
    for (int number = 0; number < whole->steps.count; number++) {
        plan_step *next = &whole->steps.at[number];
        if (!whole->is_region &&
            !(next->is_prepared ? state->made.how.links_prepare : state->made.how.links_run))
            continue;
        next->name = part_name(state, whole, prefix, number);
        next->timer = is_timed ? add_timer(state, whole, next) : ABSENT;
        next->action = link_action(state, whole, next);
        for (int i = 0; !is_native(next) && i < next->regions.count; i++) {
            const plan *region = next->regions.at[i];
            const char *name = part_name(state, whole, next->name, i);
            link_steps(state, region, name, is_timed && !region->entry);
            if (region->entry)
                link_entry(state, region, name, false, region->entry);
        }
    }
}

linked plan_link(const plan *whole, linking how, loaded *out_program) {
    arena *work = whole->work;
    linker state = {{how, .code = {.owner = work}, .constant_numbers = {.owner = work}},
                    {.owner = work},
                    {.owner = work}};
    link_steps(&state, whole, "step", whole->request->profile != NULL);
    if (how.links_prepare && plan_prepares(whole))
        link_entry(&state, whole, "prepare", true, &out_program->prepare);
    if (how.links_run)
        link_entry(&state, whole, "run", false, &out_program->run);
    out_program->links.threads = whole->machine.threads;
    out_program->links.flushes_denormals = whole->request->context->flushes_denormals;
    return state.made;
}

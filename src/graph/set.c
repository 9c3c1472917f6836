#include "graph/set.h"

#include "graph/primitive.h"

#include <string.h>

static void finalize(void *self) {
    tz_set *set = self;
    for (int i = 0; i < set->entries.count; i++)
        object_release(set->entries.at[i].tensor);
    object_release(set->failure);
    arena_destroy(&set->memory);
}

static void create(arena *work, void *out_set) {
    tz_set *set = scope_new(sizeof *set, finalize);
    set->memory = arena_make(&work->allocator);
    set->positions.owner = &set->memory;
    *(tz_set **)out_set = set;
}

tz_set *tz_set_new(void) {
    static tz_tensor failures[] = {{.error = &no_scope_error}, {.error = &no_memory_error}};
    static tz_set failed[] = {{.failure = &failures[0]}, {.failure = &failures[1]}};
    tz_set *set = NULL;
    tz_status status = attempt_in_scope(create, &set, NULL);
    return status == TZ_OK ? set : &failed[status == TZ_OUT_OF_MEMORY];
}

tz_set *tz_set_retain(tz_set *set) {
    return object_retain(set);
}

void tz_set_release(tz_set *set) {
    object_release(set);
}

void set_fail(tz_set *set, tz_tensor *failure) {
    if (!set->failure)
        set->failure = object_retain(failure);
}

typedef struct filling {
    void (*fill)(arena *work, tz_set *out, const void *data);
    const void *data;
    tz_set *set;
} filling;

static void run_fill(arena *work, void *data) {
    filling *job = data;
    job->fill(work, job->set, job->data);
}

/* Changing a set needs no scope, so neither can keeping its error. */
static void change(tz_set *set, void (*fill)(arena *work, tz_set *out, const void *data), const void *data) {
    tz_error error;
    if (!set || set->failure ||
        attempt(&set->header.context->allocator, run_fill, &(filling){fill, data, set}, &error) == TZ_OK)
        return;
    tz_scope_begin(set->header.context);
    set_fail(set, tensor_failure(&error));
    tz_scope_end();
}

tz_set *set_attempt(void (*fill)(arena *work, tz_set *out, const void *data), const void *data) {
    tz_set *set = tz_set_new();
    change(set, fill, data);
    return set;
}

int set_find(const tz_set *set, const char *name) {
    return map_get(&set->positions, name, strlen(name));
}

static int place(tz_set *set, const char *name) {
    int *position = map_slot(&set->positions, name, strlen(name));
    if (*position == ABSENT) {
        entry added = {arena_string(&set->memory, name), NULL};
        *position = PUSH(&set->memory, set->entries, added);
    }
    return *position;
}

static void drop_unfilled(void *self) {
    tz_set *set = self;
    while (set->entries.count > 0 && !set->entries.at[set->entries.count - 1].tensor) {
        const char *name = set->entries.at[--set->entries.count].name;
        *map_slot(&set->positions, name, strlen(name)) = ABSENT;
    }
}

int *set_reserve(arena *holder, tz_set *set, const char *const *names, int count) {
    int *positions = NEW(holder, int, count);
    arena_defer(holder, drop_unfilled, set);
    for (int i = 0; i < count; i++)
        positions[i] = place(set, names[i]);
    return positions;
}

void set_fill(tz_set *set, int position, tz_tensor *tensor) {
    tz_tensor *replaced = set->entries.at[position].tensor;
    set->entries.at[position].tensor = object_retain(tensor);
    object_release(replaced);
}

static void put(arena *work, tz_set *set, const void *data) {
    (void)work;
    const entry *added = data;
    REQUIRE(added->name, "put: the name is NULL");
    REQUIRE(added->tensor, "put: the tensor for \"%s\" is NULL", added->name);
    set_fill(set, place(set, added->name), added->tensor);
}

void tz_put(tz_set *set, const char *name, tz_tensor *tensor) {
    change(set, put, &(entry){name, tensor});
}

/* The first few names, for a message. */
static short_text list_names(const tz_set *set) {
    short_text list = {"nothing"};
    char *next = list.chars;
    for (int i = 0; i < set->entries.count; i++) {
        const char *name = set->entries.at[i].name;
        bool fits = strlen(name) + sizeof ", \"\", ..." <= (size_t)(list.chars + sizeof list.chars - next);
        next = stpcpy(next, i ? ", " : "");
        next = fits ? stpcpy(stpcpy(stpcpy(next, "\""), name), "\"") : stpcpy(next, "...");
        if (!fits)
            break;
    }
    return list;
}

tz_tensor *tz_get(const tz_set *set, const char *name) {
    if (!set || !name)
        return INVALID("get: the %s is NULL", set ? "name" : "set");
    if (set->failure)
        return tensor_hold(set->failure);
    int position = set_find(set, name);
    if (position == ABSENT)
        return tensor_error(TZ_NOT_FOUND, "get: there is no \"%s\" in a set of %s", name,
                            list_names(set).chars);
    return tensor_hold(set->entries.at[position].tensor);
}

bool tz_has(const tz_set *set, const char *name) {
    return set && name && set_find(set, name) != ABSENT;
}

typedef struct grouping {
    const char *group;
    const tz_set *from;
} grouping;

static void require_sound(const char *op, const tz_set *set) {
    REQUIRE(set, "%s: a set is NULL", op);
    if (set->failure)
        fail_with(set->failure->error);
}

static void put_group(arena *work, tz_set *set, const void *data) {
    const grouping *job = data;
    require_sound("put_group", job->from);
    /* The set may be its own source, so the entries are counted and noted first. */
    int count = job->from->entries.count;
    tz_tensor **tensors = set_tensors(work, job->from);
    for (int i = 0; set == job->from && i < count; i++)
        object_hold(work, tensors[i]);
    text name = {.owner = work};
    for (int i = 0; i < count; i++) {
        name.length = 0;
        text_print(&name, "%s%s%s", job->group ? job->group : "", job->group ? "." : "",
                   job->from->entries.at[i].name);
        set_fill(set, place(set, text_string(&name)), tensors[i]);
    }
}

void tz_put_group(tz_set *set, const char *group, const tz_set *members) {
    change(set, put_group, &(grouping){group, members});
}

static bool is_in_group(const char *name, const char *group, size_t length) {
    return strncmp(name, group, length) == 0 && name[length] == '.';
}

const char *member_of_group(const char *name, const char *group) {
    size_t length = strlen(group);
    return is_in_group(name, group, length) ? name + length + 1 : NULL;
}

static void get_group(arena *work, tz_set *set, const void *data) {
    (void)work;
    const grouping *job = data;
    require_sound("get_group", job->from);
    REQUIRE(job->group, "get_group: the name is NULL");
    for (int i = 0; i < job->from->entries.count; i++) {
        const char *member = member_of_group(job->from->entries.at[i].name, job->group);
        if (member)
            set_fill(set, place(set, member), job->from->entries.at[i].tensor);
    }
    if (set->entries.count == 0)
        fail(TZ_NOT_FOUND, "get_group: there is no group \"%s\" in a set of %s", job->group,
             list_names(job->from).chars);
}

tz_set *tz_get_group(const tz_set *set, const char *group) {
    return set_attempt(get_group, &(grouping){group, set});
}

int tz_set_count(const tz_set *set) {
    return set ? set->entries.count : 0;
}

const char *tz_set_name(const tz_set *set, int index) {
    return index >= 0 && index < tz_set_count(set) ? set->entries.at[index].name : NULL;
}

tz_tensor *tz_set_tensor(const tz_set *set, int index) {
    if (set && set->failure)
        return tensor_hold(set->failure);
    if (!tz_set_name(set, index))
        return INVALID("set: it has %d entries, so none is at %d", tz_set_count(set), index);
    return tensor_hold(set->entries.at[index].tensor);
}

static tz_status set_check(const char *op, const tz_set *set, bool allows_open_sizes, tz_error *error) {
    if (!set)
        return error_set(error, TZ_INVALID_ARGUMENT, "%s: a set is NULL", op);
    tz_status status = set->failure ? error_copy(error, set->failure->error) : TZ_OK;
    for (int i = 0; status == TZ_OK && i < set->entries.count; i++)
        if (!allows_open_sizes || !set->entries.at[i].tensor->open_axes)
            status = tensor_check(op, set->entries.at[i].tensor, error);
    return status;
}

tz_status tz_set_status(const tz_set *set, tz_error *error) {
    return set_check("status", set, true, error);
}

void set_require(const char *op, const tz_set *set) {
    tz_error error;
    if (set_check(op, set, false, &error) != TZ_OK)
        fail_with(&error);
}

void set_require_patterns(const char *op, const tz_set *set) {
    tz_error error;
    if (set_check(op, set, true, &error) != TZ_OK)
        fail_with(&error);
}

tz_tensor **set_tensors(arena *owner, const tz_set *set) {
    tz_tensor **tensors = NEW(owner, tz_tensor *, set->entries.count);
    for (int i = 0; i < set->entries.count; i++)
        tensors[i] = set->entries.at[i].tensor;
    return tensors;
}

tz_set *set_like(const tz_set *like, tz_tensor *const *tensors) {
    tz_set *set = tz_set_new();
    for (int i = 0; i < like->entries.count; i++)
        tz_put(set, like->entries.at[i].name,
               like->entries.at[i].tensor->is_weak ? weak_copy(tensors[i]) : tensors[i]);
    set_require("set", set);
    return set;
}

const char *name_in_group(arena *owner, const char *group, const char *name) {
    text joined = {.owner = owner};
    text_print(&joined, "%s.%s", group, name);
    return text_string(&joined);
}

static bool select_item(const tz_set *set, const char *item, size_t length, bool *selected) {
    bool is_all = length == 1 && item[0] == '*';
    bool matches_any = is_all;
    for (int i = 0; i < set->entries.count; i++) {
        const char *name = set->entries.at[i].name;
        bool matches =
            is_all || is_in_group(name, item, length) || (strncmp(name, item, length) == 0 && !name[length]);
        selected[i] |= matches;
        matches_any |= matches;
    }
    return matches_any;
}

bool *set_select(arena *owner, const char *op, const char *role, const tz_set *set, const char *names) {
    bool *selected = NEW(owner, bool, set->entries.count);
    for (const char *item = names; item && *(item += strspn(item, ", ")); item += strcspn(item, ",")) {
        size_t length = strcspn(item, ",");
        while (item[length - 1] == ' ')
            length--;
        if (!select_item(set, item, length, selected))
            fail(TZ_NOT_FOUND, "%s: there is no %s or group \"%.*s\" among %s", op, role, (int)length, item,
                 list_names(set).chars);
    }
    return selected;
}

/* The list of ops. It only grows, so a definition's address is good for the life of the process. */
#include "txpr/registry.h"

#include "base/lock.h"
#include "base/map.h"

#include <pthread.h>
#include <string.h>

/* TZ_OP_ERROR is no op, so built-in kind k is at position k - 1. */
enum { BUILTIN_COUNT = OP_COUNT - 1 };

static tz_op_definition builtins[BUILTIN_COUNT];
static pthread_once_t builtins_defined = PTHREAD_ONCE_INIT;

static struct {
    arena memory;
    map positions;
    ARRAY(const tz_op_definition *) definitions;
    tz_error load_error;
} registry;

static void define_builtins(void) {
    for (int position = 0; position < BUILTIN_COUNT; position++)
        builtin_define(registry_kind(position), &builtins[position]);
}

tz_op_kind registry_kind(int position) {
    return position < BUILTIN_COUNT ? (tz_op_kind)(position + 1) : TZ_OP_CUSTOM;
}

static int find_locked(const char *name) {
    for (int position = 0; position < BUILTIN_COUNT; position++)
        if (strcmp(op_table[registry_kind(position)].name, name) == 0)
            return position;
    return map_get(&registry.positions, name, strlen(name));
}

static int find(const char *name) {
    lock_take(REGISTRY_LOCK);
    int position = name ? find_locked(name) : ABSENT;
    lock_give(REGISTRY_LOCK);
    return position;
}

int registry_position(const char *name) {
    REQUIRE(name, "the op's name is NULL");
    int position = find(name);
    if (position == ABSENT)
        fail(TZ_NOT_FOUND, "no op is registered as \"%s\"", name);
    return position;
}

static void register_locked(arena *work, void *given) {
    tz_op_definition definition;
    REQUIRE(given, "register: the definition is NULL");
    REQUIRE(options_read(&definition, sizeof definition, given),
            "register: set the definition's size to sizeof(tz_op_definition)");
    REQUIRE(definition.name && *definition.name, "register: the op has no name");
    REQUIRE((unsigned)definition.category <= TZ_CATEGORY_VIEW, "register: \"%s\" has an unknown category",
            definition.name);
    REQUIRE(
        (definition.kernel && !definition.compose) || !(definition.jvp || definition.vjp || definition.batch),
        "register: \"%s\" has jvp, vjp or batch callbacks, which are only for an op that runs as a kernel",
        definition.name);
    if (find_locked(definition.name) != ABSENT)
        fail(TZ_ALREADY_EXISTS, "register: an op named \"%s\" exists already", definition.name);

    arena *memory = registry.positions.owner = &registry.memory;
    memory->allocator = work->allocator;
    definition.size = sizeof definition;
    definition.name = arena_string(memory, definition.name);
    definition.stablehlo_name = arena_string(memory, definition.stablehlo_name);
    const tz_op_definition *kept = arena_copy(memory, &definition, sizeof definition);
    int *position = map_slot(&registry.positions, definition.name, strlen(definition.name));
    *position = BUILTIN_COUNT + PUSH(memory, registry.definitions, kept);
}

tz_status tz_op_register(const tz_op_definition *definition, tz_error *error) {
    lock_take(REGISTRY_LOCK);
    tz_status status = attempt(&system_allocator, register_locked, (void *)definition, error);
    lock_give(REGISTRY_LOCK);
    return status;
}

void tz_op_register_at_load(const tz_op_definition *definition) {
    lock_take(REGISTRY_LOCK);
    attempt(&system_allocator, register_locked, (void *)definition,
            registry.load_error.status ? NULL : &registry.load_error);
    lock_give(REGISTRY_LOCK);
}

tz_status tz_op_load_status(tz_error *error) {
    lock_take(REGISTRY_LOCK);
    tz_status status = registry.load_error.status ? error_copy(error, &registry.load_error) : TZ_OK;
    lock_give(REGISTRY_LOCK);
    return status;
}

int tz_op_count(void) {
    lock_take(REGISTRY_LOCK);
    int count = BUILTIN_COUNT + registry.definitions.count;
    lock_give(REGISTRY_LOCK);
    return count;
}

const tz_op_definition *tz_op_at(int index) {
    if (index < BUILTIN_COUNT) {
        pthread_once(&builtins_defined, define_builtins);
        return index < 0 ? NULL : &builtins[index];
    }
    index -= BUILTIN_COUNT;
    lock_take(REGISTRY_LOCK);
    const tz_op_definition *definition =
        index < registry.definitions.count ? registry.definitions.at[index] : NULL;
    lock_give(REGISTRY_LOCK);
    return definition;
}

const tz_op_definition *tz_op_find(const char *name) {
    return tz_op_at(find(name));
}

bool tz_op_exists(const char *name) {
    return find(name) != ABSENT;
}

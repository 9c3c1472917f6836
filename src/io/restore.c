/* Checkpoints: archives that are held to the set that their reader expects. */
#include "graph/set.h"
#include "tenzr/io.h"

typedef struct restoring {
    const char *path;
    const tz_set *expected;
} restoring;

static tz_tensor *counterpart(const char *path, const tz_set *stored, const entry *expected) {
    const tensor_type *type = &expected->tensor->type;
    int position = set_find(stored, expected->name);
    if (position == ABSENT)
        fail(TZ_NOT_FOUND, "%s: \"%s\" is missing, but is expected as %s", path, expected->name,
             TYPE_TEXT(type));
    tz_tensor *found = stored->entries.at[position].tensor;
    REQUIRE(type_equal(&found->type, type), "%s: \"%s\" is %s, but is expected as %s", path, expected->name,
            TYPE_TEXT(&found->type), TYPE_TEXT(type));
    node_set_sharding(found, expected->tensor->sharding);
    found->is_weak = expected->tensor->is_weak;
    return found;
}

static void restore(arena *work, tz_set *restored, const void *data) {
    const restoring *job = data;
    REQUIRE(job->path, "restore: the path is NULL");
    set_require("restore", job->expected);
    /* The result then holds the only references, so replacing an entry frees it. */
    scope_open(work);
    const tz_set *stored = tz_set_load(job->path);
    set_require("restore", stored);
    for (int i = 0; i < job->expected->entries.count; i++) {
        const entry *expected = &job->expected->entries.at[i];
        tz_put(restored, expected->name, counterpart(job->path, stored, expected));
    }
    for (int i = 0; i < stored->entries.count; i++) {
        const entry *found = &stored->entries.at[i];
        REQUIRE(tz_has(job->expected, found->name), "%s: \"%s\" is %s, but is not expected", job->path,
                found->name, TYPE_TEXT(&found->tensor->type));
    }
}

tz_set *tz_set_restore(const char *path, const tz_set *expected) {
    return set_attempt(restore, &(restoring){path, expected});
}

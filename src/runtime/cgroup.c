/* The formats are in the manual pages cgroups(7) and proc(5). */
#include "runtime/cgroup.h"

#include "base/shape.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct search {
    const char *root;
    cgroup_limits found;
    const char *controllers; /* of the hierarchy at hand; empty in version 2 */
    const char *group;
} search;

static FILE *open_in(const char *folder, const char *name) {
    char path[PATH_MAX];
    return snprintf(path, sizeof path, "%s/%s", folder, name) < PATH_MAX ? fopen(path, "re") : NULL;
}

static void for_each_line(search *state, const char *name, void (*visit)(search *state, char *line)) {
    FILE *file = open_in(state->root, name);
    if (!file)
        return;
    char *line = NULL;
    for (size_t capacity = 0; getline(&line, &capacity, file) > 0;) {
        line[strcspn(line, "\n")] = '\0';
        visit(state, line);
    }
    free(line);
    fclose(file);
}

/* The number at `position` in the file, or 0. No limit is written as "max" or as -1. */
static int64_t number_in(const char *folder, const char *name, int position) {
    char line[64] = "";
    FILE *file = open_in(folder, name);
    if (!file)
        return 0;
    char *next = fgets(line, sizeof line, file);
    fclose(file);
    int64_t number = 0;
    for (int i = 0; next && i <= position; i++)
        number = strtoll(next, &next, 10);
    return max64(number, 0);
}

static bool lists(const char *list, const char *word, size_t length) {
    for (const char *item = list; *item; item += strspn(item, ",")) {
        size_t item_length = strcspn(item, ",");
        if (item_length == length && strncmp(item, word, length) == 0)
            return true;
        item += item_length;
    }
    return false;
}

static bool controls(const search *state, const char *controller) {
    return !*state->controllers || lists(state->controllers, controller, strlen(controller));
}

static void read_quota(search *state, const char *folder) {
    bool is_old = *state->controllers;
    int64_t quota = number_in(folder, is_old ? "cpu.cfs_quota_us" : "cpu.max", 0);
    int64_t period = quota ? number_in(folder, is_old ? "cpu.cfs_period_us" : "cpu.max", !is_old) : 0;
    if (period)
        state->found.cpus = min64(state->found.cpus, divide_up(quota, period));
}

static void read_memory(search *state, const char *folder) {
    int64_t bytes = number_in(folder, *state->controllers ? "memory.limit_in_bytes" : "memory.max", 0);
    if (bytes)
        state->found.bytes = min64(state->found.bytes, bytes);
}

static void read_upward(search *state, const char *mount_point, const char *below) {
    char folder[PATH_MAX];
    int length = snprintf(folder, sizeof folder, "%s%s%s", state->root, mount_point, below);
    if (length >= PATH_MAX)
        return;
    const char *top = folder + length - strlen(below);
    for (char *end = folder + length; end && end >= top; end = strrchr(folder, '/')) {
        *end = '\0';
        if (controls(state, "cpu"))
            read_quota(state, folder);
        if (controls(state, "memory"))
            read_memory(state, folder);
    }
}

/* A space in a path is written as \040, and so on. */
static const char *unescaped(char *path) {
    char *to = path;
    for (const char *from = path; *from; to++) {
        bool is_escape = *from == '\\' && strspn(from + 1, "01234567") >= 3;
        *to = (char)(is_escape ? (from[1] - '0') * 64 + (from[2] - '0') * 8 + from[3] - '0' : *from);
        from += is_escape ? 4 : 1;
    }
    *to = '\0';
    return path;
}

/* Returns the field at `position`, and leaves `rest` after it; NULL if there are too few. */
static char *field(char **rest, int position) {
    while (position-- > 0)
        strsep(rest, " ");
    return strsep(rest, " ");
}

/* What follows `top` in `group`, or NULL if the group is not under it. */
static const char *path_below(const char *group, const char *top) {
    size_t length = strcmp(top, "/") == 0 ? 0 : strlen(top);
    bool is_under = strncmp(group, top, length) == 0 && (group[length] == '/' || !group[length]);
    return is_under && strncmp(group + length, "/../", 4) != 0 ? group + length : NULL;
}

/* id parent device top mount-point options... - type source options. In a container, the top is often the
 * container's own group. */
static void visit_mount(search *state, char *line) {
    char *tail = strstr(line, " - ");
    const char *type = field(&tail, 2);
    const char *options = field(&tail, 1);
    char *top = field(&line, 3);
    char *mount_point = field(&line, 0);
    if (!options || !mount_point || strcmp(type, *state->controllers ? "cgroup" : "cgroup2") != 0 ||
        (*state->controllers && !lists(options, state->controllers, strcspn(state->controllers, ","))))
        return;
    const char *below = path_below(state->group, unescaped(top));
    if (below)
        read_upward(state, unescaped(mount_point), strcmp(below, "/") == 0 ? "" : below);
}

/* id:controllers:group */
static void visit_hierarchy(search *state, char *line) {
    strsep(&line, ":");
    state->controllers = strsep(&line, ":");
    state->group = line;
    if (line && (controls(state, "cpu") || controls(state, "memory")))
        for_each_line(state, "proc/self/mountinfo", visit_mount);
}

cgroup_limits cgroup_read(const char *root) {
    search state = {root, .found = {INT64_MAX, INT64_MAX}};
    for_each_line(&state, "proc/self/cgroup", visit_hierarchy);
    return state.found;
}

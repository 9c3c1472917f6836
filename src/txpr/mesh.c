#include "txpr/mesh.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_DEVICES = 1 << 20 };

static int find_axis(const mesh *grid, const char *name) {
    for (int axis = 0; axis < grid->sizes.count; axis++)
        if (strcmp(grid->names[axis], name) == 0)
            return axis;
    return ABSENT;
}

/* axis: name "=" size */
static void parse_axis(mesh *grid, char *axis, const char *spelling) {
    static const char letters[] = "0123456789_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
    char *name = axis + strspn(axis, " ");
    char *name_end = name + strspn(name, letters);
    char *rest = name_end + strspn(name_end, " ");
    long size = *rest == '=' ? strtol(rest + 1, &rest, 10) : 0;
    REQUIRE(name_end > name && size > 0 && !rest[strspn(rest, " ")],
            "mesh: \"%s\" should give each axis a name and a size, as \"data=2,model=2\" does", spelling);
    *name_end = '\0';
    REQUIRE(find_axis(grid, name) == ABSENT, "mesh: \"%s\" has two axes named \"%s\"", spelling, name);
    if (grid->sizes.count == TZ_MAX_RANK || size > MOST_DEVICES / mesh_devices(grid))
        fail(TZ_LIMIT_EXCEEDED, "mesh: \"%s\" has more than %d axes or %d devices", spelling, TZ_MAX_RANK,
             MOST_DEVICES);
    grid->names[grid->sizes.count] = name;
    dims_push(&grid->sizes, size);
}

/* mesh: axis ("," axis)* */
mesh mesh_parse(arena *owner, const char *spelling) {
    mesh grid = {0};
    for (char *rest = (char *)arena_string(owner, spelling); rest;)
        parse_axis(&grid, strsep(&rest, ","), spelling);
    return grid;
}

void mesh_check(const mesh *grid, const tensor_type *type, const tz_dims *placement) {
    for (int axis = 0; axis < placement->count; axis++) {
        int64_t along = placement->at[axis];
        REQUIRE(along < grid->sizes.count, "sharding: %s was split over another context's mesh",
                TYPE_TEXT(type));
        REQUIRE(along < 0 || type->shape.at[axis] % grid->sizes.at[along] == 0,
                "sharding: axis %d of %s does not divide among the %d devices of mesh axis \"%s\"", axis,
                TYPE_TEXT(type), (int)grid->sizes.at[along], grid->names[along]);
    }
}

tz_dims mesh_place(const mesh *grid, const tensor_type *type, const char *const *names) {
    tz_dims placement = dims_filled(type->shape.count, UNSPLIT);
    for (int axis = 0; names && grid->sizes.count > 0 && axis < placement.count; axis++) {
        if (!names[axis])
            continue;
        placement.at[axis] = find_axis(grid, names[axis]);
        if (placement.at[axis] == ABSENT)
            fail(TZ_NOT_FOUND,
                 "sharding: axis %d of %s is split over \"%s\", which the mesh does not have: set its "
                 "sharding anew",
                 axis, TYPE_TEXT(type), names[axis]);
    }
    mesh_check(grid, type, &placement);
    return placement;
}

tz_dims shard_shape(const mesh *grid, const tensor_type *type, const tz_dims *placement) {
    tz_dims shape = type->shape;
    for (int axis = 0; axis < shape.count; axis++)
        if (placement->at[axis] != UNSPLIT)
            shape.at[axis] /= grid->sizes.at[placement->at[axis]];
    return shape;
}

tz_dims shard_start(const mesh *grid, const tensor_type *type, const tz_dims *placement, int device) {
    tz_dims strides = dims_strides(&grid->sizes);
    tz_dims start = shard_shape(grid, type, placement);
    for (int axis = 0; axis < start.count; axis++) {
        int64_t along = placement->at[axis];
        start.at[axis] *= along == UNSPLIT ? 0 : device / strides.at[along] % grid->sizes.at[along];
    }
    return start;
}

/* Meshes and placements as Shardy's attributes. */
#include "stablehlo/write.h"

void write_mesh(text *out, const mesh *grid) {
    text_print(out, "  sdy.mesh @mesh = <[");
    for (int axis = 0; axis < grid->sizes.count; axis++)
        text_print(out, "%s\"%s\"=%d", axis ? ", " : "", grid->names[axis], (int)grid->sizes.at[axis]);
    text_print(out, "]>\n");
}

const char *sharding_text(arena *owner, const mesh *grid, const tz_dims *placement) {
    text out = {.owner = owner};
    text_print(&out, "#sdy.sharding<@mesh, [");
    for (int axis = 0; axis < placement->count; axis++) {
        int64_t along = placement->at[axis];
        text_print(&out, "%s{", axis ? ", " : "");
        if (along >= 0)
            text_print(&out, "\"%s\"", grid->names[along]);
        text_print(&out, "%s}", along == LEFT_OPEN ? "?" : "");
    }
    text_print(&out, "]>");
    return text_string(&out);
}

void write_sharding(const write_site *site) {
    const mesh *grid = writer_mesh(site->out);
    if (!grid) {
        site->results[0].name = site->operands[0].name;
        return;
    }
    mesh_check(grid, site->operands[0].type, site->op->axes);
    write_op(site, "sdy.sharding_constraint", "sharding = %s",
             sharding_text(site->work, grid, site->op->axes));
}

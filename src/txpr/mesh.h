/* Devices as a grid with named axes, and how a tensor is placed on them.
 *
 * A placement is a tz_dims with an entry for each axis of a tensor: the mesh axis that splits it, or one of
 * the two values below. Along the mesh axes that it does not name, each device has the same elements. */
#ifndef TXPR_MESH_H
#define TXPR_MESH_H

#include "txpr/txpr.h"

enum {
    UNSPLIT = -1,
    LEFT_OPEN = -2, /* for the partitioner to choose */
};

/* Zero is no mesh, which is one device. */
typedef struct mesh {
    tz_dims sizes;
    const char *names[TZ_MAX_RANK];
} mesh;

/* From text such as "data=2,model=2". NULL gives no mesh. */
mesh mesh_parse(arena *owner, const char *spelling);

static inline int mesh_devices(const mesh *grid) {
    return (int)dims_product(&grid->sizes);
}

/* From a name or NULL for each axis; NULL replicates. Fails unless the mesh has them and they divide. */
tz_dims mesh_place(const mesh *grid, const tensor_type *type, const char *const *names);
void mesh_check(const mesh *grid, const tensor_type *type, const tz_dims *placement);
tz_dims shard_shape(const mesh *grid, const tensor_type *type, const tz_dims *placement);
/* The index of the first element that a device holds. */
tz_dims shard_start(const mesh *grid, const tensor_type *type, const tz_dims *placement, int device);

/* Where a program takes and gives its tensors. None is LEFT_OPEN. */
typedef struct port_placements {
    tz_dims *inputs;
    tz_dims *outputs;
} port_placements;

/* `donors` may be NULL. */
port_placements place_ports(arena *owner, const mesh *grid, const txpr *source, const int *donors);

#endif

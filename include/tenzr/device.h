/* The devices of a context with a PJRT plugin, and where a tensor's data is. Nothing here is needed to use
 * them: data moves when it is needed, and results stay on the devices until they are read. */
#ifndef TENZR_DEVICE_H
#define TENZR_DEVICE_H

#include "context.h"

typedef struct tz_device {
    const char *platform; /* such as "cpu" or "cuda" */
    const char *kind;     /* such as "NVIDIA H100 80GB HBM3" */
} tz_device;

/* Those of the plugin, or 0 if the context has none, as for NULL. A mesh takes the first ones, in row-major
 * order; with no mesh, programs run on the very first. */
TZ_API int tz_context_device_count(tz_context *context);
/* NULL if there is none at `index`. It lasts as long as the context. */
TZ_API const tz_device *tz_context_device(tz_context *context, int index);

typedef struct tz_device_statistics {
    size_t size; /* sizeof(tz_device_statistics), which the caller sets */
    int64_t bytes_to_devices;
    int64_t bytes_to_host;
    int64_t bytes_on_each_device; /* of the tensors that are there now */
} tz_device_statistics;

/* All zero if the context has no devices. */
TZ_API tz_status tz_context_device_statistics(tz_context *context, tz_device_statistics *out_statistics,
                                              tz_error *error);

/* A tensor that has been evaluated is in one place or both. */
TZ_API bool tz_tensor_is_on_host(const tz_tensor *tensor);
TZ_API bool tz_tensor_is_on_device(const tz_tensor *tensor);
/* These evaluate the tensor, and copy it unless it is there already. It also stays where it was. The devices
 * are those of the innermost scope's context; where that has none, the host is the device. */
TZ_API tz_status tz_tensor_to_host(tz_tensor *tensor, tz_error *error);
TZ_API tz_status tz_tensor_to_device(tz_tensor *tensor, tz_error *error);

#endif

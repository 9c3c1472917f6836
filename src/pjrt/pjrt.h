/* The back end that hands StableHLO to a PJRT plugin. */
#ifndef PJRT_PJRT_H
#define PJRT_PJRT_H

#include "runtime/backend.h"

extern const backend pjrt_backend;

/* Loads the plugin, and gives its devices and the mesh to a new context. The last two may be NULL. */
tz_status pjrt_open(tz_context *context, const char *path, const char *options, const char *mesh_spelling,
                    tz_error *error);

#endif

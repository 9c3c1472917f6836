/* Saving and resuming training. A checkpoint is a set in a plain safetensors file. */
#ifndef TENZR_CHECKPOINT_H
#define TENZR_CHECKPOINT_H

#include "types.h"

/* tz_set_save as safetensors, so it is atomic. Equal sets give equal bytes. */
TZ_API tz_status tz_checkpoint_save(const tz_set *set, const char *path, tz_error *error);

/* The file's tensors, in the order of `expected`. That gives only names, dtypes and shapes: it is not
 * evaluated, and may hold placeholders. The set fails, naming the file and the tensor, if one is missing
 * (TZ_NOT_FOUND), has another dtype or shape, or is not expected. An extra tensor is most often a layer that
 * the model has lost, so it is never dropped in silence; tz_set_load takes whatever a file has. */
TZ_API tz_set *tz_checkpoint_restore(const char *path, const tz_set *expected);

#endif

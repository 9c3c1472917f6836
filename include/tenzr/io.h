/* Arrays in files: a tensor as npy, and a set as npz or safetensors. docs/limits.md gives the limits.
 *
 * A load that fails gives an error tensor or a failed set. A save evaluates first, and needs no scope. It is
 * atomic: the path holds either all of the new file, on disk, or what it held before, even if the process is
 * killed. That can leave a hidden file beside it. A pipe or a device is written directly, but an npz cannot
 * go to a pipe. */
#ifndef TENZR_IO_H
#define TENZR_IO_H

#include "types.h"

/* One npy file, of any version and in either order of axes and bytes. */
TZ_API tz_tensor *tz_tensor_load(const char *path);
/* As npy, row-major, under exactly this path. */
TZ_API tz_status tz_tensor_save(tz_tensor *tensor, const char *path, tz_error *error);

typedef enum tz_archive_format {
    TZ_ARCHIVE_NPZ,
    TZ_ARCHIVE_NPZ_COMPRESSED,
    TZ_ARCHIVE_SAFETENSORS, /* which has no c128 */
} tz_archive_format;

/* An archive's arrays under their names, in the order that it lists them. Its contents tell its format. */
TZ_API tz_set *tz_set_load(const char *path);
/* The same for a safetensors file, but its tensors are read where they lie, in a read-only mapping that lasts
 * until the last of them is freed. Nothing writes to the file: donating such a tensor copies it.
 *
 * Until then the file may be removed or replaced, as a save does, but not rewritten. New contents may or may
 * not show in the tensors, and reading past a new end raises SIGBUS.
 *
 * Bools are copied. A tensor that is misaligned for its dtype is copied too, once, if anything but generated
 * code may read it: docs/files.md says when. */
TZ_API tz_set *tz_set_load_mapped(const char *path);
/* tz_set_load for a checkpoint: the tensors come in the order of `expected`. That gives names, dtypes,
 * shapes and shardings, and says which entries are C scalars. It is not evaluated, and may hold placeholders.
 * The set fails, naming the file and the tensor, if one is missing (TZ_NOT_FOUND), has another dtype or
 * shape, or is not expected. An extra tensor is most often a layer that the model has lost, so it is never
 * dropped in silence. */
TZ_API tz_set *tz_set_restore(const char *path, const tz_set *expected);
/* As safetensors, equal sets give equal bytes. */
TZ_API tz_status tz_set_save(const tz_set *set, const char *path, tz_archive_format format, tz_error *error);

#endif

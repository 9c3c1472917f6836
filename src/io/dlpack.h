/* DLPack's binary interface. Debian's dlpack.h is version 0.6, which has neither the versioned form nor bool.
 */
#ifndef IO_DLPACK_H
#define IO_DLPACK_H

#include "base/shape.h"
#include "tenzr/view.h"

enum { DLPACK_MAJOR = 1, DLPACK_READ_ONLY = 1 };
/* The last two are pinned for a GPU's sake, but are the CPU's memory too. */
enum { DLPACK_CPU = 1, DLPACK_CUDA_HOST = 3, DLPACK_ROCM_HOST = 11 };

typedef struct dlpack_dtype {
    uint8_t code;
    uint8_t bits;
    uint16_t lanes;
} dlpack_dtype;

typedef struct dlpack_tensor {
    const char *data;
    int32_t device_kind;
    int32_t device;
    int32_t rank;
    dlpack_dtype dtype;
    const int64_t *shape;
    const int64_t *strides; /* in elements; NULL for row-major */
    uint64_t byte_offset;
} dlpack_tensor;

typedef struct DLManagedTensor {
    dlpack_tensor tensor;
    void *owner;
    void (*deleter)(struct DLManagedTensor *self);
} dlpack_unversioned;

/* Under another major version, only the fields up to the deleter are known. */
typedef struct DLManagedTensorVersioned {
    uint32_t major;
    uint32_t minor;
    void *owner;
    void (*deleter)(struct DLManagedTensorVersioned *self);
    uint64_t flags;
    dlpack_tensor tensor;
} dlpack_versioned;

dlpack_dtype dlpack_dtype_of(tz_dtype dtype);

#endif

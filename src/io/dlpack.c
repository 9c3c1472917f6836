/* From DLPack's tensors to views. */
#include "io/dlpack.h"

#include "graph/tensor.h"

#include <string.h>

enum { CODE_SIGNED, CODE_UNSIGNED, CODE_FLOAT, CODE_BFLOAT = 4, CODE_COMPLEX, CODE_BOOL };

dlpack_dtype dlpack_dtype_of(tz_dtype dtype) {
    uint8_t code = dtype == TZ_BOOL             ? CODE_BOOL
                   : dtype == TZ_BF16           ? CODE_BFLOAT
                   : dtype_is(dtype, COMPLEXES) ? CODE_COMPLEX
                   : dtype_is(dtype, REALS)     ? CODE_FLOAT
                   : dtype_is(dtype, SIGNED)    ? CODE_SIGNED
                                                : CODE_UNSIGNED;
    return (dlpack_dtype){code, (uint8_t)(8 * tz_dtype_size(dtype)), 1};
}

/* DTYPE_COUNT if there is none like it. */
static int find_dtype(dlpack_dtype given) {
    int dtype = 0;
    for (; dtype < DTYPE_COUNT; dtype++) {
        dlpack_dtype known = dlpack_dtype_of((tz_dtype)dtype);
        if (memcmp(&known, &given, sizeof given) == 0)
            break;
    }
    return dtype;
}

/* NULL if it can be viewed. */
static tz_tensor *refusal(const dlpack_tensor *given) {
    int kind = given->device_kind;
    if (kind != DLPACK_CPU && kind != DLPACK_CUDA_HOST && kind != DLPACK_ROCM_HOST)
        return tensor_error(TZ_UNSUPPORTED, "from_dlpack: it is on a device of type %d, not the CPU", kind);
    if (find_dtype(given->dtype) == DTYPE_COUNT)
        return tensor_error(TZ_UNSUPPORTED, "from_dlpack: no dtype has the code %d, %d bits and %d lanes",
                            given->dtype.code, given->dtype.bits, given->dtype.lanes);
    if (given->rank < 0 || given->rank > TZ_MAX_RANK)
        return INVALID("from_dlpack: its rank is %d, not from 0 to %d", given->rank, TZ_MAX_RANK);
    if (given->rank > 0 && !given->shape)
        return INVALID("from_dlpack: its shape is NULL");
    if (given->byte_offset > (uint64_t)PTRDIFF_MAX ||
        given->byte_offset > UINTPTR_MAX - (uintptr_t)given->data)
        return INVALID("from_dlpack: its offset leaves the address space");
    return NULL;
}

static tz_dims dims_from(const int64_t *values, int count) {
    tz_dims dims = {.count = values ? count : 0};
    copy_bytes(dims.at, values, (size_t)dims.count * sizeof *values);
    return dims;
}

static tz_tensor *take_over(const dlpack_tensor *given, void *managed, void (*release)(void *managed)) {
    tz_tensor *failure = refusal(given);
    if (failure) {
        release(managed);
        return failure;
    }
    return tz_view((tz_dtype)find_dtype(given->dtype), dims_from(given->shape, given->rank),
                   dims_from(given->strides, given->rank),
                   given->data ? given->data + given->byte_offset : NULL, managed, release);
}

static void delete_versioned(void *user) {
    dlpack_versioned *managed = user;
    if (managed->deleter)
        managed->deleter(managed);
}

static void delete_unversioned(void *user) {
    dlpack_unversioned *managed = user;
    if (managed->deleter)
        managed->deleter(managed);
}

tz_tensor *tz_from_dlpack(dlpack_versioned *managed) {
    if (!managed)
        return INVALID("from_dlpack: the tensor is NULL");
    if (managed->major == DLPACK_MAJOR)
        return take_over(&managed->tensor, managed, delete_versioned);
    tz_tensor *failure = tensor_error(TZ_UNSUPPORTED, "from_dlpack: its version is %u.%u, not %d.x",
                                      managed->major, managed->minor, DLPACK_MAJOR);
    delete_versioned(managed);
    return failure;
}

tz_tensor *tz_from_dlpack_unversioned(dlpack_unversioned *managed) {
    return managed ? take_over(&managed->tensor, managed, delete_unversioned)
                   : INVALID("from_dlpack: the tensor is NULL");
}

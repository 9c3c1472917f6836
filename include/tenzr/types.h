/* Statuses, errors, dtypes and shapes: the plain values that every other header uses. */
#ifndef TENZR_TYPES_H
#define TENZR_TYPES_H

#include "status.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define TZ_API extern "C" __attribute__((visibility("default")))
#else
#define TZ_API __attribute__((visibility("default")))
#endif

typedef struct tz_context tz_context;
typedef struct tz_tensor tz_tensor;
typedef struct tz_set tz_set;
typedef struct tz_function tz_function;

/* Owned by the caller and written only on failure. Every `error` parameter may be NULL. */
typedef struct tz_error {
    tz_status status;
    char message[1012];
    /* Not 0 if the cause is at a place in a program's text. The message then reads "file:line:column: error:
     * ...", and goes on with that line and a caret. */
    int line;
    int column;
} tz_error;

/* A bool takes one byte, 0 or 1. A complex number is its real part, then its imaginary part. */
typedef enum tz_dtype {
    TZ_BOOL,
    TZ_I8,
    TZ_I16,
    TZ_I32,
    TZ_I64,
    TZ_U8,
    TZ_U16,
    TZ_U32,
    TZ_U64,
    TZ_F16,
    TZ_BF16,
    TZ_F32,
    TZ_F64,
    TZ_C64,
    TZ_C128,
} tz_dtype;

/* Bytes in one element; 0 for a value that is not a dtype. */
TZ_API size_t tz_dtype_size(tz_dtype dtype);
/* "f32" and so on; "invalid" for a value that is not a dtype. */
TZ_API const char *tz_dtype_name(tz_dtype dtype);

enum { TZ_MAX_RANK = 16 };
/* In a placeholder's shape, an axis whose size is left open. */
enum { TZ_ANY_SIZE = -1 };

/* One number an axis, passed by value: a shape, a list of axes, strides, padding. */
typedef struct tz_dims {
    int count;
    int64_t at[TZ_MAX_RANK];
} tz_dims;

/* TZ_DIMS(2, 3) is {2, {2, 3}}. TZ_NO_DIMS is the empty list, which is also the shape of a scalar. */
#ifdef __cplusplus
template <typename... Values> constexpr tz_dims tz_make_dims(Values... values) {
    return tz_dims{sizeof...(values), {static_cast<int64_t>(values)...}};
}
#define TZ_DIMS(...) tz_make_dims(__VA_ARGS__)
#define TZ_NO_DIMS (tz_dims{})
#else
#define TZ_DIMS(...) ((tz_dims){(int)(sizeof((int64_t[]){__VA_ARGS__}) / sizeof(int64_t)), {__VA_ARGS__}})
#define TZ_NO_DIMS ((tz_dims){0, {0}})
#endif

#endif

/* How a call ended. Code that is compiled ahead of time returns these too. */
#ifndef TENZR_STATUS_H
#define TENZR_STATUS_H

typedef enum tz_status {
    TZ_OK = 0,
    TZ_INVALID_ARGUMENT, /* NULL, a bad axis, shapes or dtypes that do not fit together */
    TZ_INVALID_STATE,    /* no open scope, a donated handle, reading a traced tensor */
    TZ_NOT_FOUND,
    TZ_ALREADY_EXISTS,
    TZ_UNSUPPORTED,
    TZ_LIMIT_EXCEEDED,
    TZ_OUT_OF_MEMORY,
    TZ_INTERNAL, /* a fault in Tenzr: please report it */
    TZ_IO_ERROR,
    TZ_CHECK_FAILED, /* a check in a loaded program */
    TZ_CANCELLED,
    TZ_DEVICE_ERROR, /* a PJRT plugin failed */
} tz_status;

#endif

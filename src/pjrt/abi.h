/* The part of PJRT's C ABI that Tenzr uses. tests/pjrt/abi_test.c holds it against OpenXLA's header.
 *
 * A plugin is a table of functions. Each takes one struct, for its arguments and results alike, and returns
 * an error or NULL. The fields have the names that they have in that header. */
#ifndef PJRT_ABI_H
#define PJRT_ABI_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct pjrt_error pjrt_error;
typedef struct pjrt_event pjrt_event;
typedef struct pjrt_client pjrt_client;
typedef struct pjrt_device pjrt_device;
typedef struct pjrt_executable pjrt_executable;
typedef struct pjrt_buffer pjrt_buffer;

/* A plugin refuses a struct that is smaller than its own, and takes zeros for the defaults. So each is passed
 * in a block of this size, which has room for the fields that later versions add. */
enum { PJRT_BLOCK_BYTES = 256 };

typedef struct pjrt_head {
    size_t struct_size;
    void *extension_start;
} pjrt_head;

typedef struct pjrt_table {
    pjrt_head head;
    pjrt_head version_head;
    int major_version;
    int minor_version;
    pjrt_error *(*functions[])(void *arguments);
} pjrt_table;

typedef enum pjrt_slot {
    SLOT_ERROR_DESTROY = 0,
    SLOT_ERROR_MESSAGE = 1,
    SLOT_ERROR_CODE = 2,
    SLOT_INITIALIZE = 3,
    SLOT_EVENT_DESTROY = 5,
    SLOT_EVENT_AWAIT = 8,
    SLOT_CLIENT_CREATE = 10,
    SLOT_CLIENT_DESTROY = 11,
    SLOT_PLATFORM_NAME = 12,
    SLOT_DEVICES = 16,
    SLOT_COMPILE = 20,
    SLOT_FROM_HOST = 22,
    SLOT_DEVICE_ID = 23,
    SLOT_DEVICE_KIND = 26,
    SLOT_DESCRIPTION = 29,
    SLOT_EXECUTABLE_DESTROY = 50,
    SLOT_EXECUTE = 55,
    SLOT_BUFFER_DESTROY = 58,
    SLOT_TO_HOST = 70,
    /* A plugin may lack those from here on. */
    SLOT_PIN = 110,
    SLOT_UNPIN = 111,
} pjrt_slot;

enum { CODE_INVALID_ARGUMENT = 3, CODE_NOT_FOUND = 5, CODE_RESOURCE_EXHAUSTED = 8, CODE_UNIMPLEMENTED = 12 };
enum { VALUE_STRING = 0, VALUE_INTEGER = 1, VALUE_FLOAT = 3, VALUE_BOOL = 4 };
enum { IMMUTABLE_UNTIL_TRANSFERRED = 1 };

typedef enum pjrt_element {
    ELEMENT_PRED = 1,
    ELEMENT_S8,
    ELEMENT_S16,
    ELEMENT_S32,
    ELEMENT_S64,
    ELEMENT_U8,
    ELEMENT_U16,
    ELEMENT_U32,
    ELEMENT_U64,
    ELEMENT_F16,
    ELEMENT_F32,
    ELEMENT_F64,
    ELEMENT_BF16,
    ELEMENT_C64,
    ELEMENT_C128,
} pjrt_element;

/* Many functions take one object and give nothing, or one of these. */
typedef struct pjrt_about {
    pjrt_head head;
    const void *subject;
    union {
        int number;
        const void *pointer;
    };
    size_t count; /* of what `pointer` points at */
} pjrt_about;

typedef struct pjrt_named_value {
    pjrt_head head;
    const char *name;
    size_t name_size;
    int type;
    union {
        const char *string_value;
        int64_t int64_value;
        float float_value;
        bool bool_value;
    };
    size_t value_size;
} pjrt_named_value;

typedef struct pjrt_create {
    pjrt_head head;
    const pjrt_named_value *create_options;
    size_t num_options;
    void *key_value_callbacks[4];
    pjrt_client *client;
} pjrt_create;

typedef struct pjrt_program {
    pjrt_head head;
    const char *code;
    size_t code_size;
    const char *format;
    size_t format_size;
} pjrt_program;

typedef struct pjrt_compile {
    pjrt_head head;
    pjrt_client *client;
    const pjrt_program *program;
    const char *compile_options;
    size_t compile_options_size;
    pjrt_executable *executable;
} pjrt_compile;

typedef struct pjrt_from_host {
    pjrt_head head;
    pjrt_client *client;
    const void *data;
    pjrt_element type;
    const int64_t *dims;
    size_t num_dims;
    const int64_t *byte_strides;
    size_t num_byte_strides;
    int host_buffer_semantics;
    pjrt_device *device;
    void *memory;
    void *device_layout;
    pjrt_event *done_with_host_buffer;
    pjrt_buffer *buffer;
} pjrt_from_host;

/* With no tiles. */
typedef struct pjrt_layout {
    pjrt_head head;
    pjrt_head tiled;
    const int64_t *minor_to_major;
    size_t minor_to_major_size;
    size_t tiles[3];
    int type;
} pjrt_layout;

typedef struct pjrt_to_host {
    pjrt_head head;
    pjrt_buffer *src;
    const pjrt_layout *host_layout;
    void *dst;
    size_t dst_size;
    pjrt_event *event;
} pjrt_to_host;

typedef struct pjrt_execute_options {
    pjrt_head head;
    size_t callbacks[4];
    int launch_id;
    const int64_t *non_donatable_input_indices;
    size_t num_non_donatable_input_indices;
    size_t later_fields[16];
} pjrt_execute_options;

typedef struct pjrt_execute {
    pjrt_head head;
    pjrt_executable *executable;
    const pjrt_execute_options *options;
    pjrt_buffer **const *argument_lists;
    size_t num_devices;
    size_t num_args;
    pjrt_buffer **const *output_lists;
    pjrt_event **device_complete_events;
} pjrt_execute;

typedef struct pjrt_pin {
    pjrt_head head;
    pjrt_client *client;
    void *data;
    size_t size;
} pjrt_pin;

#endif

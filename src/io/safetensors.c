/* Safetensors: the header's length in 64 bits, a JSON header, and then the tensors' data with no gaps.
 *     {"w": {"dtype": "F32", "shape": [2, 3], "data_offsets": [0, 24]}, "__metadata__": {...}} */
#include "base/c_locale.h"
#include "io/formats.h"

#include <errno.h>
#include <inttypes.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#define METADATA "__metadata__"

/* The limit is the format's own. */
enum { LARGEST_HEADER = 100000000, LENGTH_BYTES = 8 };

static const char *const codes[DTYPE_COUNT] = {
    [TZ_BOOL] = "BOOL", [TZ_I8] = "I8",   [TZ_I16] = "I16", [TZ_I32] = "I32", [TZ_I64] = "I64",
    [TZ_U8] = "U8",     [TZ_U16] = "U16", [TZ_U32] = "U32", [TZ_U64] = "U64", [TZ_F16] = "F16",
    [TZ_BF16] = "BF16", [TZ_F32] = "F32", [TZ_F64] = "F64", [TZ_C64] = "C64",
};

static void release_json(void *value) {
    json_decref(value);
}

static json_t *json_give(arena *holder, json_t *value) {
    if (!value)
        fail_out_of_memory();
    arena_defer(holder, release_json, value);
    return value;
}

/* A little more than Jansson takes for the values, which can be a hundred times the size of their text. */
static uint64_t parsed_bytes(const char *source, size_t length) {
    enum { OBJECT_BYTES = 256, ARRAY_BYTES = 192, VALUE_BYTES = 96, CHARACTER_BYTES = 3 };
    uint64_t bytes = 0;
    for (const char *next = source; next < source + length; next++)
        bytes += *next == '{'                   ? OBJECT_BYTES
                 : *next == '['                 ? ARRAY_BYTES
                 : *next == ',' || *next == ':' ? VALUE_BYTES
                                                : CHARACTER_BYTES;
    return bytes;
}

static json_t *read_header(arena *work, reader *in, const char *start) {
    uint64_t length = number_at(start, LENGTH_BYTES);
    if (length > LARGEST_HEADER)
        fail(TZ_LIMIT_EXCEEDED, "%s: its header of %" PRIu64 " bytes is over the limit of %d", in->name,
             length, LARGEST_HEADER);
    REQUIRE(length > 0, "%s: its header is empty", in->name);
    require_remaining(in, length - 1, "the rest of the header");
    char *source = NEW(work, char, length);
    source[0] = start[LENGTH_BYTES];
    read_exactly(in, source + 1, length - 1, "the header");
    charge_for(work, in, "header", parsed_bytes(source, length));
    json_error_t problem;
    locale_t hosts = uselocale(c_locale());
    errno = 0;
    json_t *header = json_loadb(source, length, JSON_REJECT_DUPLICATES, &problem);
    uselocale(hosts);
    /* Jansson takes a failed allocation for bad syntax. */
    if (!header && errno == ENOMEM)
        fail(TZ_OUT_OF_MEMORY, "out of memory for the header of %s", in->name);
    REQUIRE(header, "%s: its header is not valid JSON: %s, at byte %d", in->name, problem.text,
            LENGTH_BYTES + problem.position);
    return json_give(work, header);
}

static tz_dtype parse_dtype(const char *label, const char *code) {
    for (int dtype = 0; dtype < DTYPE_COUNT; dtype++)
        if (codes[dtype] && strcmp(code, codes[dtype]) == 0)
            return (tz_dtype)dtype;
    fail(TZ_UNSUPPORTED, "%s: its dtype %s is not supported", label, code);
}

static tz_dims parse_shape(const char *label, const json_t *sizes) {
    REQUIRE(json_is_array(sizes), "%s: its shape is not a list", label);
    tz_dims shape = {0};
    for (size_t axis = 0; axis < json_array_size(sizes); axis++) {
        const json_t *size = json_array_get(sizes, axis);
        REQUIRE(json_is_integer(size), "%s: a size in its shape is not an integer", label);
        dims_push(&shape, json_integer_value(size));
    }
    return shape;
}

typedef struct slot {
    const char *name;
    const char *label;
    encoding stored;
    json_int_t begin;
    json_int_t end;
    tz_tensor *tensor;
} slot;

static slot parse_slot(arena *work, const char *path, const char *name, json_t *fields) {
    slot found = {name, .label = member_label(work, path, name)};
    const char *code = NULL;
    json_t *sizes = NULL;
    json_error_t problem;
    REQUIRE(json_unpack_ex(fields, &problem, 0, "{s:s, s:o, s:[II!]}", "dtype", &code, "shape", &sizes,
                           "data_offsets", &found.begin, &found.end) == 0,
            "%s: its entry in the header is malformed: %s", found.label, problem.text);
    tensor_type *type = &found.stored.type;
    *type = (tensor_type){parse_dtype(found.label, code), parse_shape(found.label, sizes)};
    type_check(found.label, type);
    REQUIRE(0 <= found.begin && found.begin <= found.end &&
                found.end - found.begin == (json_int_t)type_bytes(type),
            "%s: %s takes %zu bytes, but its offsets are %lld and %lld", found.label, TYPE_TEXT(type),
            type_bytes(type), found.begin, found.end);
    return found;
}

/* An empty tensor comes before the one that begins where it does. */
static int compare_places(const void *left, const void *right) {
    const slot *a = *(slot *const *)left;
    const slot *b = *(slot *const *)right;
    return a->begin != b->begin ? (a->begin > b->begin) - (a->begin < b->begin)
                                : (a->end > b->end) - (a->end < b->end);
}

static void read_slots(arena *work, reader *in, slot *slots, int count) {
    slot **in_order = NEW(work, slot *, count);
    for (int i = 0; i < count; i++)
        in_order[i] = &slots[i];
    qsort(in_order, (size_t)count, sizeof *in_order, compare_places);
    json_int_t end = 0;
    for (int i = 0; i < count; end = in_order[i++]->end)
        REQUIRE(in_order[i]->begin == end, "%s: its data begins at %lld, but the data before it ends at %lld",
                in_order[i]->label, in_order[i]->begin, end);
    require_remaining(in, (uint64_t)end, "the data");
    for (int i = 0; i < count; i++)
        in_order[i]->tensor = read_tensor(work, in, &in_order[i]->stored);
    REQUIRE(read_up_to(in, &(char){0}, 1) == 0, "%s: it has more than the %lld bytes of data in its header",
            in->name, end);
}

void safetensors_read(arena *work, reader *in, const char start[SAFETENSORS_START_BYTES], tz_set *out) {
    json_t *header = read_header(work, in, start);
    ARRAY(slot) slots = {0};
    for (void *at = json_object_iter(header); at; at = json_object_iter_next(header, at)) {
        const char *name = json_object_iter_key(at);
        if (strcmp(name, METADATA) != 0)
            PUSH(work, slots, parse_slot(work, in->name, name, json_object_iter_value(at)));
    }
    read_slots(work, in, slots.at, slots.count);
    for (int i = 0; i < slots.count; i++)
        tz_put(out, slots.at[i].name, slots.at[i].tensor);
}

/* With the widest dtypes first, every tensor is aligned for those who map the file. */
static int *order_by_width(arena *owner, const named_array *arrays, int count) {
    int_array order = {0};
    for (size_t width = tz_dtype_size(TZ_C128); width > 0; width /= 2)
        for (int i = 0; i < count; i++)
            if (tz_dtype_size(arrays[i].type->dtype) == width)
                PUSH(owner, order, i);
    return order.at;
}

static void add_entry(arena *work, json_t *header, const char *path, const named_array *array,
                      json_int_t begin) {
    const tensor_type *type = array->type;
    const char *label = member_label(work, path, array->name);
    if (!codes[type->dtype])
        fail(TZ_UNSUPPORTED, "%s: safetensors has no %s: save it as npz", label, tz_dtype_name(type->dtype));
    REQUIRE(strcmp(array->name, METADATA) != 0, "%s: safetensors reserves this name", label);
    json_t *sizes = json_give(work, json_array());
    for (int axis = 0; axis < type->shape.count; axis++)
        if (json_array_append_new(sizes, json_integer(type->shape.at[axis])) != 0)
            fail_out_of_memory();
    json_t *fields =
        json_give(work, json_pack("{s:s, s:O, s:[II]}", "dtype", codes[type->dtype], "shape", sizes,
                                  "data_offsets", begin, begin + (json_int_t)type_bytes(type)));
    REQUIRE(json_object_set(header, array->name, fields) == 0, "%s: the name is not UTF-8", label);
}

static void write_header(arena *work, writer *out, const json_t *header) {
    size_t bytes = json_dumpb(header, NULL, 0, JSON_COMPACT);
    uint64_t length = (uint64_t)round_up((int64_t)bytes, LENGTH_BYTES);
    if (length > LARGEST_HEADER)
        fail(TZ_LIMIT_EXCEEDED, "%s: its header would be over the limit of %d bytes", out->path,
             LARGEST_HEADER);
    char *padded = memset(NEW(work, char, length), ' ', length);
    if (json_dumpb(header, padded, length, JSON_COMPACT) == 0 || bytes == 0)
        fail_out_of_memory();
    write_bytes(out, &length, LENGTH_BYTES);
    write_bytes(out, padded, length);
}

void safetensors_write(arena *work, writer *out, const named_array *arrays, int count) {
    const int *order = order_by_width(work, arrays, count);
    json_int_t *begins = NEW(work, json_int_t, count);
    for (int i = 1; i < count; i++)
        begins[order[i]] = begins[order[i - 1]] + (json_int_t)type_bytes(arrays[order[i - 1]].type);
    json_t *header = json_give(work, json_object());
    for (int i = 0; i < count; i++)
        add_entry(work, header, out->path, &arrays[i], begins[i]);
    write_header(work, out, header);
    for (int i = 0; i < count; i++)
        write_bytes(out, arrays[order[i]].data, type_bytes(arrays[order[i]].type));
}

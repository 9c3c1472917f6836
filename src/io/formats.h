/* The three formats. A reader's tensors belong to the innermost scope. */
#ifndef IO_FORMATS_H
#define IO_FORMATS_H

#include "graph/set.h"
#include "io/reader.h"
#include "io/writer.h"

/* An evaluated tensor, to be written. */
typedef struct named_array {
    const char *name;
    const tensor_type *type;
    const char *data;
} named_array;

#define NPY_MAGIC "\x93NUMPY"

/* Such as "f4". */
const char *npy_code(tz_dtype dtype);
/* The dictionary in an npy header, which ends with a zero. Failures name `file`. */
encoding npy_parse_header(const char *file, const char *header);
/* All that comes before the elements. */
text npy_preamble(arena *owner, const tensor_type *type);
/* Reads to the end. */
tz_tensor *npy_read(arena *work, reader *in);

/* `in` is a whole file, of `file_bytes`. */
void npz_read(arena *work, const reader *in, uint64_t file_bytes, tz_set *out);
void npz_write(arena *work, writer *out, const named_array *arrays, int count, bool compresses);

/* The header's length and its opening brace, which are read to tell the format. */
enum { SAFETENSORS_START_BYTES = 9 };

void safetensors_read(arena *work, reader *in, const char start[SAFETENSORS_START_BYTES], tz_set *out);
void safetensors_write(arena *work, writer *out, const named_array *arrays, int count);

#endif

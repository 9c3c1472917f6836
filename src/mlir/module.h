/* MLIR text, parsed. Custom syntax is gone: every op is in its generic form, and values are numbers. */
#ifndef MLIR_MODULE_H
#define MLIR_MODULE_H

#include "base/arena.h"
#include "base/location.h"
#include "base/shape.h"
#include "base/text.h"
#include "runtime/buffer.h"
#include "txpr/operation.h"

enum { UNKNOWN_SIZE = TZ_ANY_SIZE };

typedef enum mlir_type_kind {
    MLIR_TENSOR,
    MLIR_UNRANKED,
    MLIR_SCALAR,
    MLIR_TOKEN,
    MLIR_TUPLE,
    MLIR_FUNCTION,
    MLIR_FOREIGN, /* one that Tenzr lacks, which is an error only if something that runs has it */
} mlir_type_kind;

typedef struct mlir_type mlir_type;
typedef ARRAY(const mlir_type *) mlir_types;

struct mlir_type {
    mlir_type_kind kind;
    const char *spelling;
    tensor_type tensor; /* a size may be UNKNOWN_SIZE */
    mlir_types members; /* of a tuple, or a function's inputs */
    mlir_types results;
    const char *lacked; /* the part of a foreign type that is */
    int leaf_count;     /* of tensors and tokens, with tuples flattened */
    int size;           /* the members of a tuple, and theirs */
    int depth;
};

typedef enum mlir_attribute_kind {
    MLIR_UNDEFINED, /* an alias or a resource whose definition has not been read */
    MLIR_IGNORED,   /* a unit, or a dialect's attribute that means nothing here */
    MLIR_INTEGER,   /* or a bool */
    MLIR_REAL,
    MLIR_STRING, /* or a symbol, an enumerator, or the name in a location */
    MLIR_LIST,
    MLIR_DICTIONARY,
    MLIR_TYPE,
    MLIR_ELEMENTS,
} mlir_attribute_kind;

typedef struct mlir_attribute mlir_attribute;

/* `bytes` has every element, or one that stands for all. Those of a large tensor are in `storage`, so that a
 * graph can share them. */
typedef struct mlir_elements {
    byte_span bytes;
    buffer *storage;
    const char *resource; /* the name of the blob that has them, or NULL */
} mlir_elements;

struct mlir_attribute {
    mlir_attribute_kind kind;
    const char *name; /* its key in a dictionary, or that of the list that it is in */
    const mlir_type *type;
    union {
        int64_t integer;
        double real;
        const char *string;
        ARRAY(mlir_attribute) items;
        const mlir_elements *elements;
    };
};

typedef struct mlir_op mlir_op;

/* One block. Its arguments are the values from `first_argument` on. */
typedef struct mlir_region {
    int first_argument;
    mlir_types argument_types;
    const mlir_attribute **argument_locations; /* each may be NULL */
    ARRAY(const mlir_op *) ops;
} mlir_region;

/* Its results are the values from `first_result` on. */
struct mlir_op {
    const char *name;
    source_location where;
    int_array operands;
    mlir_types operand_types; /* empty if the text leaves them out */
    int first_result;
    mlir_types result_types;
    mlir_attribute attributes; /* a dictionary */
    ARRAY(mlir_region) regions;
    int value_count; /* of a function, which numbers its values from 0 */
};

/* func.func, or a dialect's own. */
bool mlir_is_function(const mlir_op *op);
/* Fails unless it has these two. */
void mlir_require_function(const mlir_op *function);
const char *function_name(const mlir_op *function);
const mlir_type *function_type(const mlir_op *function);

/* The entry of a dictionary, or NULL if it has none or is NULL. */
const mlir_attribute *mlir_find(const mlir_attribute *dictionary, const char *name);

/* These fail, naming the attribute, if it is missing or of another kind. */
const mlir_attribute *mlir_get(const mlir_attribute *dictionary, const char *name);
const mlir_attribute *mlir_item(const mlir_attribute *list, int index);
int64_t mlir_integer(const mlir_attribute *attribute);
double mlir_real(const mlir_attribute *attribute);
const char *mlir_string(const mlir_attribute *attribute);
/* The position of a string among `words`. */
int mlir_choice(const mlir_attribute *attribute, const char *const *words, int count);
/* A list of integers, or a vector of them. */
tz_dims mlir_dims(const mlir_attribute *attribute);
/* One column of a matrix of integers, or of a list of lists. */
tz_dims mlir_column(const mlir_attribute *attribute, int column);
/* These give `otherwise` for an entry that is missing. */
int64_t mlir_integer_or(const mlir_attribute *dictionary, const char *name, int64_t otherwise);
tz_dims mlir_dims_or(const mlir_attribute *dictionary, const char *name, tz_dims otherwise);

/* Fails, naming what Tenzr lacks, if the type is foreign. */
void mlir_require_known(const mlir_type *type);

/* "i1", "ui8", "complex<f32>" and so on. */
const char *mlir_dtype_name(tz_dtype dtype);
void mlir_print_type(text *out, const tensor_type *type);
/* As dense<...>, exact to the bit. */
void mlir_print_elements(text *out, const tensor_type *type, byte_span elements);

#endif

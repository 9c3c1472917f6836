/* From StableHLO's ops to the graph. A rule builds one op from primitives. It may fail, or give error
 * tensors; either way the importer adds the op's place, and it checks the results against their types. */
#ifndef STABLEHLO_IMPORT_H
#define STABLEHLO_IMPORT_H

#include "base/dtype.h"
#include "graph/primitive.h"
#include "graph/region.h"
#include "mlir/module.h"
#include "stablehlo/module.h"
#include "stablehlo/spelling.h"

typedef struct import_frame import_frame;

/* One op. Tuples are flattened, and a token is an empty tensor. */
typedef struct import_site {
    arena *work;
    import_frame *frame;
    const mlir_op *op;
    const char *name; /* of the op or the composite, or '@' and a custom call's target */
    const mlir_attribute *attributes;
    int detail; /* the rule's */
    tz_tensor *const *operands;
    int count;
    tz_tensor *const *result_shapes; /* of a custom call with symbolic results, one for each; or NULL */
    tensor_array results;
} import_site;

/* A name that ends in '*' stands for all that begin so. A composite that has a rule's name uses the rule, and
 * not its decomposition. */
struct import_rule {
    const char *name;
    void (*build)(import_site *site);
    int operand_count; /* or VARIADIC */
    int detail;
};

/* The detail of an op that has a dynamic_ namesake, whose attributes are operands. */
enum { STATIC, DYNAMIC };

/* Each list ends with a NULL name. An elementwise primitive with no attributes needs no rule. */
extern const import_rule basic_rules[], control_rules[], contraction_rules[], indexing_rules[],
    reduction_rules[], movement_rules[], check_rules[], math_rules[], matrix_rules[], collective_rules[];

/* Adds a result. */
void give(import_site *site, tz_tensor *result);
/* Adds all the results of a primitive. */
void give_all(import_site *site, const operation *op, tz_tensor *const *operands, int count);

/* The type that the text, or a custom call's shape operand, gives a result. Its sizes may be UNKNOWN_SIZE,
 * unless it is asked for as static. */
const tensor_type *declared_type(const import_site *site, int index);
const tensor_type *static_type(const import_site *site, int index);

/* The op's own attributes. */
#define SITE_INTEGER(site, name) mlir_integer(mlir_get((site)->attributes, name))
#define SITE_DIMS(site, name) mlir_dims(mlir_get((site)->attributes, name))
#define SITE_CHOICE(site, name, words) mlir_choice(mlir_get((site)->attributes, name), words, COUNT_OF(words))

/* The elements of a tensor that depends on no input, computed now. Fails if it does depend on one. */
byte_span known_elements(arena *work, tz_tensor *x);
/* Those of an integer vector or scalar, such as a shape. */
tz_dims known_dims(arena *work, tz_tensor *x);
int64_t known_integer(arena *work, tz_tensor *x);
/* One column of a matrix of integers, such as a padding. */
tz_dims known_column(arena *work, tz_tensor *matrix, int column);
/* A constant in place of a few integers that one op computes from constants; otherwise `x`. */
tz_tensor *fold_sizes(tz_tensor *x);

/* Whether it depends on no input, and only on a little arithmetic. */
bool is_quickly_known(arena *work, tz_tensor *x);

/* The op's region at `index`, which must be there. */
const mlir_region *site_region(const import_site *site, int index);
/* Builds a region, or the function that an attribute names, on these inputs. */
tensor_array import_region(arena *work, import_frame *frame, const mlir_region *region,
                           tz_tensor *const *inputs, int count);
tensor_array import_call(arena *work, import_frame *frame, const mlir_attribute *callee,
                         tz_tensor *const *inputs, int count);
/* The op's region, on `count` inputs. */
region_recipe site_recipe(const import_site *site, int index, int count);
/* A program of scalars that takes nothing from outside. */
txpr *scalar_program(arena *work, const tensor_type *types, int count, region_recipe recipe);
txpr *scalar_region(const import_site *site, int index);
/* The same for the function that a custom call is given. */
txpr *scalar_computation(const import_site *site);

/* What one import shares. */
typedef struct importer {
    const stablehlo_module *module;
    bool hides_constants;
    bool has_platforms;
    bool is_symbolic;
    bool is_manual;         /* inside a manual computation */
    const mlir_op *current; /* the op to blame for a failure */
    int depth;
    int most_known_branches; /* of a case whose index was known */
    bool calls_lapack;
    uint64_t draws; /* by ops that have no key */
} importer;

/* One call of a function. */
struct import_frame {
    importer *shared;
    tensor_array *values;
};

tensor_array import_function(arena *work, importer *shared, const mlir_op *function, tz_tensor *const *inputs,
                             int count);
/* Runs the rule of this name, or the registered op that has it. False if there is neither. */
bool import_by_name(import_site *site, const char *name);

_Noreturn void refuse_unknown(const char *name);
void explain_unknown(const char *name, tz_error *error);

/* The tensor that an attribute holds. */
tz_tensor *import_elements(const import_site *site, const mlir_attribute *value);
tz_tensor *token_new(void);
void import_manual_computation(import_site *site);
void import_scan(import_site *site);
void import_shape_assertion(import_site *site);
/* A region may compute in a wider dtype than its operands have. */
void widen_for(const txpr *region, tz_tensor **operands, int count);
/* The strides, padding and dilations of a window of this shape. */
window_attributes read_window(const import_site *site, tz_dims shape, const char *input_dilation,
                              const char *window_dilation);

#endif

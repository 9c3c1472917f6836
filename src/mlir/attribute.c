/* Reading the attributes of a parsed module. */
#include "base/scalar.h"
#include "mlir/module.h"

#include <string.h>

const mlir_attribute *mlir_find(const mlir_attribute *dictionary, const char *name) {
    if (!dictionary)
        return NULL;
    REQUIRE(dictionary->kind == MLIR_DICTIONARY, "the attribute \"%s\" should have named fields",
            dictionary->name);
    for (int i = 0; i < dictionary->items.count; i++)
        if (strcmp(dictionary->items.at[i].name, name) == 0)
            return &dictionary->items.at[i];
    return NULL;
}

const mlir_attribute *mlir_get(const mlir_attribute *dictionary, const char *name) {
    const mlir_attribute *found = mlir_find(dictionary, name);
    REQUIRE(found, "the attribute \"%s\" is missing", name);
    return found;
}

const mlir_attribute *mlir_item(const mlir_attribute *list, int index) {
    REQUIRE(list->kind == MLIR_LIST && index < list->items.count,
            "the attribute \"%s\" should be a list of at least %d", list->name, index + 1);
    return &list->items.at[index];
}

int64_t mlir_integer(const mlir_attribute *attribute) {
    REQUIRE(attribute->kind == MLIR_INTEGER, "the attribute \"%s\" should be an integer", attribute->name);
    return attribute->integer;
}

double mlir_real(const mlir_attribute *attribute) {
    REQUIRE(attribute->kind == MLIR_REAL || attribute->kind == MLIR_INTEGER,
            "the attribute \"%s\" should be a number", attribute->name);
    return attribute->kind == MLIR_REAL ? attribute->real : (double)attribute->integer;
}

const char *mlir_string(const mlir_attribute *attribute) {
    REQUIRE(attribute->kind == MLIR_STRING, "the attribute \"%s\" should be a name", attribute->name);
    return attribute->string;
}

int mlir_choice(const mlir_attribute *attribute, const char *const *words, int count) {
    for (int i = 0; i < count; i++)
        if (strcmp(mlir_string(attribute), words[i]) == 0)
            return i;
    fail(TZ_INVALID_ARGUMENT, "the attribute \"%s\" cannot be %s", attribute->name, attribute->string);
}

static int entry_count(const mlir_attribute *attribute, int rank) {
    bool is_tensor = attribute->kind == MLIR_ELEMENTS && attribute->type->kind == MLIR_TENSOR &&
                     attribute->type->tensor.shape.count == rank &&
                     dtype_is(attribute->type->tensor.dtype, BOOLS | INTEGERS);
    REQUIRE(is_tensor || attribute->kind == MLIR_LIST, "the attribute \"%s\" should be a %s of integers",
            attribute->name, rank == 1 ? "list" : "matrix");
    int64_t count = is_tensor ? attribute->type->tensor.shape.at[0] : attribute->items.count;
    if (count > TZ_MAX_RANK)
        fail(TZ_LIMIT_EXCEEDED, "the attribute \"%s\" has more axes than the limit of %d", attribute->name,
             TZ_MAX_RANK);
    return (int)count;
}

static int64_t element_at(const mlir_attribute *tensor, int64_t index) {
    const tensor_type *type = &tensor->type->tensor;
    REQUIRE(tensor->elements->bytes.data, "the attribute \"%s\" has no data", tensor->name);
    return constant_element(&(constant_attributes){type->dtype, type->shape, tensor->elements->bytes}, index)
        .integer;
}

tz_dims mlir_dims(const mlir_attribute *attribute) {
    tz_dims dims = {entry_count(attribute, 1), {0}};
    for (int i = 0; i < dims.count; i++)
        dims.at[i] =
            attribute->kind == MLIR_LIST ? mlir_integer(&attribute->items.at[i]) : element_at(attribute, i);
    return dims;
}

tz_dims mlir_column(const mlir_attribute *attribute, int column) {
    tz_dims dims = {entry_count(attribute, 2), {0}};
    bool is_list = attribute->kind == MLIR_LIST;
    int64_t width = is_list ? 0 : attribute->type->tensor.shape.at[1];
    REQUIRE(is_list || column < width, "the attribute \"%s\" has too few columns", attribute->name);
    for (int i = 0; i < dims.count; i++)
        dims.at[i] = is_list ? mlir_integer(mlir_item(&attribute->items.at[i], column))
                             : element_at(attribute, i * width + column);
    return dims;
}

int64_t mlir_integer_or(const mlir_attribute *dictionary, const char *name, int64_t otherwise) {
    const mlir_attribute *found = mlir_find(dictionary, name);
    return found ? mlir_integer(found) : otherwise;
}

tz_dims mlir_dims_or(const mlir_attribute *dictionary, const char *name, tz_dims otherwise) {
    const mlir_attribute *found = mlir_find(dictionary, name);
    return found ? mlir_dims(found) : otherwise;
}

void mlir_require_function(const mlir_op *function) {
    const mlir_attribute *name = mlir_find(&function->attributes, "sym_name");
    const mlir_attribute *type = mlir_find(&function->attributes, "function_type");
    if (!name || name->kind != MLIR_STRING || !type || type->kind != MLIR_TYPE ||
        type->type->kind != MLIR_FUNCTION)
        fail_at(&function->where, TZ_INVALID_ARGUMENT, "a function needs a sym_name and a function_type");
}

const char *function_name(const mlir_op *function) {
    return mlir_find(&function->attributes, "sym_name")->string;
}

const mlir_type *function_type(const mlir_op *function) {
    return mlir_find(&function->attributes, "function_type")->type;
}

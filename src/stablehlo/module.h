/* A parsed StableHLO module: its functions by name, and the rules that import their ops. */
#ifndef STABLEHLO_MODULE_H
#define STABLEHLO_MODULE_H

#include "mlir/parser.h"

typedef struct import_rule import_rule;

typedef struct stablehlo_module {
    const char *file;
    map function_names;
    ARRAY(const mlir_op *) functions;
    ARRAY(const mlir_op *) meshes;
    map rule_names;
    ARRAY(const import_rule *) rules;
} stablehlo_module;

const stablehlo_module *module_parse(arena *owner, tz_context *context, const char *file, byte_span source);

/* These give NULL for a name that they do not know. */
const mlir_op *module_function(const stablehlo_module *module, const char *name);
const mlir_op *module_mesh(const stablehlo_module *module, const char *name);
const import_rule *module_rule(const stablehlo_module *module, const char *name);
/* A user's op that has this StableHLO name or, after an '@', this name. */
const tz_op_definition *registered_op(const char *name);

/* What a function comes to with its calls inlined. */
typedef struct function_extent {
    int64_t ops;
    bool has_checks;
} function_extent;

/* Fails if it calls itself, or is over the limits of a program. */
function_extent function_measure(arena *work, const stablehlo_module *module, const mlir_op *function);

/* The dialect's own syntax. Its data is the module. */
void parse_stablehlo_op(parser *in, mlir_op *op);
bool parse_stablehlo_attribute(parser *in, const char *name, mlir_attribute *out_attribute);
void parse_sharding_constraint(parser *in, mlir_op *op);
void parse_mesh(parser *in, mlir_op *op);
void parse_manual_computation(parser *in, mlir_op *op);

#endif

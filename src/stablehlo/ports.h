/* A function's inputs and outputs as its callers see them: flat, and with names. */
#ifndef STABLEHLO_PORTS_H
#define STABLEHLO_PORTS_H

#include "stablehlo/module.h"

/* Callers see only the first kind. */
typedef enum port_kind { PORT_TENSOR, PORT_TOKEN, PORT_PLATFORM } port_kind;

typedef struct port {
    port_kind kind;
    const char *name;
    const mlir_type *type;
} port;
typedef ARRAY(port) ports;

ports input_ports(arena *owner, const stablehlo_module *module, const mlir_op *function);
ports output_ports(arena *owner, const mlir_op *function);

#endif

#ifndef TOY_CUSTOM_SYNTAX_H
#define TOY_CUSTOM_SYNTAX_H

#include "mlir/parser.h"

extern const mlir_dialect toy_dialect;

#endif

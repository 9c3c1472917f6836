/* The dialect as text, in the syntax of MLIR's tutorial. */
#ifndef TOY_PRINT_H
#define TOY_PRINT_H

#include "toy/module.h"

void toy_print_module(text *out, const toy_module *module);
/* A module of the function, and of those that it needs. */
void toy_print_entry(text *out, const toy_function *function);

#endif

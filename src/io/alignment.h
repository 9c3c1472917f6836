/* A mapped tensor may lie at any address. Generated code reads it there, but C may not. */
#ifndef IO_ALIGNMENT_H
#define IO_ALIGNMENT_H

#include "runtime/backend.h"

/* Aligns inputs of `source`, unless `runner` is sure to run all of it as generated code. */
void align_inputs(arena *work, const backend *runner, const txpr *source, buffer *const *inputs, int count);

#endif

/* What the library asks of the op registry, beyond the public calls. */
#ifndef TXPR_REGISTRY_H
#define TXPR_REGISTRY_H

#include "txpr/operation.h"

/* The op's position for tz_op_at. Fails if there is no such op. */
int registry_position(const char *name);
/* The kind of the op at a position, which is TZ_OP_CUSTOM for every user's op. */
tz_op_kind registry_kind(int position);

/* Whether it needs no attributes, and so can be applied by name. */
bool builtin_is_plain(tz_op_kind kind);
/* Fills in the public definition of a built-in op. */
void builtin_define(tz_op_kind kind, tz_op_definition *out_definition);

/* These call a definition's callbacks or do what their absence means, and fail naming the op. */
tensor_type definition_infer(arena *work, const tz_op_definition *definition,
                             const tensor_type *const *inputs, int count);
const char *definition_emit(arena *owner, int position, tz_emit_value result, const tz_emit_value *inputs,
                            int count);
/* Names the op in what its callback reported, and returns the status. */
tz_status definition_error(const tz_op_definition *definition, tz_status status, tz_error *reported,
                           tz_error *error);

#endif

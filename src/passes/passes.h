/* Txpr to Txpr. Every pass keeps a program's inputs and outputs and, NaN payloads aside, its results. The new
 * program lasts as long as `holder`, unless it is retained. */
#ifndef PASSES_PASSES_H
#define PASSES_PASSES_H

#include "txpr/txpr.h"

txpr *pass_inline(arena *holder, const txpr *source);
txpr *pass_dce(arena *holder, const txpr *source);
/* Its result shares the scalar regions of `source`. */
txpr *pass_prune(arena *holder, const txpr *source);

/* These and every rule of rewrite.h. What is left has no call and nothing that STEERS, and makes no empty
 * tensor but by a constant or an opaque op. */
txpr *optimize(arena *holder, const txpr *source);
/* The same, but it keeps the derivative too. */
txpr *optimize_for_transform(arena *holder, const txpr *source);

/* For a back end, after its last CSE. It may be `source` itself. */
txpr *drop_barriers(arena *holder, txpr *source);

#endif

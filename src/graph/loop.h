/* Building loops from sparse lists of tensors, in which NULL stands for a value that is left out. All of
 * these need an attempt. */
#ifndef GRAPH_LOOP_H
#define GRAPH_LOOP_H

#include "graph/region.h"

/* A list of `count` NULLs. */
tensor_array tensors_absent(arena *owner, int count);
tensor_array tensors_join(arena *owner, tensor_array first, tensor_array second);
/* The values at the places that `pattern` fills, with zeros like the pattern's for those that are NULL. */
tensor_array tensors_pack(arena *owner, tz_tensor *const *values, tensor_array pattern);
/* Puts them back in those places. */
tensor_array tensors_unpack(arena *owner, tz_tensor *const *packed, tensor_array pattern);

/* Both: the values, with zeros or NULL wherever the pattern asks for them. */
tensor_array tensors_filled(arena *owner, tz_tensor *const *values, tensor_array pattern);

/* region_loop, for sparse carries. A carry that the body gives as NULL becomes zeros. */
tensor_array loop_while(arena *work, tensor_array carries, region_recipe condition, region_recipe body);
/* A trip for each index from `first` up to `end`, two scalars of one integer dtype. The body gets the index
 * after the carries. */
tensor_array loop_for(arena *work, tz_tensor *first, tz_tensor *end, tensor_array carries,
                      region_recipe body);
/* The same from 0. */
tensor_array loop_times(arena *work, int64_t count, tensor_array carries, region_recipe body);

/* Zeros for `count` rows like this. */
tz_tensor *rows_like(const tensor_type *row, int64_t count);
/* rows[index], and rows with that one replaced. Where there is no row at all, zeros and `rows`. */
tz_tensor *row_at(tz_tensor *rows, tz_tensor *index);
tz_tensor *with_row(tz_tensor *rows, tz_tensor *index, tz_tensor *row);

#endif

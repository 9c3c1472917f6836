/* Ordered sets of named tensors. Dots make groups: "layer.weights" is in the group "layer".
 *
 * Like a tensor, a set belongs to the innermost scope and is never NULL. A set that has failed keeps its
 * first error and passes it on. Threads may read one set together, but only while none changes it. */
#ifndef TENZR_SET_H
#define TENZR_SET_H

#include "types.h"

/* An empty one. */
TZ_API tz_set *tz_set_new(void);
/* Keep a set beyond its scope. Both work from any thread, and ignore NULL. */
TZ_API tz_set *tz_set_retain(tz_set *set);
TZ_API void tz_set_release(tz_set *set);

/* Retains `tensor` under a copy of `name`. An entry of that name is replaced, and keeps its position. */
TZ_API void tz_put(tz_set *set, const char *name, tz_tensor *tensor);
/* The entry, held by the innermost scope; an error tensor if there is none. */
TZ_API tz_tensor *tz_get(const tz_set *set, const char *name);
/* Whether it has an entry of exactly this name. A group does not count. */
TZ_API bool tz_has(const tz_set *set, const char *name);

/* Puts each entry of `members` as "GROUP.NAME", or under its own name if `group` is NULL. */
TZ_API void tz_put_group(tz_set *set, const char *group, const tz_set *members);
/* A new set of the group's entries, without the "GROUP." in front. It is an error for there to be none. */
TZ_API tz_set *tz_get_group(const tz_set *set, const char *group);

/* Entries are numbered from 0, in the order in which their names were first put. */
TZ_API int tz_set_count(const tz_set *set);
/* NULL if `index` is out of range. The text lasts as long as the set. */
TZ_API const char *tz_set_name(const tz_set *set, int index);
/* As tz_get, by number. */
TZ_API tz_tensor *tz_set_tensor(const tz_set *set, int index);

/* The set's own error, or else that of its first entry that is an error tensor or was donated. */
TZ_API tz_status tz_set_status(const tz_set *set, tz_error *error);
/* tz_eval of every entry. */
TZ_API tz_status tz_set_eval(const tz_set *set, tz_error *error);

#endif

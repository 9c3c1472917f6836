/* The limits that Linux's control groups put on this process. */
#ifndef RUNTIME_CGROUP_H
#define RUNTIME_CGROUP_H

#include <stdint.h>

/* Each is INT64_MAX where there is none, or it cannot be read. */
typedef struct cgroup_limits {
    int64_t cpus; /* the quota, rounded up */
    int64_t bytes;
} cgroup_limits;

/* The tightest of the process's groups and all above them, in versions 1 and 2. `root` goes before each path.
 */
cgroup_limits cgroup_read(const char *root);

#endif

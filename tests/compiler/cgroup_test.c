/* Reading limits from made-up copies of /proc and /sys. */
#include "runtime/cgroup.h"

#include "../api/suite.h"

#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define NO_LIMIT INT64_MAX
#define GROUPS "proc/self/cgroup"
#define MOUNTS "proc/self/mountinfo"
#define UNIFIED                                                                                              \
    MOUNTS, "22 1 8:1 / / rw - ext4 /dev/sda1 rw\n30 22 0:26 / /cg rw shared:4 - cgroup2 cgroup2 rw\n"
/* After the limits come the files, each a path and its contents. */
#define EXPECT_LIMITS(wanted_cpus, wanted_bytes, ...)                                                        \
    do {                                                                                                     \
        cgroup_limits found = limits_in((const char *[]){__VA_ARGS__, NULL});                                \
        assert_int_equal(found.cpus, wanted_cpus);                                                           \
        assert_int_equal(found.bytes, wanted_bytes);                                                         \
    } while (0)

static void put_file(const char *root, const char *name, const char *contents) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", root, name);
    for (char *slash = path + strlen(root); (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(path, 0700);
    }
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fputs(contents, file);
    fclose(file);
}

static int remove_entry(const char *path, UNUSED const struct stat *facts, UNUSED int kind,
                        UNUSED struct FTW *walk) {
    return remove(path);
}

static cgroup_limits limits_in(const char *const *files) {
    char root[] = P_tmpdir "/tenzr-test-XXXXXX";
    assert_non_null(mkdtemp(root));
    for (; *files; files += 2)
        put_file(root, files[0], files[1]);
    cgroup_limits found = cgroup_read(root);
    nftw(root, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
    return found;
}

TEST(version_2_takes_the_tightest_of_nested_groups) {
    EXPECT_LIMITS(3, 4096, GROUPS, "0::/a/b:1/c\n", UNIFIED, "cg/a/b:1/c/cpu.max", "max 100000\n",
                  "cg/a/b:1/cpu.max", "800000 100000\n", "cg/a/cpu.max", "125000 50000\n",
                  "cg/a/b:1/c/memory.max", "8192\n", "cg/a/b:1/memory.max", "4096\n", "cg/a/memory.max",
                  "max\n", "cg/other/cpu.max", "1 9\n", "cpu.max", "1 9\n");
}

TEST(a_container_with_a_namespace_sees_its_group_as_the_root) {
    EXPECT_LIMITS(1, 1 << 30, GROUPS, "0::/\n", UNIFIED, "cg/cpu.max", "10000 100000\n", "cg/memory.max",
                  "1073741824\n");
    EXPECT_LIMITS(NO_LIMIT, NO_LIMIT, GROUPS, "0::/../outside\n", UNIFIED, "cg/cpu.max", "1 9\n");
}

TEST(version_1_has_a_hierarchy_for_each_controller) {
    const char *mounts =
        "31 22 0:27 / /cg/set rw - cgroup cgroup rw,cpuset\n"
        "32 22 0:28 /box /cg/cpu\\040time rw shared:1 master:2 - cgroup cgroup rw,cpu,cpuacct\n"
        "33 22 0:28 /bo /cg/near rw - cgroup cgroup rw,cpu,cpuacct\n"
        "34 22 0:29 / /cg/memory rw - cgroup cgroup rw,memory";
    EXPECT_LIMITS(
        2, 5000, GROUPS, "5:cpuset:/x\n4:memory:/m\n3:cpuacct,cpu:/box/job\n1:name=systemd:/x\n0::/\n",
        MOUNTS, mounts, "cg/cpu time/job/cpu.cfs_quota_us", "-1\n", "cg/cpu time/job/cpu.cfs_period_us",
        "100000\n", "cg/cpu time/cpu.cfs_quota_us", "200000\n", "cg/cpu time/cpu.cfs_period_us", "100000\n",
        "cg/set/cpu.cfs_quota_us", "1\n", "cg/set/cpu.cfs_period_us", "9\n", "cg/near/cpu.cfs_quota_us",
        "1\n", "cg/near/cpu.cfs_period_us", "9\n", "cg/memory/memory.limit_in_bytes", "9223372036854771712\n",
        "cg/memory/m/memory.limit_in_bytes", "5000\n");
}

TEST(what_is_missing_or_damaged_limits_nothing) {
    EXPECT_LIMITS(NO_LIMIT, NO_LIMIT, UNIFIED);
    EXPECT_LIMITS(NO_LIMIT, NO_LIMIT, GROUPS, "\n0\n0:\n0::\n0::/\n", MOUNTS,
                  "\n - \n1 - cgroup2 a b\n1 2 3 / /cg\\0");
    const char *const quotas[] = {"", "5", "5 0", "x y", "-5 1", "5 -1", "99999999999999999999999 1"};
    for (size_t i = 0; i < sizeof quotas / sizeof *quotas; i++)
        EXPECT_LIMITS(NO_LIMIT, NO_LIMIT, GROUPS, "0::/\n", UNIFIED, "cg/cpu.max", quotas[i]);
}

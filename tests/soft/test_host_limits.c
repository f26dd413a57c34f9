// What the host has left, from made-up files of /proc and of cgroups.
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/vec.h"
#include "soft/memory/host_limits.h"
#include "unit.h"

#define MIB (UINT64_C(1) << 20)
#define V2_MOUNT "30 24 0:26 / /sys/fs/cgroup rw,nosuid shared:4 - cgroup2 cgroup2 rw,nsdelegate\n"

static char *root;
static HostFiles files;

static void put_file(const char *name, const char *format, ...) {
    char *path = xasprintf("%s/%s", root, name), *slash = strrchr(path, '/');
    Error error;
    *slash = '\0';
    assert_true(file_make_folder(path, &error));
    *slash = '/';
    FILE *file = fopen(path, "w");
    va_list arguments;
    va_start(arguments, format);
    vfprintf(file, format, arguments);
    va_end(arguments);
    fclose(file);
    free(path);
}

static void forget_files(void) {
    arreach(cgroup, files.cgroups) free(cgroup->folder);
    arrfree(files.cgroups);
    free(files.root);
    files = (HostFiles){0};
}

static int make_machine(void **state) {
    (void)state;
    root = xasprintf("%s/host.XXXXXX", file_temporary_folder());
    assert_non_null(mkdtemp(root));
    put_file("proc/meminfo", "MemTotal:       16777216 kB\nMemFree:          102400 kB\n"
                             "MemAvailable:    8388608 kB\nCommitLimit:     4194304 kB\n"
                             "Committed_AS:    1048576 kB\n");
    return 0;
}

static int remove_machine(void **state) {
    (void)state;
    forget_files();
    file_remove_tree(root);
    free(root);
    return 0;
}

static HostAvailable available(void) {
    forget_files();
    files = host_files_find(root);
    return host_available_bytes(&files);
}

#define assert_available(mib, why)                      \
    do {                                                \
        assert_int_equal(available().bytes, (mib)*MIB); \
        assert_int_equal(available().limit, why);       \
    } while (0)

static void with_no_cgroup_it_is_what_the_machine_has(void **state) {
    (void)state;
    assert_available(8192, HOST_LIMIT_MACHINE);
    put_file("proc/meminfo", "MemTotal: 5 kB\nMemAvailable: many\n");
    assert_int_equal(available().bytes, HOST_UNLIMITED);
}

static void the_tightest_of_nested_cgroups_holds(void **state) {
    (void)state;
    put_file("proc/self/mountinfo", "22 1 8:1 / / rw - ext4 /dev/sda1 rw\n" V2_MOUNT);
    put_file("proc/self/cgroup", "0::/jobs/7/step\n");
    put_file("sys/fs/cgroup/jobs/7/step/memory.max", "max\n");
    assert_available(8192, HOST_LIMIT_MACHINE);
    put_file("sys/fs/cgroup/jobs/7/memory.max", "%lu\n", 2000 * MIB);
    put_file("sys/fs/cgroup/jobs/7/memory.current", "%lu\n", 500 * MIB);
    assert_available(1500, HOST_LIMIT_CGROUP);
    // A higher limit, which other jobs have nearly used up.
    put_file("sys/fs/cgroup/jobs/memory.max", "%lu\n", 6000 * MIB);
    put_file("sys/fs/cgroup/jobs/memory.current", "%lu\n", 5300 * MIB);
    assert_available(700, HOST_LIMIT_CGROUP);
    put_file("sys/fs/cgroup/jobs/7/step/memory.high", "%lu\n", 300 * MIB);
    assert_available(300, HOST_LIMIT_CGROUP);
    put_file("sys/fs/cgroup/jobs/7/step/memory.current", "%lu\n", 301 * MIB);
    assert_available(0, HOST_LIMIT_CGROUP);
}

static void cached_files_are_available_but_shared_memory_is_not(void **state) {
    (void)state;
    put_file("proc/self/mountinfo", V2_MOUNT);
    put_file("proc/self/cgroup", "0::/\n");
    put_file("sys/fs/cgroup/memory.max", "%lu\n", 1000 * MIB);
    put_file("sys/fs/cgroup/memory.current", "%lu\n", 990 * MIB);
    put_file("sys/fs/cgroup/memory.stat",
             "file %lu\nshmem %lu\ninactive_file %lu\nactive_file %lu\n", 900 * MIB, 400 * MIB,
             300 * MIB, 200 * MIB);
    assert_available(510, HOST_LIMIT_CGROUP);
    put_file("sys/fs/cgroup/memory.max", "%lu\n", 99999 * MIB);
    assert_available(8192, HOST_LIMIT_MACHINE);
}

static void a_v1_container_sees_only_its_own_cgroup(void **state) {
    (void)state;
    put_file("proc/self/mountinfo",
             "37 36 0:33 /docker/ab /cg/cpu rw - cgroup cgroup rw,cpu\n"
             "38 36 0:34 /docker/a /cg/other rw - cgroup cgroup rw,memory\n"
             "39 36 0:34 /docker/ab /cg/my\\040memory rw - cgroup cgroup rw,memory\n" V2_MOUNT);
    put_file("proc/self/cgroup", "5:cpu:/elsewhere\n4:hugetlb,memory:/docker/ab\n0::/\n");
    put_file("cg/cpu/memory.limit_in_bytes", "1\n");
    put_file("cg/other/memory.limit_in_bytes", "1\n");
    put_file("cg/my memory/memory.limit_in_bytes", "9223372036854771712\n");
    put_file("cg/my memory/memory.usage_in_bytes", "%lu\n", 600 * MIB);
    assert_available(8192, HOST_LIMIT_MACHINE);
    put_file("cg/my memory/memory.limit_in_bytes", "%lu\n", 2000 * MIB);
    assert_available(1400, HOST_LIMIT_CGROUP);
    put_file("cg/my memory/memory.stat",
             "inactive_file 1\nhierarchical_memory_limit %lu\ntotal_inactive_file %lu\n",
             1000 * MIB, 100 * MIB);
    assert_available(500, HOST_LIMIT_CGROUP);
}

static void damaged_lists_are_passed_over(void **state) {
    (void)state;
    put_file("proc/self/mountinfo", "\n - \n1 - cgroup2\n1 2 3 / /a\\0 - cgroup\n" V2_MOUNT);
    put_file("proc/self/cgroup", "\n:\n0\n0::no-slash");
    assert_available(8192, HOST_LIMIT_MACHINE);
}

static void mapping_is_limited_by_ulimit_and_by_strict_overcommit(void **state) {
    (void)state;
    files = host_files_find(root);
    struct rlimit before, data;
    getrlimit(RLIMIT_AS, &before);
    getrlimit(RLIMIT_DATA, &data);
    if (before.rlim_cur != RLIM_INFINITY || data.rlim_cur != RLIM_INFINITY) skip();
    assert_int_equal(host_mappable_bytes(&files), HOST_UNLIMITED);
    // Far above what even a sanitizer maps.
    put_file("proc/self/status", "VmPeak:\t1 kB\nVmSize:\t    2048 kB\n");
    setrlimit(RLIMIT_AS, &(struct rlimit){MIB << 40, before.rlim_max});
    uint64_t limited = host_mappable_bytes(&files);
    setrlimit(RLIMIT_AS, &before);
    assert_int_equal(limited, (MIB << 40) - 2 * MIB);
    put_file("proc/sys/vm/overcommit_memory", "2\n");
    assert_int_equal(host_mappable_bytes(&files), 3072 * MIB);
}

int main(void) {
#define TEST(name) cmocka_unit_test_setup_teardown(name, make_machine, remove_machine)
    const struct CMUnitTest tests[] = {
        TEST(with_no_cgroup_it_is_what_the_machine_has),
        TEST(the_tightest_of_nested_cgroups_holds),
        TEST(cached_files_are_available_but_shared_memory_is_not),
        TEST(a_v1_container_sees_only_its_own_cgroup),
        TEST(damaged_lists_are_passed_over),
        TEST(mapping_is_limited_by_ulimit_and_by_strict_overcommit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

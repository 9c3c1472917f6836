/* A save replaces all of a file or none of it, whatever fails. */
#include "api/ledger.h"
#include "api/suite.h"
#include "files.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

/* The three archive formats, and then npy. */
enum { NPY = TZ_ARCHIVE_SAFETENSORS + 1 };

static tz_status save(tz_tensor *x, const char *path, int format) {
    return format == NPY ? tz_tensor_save(x, path, &reported)
                         : tz_set_save(SET("x", x), path, format, &reported);
}

static tz_tensor *load(const char *path, int format) {
    return format == NPY ? tz_tensor_load(path) : tz_get(tz_set_load(path), "x");
}

static void expect_untouched(int files_before) {
    assert_string_equal(read_file("kept").at, "old");
    assert_int_equal(count_files(), files_before);
}

/* As on a full disk, but without one. */
static tz_status save_with_little_room(tz_tensor *x, int format) {
    struct rlimit usual;
    getrlimit(RLIMIT_FSIZE, &usual);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){50, usual.rlim_max});
    tz_status status = save(x, "kept", format);
    setrlimit(RLIMIT_FSIZE, &usual);
    return status;
}

TEST(a_failed_write_keeps_the_old_file) {
    write_file("kept", BYTES("old"));
    int files = count_files();
    for (int format = 0; format <= NPY; format++) {
        for (int64_t size = 1; size <= 4000; size *= 4000) {
            EXPECT_FAILURE(save_with_little_room(sample(TZ_F64, TZ_DIMS(size), 0, 1, 0), format), TZ_IO_ERROR,
                           "File too large");
            expect_untouched(files);
        }
        EXPECT_FAILURE(save(tz_get(tz_set_new(), "w"), "kept", format), TZ_NOT_FOUND, "no \"w\"");
        expect_untouched(files);
    }
}

/* Returns whether there was memory enough. */
static bool save_and_load_failing(int64_t request, int format) {
    write_file("kept", BYTES("old"));
    int files = count_files();
    ledger book = {0};
    ledger_begin(&book);
    tz_tensor *x = literal("i32[2] 1 2");
    book.first_to_fail = book.last_to_fail = book.requests + request;
    tz_status status = save(x, "kept", format);
    if (status != TZ_OK)
        expect_untouched(files);
    tz_tensor *loaded = status == TZ_OK ? load("kept", format) : NULL;
    status = loaded ? tz_tensor_status(loaded, &reported) : status;
    bool was_enough = book.requests < book.first_to_fail;
    book.last_to_fail = 0;
    if (status == TZ_OK)
        EXPECT_SAME(loaded, x);
    else
        assert_true(status == TZ_OUT_OF_MEMORY && !was_enough);
    ledger_end(&book);
    return was_enough;
}

TEST(every_allocation_may_fail) {
    for (int format = 0; format <= NPY; format++)
        for (int64_t request = 1; !save_and_load_failing(request, format);)
            request++;
}

/* The calls that end a save, in their order. */
typedef enum milestone { NO_MILESTONE, SYNCING_FILE, RENAMING, SYNCING_FOLDER } milestone;

static milestone fatal_milestone;

static void die(UNUSED int cause) {
    raise(SIGKILL);
}

static void reach(milestone reached) {
    if (reached == fatal_milestone)
        raise(SIGKILL);
}

/* The library finds these two before the C library's. */
/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): glibc's names are reserved */
__attribute__((visibility("default"))) int fsync(int descriptor) {
    struct stat facts;
    reach(fstat(descriptor, &facts) == 0 && S_ISDIR(facts.st_mode) ? SYNCING_FOLDER : SYNCING_FILE);
    return (int)syscall(SYS_fsync, descriptor);
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): glibc's names are reserved */
__attribute__((visibility("default"))) int rename(const char *from, const char *to) {
    reach(RENAMING);
    return renameat(AT_FDCWD, from, AT_FDCWD, to);
}

/* A child saves, and is killed once it has written `bytes` or else at the milestone. */
static void save_until_killed(tz_tensor *x, int format, size_t bytes, milestone last) {
    pid_t child = fork();
    assert_true(child >= 0);
    if (child == 0) {
        fatal_milestone = last;
        signal(SIGXFSZ, die);
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){bytes, bytes});
        _exit(save(x, "kept", format));
    }
    int ending = 0;
    assert_int_equal(waitpid(child, &ending, 0), child);
    assert_true(WIFSIGNALED(ending) && WTERMSIG(ending) == SIGKILL);
}

static void expect_kept(const contents *expected) {
    contents found = read_file("kept");
    assert_int_equal(found.size, expected->size);
    assert_memory_equal(found.at, expected->at, found.size);
}

static void kill_saves(int format) {
    /* The new one takes several writes, compressed or not. */
    tz_tensor *old = literal("i32[2] 1 2");
    tz_tensor *new = tz_random_bits(tz_random_key(0), TZ_U32, TZ_DIMS(3000));
    EXPECT_OK(save(new, "kept", format));
    contents new_file = read_file("kept");
    EXPECT_OK(save(old, "kept", format));
    contents old_file = read_file("kept");

    const size_t lengths[] = {0, 1, 100, 4096, new_file.size / 2, new_file.size - 1};
    for (int i = 0; i < COUNT_OF(lengths); i++) {
        save_until_killed(new, format, lengths[i], NO_MILESTONE);
        expect_kept(&old_file);
    }
    for (milestone last = SYNCING_FILE; last <= SYNCING_FOLDER; last++) {
        EXPECT_SAME(load("kept", format), old);
        save_until_killed(new, format, new_file.size, last);
        expect_kept(last == SYNCING_FOLDER ? &new_file : &old_file);
    }
    EXPECT_SAME(load("kept", format), new);
}

TEST(a_killed_save_leaves_a_whole_file) {
    for (int format = 0; format <= NPY; format++)
        kill_saves(format);
}

static mode_t mode_of(const char *path) {
    struct stat facts;
    assert_int_equal(lstat(path, &facts), 0);
    return facts.st_mode;
}

TEST(links_and_permissions_are_kept) {
    umask(022);
    assert_int_equal(mkdir("folder", 0777), 0);
    assert_int_equal(symlink("../target", "folder/link"), 0);
    EXPECT_OK(save(literal("i8[] 1"), "folder/link", NPY));
    assert_int_equal(mode_of("target"), S_IFREG | 0644);
    assert_int_equal(chmod("target", 0600), 0);
    EXPECT_OK(save(literal("i8[] 2"), "folder/link", TZ_ARCHIVE_NPZ));
    assert_int_equal(mode_of("target"), S_IFREG | 0600);
    assert_true(S_ISLNK(mode_of("folder/link")));
    EXPECT(load("target", TZ_ARCHIVE_NPZ), "i8[] 2");
}

TEST(paths_that_cannot_be_written) {
    tz_tensor *x = literal("i8[] 1");
    EXPECT_FAILURE(save(x, "absent/x", NPY), TZ_NOT_FOUND, "cannot write absent/x");
    EXPECT_FAILURE(save(x, ".", NPY), TZ_IO_ERROR, "Is a directory");
    EXPECT_FAILURE(save(x, NULL, NPY), TZ_INVALID_ARGUMENT, "NULL");
    EXPECT_FAILURE(save(NULL, "x", NPY), TZ_INVALID_ARGUMENT, "NULL");
}

TEST(saving_needs_no_scope) {
    tz_set *set = tz_set_retain(SET("x", tz_neg(literal("f32[] 1"))));
    tz_scope_end();
    EXPECT_OK(tz_set_save(set, "x", TZ_ARCHIVE_SAFETENSORS, &reported));
    tz_set_release(set);
    tz_scope_begin(NULL);
    EXPECT(load("x", TZ_ARCHIVE_SAFETENSORS), "f32[] -1");
}

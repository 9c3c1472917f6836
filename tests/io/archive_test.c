/* npz and safetensors. tests/jax/files_test.py also exchanges them with NumPy and the safetensors package. */
#include "api/suite.h"
#include "files.h"

#include <stdio.h>
#include <string.h>
#include <zip.h>

#define ENTRY(name, dtype, shape, offsets)                                                                   \
    "\"" name "\":{\"dtype\":\"" dtype "\",\"shape\":" shape ",\"data_offsets\":" offsets "}"
#define EXPECT_BAD(set, part) EXPECT_SET_ERROR(set, TZ_INVALID_ARGUMENT, part)

static const tz_archive_format formats[] = {TZ_ARCHIVE_NPZ, TZ_ARCHIVE_NPZ_COMPRESSED,
                                            TZ_ARCHIVE_SAFETENSORS};

static tz_set *load_bytes(const void *data, size_t bytes) {
    return tz_set_load(write_file("archive", data, bytes));
}

static contents saved_bytes(const tz_set *set, tz_archive_format format) {
    EXPECT_OK(tz_set_save(set, "archive", format, &reported));
    return read_file("archive");
}

static void expect_round_trip(const tz_set *set, tz_archive_format format) {
    EXPECT_OK(tz_set_save(set, "archive", format, &reported));
    tz_set *loaded = tz_set_load("archive");
    EXPECT_OK(tz_set_status(loaded, &reported));
    assert_int_equal(tz_set_count(loaded), tz_set_count(set));
    for (int i = 0; i < tz_set_count(set); i++) {
        assert_string_equal(tz_set_name(loaded, i), tz_set_name(set, i));
        EXPECT_SAME(tz_set_tensor(loaded, i), tz_set_tensor(set, i));
    }
}

TEST(names_order_and_values_come_back) {
    tz_set *set = SET("z", literal("f32[] 2"), "layer/0.\"é\".npy", counting(TZ_I8, TZ_DIMS(0, 3)), "",
                      literal("u8[1] 9"));
    for (int dtype = 0; dtype < TZ_C128; dtype++)
        tz_put(set, tz_dtype_name(dtype), tz_convert(counting(TZ_I32, TZ_DIMS(3, 1)), dtype));
    for (int i = 0; i < COUNT_OF(formats); i++) {
        expect_round_trip(set, formats[i]);
        expect_round_trip(tz_set_new(), formats[i]);
    }
    expect_round_trip(SET("x", literal("c128[] 1-2i")), TZ_ARCHIVE_NPZ);
}

TEST(only_the_compressed_format_shrinks) {
    tz_set *set = SET("x", tz_zeros(TZ_F32, TZ_DIMS(2000)));
    assert_true(saved_bytes(set, TZ_ARCHIVE_NPZ).size > 8000);
    assert_true(saved_bytes(set, TZ_ARCHIVE_NPZ_COMPRESSED).size < 400);
}

TEST(every_truncation_is_named) {
    for (int i = 0; i < COUNT_OF(formats); i++) {
        contents file = saved_bytes(SET("a", literal("i16[2] 1 2"), "b", literal("f32[] 3")), formats[i]);
        for (size_t size = 0; size < file.size; size++)
            EXPECT_BAD(load_bytes(file.at, size), size ? "cut short" : "empty");
    }
}

/* Its checksum covers the data, but not every byte of the directory. */
TEST(a_damaged_npz_never_gives_other_values) {
    for (int i = 0; formats[i] != TZ_ARCHIVE_SAFETENSORS; i++) {
        contents file = saved_bytes(SET("a", literal("i16[2] 1 2")), formats[i]);
        for (size_t at = 0; at < file.size; at++) {
            file.at[at] ^= 0x10;
            tz_set *loaded = load_bytes(file.at, file.size);
            if (tz_set_status(loaded, &reported) == TZ_OK)
                EXPECT(tz_set_tensor(loaded, 0), "i16[2] 1 2");
            else
                EXPECT_TEXT(reported.message, "archive");
            file.at[at] ^= 0x10;
        }
    }
}

static tz_set *load_zip(const char *first, const char *second, const contents *each) {
    zip_t *zip = zip_open("archive", ZIP_CREATE | ZIP_TRUNCATE, NULL);
    zip_dir_add(zip, "folder", 0);
    zip_file_add(zip, first, zip_source_buffer(zip, each->at, each->size, false), 0);
    zip_file_add(zip, second, zip_source_buffer(zip, each->at, each->size, false), 0);
    assert_int_equal(zip_close(zip), 0);
    return tz_set_load("archive");
}

TEST(the_members_of_an_npz) {
    contents array = npy_contents(2, "{'descr':'>u2','fortran_order':True,'shape':()}", BYTES("\1\0"));
    tz_set *loaded = load_zip("folder/a.b.npy", "c", &array);
    EXPECT_NAMES(loaded, "folder/a.b c");
    EXPECT(tz_get(loaded, "c"), "u16[] 256");
    EXPECT_BAD(load_zip("a.npy", "a", &array), "archive: \"a\": two arrays have this name");
    EXPECT_BAD(load_zip("data.pkl", "b", &(contents){4, "\x80\2}q"}),
               "\"data.pkl\": it is not in npy format");
}

TEST(an_npz_that_unpacks_too_far_is_refused) {
    enum { UNPACKED_SIZE_OFFSET = 24 };
    contents file = saved_bytes(SET("a", literal("u8[] 1")), TZ_ARCHIVE_NPZ_COMPRESSED);
    char *directory = memmem(file.at, file.size, BYTES("PK\1\2"));
    memcpy(directory + UNPACKED_SIZE_OFFSET, &(uint32_t){(1U << 30) + 1}, sizeof(uint32_t));
    EXPECT_SET_ERROR(load_bytes(file.at, file.size), TZ_LIMIT_EXCEEDED, "over 1 GiB and over 100 times");
}

/* The end of a Zip64 archive, after a hole that is large enough for its directory. */
static tz_set *load_claiming(uint64_t members) {
    enum { ENTRY_BYTES = 46, RECORD_BYTES = 44 };
    uint64_t offset = members * ENTRY_BYTES;
    const uint64_t fields[] = {members, members, offset, 0};
    contents end = {0};
    append(&end, BYTES("PK\6\6"));
    append_number(&end, RECORD_BYTES, 8);
    append(&end, BYTES("\55\0\55\0\0\0\0\0\0\0\0\0"));
    append(&end, fields, sizeof fields);
    append(&end, BYTES("PK\6\7\0\0\0\0"));
    append_number(&end, offset, 8);
    append(&end, BYTES("\1\0\0\0PK\5\6\0\0\0\0"));
    append_number(&end, UINT64_MAX, 8);
    append_number(&end, UINT32_MAX, 6);
    FILE *file = fopen(write_file("archive", BYTES("PK\3\4")), "r+");
    assert_non_null(file);
    assert_true(fseeko(file, (off_t)offset, SEEK_SET) == 0 && fwrite(end.at, end.size, 1, file) == 1);
    fclose(file);
    return tz_set_load("archive");
}

static void begin_capped_scope(size_t bytes) {
    tz_context *context = NULL;
    EXPECT_OK(tz_context_create(&(tz_context_options){sizeof(tz_context_options), .memory_limit = bytes},
                                &context, &reported));
    tz_scope_begin(context);
    tz_context_release(context);
}

TEST(the_directory_of_an_npz_has_limits) {
    begin_capped_scope(4 << 20);
    EXPECT_BAD(load_claiming(100), "damaged");
    EXPECT_SET_ERROR(load_claiming(1 << 20), TZ_OUT_OF_MEMORY, "reading the directory of archive");
    EXPECT_SET_ERROR(load_claiming((1 << 20) + 1), TZ_LIMIT_EXCEEDED, "more than the limit of 1048576");
    tz_scope_end();
}

TEST(a_small_npz_of_a_large_array_stays_under_the_memory_limit) {
    saved_bytes(SET("a", tz_zeros(TZ_U8, TZ_DIMS(8 << 20))), TZ_ARCHIVE_NPZ_COMPRESSED);
    begin_capped_scope(1 << 20);
    EXPECT_SET_ERROR(tz_set_load("archive"), TZ_OUT_OF_MEMORY, "8388608 bytes");
    tz_scope_end();
}

static contents safetensors_contents(const char *header, const void *data, size_t bytes) {
    contents made = {0};
    append_number(&made, strlen(header), 8);
    append(&made, header, strlen(header));
    append(&made, data, bytes);
    return made;
}

static tz_set *load_safetensors(const char *header, const void *data, size_t bytes) {
    contents file = safetensors_contents(header, data, bytes);
    return load_bytes(file.at, file.size);
}

TEST(safetensors_data_may_be_in_any_order) {
    tz_set *loaded =
        load_safetensors("{" ENTRY("a", "I16", "[]", "[1,3]") ",\"__metadata__\":{\"k\":\"v\"}," ENTRY(
                             "b", "U8", "[1]", "[0,1]") "," ENTRY("c", "F32", "[0]", "[1,1]") "}  ",
                         BYTES("\7\xfe\xff"));
    EXPECT_NAMES(loaded, "a b c");
    EXPECT(tz_get(loaded, "a"), "i16[] -2");
    EXPECT(tz_get(loaded, "b"), "u8[1] 7");
}

TEST(safetensors_are_saved_aligned) {
    contents saved =
        saved_bytes(SET("a", literal("u8[] 7"), "b", literal("i16[1] -2")), TZ_ARCHIVE_SAFETENSORS);
    contents expected = safetensors_contents(
        "{" ENTRY("a", "U8", "[]", "[2,3]") "," ENTRY("b", "I16", "[1]", "[0,2]") "}       ",
        BYTES("\xfe\xff\7"));
    assert_int_equal(saved.size, expected.size);
    assert_memory_equal(saved.at, expected.at, expected.size);
}

TEST(malformed_safetensors) {
    EXPECT_BAD(load_safetensors("{\"a\":", BYTES("")), "not valid JSON");
    EXPECT_BAD(load_safetensors("{\"a\":{},\"a\":{}}", BYTES("")), "duplicate");
    EXPECT_BAD(load_safetensors("{\"a\":{}}", BYTES("")), "\"a\": its entry in the header is malformed");
    EXPECT_BAD(load_safetensors("{" ENTRY("a", "U8", "1", "[0,1]") "}", BYTES("1")), "not a list");
    EXPECT_BAD(load_safetensors("{" ENTRY("a", "U8", "[1.5]", "[0,1]") "}", BYTES("1")), "not an integer");
    EXPECT_BAD(load_safetensors("{" ENTRY("a", "U8", "[-1]", "[0,1]") "}", BYTES("1")), "negative");
    EXPECT_BAD(load_safetensors("{" ENTRY("a", "F32", "[2]", "[0,4]") "}", BYTES("1234")),
               "f32[2] takes 8 bytes");
    EXPECT_BAD(load_safetensors("{" ENTRY("a", "U8", "[]", "[1,2]") "}", BYTES("12")), "begins at 1");
    EXPECT_BAD(load_safetensors("{" ENTRY("a", "U8", "[]", "[0,1]") "," ENTRY("b", "U8", "[]", "[0,1]") "}",
                                BYTES("1")),
               "the data before it ends at 1");
    EXPECT_BAD(load_safetensors("{" ENTRY("a", "U8", "[]", "[0,1]") "}", BYTES("12")),
               "more than the 1 bytes");
    EXPECT_SET_ERROR(load_safetensors("{" ENTRY("a", "F8_E4M3", "[]", "[0,1]") "}", BYTES("1")),
                     TZ_UNSUPPORTED, "\"a\": its dtype F8_E4M3 is not supported");
    EXPECT_SET_ERROR(load_bytes(BYTES("\0\0\0\0\1\0\0\0{}")), TZ_LIMIT_EXCEEDED,
                     "over the limit of 100000000");
}

TEST(safetensors_have_limits) {
    static char header[15000];
    EXPECT_SET_ERROR(
        load_safetensors("{" ENTRY("a", "U8", "[1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1]", "[0,1]") "}",
                         BYTES("1")),
        TZ_LIMIT_EXCEEDED, "rank 17 is over the limit of 16");
    EXPECT_SET_ERROR(
        load_safetensors("{" ENTRY("a", "U8", "[4294967296,4294967296]", "[0,0]") "}", BYTES("")),
        TZ_LIMIT_EXCEEDED, "limit of 2^48 bytes");
    memset(stpcpy(header, "{\"a\":"), '[', 10000);
    EXPECT_BAD(load_safetensors(header, BYTES("")), "maximum parsing depth");

    char *out = stpcpy(header, "{\"__metadata__\":[");
    for (int i = 0; i < 4000; i++)
        out = stpcpy(out, "{},");
    stpcpy(out, "{}]}");
    EXPECT_NAMES(load_safetensors(header, BYTES("")), "");
    begin_capped_scope(1 << 20);
    EXPECT_SET_ERROR(load_safetensors(header, BYTES("")), TZ_OUT_OF_MEMORY, "reading the header of archive");
    tz_scope_end();
}

TEST(a_name_is_neither_syntax_nor_a_path) {
    tz_tensor *x = literal("f32[] 1");
    tz_set *set = SET("../outside", x, "/root", x, "folder/", x, "\"},\"\\\n", x);
    write_file("archive", BYTES(""));
    int files = count_files();
    for (int i = 0; i < COUNT_OF(formats); i++)
        expect_round_trip(set, formats[i]);
    assert_int_equal(count_files(), files);
}

TEST(files_of_other_kinds) {
    EXPECT_BAD(load_bytes(BYTES("\x93NUMPY\1\0\0\0")), "one array in npy format");
    EXPECT_BAD(load_bytes(BYTES("<html>Not found</html>")), "neither an npz nor a safetensors archive");
    EXPECT_BAD(load_bytes(BYTES("version https://git-lfs.github.com/spec/v1\n")), "git lfs pull");
    EXPECT_SET_ERROR(tz_set_load("absent"), TZ_NOT_FOUND, "cannot open absent");
}

TEST(what_a_format_cannot_hold) {
    tz_tensor *x = literal("f32[] 1");
    EXPECT_FAILURE(tz_set_save(SET("x", literal("c128[] 1")), "archive", TZ_ARCHIVE_SAFETENSORS, &reported),
                   TZ_UNSUPPORTED, "safetensors has no c128: save it as npz");
    EXPECT_FAILURE(tz_set_save(SET("__metadata__", x), "archive", TZ_ARCHIVE_SAFETENSORS, &reported),
                   TZ_INVALID_ARGUMENT, "reserves this name");
    for (int i = 0; i < COUNT_OF(formats); i++)
        EXPECT_FAILURE(tz_set_save(SET("\xff", x), "archive", formats[i], &reported), TZ_INVALID_ARGUMENT,
                       "name");
    EXPECT_FAILURE(tz_set_save(SET("x", x), "archive", 3, &reported), TZ_INVALID_ARGUMENT,
                   "not an archive format");
}

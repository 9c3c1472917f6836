/* Mapped safetensors: read in place at any address, never written, and unmapped with their last tensor. */
#include "api/ledger.h"
#include "api/suite.h"
#include "files.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define PATH "mapped.safetensors"
#define EXPECT_BAD(set, part) EXPECT_SET_ERROR(set, TZ_INVALID_ARGUMENT, part)

enum { LENGTH_BYTES = 8, SIDE = 48, MATRIX_BYTES = (size_t)SIDE * SIDE * sizeof(float) };

/* Saves the set with its data `shift` bytes past an aligned offset, as older writers do. */
static contents save_shifted(const tz_set *set, size_t shift) {
    EXPECT_OK(tz_set_save(set, PATH, TZ_ARCHIVE_SAFETENSORS, &reported));
    contents aligned = read_file(PATH);
    uint64_t length = 0;
    memcpy(&length, aligned.at, LENGTH_BYTES);
    contents shifted = {0};
    append_number(&shifted, length + shift, LENGTH_BYTES);
    append(&shifted, aligned.at + LENGTH_BYTES, length);
    append(&shifted, "        ", shift);
    append(&shifted, aligned.at + LENGTH_BYTES + length, aligned.size - LENGTH_BYTES - length);
    write_file(PATH, shifted.at, shifted.size);
    return shifted;
}

static tz_tensor *mapped(tz_tensor *x, size_t shift) {
    save_shifted(SET("x", x), shift);
    return tz_get(tz_set_load_mapped(PATH), "x");
}

/* Whether the file is mapped at `address`, or anywhere if that is NULL. */
static bool is_mapped_at(const void *address) {
    FILE *maps = fopen("/proc/self/maps", "r");
    assert_non_null(maps);
    bool is_found = false;
    for (char line[512]; !is_found && fgets(line, sizeof line, maps);) {
        void *start = NULL;
        void *end = NULL;
        is_found = strstr(line, PATH) && sscanf(line, "%p-%p", &start, &end) == 2 &&
                   (!address || (start <= address && address < end));
    }
    fclose(maps);
    return is_found;
}

static const void *data_of(tz_tensor *x) {
    const void *data = NULL;
    EXPECT_OK(tz_data(x, &data, &reported));
    return data;
}

TEST(every_dtype_at_every_offset) {
    tz_set *set = SET("empty", counting(TZ_F32, TZ_DIMS(0, 3)));
    for (int dtype = 0; dtype < TZ_C128; dtype++)
        tz_put(set, tz_dtype_name(dtype), tz_convert(counting(TZ_I32, TZ_DIMS(3, 7)), dtype));
    for (size_t shift = 0; shift < 8; shift++) {
        save_shifted(set, shift);
        tz_set *loaded = tz_set_load_mapped(PATH);
        assert_int_equal(tz_set_count(loaded), tz_set_count(set));
        for (int i = 0; i < tz_set_count(set); i++) {
            tz_tensor *x = tz_get(loaded, tz_set_name(set, i));
            EXPECT_SAME(tz_transpose(x, TZ_NO_DIMS), tz_transpose(tz_set_tensor(set, i), TZ_NO_DIMS));
            EXPECT_SAME(x, tz_set_tensor(set, i));
        }
    }
}

TEST(data_is_lent_from_the_file_unless_it_is_misaligned) {
    assert_true(is_mapped_at(data_of(mapped(literal("f64[2] 1 2"), 0))));
    tz_tensor *x = mapped(literal("f64[2] 1 2"), 4);
    const double *copy = data_of(x);
    assert_false(is_mapped_at(copy));
    assert_true((uintptr_t)copy % sizeof *copy == 0 && copy[1] == 2);
    assert_ptr_equal(data_of(x), copy);
}

TEST(any_byte_but_zero_is_true) {
    contents file = save_shifted(SET("x", literal("bool[2] 0 1")), 0);
    file.at[file.size - 1] = 7;
    tz_tensor *x = tz_get(tz_set_load_mapped(write_file(PATH, file.at, file.size)), "x");
    EXPECT(tz_convert(x, TZ_I32), "i32[2] 0 1");
}

TEST(generated_code_copies_nothing) {
    tz_tensor *matrix = counting(TZ_F32, TZ_DIMS(SIDE, SIDE));
    tz_tensor *row = tz_full(TZ_F32, TZ_DIMS(SIDE), 1);
    tz_tensor *expected = tz_matmul(row, matrix);
    EXPECT_OK(tz_eval(LIST(matrix, row, expected), &reported));
    save_shifted(SET("x", matrix), 1);
    ledger book = {0};
    ledger_begin(&book);
    EXPECT_SAME(tz_matmul(row, matrix), expected);
    int64_t with_code = book.bytes;
    tz_tensor *x = tz_get(tz_set_load_mapped(PATH), "x");
    EXPECT_SAME(tz_matmul(row, x), expected);
    assert_true(book.bytes - with_code < MATRIX_BYTES);
    data_of(x);
    assert_true(book.bytes - with_code >= MATRIX_BYTES);
    ledger_end(&book);
}

static tz_status find_misalignment(const tz_array *inputs, UNUSED int count, const tz_array *result,
                                   UNUSED tz_error *error, UNUSED void *user) {
    *(int32_t *)result->data = (int32_t)((uintptr_t)inputs->data % sizeof(int32_t));
    return TZ_OK;
}

TZ_REGISTER_OP(misalignment, .category = TZ_CATEGORY_UNARY_ELEMENTWISE, .kernel = find_misalignment)

static void probe(const tz_set *in, tz_set *out, void *captured) {
    tz_put(out, "y", tz_op_apply("misalignment", LIST(captured ? captured : tz_get(in, "x"))));
}

static int32_t run_bound(tz_tensor *captured) {
    tz_executable *executable = NULL;
    EXPECT_OK(tz_compile(tz_function_new("probe", probe, captured, NULL), tz_set_new(), NULL, &executable,
                         &reported));
    _Alignas(TZ_SCRATCH_ALIGNMENT) char scratch[1 << 12];
    assert_true(tz_executable_scratch_bytes(executable) <= sizeof scratch);
    int32_t result = -1;
    EXPECT_OK(tz_executable_run(executable, NULL, (void *[]){&result}, scratch, &reported));
    tz_executable_release(executable);
    return result;
}

TEST(a_kernel_in_c_gets_aligned_data) {
    tz_tensor *x = literal("i32[] 7");
    EXPECT(tz_op_apply("misalignment", LIST(mapped(x, 1))), "i32[] 0");
    EXPECT(tz_get(CALL(tz_function_new("probe", probe, NULL, NULL), SET("x", mapped(x, 2))), "y"), "i32[] 0");
    assert_int_equal(run_bound(mapped(x, 3)), 0);
    tz_tensor *variable = tz_variable("v", TZ_I32, TZ_NO_DIMS, NULL);
    EXPECT_OK(tz_variable_assign(variable, mapped(x, 1), &reported));
    assert_int_equal(run_bound(variable), 0);
}

/* It is the sanitizer that would see a misaligned load here. */
TEST(the_reference_evaluator_gets_aligned_data) {
    tz_tensor *x = mapped(literal("f32[3] 3 1 2"), 1);
    tz_context *context = NULL;
    EXPECT_OK(tz_context_create(&(tz_context_options){sizeof(tz_context_options), .backend = "reference"},
                                &context, &reported));
    tz_scope_begin(context);
    EXPECT(tz_neg(x), "f32[3] -3 -1 -2");
    tz_scope_end();
    tz_context_release(context);
}

static void negate(const tz_set *in, tz_set *out, UNUSED void *user) {
    tz_put(out, "x", tz_neg(tz_get(in, "x")));
}

TEST(donations_and_variables_leave_the_file_alone) {
    contents before = save_shifted(SET("x", literal("f32[2] 1 2")), 0);
    tz_set *state = tz_set_load_mapped(PATH);
    tz_function *in_place = tz_function_donating(tz_function_new("negate", negate, NULL, NULL), "x");
    EXPECT_OK(tz_function_call(in_place, state, state, &reported));
    EXPECT(tz_get(state, "x"), "f32[2] -1 -2");
    tz_tensor *variable = tz_variable("v", TZ_F32, TZ_DIMS(2), NULL);
    EXPECT_OK(tz_variable_assign(variable, tz_get(tz_set_load_mapped(PATH), "x"), &reported));
    EXPECT_OK(tz_variable_write(variable, (float[]){5, 6}, 2 * sizeof(float), &reported));
    EXPECT(variable, "f32[2] 5 6");
    assert_memory_equal(read_file(PATH).at, before.at, before.size);
}

TEST(the_last_tensor_takes_the_mapping_with_it) {
    tz_scope_begin(NULL);
    save_shifted(SET("x", literal("i16[] 1"), "y", literal("i16[] 2")), 0);
    tz_tensor *kept = tz_retain(tz_get(tz_set_load_mapped(PATH), "y"));
    tz_scope_end();
    EXPECT_OK(tz_set_save(SET("y", literal("i16[] 3")), PATH, TZ_ARCHIVE_SAFETENSORS, &reported));
    assert_int_equal(unlink(PATH), 0);
    assert_true(is_mapped_at(NULL) && *(const int16_t *)data_of(kept) == 2);
    tz_release(kept);
    assert_false(is_mapped_at(NULL));
}

TEST(what_cannot_be_mapped) {
    contents file = save_shifted(SET("x", literal("f32[2] 1 2")), 0);
    for (size_t size = 0; size < file.size; size++)
        EXPECT_BAD(tz_set_load_mapped(write_file(PATH, file.at, size)), size ? "cut short" : "empty");
    EXPECT_BAD(tz_set_load_mapped(write_file(PATH, file.at, file.size + 1)), "more than the 8 bytes");
    EXPECT_BAD(tz_set_load_mapped(write_file(PATH, BYTES("version https://git-lfs.github.com/spec/v1\n"))),
               "git lfs pull");
    EXPECT_OK(tz_set_save(SET("x", literal("u8[] 1")), PATH, TZ_ARCHIVE_NPZ, &reported));
    EXPECT_SET_ERROR(tz_set_load_mapped(PATH), TZ_UNSUPPORTED, "only safetensors can be mapped");
    EXPECT_BAD(tz_set_load_mapped("."), "only a regular file can be mapped");
    EXPECT_BAD(tz_set_load_mapped(NULL), "the path is NULL");
    EXPECT_SET_ERROR(tz_set_load_mapped("absent"), TZ_NOT_FOUND, "cannot open absent");
    assert_false(is_mapped_at(NULL));
}

TEST(every_allocation_may_fail) {
    save_shifted(SET("x", literal("i32[2] 1 2")), 1);
    bool was_enough = false;
    for (int64_t request = 1; !was_enough; request++) {
        ledger book = {0};
        ledger_begin(&book);
        book.first_to_fail = book.last_to_fail = book.requests + request;
        const void *data = NULL;
        tz_status status = tz_data(tz_get(tz_set_load_mapped(PATH), "x"), &data, &reported);
        was_enough = book.requests < book.first_to_fail;
        assert_true(status == TZ_OK ? ((const int32_t *)data)[1] == 2
                                    : status == TZ_OUT_OF_MEMORY && !was_enough);
        ledger_end(&book);
        assert_false(is_mapped_at(NULL));
    }
}

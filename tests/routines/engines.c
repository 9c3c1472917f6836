#include "cpu/cpu.h"
#include "reference/reference.h"

#include "engines.h"

#include <float.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

array random_array(arena *work, tz_dtype dtype, tz_dims shape) {
    static unsigned short seed[3] = {1, 2, 3};
    array values = {{dtype, shape}, NULL};
    values.data = NEW(work, char, type_bytes(&values.type));
    for (int64_t i = 0; i < dims_product(&shape); i++) {
        double real = 2 * erand48(seed) - 1;
        put(&values, i, real + (2 * erand48(seed) - 1) * I);
    }
    return values;
}

array array_of(arena *work, const tensor_type *type, const double *reals) {
    array values = {*type, NEW(work, char, type_bytes(type))};
    for (int64_t i = 0; i < type_elements(type); i++)
        scalar_store(type->dtype, values.data, i, scalar_of(type->dtype, reals[i]));
    return values;
}

number get(const array *values, int64_t index) {
    tz_dtype dtype = values->type.dtype;
    scalar value = scalar_convert(scalar_load(dtype, values->data, index), dtype, TZ_C128);
    return __builtin_complex(value.real, value.imaginary);
}

void put(const array *values, int64_t index, number value) {
    scalar_store(values->type.dtype, values->data, index,
                 (scalar){.real = (double)creall(value), .imaginary = (double)cimagl(value)});
}

number entry(const array *matrices, int64_t item, int64_t row, int64_t column) {
    const int64_t *sizes = matrices->type.shape.at + matrices->type.shape.count - 2;
    return get(matrices, (item * sizes[0] + row) * sizes[1] + column);
}

double epsilon(tz_dtype dtype) {
    return dtype_part(dtype) == TZ_F32 ? FLT_EPSILON : DBL_EPSILON;
}

static bool is_running;

/* When LAPACK ends the process, it does so with a status of 0. */
__attribute__((destructor)) static void fail_an_early_exit(void) {
    if (is_running)
        _exit(1);
}

static void unmap(void *pages) {
    munmap(pages, *(size_t *)pages);
}

/* Full of NaN, and with one end against a page that cannot be touched. A page before all that holds the
 * length. */
static void *fenced(arena *work, size_t bytes, bool is_at_end) {
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    size_t usable = (bytes / page + 1) * page;
    char *pages = mmap(NULL, usable + 3 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    char *start = memset(pages + 2 * page, 0xFF, usable);
    assert_int_equal(mprotect(start - page, page, PROT_NONE), 0);
    assert_int_equal(mprotect(start + usable, page, PROT_NONE), 0);
    *(size_t *)pages = usable + 3 * page;
    arena_defer(work, unmap, pages);
    return is_at_end ? start + usable - bytes : start;
}

/* One thread finds the fences after its buffers, and several find them before. */
static const array *run_with(arena *work, const backend *engine, int threads, txpr *source,
                             const array *operands) {
    bool is_at_end = threads == 1;
    const void **inputs = NEW(work, const void *, source->inputs.count);
    for (int i = 0; i < source->inputs.count; i++) {
        size_t bytes = type_bytes(&operands[i].type);
        void *copy = fenced(work, bytes, is_at_end);
        copy_bytes(copy, operands[i].data, bytes);
        inputs[i] = copy;
    }
    tz_context *context = context_new(
        &(tz_context_options){sizeof(tz_context_options), .threads = threads, .no_fallback = true}, engine);
    program compiled = {.memory = arena_make(&work->allocator)};
    is_running = true;
    threads_start(&context->threads);
    engine->compile(engine, work, &(compile_request){context, .source = source}, &compiled);
    array *results = NEW(work, array, source->outputs.count);
    void **outputs = NEW(work, void *, source->outputs.count);
    for (int i = 0; i < source->outputs.count; i++) {
        outputs[i] = fenced(work, type_bytes(output_type(source, i)), is_at_end);
        results[i] = (array){*output_type(source, i), outputs[i]};
    }
    size_t scratch_bytes = (size_t)round_up((int64_t)compiled.scratch_bytes, CACHE_LINE);
    execution call = {inputs, outputs, fenced(work, scratch_bytes, is_at_end), .host = &context->host};
    assert_int_equal(compiled.run(&compiled, &call), TZ_OK);
    is_running = false;
    arena_destroy(&compiled.memory);
    tz_context_release(context);
    for (int i = 0; i < source->inputs.count; i++)
        assert_memory_equal(inputs[i], operands[i].data, type_bytes(&operands[i].type));
    return results;
}

const array *run_on(arena *work, int engine, const operation *op, const array *operands, int count) {
    const backend *narrow = cpu_backend("avx2") ? cpu_backend("avx2") : cpu_backend("neon");
    const backend *const engines[] = {&reference_backend, narrow, cpu_backend("avx512"), NULL};
    if (!engines[engine])
        return NULL;
    const tensor_type **types = NEW(work, const tensor_type *, count);
    for (int i = 0; i < count; i++)
        types[i] = &operands[i].type;
    txpr *source = program_of_op(work, op, types, count);
    const array *results = run_with(work, engines[engine], 1, source, operands);
    const array *shared = engine ? run_with(work, engines[engine], 3, source, operands) : results;
    for (int i = 0; i < source->outputs.count; i++)
        assert_memory_equal(results[i].data, shared[i].data, type_bytes(&results[i].type));
    return results;
}

typedef struct application {
    const operation *op;
    const tensor_type *const *types;
    int count;
} application;

static void apply(arena *work, void *data) {
    const application *given = data;
    txpr *source = program_of_op(work, given->op, given->types, given->count);
    reference_prepare(work, source, source->instructions.at);
}

void expect_refusal(const char *part, const operation *op, const tensor_type *const *types, int count) {
    tz_error error = {0};
    if (attempt(&system_allocator, apply, &(application){op, types, count}, &error) == TZ_OK ||
        !strstr(error.message, part))
        fail_msg("expected a refusal with \"%s\", not \"%s\"", part, error.message);
}

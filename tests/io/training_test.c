/* Fails each allocation in turn of a run that trains, saves, restores and trains on. */
#include "api/ledger.h"
#include "api/suite.h"
#include "files.h"

enum { STEPS = 3 };

static const char PATH[] = "checkpoint";
static const tz_sgd_options momentum = {sizeof momentum, .momentum = 0.5};
/* Either weight after each step. These are exact in f32. */
static const float weights[STEPS + 1] = {0, 4, 8, 10};

typedef struct run {
    ledger book;
    tz_set *state; /* NULL until it is made */
    int steps;
    contents saved; /* what the file should hold */
} run;

static void loss(const tz_set *in, tz_set *out, UNUSED void *user) {
    tz_tensor *swap = tz_constant(TZ_F32, TZ_DIMS(2, 2), (float[]){0, 1, 1, 0});
    tz_tensor *misses = tz_sub(tz_matmul(swap, tz_get(in, "w")), tz_scalar(8));
    tz_put(out, "loss", tz_sum(tz_square(misses), TZ_NO_DIMS, false));
}

static void descend(const tz_set *in, tz_set *out, void *gradient) {
    tz_set *gradients = tz_function_apply(gradient, tz_get_group(in, "parameters"));
    tz_put_group(out, NULL, tz_sgd_update(in, gradients, tz_scalar(0.25), &momentum));
}

static tz_status adopt(run *job, tz_set *state) {
    tz_status status = tz_set_status(state, &reported);
    job->state = status == TZ_OK ? state : job->state;
    return status;
}

static tz_status take_step(run *job, tz_function *step) {
    tz_status status = tz_function_call(step, job->state, job->state, &reported);
    job->steps += status == TZ_OK;
    return status;
}

static tz_status save_and_restore(run *job) {
    tz_status status = tz_set_save(job->state, PATH, TZ_ARCHIVE_SAFETENSORS, &reported);
    if (status != TZ_OK)
        return status;
    job->saved = read_file(PATH);
    return adopt(job, tz_set_restore(PATH, job->state));
}

static tz_status train(run *job) {
    tz_function *gradient = tz_grad(tz_function_new("loss", loss, NULL, NULL), "*");
    tz_function *step = tz_function_donating(tz_function_new("descend", descend, gradient, NULL), "*");
    tz_status status = adopt(job, tz_sgd_init(SET("w", tz_zeros(TZ_F32, TZ_DIMS(2))), &momentum));
    while (status == TZ_OK && job->steps < STEPS - 1)
        status = take_step(job, step);
    status = status ? status : save_and_restore(job);
    return status ? status : take_step(job, step);
}

/* A step that failed has donated nothing, so the state is that of the last one that did not. */
static void expect_state(const run *job) {
    EXPECT_NAMES(job->state, "parameters.w velocity.w step");
    EXPECT_SAME(tz_get(job->state, "step"), tz_full(TZ_I64, TZ_NO_DIMS, job->steps));
    EXPECT_SAME(tz_get(job->state, "parameters.w"), tz_full(TZ_F32, TZ_DIMS(2), weights[job->steps]));
}

static void expect_file(const run *job, int files_before) {
    contents found = read_file(PATH);
    assert_int_equal(found.size, job->saved.size);
    assert_memory_equal(found.at, job->saved.at, found.size);
    assert_int_equal(count_files(), files_before);
}

/* The requests count from the context's first scope. Returns whether the run asked for enough to fail. */
static bool train_failing(const contents *old, int64_t request, bool is_for_good) {
    run job = {.saved = *old};
    write_file(PATH, old->at, old->size);
    int files = count_files();
    ledger_begin(&job.book);
    job.book.first_to_fail = job.book.requests + request;
    job.book.last_to_fail = is_for_good ? INT64_MAX : job.book.first_to_fail;
    tz_status status = train(&job);
    bool has_met_failure = job.book.requests >= job.book.first_to_fail;
    job.book.last_to_fail = 0;
    if (status != TZ_OK && (status != TZ_OUT_OF_MEMORY || !has_met_failure))
        fail_msg("with request %lld failing: %s", (long long)request, reported.message);
    if (job.state)
        expect_state(&job);
    expect_file(&job, files);
    ledger_end(&job.book);
    return has_met_failure;
}

TEST(every_allocation_of_training_and_saving_may_fail) {
    EXPECT_OK(tz_set_save(SET("step", literal("i64[] -1")), PATH, TZ_ARCHIVE_SAFETENSORS, &reported));
    contents old = read_file(PATH);
    for (int64_t request = 1; train_failing(&old, request, false); request++)
        train_failing(&old, request, true);
    EXPECT(tz_get(tz_set_load(PATH), "parameters.w"), "f32[2] 8 8");
}

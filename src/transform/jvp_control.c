/* The derivatives of loops, branches and checkpoints. Forward, the tangents travel in the same op as the
 * primals. In reverse, a branch or a checkpoint keeps only its operands, and runs again. */
#include "transform/reverse.h"

static void give_duals(const jvp_site *site, tensor_array both) {
    for (int i = 0; i < site->result_count; i++)
        site->results[i] = (dual){both.at[i], both.at[site->result_count + i]};
}

static tensor_array primals_then_tangents(arena *work, const dual *values, int count) {
    return tensors_join(work, primals_of(work, values, count), tangents_of(work, values, count));
}

typedef struct dual_loop {
    const jvp_site *site;
    tensor_array active;
} dual_loop;

static tensor_array test_primals(arena *work, tz_tensor *const *carries, const void *data) {
    return program_apply(work, ((const dual_loop *)data)->site->op->regions[0], carries);
}

static tensor_array step_duals(arena *work, tz_tensor *const *carries, const void *data) {
    const dual_loop *loop = data;
    int count = loop->site->count;
    const dual *next =
        jvp_program(work, loop->site->op->regions[1], duals_of(work, carries, carries + count, count),
                    tensors_present(work, loop->active), TO_EVALUATE);
    return primals_then_tangents(work, next, count);
}

static void forward_through_loop(const jvp_site *site, tensor_array active) {
    dual_loop loop = {site, active};
    dual *first =
        duals_of(site->work, primals_of(site->work, site->operands, site->count).at, NULL, site->count);
    for (int i = 0; i < site->count; i++)
        first[i].tangent = active.at[i] ? tangent_or_zeros(site->operands[i]) : NULL;
    give_duals(site, loop_while(site->work, primals_then_tangents(site->work, first, site->count),
                                (region_recipe){test_primals, &loop}, (region_recipe){step_duals, &loop}));
}

void jvp_while(const jvp_site *site) {
    const flow *body = &site->regions[1];
    tensor_array active = tensors_absent(site->work, site->count);
    for (int i = 0; i < site->count; i++)
        if (flow_has_input(body, i) && (site->operands[i].tangent || !txpr_passes_through(body->source, i)))
            active.at[i] = site->operands[i].primal;
    if (site->purpose == TO_EVALUATE)
        forward_through_loop(site, active);
    else if (!reverse_by_stacking(site, active))
        reverse_by_repeating(site, active);
}

/* One region of a case or a checkpoint. */
typedef struct branch {
    const jvp_site *site;
    const txpr *source;
    tensor_array pattern;         /* of what it gives */
    tz_tensor *const *cotangents; /* in reverse */
} branch;

static int first_argument(const jvp_site *site) {
    return site->op->kind == TZ_OP_CASE;
}

static tensor_array branch_forward(arena *work, tz_tensor *const *none, const void *data) {
    (void)none;
    const branch *job = data;
    const jvp_site *site = job->site;
    const dual *results =
        jvp_program(work, job->source, site->operands + first_argument(site), site->is_wanted, TO_EVALUATE);
    return tensors_pack(work, primals_then_tangents(work, results, site->result_count).at, job->pattern);
}

static tensor_array branch_back(arena *work, tz_tensor *const *none, const void *data) {
    (void)none;
    const branch *job = data;
    const jvp_site *site = job->site;
    tensor_array found = vjp_program(work, job->source, primals_of(work, site->operands, site->count).at + 1,
                                     tensors_present(work, job->pattern) + 1, job->cotangents);
    return tensors_pack(work, tensors_join(work, tensors_absent(work, 1), found).at, job->pattern);
}

/* The site's op again, with `body` for each of its regions. */
static tensor_array rebuild(arena *work, branch model, region_body *body) {
    const operation *op = model.site->op;
    region_recipe *recipes = NEW(work, region_recipe, op->region_count);
    for (int i = 0; i < op->region_count; i++) {
        model.source = op->regions[i];
        recipes[i] = (region_recipe){body, arena_copy(work, &model, sizeof model)};
    }
    tensor_array packed = op->kind == TZ_OP_CASE
                              ? region_branch(work, model.site->operands[0].primal, recipes, op->region_count)
                              : region_checkpoint(work, recipes[0]);
    return tensors_unpack(work, packed.at, model.pattern);
}

static void differentiate_branches(const jvp_site *site, region_body *back) {
    if (site->purpose == TO_TRANSPOSE) {
        jvp_by_pullback(site, (region_recipe){back, site});
        return;
    }
    tensor_array pattern = tensors_join(site->work, primals_of(site->work, site->results, site->result_count),
                                        wanted_results(site));
    give_duals(site, rebuild(site->work, (branch){site, .pattern = pattern}, branch_forward));
}

static tensor_array case_back(arena *work, tz_tensor *const *cotangents, const void *data) {
    const jvp_site *site = data;
    tensor_array pattern = varying_operands(site);
    for (int i = 1; i < site->count; i++) {
        bool is_used = false;
        for (int j = 0; j < site->op->region_count; j++)
            is_used |= flow_has_input(&site->regions[j], i - 1);
        pattern.at[i] = is_used ? pattern.at[i] : NULL;
    }
    return rebuild(work, (branch){site, .pattern = pattern, .cotangents = cotangents}, branch_back);
}

void jvp_case(const jvp_site *site) {
    differentiate_branches(site, case_back);
}

/* The barrier keeps the second run apart from the first, and makes it wait for the cotangents. */
static tensor_array checkpoint_back(arena *work, tz_tensor *const *cotangents, const void *data) {
    const jvp_site *site = data;
    tensor_array all = tensors_join(work, primals_of(work, site->operands, site->count),
                                    tensor_array_of(work, cotangents, site->result_count));
    tensor_array held = tensors_pack(work, all.at, all);
    held = primitive_all(work, &(operation){.kind = TZ_OP_BARRIER}, held.at, held.count);
    all = tensors_unpack(work, held.at, all);
    return vjp_program(work, site->op->regions[0], all.at, tensors_present(work, varying_operands(site)),
                       all.at + site->count);
}

void jvp_checkpoint(const jvp_site *site) {
    differentiate_branches(site, checkpoint_back);
}

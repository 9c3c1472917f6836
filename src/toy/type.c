#include "toy/type.h"

#include "mlir/module.h"
#include "txpr/txpr.h"

#include <inttypes.h>
#include <string.h>

/* A few structs that each hold the last one twice would have more members than any memory. */
enum { MOST_MEMBERS = 4096 };

const toy_type toy_unranked = {.kind = TOY_UNRANKED};

const toy_type *toy_ranked(arena *owner, tz_dims shape) {
    type_check("tensor", &(tensor_type){TZ_F64, shape});
    return arena_copy(owner, &(toy_type){TOY_RANKED, .shape = shape}, sizeof(toy_type));
}

const toy_type *toy_struct(arena *owner, toy_types members, const toy_names *names) {
    toy_type type = {TOY_STRUCT_TYPE, .members = members, names};
    REQUIRE(members.count > 0, "a struct needs at least one member");
    for (int i = 0; i < members.count; i++) {
        type.size += 1 + members.at[i]->size;
        type.depth = (int)max64(type.depth, 1 + members.at[i]->depth);
        if (type.size > MOST_MEMBERS)
            fail(TZ_LIMIT_EXCEEDED, "this struct has more members, at all levels, than the limit of %d",
                 MOST_MEMBERS);
    }
    if (type.depth > DEEPEST_NESTING)
        fail(TZ_LIMIT_EXCEEDED, "structs nest deeper than the limit of %d", DEEPEST_NESTING);
    return arena_copy(owner, &type, sizeof type);
}

bool toy_type_equal(const toy_type *a, const toy_type *b) {
    bool agrees =
        a->kind == b->kind && dims_equal(&a->shape, &b->shape) && a->members.count == b->members.count;
    for (int i = 0; agrees && a != b && i < a->members.count; i++)
        agrees = toy_type_equal(a->members.at[i], b->members.at[i]);
    return agrees;
}

const toy_type *toy_type_merge(arena *owner, const toy_type *a, const toy_type *b) {
    if (a == b)
        return a;
    if (a->members.count != b->members.count)
        return NULL;
    if (a->kind != TOY_STRUCT_TYPE)
        return a->kind == TOY_UNRANKED ? b : b->kind == TOY_UNRANKED || toy_type_equal(a, b) ? a : NULL;
    toy_types members = {0};
    for (int i = 0; i < a->members.count; i++) {
        const toy_type *member = toy_type_merge(owner, a->members.at[i], b->members.at[i]);
        if (!member)
            return NULL;
        PUSH(owner, members, member);
    }
    return toy_struct(owner, members, a->names ? a->names : b->names);
}

const toy_type *toy_type_generic(arena *owner, const toy_type *type) {
    toy_types members = {0};
    for (int i = 0; i < type->members.count; i++)
        PUSH(owner, members, toy_type_generic(owner, type->members.at[i]));
    return type->kind == TOY_STRUCT_TYPE ? toy_struct(owner, members, type->names) : &toy_unranked;
}

void toy_print_type(text *out, const toy_type *type) {
    if (type->kind == TOY_RANKED)
        mlir_print_type(out, &(tensor_type){TZ_F64, type->shape});
    else if (type->kind == TOY_UNRANKED)
        text_print(out, "tensor<*xf64>");
    for (int i = 0; i < type->members.count; i++) {
        text_print(out, i ? ", " : "!toy.struct<");
        toy_print_type(out, type->members.at[i]);
        text_print(out, "%s", i + 1 == type->members.count ? ">" : "");
    }
}

static void describe(text *out, const toy_type *type) {
    if (type->names) {
        text_print(out, "%s", type->names->own);
    } else if (type->kind == TOY_STRUCT_TYPE) {
        for (int i = 0; i < type->members.count; i++) {
            text_print(out, i ? ", " : "{");
            describe(out, type->members.at[i]);
        }
        text_print(out, "}");
    } else if (type->shape.count == 0) {
        text_print(out, type->kind == TOY_RANKED ? "scalar" : "tensor");
    }
    for (int axis = 0; axis < type->shape.count; axis++)
        text_print(out, "%s%" PRId64, axis ? "x" : "", type->shape.at[axis]);
}

const char *toy_describe(arena *owner, const toy_type *type) {
    text out = {.owner = owner};
    describe(&out, type);
    return text_string(&out);
}

const toy_literal *toy_tensor_literal(arena *owner, const toy_type *type, byte_span elements) {
    const char *bytes = elements.data;
    if (elements.size > sizeof(double) &&
        memcmp(bytes, bytes + sizeof(double), elements.size - sizeof(double)) == 0)
        elements.size = sizeof(double);
    return arena_copy(owner, &(toy_literal){type, .elements = elements}, sizeof(toy_literal));
}

const toy_literal *toy_struct_literal(arena *owner, const toy_literal **members, int count) {
    toy_types types = {0};
    for (int i = 0; i < count; i++)
        PUSH(owner, types, members[i]->type);
    return arena_copy(owner, &(toy_literal){toy_struct(owner, types, NULL), .members = members},
                      sizeof(toy_literal));
}

double toy_literal_element(const toy_literal *literal, int64_t index) {
    return ((const double *)literal->elements.data)[literal->elements.size == sizeof(double) ? 0 : index];
}

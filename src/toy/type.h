/* Toy's types and constants. Every value is a tensor of f64, or a struct of values. */
#ifndef TOY_TYPE_H
#define TOY_TYPE_H

#include "base/map.h"
#include "base/shape.h"
#include "base/text.h"

typedef enum toy_type_kind { TOY_UNRANKED, TOY_RANKED, TOY_STRUCT_TYPE } toy_type_kind;

/* What the source calls a struct and its members. Names play no part in comparing types. */
typedef struct toy_names {
    const char *own;
    ARRAY(const char *) members;
    map positions;
} toy_names;

typedef struct toy_type toy_type;
typedef ARRAY(const toy_type *) toy_types;

struct toy_type {
    toy_type_kind kind;
    tz_dims shape;
    toy_types members;
    const toy_names *names; /* or NULL */
    int size;               /* its members, and theirs */
    int depth;
};

extern const toy_type toy_unranked;

/* These fail on a type that is over a limit. */
const toy_type *toy_ranked(arena *owner, tz_dims shape);
const toy_type *toy_struct(arena *owner, toy_types members, const toy_names *names);

bool toy_type_equal(const toy_type *a, const toy_type *b);
/* All that either says of a value, with the names of `a` if it has any; NULL if they disagree. */
const toy_type *toy_type_merge(arena *owner, const toy_type *a, const toy_type *b);
/* The type with no shapes. */
const toy_type *toy_type_generic(arena *owner, const toy_type *type);

void toy_print_type(text *out, const toy_type *type);
/* For messages: "2x3", "scalar", "tensor", "Layer" or "{2x3, tensor}". */
const char *toy_describe(arena *owner, const toy_type *type);

typedef struct toy_literal {
    const toy_type *type; /* with every shape */
    byte_span elements;   /* all of them, or one that stands for all */
    const struct toy_literal **members;
} toy_literal;

/* These keep what they are given, and do not copy it. */
const toy_literal *toy_tensor_literal(arena *owner, const toy_type *type, byte_span elements);
const toy_literal *toy_struct_literal(arena *owner, const toy_literal **members, int count);
double toy_literal_element(const toy_literal *literal, int64_t index);

#endif

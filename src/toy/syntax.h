/* The syntax tree of Toy source. A function's nodes are in one array, with children before parents, so that
 * nothing has to recurse over a sum of a million terms. */
#ifndef TOY_SYNTAX_H
#define TOY_SYNTAX_H

#include "base/location.h"
#include "toy/type.h"

#include <string.h>

/* Of the nodes in a file, and of the ops in a function with its calls inlined. */
enum { LARGEST_TOY_PROGRAM = 1 << 20 };

typedef enum node_kind {
    NODE_LITERAL,
    NODE_STRUCT,
    NODE_VARIABLE,
    NODE_MEMBER,
    NODE_NEGATION,
    NODE_BINARY,
    NODE_CALL,
    NODE_DECLARATION,
    NODE_RETURN,
} node_kind;

typedef struct syntax_node {
    node_kind kind;
    source_location where;
    int_array children;
    const char *name;           /* of a variable, a member or a callee */
    const toy_literal *literal; /* of a struct too, if all its members are literals */
    bool is_in_literal;         /* it is one of those members */
    char sign;                  /* of a binary operator */
    int right_line;             /* where its right operand begins */
    int right_column;
    int grad_count;          /* 2 in grad(grad(f))(x) */
    const char *struct_name; /* what a declaration says of its type, or NULL */
    const toy_type *shaped;
} syntax_node;

typedef ARRAY(syntax_node) syntax_nodes;

/* A struct or a function. */
typedef struct syntax_definition {
    bool is_struct;
    const char *name;
    source_location where;
    syntax_nodes variables; /* its members or parameters, as declarations */
    syntax_nodes nodes;
    int_array statements;
} syntax_definition;

typedef struct toy_syntax {
    source_location start; /* of the first definition, or of the file */
    ARRAY(syntax_definition) definitions;
} toy_syntax;

/* The source is UTF-8, and is not kept. */
const toy_syntax *toy_parse(arena *owner, const char *file, byte_span source);
void toy_print_syntax(text *out, const toy_syntax *syntax);

#endif

/* From the syntax tree to the dialect: names are resolved, and each node becomes at most one op. */
#include "toy/library.h"
#include "toy/module.h"

/* Its type is the op's, with the names that the source gives a struct. It is NULL if there is no value. */
typedef struct value {
    int op;
    const toy_type *type;
    const syntax_node *origin;
} value;

/* What the whole file declares. */
typedef struct declarations {
    map struct_positions;
    toy_types structs;
    ARRAY(const syntax_definition *) functions;
} declarations;

typedef struct generator {
    toy_builder *builder;
    toy_function *function;
    value *values; /* of each node */
    map variable_positions;
    ARRAY(value) variables;
} generator;

#define REQUIRE_AT(node, condition, ...)                                                                     \
    ((condition) ? (void)0 : fail_at(&(node)->where, TZ_INVALID_ARGUMENT, __VA_ARGS__))

static const toy_type *declared_type(const toy_builder *builder, const syntax_node *declaration) {
    const declarations *file = builder->data;
    const char *name = declaration->struct_name;
    if (!name)
        return &toy_unranked;
    int position = map_get(&file->struct_positions, name, strlen(name));
    REQUIRE_AT(declaration, position != ABSENT, "there is no struct %s%s", name,
               builder->depth ? "" : " before this one");
    ENSURE(file->structs.at);
    return file->structs.at[position];
}

static value child_value(const generator *state, const syntax_node *node, int index) {
    value child = state->values[node->children.at[index]];
    REQUIRE_AT(child.origin, child.type, "%s returns nothing, but a value is needed here",
               child.origin->name);
    return child;
}

/* The operands are the node's children. */
static value emit(generator *state, const syntax_node *node, toy_op op) {
    op.where = &node->where;
    for (int i = 0; i < node->children.count; i++)
        PUSH(state->function->owner, op.operands, child_value(state, node, i).op);
    return (value){toy_append_checked(state->function, op), op.type, node};
}

static value generate_literal(generator *state, const syntax_node *node) {
    const toy_literal *literal = node->literal;
    toy_op op = {literal->members ? TOY_STRUCT_CONSTANT : TOY_CONSTANT, literal->type, .where = &node->where,
                 .literal = literal};
    op.type = literal->members ? toy_type_generic(state->function->owner, op.type) : op.type;
    return (value){toy_append_checked(state->function, op), op.type, node};
}

typedef struct composition {
    arena *owner;
    toy_types members;
    const toy_names *names;
    const toy_type *result;
} composition;

static void compose(arena *work, void *data) {
    (void)work;
    composition *job = data;
    job->result = toy_type_generic(job->owner, toy_struct(job->owner, job->members, job->names));
}

/* A struct that is over a limit is an error at `where`. */
static const toy_type *struct_at(const source_location *where, composition job) {
    toy_attempt(job.owner, &(toy_op){.where = where}, compose, &job);
    return job.result;
}

static value generate_struct(generator *state, const syntax_node *node) {
    composition job = {.owner = state->function->owner};
    for (int i = 0; i < node->children.count; i++)
        PUSH(job.owner, job.members, child_value(state, node, i).type);
    return emit(state, node, (toy_op){TOY_STRUCT, .type = struct_at(&node->where, job)});
}

static value generate_member(generator *state, const syntax_node *node) {
    const toy_type *whole = child_value(state, node, 0).type;
    REQUIRE_AT(node, whole->kind == TOY_STRUCT_TYPE, "a tensor has no member %s", node->name);
    REQUIRE_AT(node, whole->names, "this struct's members have no names: declare it as 'Struct x = ...'");
    int member = map_get(&whole->names->positions, node->name, strlen(node->name));
    REQUIRE_AT(node, member != ABSENT, "the struct %s has no member %s", whole->names->own, node->name);
    return emit(state, node, (toy_op){TOY_STRUCT_ACCESS, whole->members.at[member], .member = member});
}

static value generate_variable(const generator *state, const syntax_node *node) {
    int position = map_get(&state->variable_positions, node->name, strlen(node->name));
    REQUIRE_AT(node, position != ABSENT, "there is no variable %s%s", node->name,
               toy_find(state->builder->module, node->name)
                   ? ", and a function can only be called, as f(x) or grad(f)(x)"
                   : "");
    ENSURE(state->variables.at);
    return state->variables.at[position];
}

static const char *title_of(arena *owner, const toy_op *op) {
    if (!op->callee)
        return op->name ? op->name : "transpose";
    text title = {.owner = owner};
    text_print(&title, "grad(%s)", op->callee->title);
    return text_string(&title);
}

/* A function whose body is one op, for `grad` to take. The dots in its name keep it from the program's own.
 */
static const toy_function *wrap(toy_builder *builder, toy_op op, int count) {
    text name = {.owner = builder->owner};
    if (op.callee)
        text_print(&name, "grad.%s", op.callee->name);
    else
        text_print(&name, "%s.%d", title_of(builder->work, &op), count);
    toy_function *wrapper = toy_find(builder->module, text_string(&name));
    if (wrapper)
        return wrapper;
    wrapper = toy_declare(builder, text_string(&name), op.where);
    wrapper->title = title_of(builder->owner, &op);
    wrapper->is_wrapper = true;
    for (int i = 0; i < (op.callee ? op.callee->argument_count : count); i++) {
        toy_op argument =
            op.callee ? op.callee->ops.at[i] : toy_argument(builder->owner, i, &toy_unranked, op.where);
        PUSH(builder->owner, op.operands, toy_append_checked(wrapper, argument));
    }
    wrapper->result = op.type;
    toy_op end = {TOY_RETURN, .where = op.where};
    PUSH(builder->owner, end.operands, toy_append_checked(wrapper, op));
    toy_append_checked(wrapper, end);
    return wrapper;
}

/* The tutorial's two built-ins come first, then the program's functions, and then the library. */
static toy_op resolve(const generator *state, const syntax_node *call) {
    if (strcmp(call->name, "print") == 0)
        return (toy_op){.kind = TOY_PRINT};
    if (strcmp(call->name, "transpose") == 0)
        return (toy_op){TOY_TRANSPOSE, .type = &toy_unranked};
    const toy_function *callee = toy_callee(state->builder, call->name, &call->where);
    if (callee)
        return (toy_op){TOY_GENERIC_CALL, callee->result, .callee = callee};
    REQUIRE_AT(call, toy_library_has(call->name), "there is no function or op %s%s", call->name,
               strcmp(call->name, "grad") == 0 ? " of this form: write grad(f)(x)" : "");
    return (toy_op){TOY_APPLY, &toy_unranked, .name = call->name};
}

static value generate_call(generator *state, const syntax_node *node) {
    toy_op op = resolve(state, node);
    REQUIRE_AT(node, op.kind != TOY_PRINT || node->grad_count == 0, "grad: print returns nothing");
    for (int i = 0; i < node->grad_count; i++) {
        op.where = &node->where;
        const toy_function *callee =
            op.kind == TOY_GENERIC_CALL ? op.callee : wrap(state->builder, op, node->children.count);
        op = (toy_op){TOY_GRAD, callee->argument_count ? callee->ops.at[0].type : NULL, .callee = callee};
    }
    return emit(state, node, op);
}

static value declare(generator *state, const syntax_node *declaration, value given) {
    int *position = map_slot(&state->variable_positions, declaration->name, strlen(declaration->name));
    REQUIRE_AT(declaration, *position == ABSENT, "the variable %s is already declared, on line %d",
               declaration->name, state->variables.at[*position].origin->where.line);
    given.origin = declaration;
    *position = PUSH(state->builder->work, state->variables, given);
    return given;
}

static value generate_declaration(generator *state, const syntax_node *node) {
    value given = child_value(state, node, 0);
    if (node->shaped)
        given = emit(state, node, (toy_op){TOY_RESHAPE, .type = node->shaped});
    if (node->struct_name) {
        const toy_type *named = declared_type(state->builder, node);
        REQUIRE_AT(
            node, toy_type_equal(named, given.type), "%s is declared as %s, which is %s, but its value is %s",
            node->name, node->struct_name,
            toy_describe(state->builder->work, &(toy_type){TOY_STRUCT_TYPE, .members = named->members}),
            toy_describe(state->builder->work, given.type));
        given.type = named;
    }
    return declare(state, node, given);
}

static value generate_node(generator *state, const syntax_node *node) {
    static const char signs[] = "+-*/";
    switch (node->kind) {
    case NODE_LITERAL:
    case NODE_STRUCT:
        return node->literal ? generate_literal(state, node) : generate_struct(state, node);
    case NODE_VARIABLE:
        return generate_variable(state, node);
    case NODE_MEMBER:
        return generate_member(state, node);
    case NODE_NEGATION:
        return emit(state, node, (toy_op){TOY_APPLY, &toy_unranked, .name = "neg"});
    case NODE_BINARY:
        return emit(state, node,
                    (toy_op){TOY_ADD + (strchr(signs, node->sign) - signs), .type = &toy_unranked});
    case NODE_CALL:
        return generate_call(state, node);
    case NODE_DECLARATION:
        return generate_declaration(state, node);
    default:
        state->function->result = node->children.count ? child_value(state, node, 0).type : NULL;
        return emit(state, node, (toy_op){.kind = TOY_RETURN});
    }
}

/* As in the tutorial, what follows a return is ignored. */
static void define(toy_builder *builder, toy_function *function, int position) {
    const syntax_definition *source = ((const declarations *)builder->data)->functions.at[position];
    generator state = {builder, function, NEW(builder->work, value, source->nodes.count),
                       .variable_positions = {.owner = builder->work}};
    for (int i = 0; i < source->variables.count; i++) {
        const syntax_node *parameter = &source->variables.at[i];
        toy_op op = {TOY_ARGUMENT, declared_type(builder, parameter), .name = parameter->name};
        declare(&state, parameter, emit(&state, parameter, op));
    }
    for (int i = 0; i < source->nodes.count; i++) {
        const syntax_node *node = &source->nodes.at[i];
        if (!node->is_in_literal)
            state.values[i] = generate_node(&state, node);
        if (node->kind == NODE_RETURN)
            return;
    }
    toy_append_checked(function, (toy_op){TOY_RETURN, .where = function->where});
}

static void define_struct(toy_builder *builder, const syntax_definition *source) {
    declarations *file = builder->data;
    toy_names *names = NEW(builder->owner, toy_names, 1);
    *names = (toy_names){source->name, .positions = {.owner = builder->owner}};
    composition job = {builder->owner, .names = names};
    for (int i = 0; i < source->variables.count; i++) {
        const syntax_node *member = &source->variables.at[i];
        int *position = map_slot(&names->positions, member->name, strlen(member->name));
        REQUIRE_AT(member, *position == ABSENT, "the member %s is already declared", member->name);
        REQUIRE_AT(member, !member->shaped, "a member has the shape of its value, so it cannot declare one");
        *position = PUSH(builder->owner, names->members, member->name);
        PUSH(builder->owner, job.members, declared_type(builder, member));
    }
    int *position = map_slot(&file->struct_positions, source->name, strlen(source->name));
    REQUIRE_AT(source, *position == ABSENT, "the struct %s is already defined", source->name);
    *position = PUSH(builder->work, file->structs, struct_at(&source->where, job));
}

const toy_module *toy_generate(arena *owner, arena *work, const toy_syntax *syntax) {
    declarations file = {.struct_positions = {.owner = work}};
    toy_builder builder = {owner, work, toy_module_new(owner, syntax->start), define, .data = &file};
    for (int i = 0; i < syntax->definitions.count; i++) {
        const syntax_definition *source = &syntax->definitions.at[i];
        if (source->is_struct) {
            define_struct(&builder, source);
        } else {
            toy_declare(&builder, source->name, &source->where);
            PUSH(work, file.functions, source);
        }
    }
    toy_define_all(&builder);
    return builder.module;
}

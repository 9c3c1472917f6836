/* A whole file: what kind it is, and its top level. */
#include "base/encoding.h"
#include "mlir/parser.h"

#include <string.h>

void mlir_refuse_bytecode(const char *file, byte_span source) {
    static const char magic[] = "ML\xEFR";
    if (begins_with(source, magic))
        fail(TZ_UNSUPPORTED,
             "%s is MLIR bytecode, not text: save the string that exported.mlir_module() returns, or convert "
             "it with stablehlo-translate --deserialize",
             file);
    /* A FlatBuffer begins with a small offset, so with a zero byte, which no text has. */
    if (source.size > 4 && memchr(source.data, '\0', 4) &&
        memmem(source.data, source.size, magic, strlen(magic)))
        fail(TZ_UNSUPPORTED,
             "%s is a serialized JAX export, not text: save the string that "
             "jax.export.deserialize(data).mlir_module() returns",
             file);
}

/* file: (attribute-alias | type-alias | '{-#' resources (',' resources)* '#-}' | op)* */
static const mlir_region *parse_top_level(parser *in) {
    mlir_region *top = NEW(in->owner, mlir_region, 1);
    while (in->here.at < in->end) {
        if (peek(in) == '#') {
            parse_attribute_alias(in);
        } else if (peek(in) == '!') {
            parse_type_alias(in);
        } else if (consume(in, "{-#")) {
            for (int i = 0; another(in, "#-}", i); i++)
                parse_resources(in);
        } else {
            const mlir_op *op = parse_op(in);
            PUSH(in->owner, top->ops, op);
        }
    }
    return top;
}

const mlir_region *mlir_parse(arena *owner, tz_context *context, const char *file, byte_span source,
                              const mlir_dialect *dialect) {
    mlir_refuse_bytecode(file, source);
    arena *work = arena_child(owner);
    const char *first = source.data;
    parser in = {owner,
                 work,
                 context,
                 dialect,
                 arena_string(owner, file),
                 first + source.size,
                 .here = {first, first, 1}};
    in.value_names.owner = in.word_positions.owner = in.type_spellings.owner = work;
    in.alias_names.owner = in.resource_names.owner = work;
    advance(&in, first);
    const mlir_region *body = parse_top_level(&in);
    while (body->ops.count == 1 && strcmp(body->ops.at[0]->name, "builtin.module") == 0 &&
           body->ops.at[0]->regions.count == 1)
        body = body->ops.at[0]->regions.at;
    arena_release_early(owner, work);
    return body;
}

/* A recursive-descent parser of MLIR text, which a dialect extends with its own syntax. It has no lexer,
 * because tokens depend on where they stand: 2x3xf32 is five. The cursor always rests past any blanks. */
#ifndef MLIR_PARSER_H
#define MLIR_PARSER_H

#include "base/map.h"
#include "mlir/module.h"

typedef struct parser parser;

typedef struct mlir_dialect {
    /* Reads what follows the name of an op in custom syntax, or fails if it does not know the op. */
    void (*parse_op)(parser *in, mlir_op *op);
    /* Reads what follows #name. False, with nothing read, if the attribute is to be ignored. NULL ignores
     * all. */
    bool (*parse_attribute)(parser *in, const char *name, mlir_attribute *out_attribute);
    const void *data;
    const char *tuple_name; /* of a type that is written and read as a tuple, or NULL */
} mlir_dialect;

/* The ops of the file's module, in `owner`. The source is UTF-8. */
const mlir_region *mlir_parse(arena *owner, tz_context *context, const char *file, byte_span source,
                              const mlir_dialect *dialect);
/* Fails, with the remedy, if the source begins as one of the binary forms of a module does. */
void mlir_refuse_bytecode(const char *file, byte_span source);

typedef struct cursor {
    const char *at;
    const char *line_start;
    int line;
} cursor;

/* What a name such as %x stands for: %x#0 and on. */
typedef struct binding {
    byte_span name;
    int first;
    int count;
} binding;

struct parser {
    arena *owner;
    arena *work;
    tz_context *context;
    const mlir_dialect *dialect;
    const char *file;
    const char *end;
    cursor here;
    int depth;

    map value_names; /* positions in `bindings` */
    ARRAY(binding) bindings;
    int first_visible; /* a function cannot see the bindings before its own */
    int value_count;

    map word_positions;
    ARRAY(const char *) words;
    map type_spellings; /* positions in `types`, of aliases too */
    mlir_types types;
    map alias_names;
    ARRAY(mlir_attribute *) aliases;
    map resource_names;
    ARRAY(mlir_attribute) resources;
};

/* Characters: scan.c */

static inline char peek(const parser *in) {
    return (char)(in->here.at < in->end ? *in->here.at : '\0');
}
/* Moves to `to`, which is on the same line, and past the blanks and comments there. */
void advance(parser *in, const char *to);
/* Punctuation, or a whole word. */
bool looks_at(const parser *in, const char *token);
bool consume(parser *in, const char *token);
void expect(parser *in, const char *token);
/* For a list with commas, whose bracket is open: for (int i = 0; another(in, "]", i); i++) */
bool another(parser *in, const char *closer, int count);
bool looks_at_word(const parser *in);
bool looks_at_number(const parser *in);
const char *parse_word(parser *in);
/* A name that begins with the sigil %, #, ! or ^, which it includes. */
byte_span parse_name(parser *in, char sigil);
/* What is between the quotes, with its escapes still in. */
byte_span parse_quoted(parser *in);
const char *parse_string(parser *in);
const char *parse_symbol(parser *in);
/* From an opening bracket of any kind to its partner. Returns the end of that. */
const char *skip_brackets(parser *in);
/* Recursion must go between these, which bound it. */
void descend(parser *in);
void ascend(parser *in);
source_location location_of(const parser *in, cursor place);
_Noreturn void expected(const parser *in, const char *what);
/* It also says if the text seems to be truncated. */
PRINTF_LIKE(4)
_Noreturn void fail_parsing(const parser *in, source_location where, tz_status status, const char *format,
                            ...);
#define FAIL_AT(in, place, ...) fail_parsing(in, location_of(in, place), __VA_ARGS__)

/* Numbers and tensors: parse_elements.c */

typedef struct number {
    cursor place;
    bool is_negative;
    bool is_integer;
    bool is_hexadecimal;
    uint64_t magnitude;
    double real;
} number;

/* Two digits make a byte. Returns how many came before one that is wrong. */
size_t hex_decode(const char *digits, size_t bytes, void *out_bytes);
number parse_number(parser *in);
int64_t parse_integer(parser *in);
/* Hexadecimal gives the bits of a real. */
void number_store(const parser *in, const number *given, tz_dtype dtype, void *out_element);
/* These begin after the keyword. */
mlir_attribute parse_dense(parser *in);
mlir_attribute parse_dense_resource(parser *in);
void parse_resources(parser *in);

/* Types: parse_type.c */

const mlir_type *parse_type(parser *in);
/* With commas and no brackets. */
mlir_types parse_types(parser *in);
/* One type, or any number in parentheses. */
mlir_types parse_result_types(parser *in);
void parse_type_alias(parser *in);

/* Attributes: parse_attribute.c */

mlir_attribute parse_attribute(parser *in);
/* Adds entries up to `closer` to a dictionary. */
void parse_entries(parser *in, const char *closer, mlir_attribute *dictionary);
/* The same for a dictionary in braces, if one is next. */
void parse_optional_entries(parser *in, mlir_attribute *dictionary);
/* A string if the location is a name. NULL if no location is next. An alias may be defined later. */
const mlir_attribute *parse_optional_location(parser *in);
void parse_attribute_alias(parser *in);
void add_entry(parser *in, mlir_attribute *dictionary, const char *name, mlir_attribute value);
void add_item(parser *in, mlir_attribute *list, mlir_attribute item);
#define INTEGER_ATTRIBUTE(value) ((mlir_attribute){MLIR_INTEGER, .integer = (value)})
#define STRING_ATTRIBUTE(value) ((mlir_attribute){MLIR_STRING, .string = (value)})

/* Ops and regions: parse_op.c */

typedef struct argument {
    cursor place;
    byte_span name;
    const mlir_type *type;
    mlir_attribute attributes;
    const mlir_attribute *location;
} argument;
typedef ARRAY(argument) arguments;

const mlir_op *parse_op(parser *in);
void parse_operand(parser *in, mlir_op *op);
/* Any number of them. A comma that leads to something else is left. */
void parse_operands(parser *in, mlir_op *op);
void parse_parenthesized_operands(parser *in, mlir_op *op);
/* What ends most ops: any attributes, a colon, and the types. */
void parse_signature(parser *in, mlir_op *op);
argument parse_argument(parser *in);
/* With no arguments given, the region may name its own. */
void parse_region(parser *in, mlir_op *op, arguments given);
void parse_regions(parser *in, mlir_op *op);

/* The custom syntax of modules, functions, calls and returns: parse_builtin.c. False for any other op. */
bool parse_builtin_op(parser *in, mlir_op *op);
void parse_function(parser *in, mlir_op *op);
void parse_call(parser *in, mlir_op *op);
void parse_return(parser *in, mlir_op *op);

#endif

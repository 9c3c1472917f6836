#include "aot/carried.h"

#include "base/dtype.h"

#include <ctype.h>
#include <string.h>

static const char *contents_of(const char *name) {
    const carried_file *file = carried_files;
    while (file->name && strcmp(file->name, name) != 0)
        file++;
    ENSURE(file->name);
    return file->contents;
}

static bool begins(const char *line, const char *prefix) {
    return strncmp(line, prefix, strlen(prefix)) == 0;
}

static const char *next_line(const char *line) {
    return strchr(line, '\n') + 1;
}

/* The routines are carried once for each dtype, so their guards are never set. */
void carry(text *out, const char *name) {
    text_print(out, "\n/* ---- %s ---- */\n\n", name);
    for (const char *line = contents_of(name); *line; line = next_line(line))
        if (!begins(line, "#include \"") && !begins(line, "#define RAL_NUMERIC_"))
            text_append(out, line, (size_t)(next_line(line) - line));
}

typedef struct renaming {
    text *out;
    text undoing;
    const char *suffix;
} renaming;

static bool is_in_name(char letter) {
    return isalnum((unsigned char)letter) || letter == '_';
}

/* The identifier that ends at `end`. */
static void rename_before(renaming *state, const char *end) {
    int length = 0;
    while (is_in_name(end[-length - 1]))
        length++;
    const char *name = end - length;
    text_print(state->out, "#undef %.*s\n#define %.*s %.*s_%s\n", length, name, length, name, length, name,
               state->suffix);
    text_print(&state->undoing, "#undef %.*s\n", length, name);
}

/* These files declare their functions, types and constants each in one way. */
static void rename_declarations(renaming *state, const char *line) {
    if (begins(line, "ROUTINE ") || begins(line, "INLINE "))
        rename_before(state, strchr(line, '('));
    else if (begins(line, "typedef "))
        rename_before(state, strstr(line, begins(line, "typedef struct") ? " {" : " __attribute__"));
    for (const char *next = line; *next != '\n'; next++)
        if (isupper((unsigned char)*next) && begins(next + 1, " = "))
            rename_before(state, next + 1);
}

static void carry_renamed(renaming *state, const char *part) {
    text name = {.owner = state->out->owner};
    text_print(&name, "ral/numeric/%s.h", part);
    for (const char *line = contents_of(text_string(&name)); *line; line = next_line(line))
        rename_declarations(state, line);
    carry(state->out, text_string(&name));
}

static void carry_isa(renaming *state, int vector_bytes) {
    if (vector_bytes > 16) {
        text_print(state->out, "#ifdef HAS_%s\n", vector_bytes == 64 ? "AVX512" : "AVX2");
        carry_renamed(state, vector_bytes == 64 ? "avx512" : "avx2");
        text_print(state->out, "#else\n");
    }
    rename_before(state, strchr(" VECTOR_BYTES", '\0'));
    text_print(state->out, "enum { VECTOR_BYTES = %d };\n", vector_bytes);
    carry_renamed(state, "portable");
    text_print(state->out, "%s", vector_bytes > 16 ? "#endif\n" : "");
}

void carry_numeric(text *out, tz_dtype dtype, int vector_bytes, bool with_fft) {
    static const char *const parts[] = {"vector", "product", "solve", "factor", "stages", "fft"};
    const char *real = dtype_part(dtype) == TZ_F32 ? "float" : "double";
    renaming state = {out, {.owner = out->owner}, tz_dtype_name(dtype)};
    rename_before(&state, strchr(" real", '\0'));
    rename_before(&state, strchr(" element", '\0'));
    text_print(out, "typedef %s real;\ntypedef %s%s element;\n", real, real,
               dtype_is(dtype, COMPLEXES) ? " _Complex" : "");
    carry_isa(&state, vector_bytes);
    for (int i = 0; i < COUNT_OF(parts) - (with_fft ? 0 : 2); i++)
        carry_renamed(&state, parts[i]);
    text_print(out, "%s", text_string(&state.undoing));
}

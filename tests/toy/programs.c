#include "programs.h"

#include <stdlib.h>
#include <string.h>

const char *stage_text(tz_function *function, const tz_set *inputs, tz_stage stage) {
    const char *text = NULL;
    EXPECT_OK(tz_function_emit(function, inputs, stage, &text, &reported));
    return text;
}

tz_set *run_every_form(place at, const char *source) {
    static const tz_stage forms[] = {TZ_STAGE_TOY, TZ_STAGE_TOY_OPTIMIZED, TZ_STAGE_STABLEHLO};
    tz_function *function = parse(source);
    tz_set *outputs = expect_call(at, function, tz_set_new());
    for (int i = 0; i < COUNT_OF(forms); i++) {
        const char *text = stage_text(function, NULL, forms[i]);
        tz_set *again = expect_call(at, parse(text), tz_set_new());
        assert_int_equal(tz_set_count(again), tz_set_count(outputs));
        for (int j = 0; j < tz_set_count(outputs); j++)
            expect_tensor(at, tz_set_tensor(again, j), tz_set_tensor(outputs, j), 4);
        if (forms[i] != TZ_STAGE_STABLEHLO)
            assert_string_equal(stage_text(parse(text), NULL, TZ_STAGE_TOY), text);
    }
    return outputs;
}

void expect_mistake(place at, const char *marked, tz_status status, const char *part) {
    char *source = strdup(marked);
    assert_non_null(source);
    int line = 1;
    int column = 1;
    char *mark = source;
    for (; *mark != '`'; mark++) {
        column = *mark == '\n' ? 1 : column + 1;
        line += *mark == '\n';
    }
    memmove(mark, mark + 1, strlen(mark));
    tz_function *function = parse(source);
    free(source);
    expect_status(at, tz_function_status(function, &reported), status, part);
    tz_function_status(function, &reported);
    if (reported.line != line || reported.column != column || !strchr(reported.message, '^'))
        fail_msg("%s:%d: expected the place %d:%d, but got %s", at.file, at.line, line, column,
                 reported.message);
}

const char toy_sampler[] =
    "# A comment.\n"
    "struct Pair { var a; var b; }\n"
    "struct Box { Pair pair; var c; }\n"
    "def energy(Pair p, scale) { print(scale); return sum(p.a * p.a) / scale - -p.b; }\n"
    "def main() {\n"
    "  Box box = {{[[1, 2e0], [-3, .5]], 4}, [1, 2]};\n"
    "  var flat<4> = transpose(box.pair.a) + box.c;\n"
    "  Pair pair = {flat, grad(grad(exp))(0)};\n"
    "  return grad(energy)(pair, (1 + 1)).a;\n"
    "}\n";

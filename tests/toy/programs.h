/* Running Toy that a test holds as text. */
#ifndef TESTS_TOY_PROGRAMS_H
#define TESTS_TOY_PROGRAMS_H

#include "stablehlo/programs.h"

#define MAIN(body) "def main() {\n" body "\n}\n"

/* What a program without inputs gives. Its dialect, before and after the passes, must give the same, and so
 * must its StableHLO. */
#define RUN(source) run_every_form(HERE, source)
#define EXPECT_VALUE(expression, expected)                                                                   \
    EXPECT_NEAR(tz_get(RUN(MAIN("return " expression ";")), "result"), expected)
/* The place of the error is marked with a ` in the source, which is taken out first. */
#define EXPECT_MISTAKE(source, part) expect_mistake(HERE, source, TZ_INVALID_ARGUMENT, part)

tz_set *run_every_form(place at, const char *source);
void expect_mistake(place at, const char *marked, tz_status status, const char *part);
const char *stage_text(tz_function *function, const tz_set *inputs, tz_stage stage);

/* One program with all of the syntax, which takes nothing. */
extern const char toy_sampler[];

#endif

/* Loading programs that a test holds as text. */
#ifndef TESTS_PROGRAMS_H
#define TESTS_PROGRAMS_H

#include "api/expect.h"

/* From a copy with no terminator, so that a sanitizer sees any read past the end. */
tz_function *parse_bytes(const char *text, size_t length, const tz_load_options *options);
tz_function *parse(const char *text);
/* The status of loading it in a context of 4 MiB. */
tz_status load_capped(const char *text, size_t length, const tz_load_options *options);
/* Runs a program's checks, on the current back end. */
tz_status run_checks(const char *text);

/* One program with most of the syntax, which takes sampler_inputs(). */
extern const char sampler[];
tz_set *sampler_inputs(void);
void expect_sampler_results(place at, tz_function *function);

#define EXPECT_REFUSAL(text, status, part)                                                                   \
    EXPECT_FAILURE(tz_function_status(parse(text), &reported), status, part)

#endif

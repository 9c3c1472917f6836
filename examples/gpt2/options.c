#include "options.h"

#include <getopt.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

enum { BAD_USAGE = 2 };

static const char USAGE[] =
    "Usage: gpt2 FOLDER PROMPT [OPTION...]\n"
    "Continues the prompt. FOLDER has config.json, model.safetensors, vocab.json and merges.txt.\n"
    "  --tokens N       the most to add (default 50)\n"
    "  --temperature T  sample each token; the default, 0, takes the likeliest\n"
    "  --seed N         for sampling (default 0)\n"
    "  --threads N      by default, one for each CPU\n"
    "  --numbers        print each token's number on a line, instead of text\n"
    "  --verbose        report each compilation\n"
    "Put -- before a prompt that begins with a dash.\n";

static const struct option KNOWN[] = {
    {"tokens", required_argument, NULL, 'n'}, {"temperature", required_argument, NULL, 't'},
    {"seed", required_argument, NULL, 's'},   {"threads", required_argument, NULL, 'j'},
    {"numbers", no_argument, NULL, 'i'},      {"verbose", no_argument, NULL, 'v'},
    {"help", no_argument, NULL, 'h'},         {0},
};

static _Noreturn void exit_with_usage(int status) {
    fputs(USAGE, status == EXIT_SUCCESS ? stdout : stderr);
    exit(status);
}

static double parse_number(const char *name, const char *text, double most, bool is_whole) {
    char *end = NULL;
    double value = strtod(text, &end);
    if (end != text && !*end && value >= 0 && value <= most && (!is_whole || value == (double)(int64_t)value))
        return value;
    fprintf(stderr, "error: --%s takes a %snumber from 0 to %.0f, not \"%s\"\n", name,
            is_whole ? "whole " : "", most, text);
    exit(BAD_USAGE);
}

static void take_option(options *chosen, int letter) {
    switch (letter) {
    case 'n':
        chosen->tokens = (int)parse_number("tokens", optarg, INT_MAX, true);
        break;
    case 't':
        chosen->temperature = parse_number("temperature", optarg, 1000, false);
        break;
    case 's':
        chosen->seed = (uint64_t)parse_number("seed", optarg, UINT32_MAX, true);
        break;
    case 'j':
        chosen->threads = (int)parse_number("threads", optarg, INT_MAX, true);
        break;
    case 'i':
        chosen->prints_numbers = true;
        break;
    case 'v':
        chosen->is_verbose = true;
        break;
    default:
        exit_with_usage(letter == 'h' ? EXIT_SUCCESS : BAD_USAGE);
    }
}

options options_parse(int count, char **arguments) {
    options chosen = {.tokens = 50};
    for (int letter; (letter = getopt_long(count, arguments, "", KNOWN, NULL)) != -1;)
        take_option(&chosen, letter);
    if (count - optind != 2)
        exit_with_usage(BAD_USAGE);
    chosen.folder = arguments[optind];
    chosen.prompt = arguments[optind + 1];
    return chosen;
}

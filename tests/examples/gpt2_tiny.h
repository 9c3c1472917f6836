/* The sizes of the model in gpt2_test.sh, whose config.json repeats them. */
#ifndef TESTS_GPT2_TINY_H
#define TESTS_GPT2_TINY_H

enum { LAYERS = 2, HEADS = 3, DEPTH = 8, WIDTH = HEADS * DEPTH, POSITIONS = 150, VOCABULARY = 264 };

#endif

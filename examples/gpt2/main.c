/* Continues a prompt with GPT-2, from a Hugging Face folder. See docs/gpt2.md. */
#include "input.h"
#include "model.h"
#include "options.h"
#include "tokenizer.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static token_list encode_prompt(const options *chosen, const tokenizer *words, int positions) {
    token_list prompt = tokenizer_encode(words, chosen->prompt);
    if (prompt.count == 0)
        fail("the prompt is empty: to start a new text, give \"<|endoftext|>\"");
    if (prompt.count > positions - chosen->tokens)
        fail("the prompt's %d tokens and %d more are too long for the model's %d positions: shorten it, or "
             "lower --tokens",
             prompt.count, chosen->tokens, positions);
    return prompt;
}

static void print(const options *chosen, const tokenizer *words, token_list tokens) {
    for (int i = 0; i < tokens.count; i++) {
        if (chosen->prints_numbers)
            printf("%d\n", tokens.at[i]);
        else
            tokenizer_write(words, tokens.at[i], stdout);
    }
    if (fflush(stdout) != 0)
        fail("cannot write the text: %s", strerror(errno));
}

/* The turn is data and not a C scalar, so that one program serves all turns. */
static tz_tensor *sample(const options *chosen, tz_tensor *logits, int32_t turn) {
    tz_tensor *key = tz_random_fold_in(tz_random_key(chosen->seed), tz_constant(TZ_I32, TZ_NO_DIMS, &turn));
    return tz_random_categorical(key, tz_div(logits, tz_scalar(chosen->temperature)), 0);
}

static int32_t pick(const options *chosen, tz_tensor *logits, int32_t turn) {
    tz_tensor *choice = chosen->temperature > 0 ? sample(chosen, logits, turn) : tz_argmax(logits, 0, false);
    int32_t token = 0;
    tz_error error;
    if (tz_read(choice, &token, sizeof token, &error) != TZ_OK)
        fail("%s", error.message);
    return token;
}

static void generate(const options *chosen, config sizes, const tokenizer *words, token_list prompt) {
    model gpt2 = model_load(chosen->folder, sizes);
    print(chosen, words, prompt);
    token_list unseen = prompt;
    int32_t token = 0;
    for (int turn = 0; turn < chosen->tokens; turn++) {
        tz_scope_begin(NULL);
        token = pick(chosen, model_feed(&gpt2, unseen.at, unseen.count), turn);
        tz_scope_end();
        if (token == sizes.end_token)
            break;
        unseen = (token_list){&token, 1};
        print(chosen, words, unseen);
    }
    if (!chosen->prints_numbers)
        putchar('\n');
}

static void log_compilation(const char *line, void *user) {
    (void)user;
    fprintf(stderr, "%.*s\n", (int)strcspn(line, ":"), line);
}

static tz_context *make_context(const options *chosen) {
    tz_context_options settings = {sizeof settings, .threads = chosen->threads,
                                   .log = chosen->is_verbose ? log_compilation : NULL};
    tz_context *context = NULL;
    tz_error error;
    if (tz_context_create(&settings, &context, &error) != TZ_OK)
        fail("%s", error.message);
    return context;
}

int main(int argument_count, char **arguments) {
    options chosen = options_parse(argument_count, arguments);
    config sizes = config_read(chosen.folder);
    tokenizer *words = tokenizer_read(chosen.folder, sizes.vocabulary);
    token_list prompt = encode_prompt(&chosen, words, sizes.positions);
    tz_context *context = make_context(&chosen);
    tz_scope_begin(context);
    generate(&chosen, sizes, words, prompt);
    tz_scope_end();
    tz_context_release(context);
    free(prompt.at);
    tokenizer_free(words);
    return EXIT_SUCCESS;
}

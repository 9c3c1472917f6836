/* The options that a plugin's client is made with. They are typed, and the spelling of a value gives its
 * type.
 */
#include "base/c_locale.h"
#include "pjrt/client.h"

#include <stdlib.h>
#include <string.h>

static char *trimmed(char *word) {
    word += strspn(word, " ");
    for (size_t length = strlen(word); length > 0 && word[length - 1] == ' '; length--)
        word[length - 1] = '\0';
    return word;
}

/* value: "true" | "false" | integer | real | any other text */
static void parse_value(pjrt_named_value *option, const char *word) {
    char *integer_end = NULL;
    char *real_end = NULL;
    long long integer = strtoll(word, &integer_end, 10);
    float real = strtof_l(word, &real_end, c_locale());
    if (strcmp(word, "true") == 0 || strcmp(word, "false") == 0) {
        option->type = VALUE_BOOL;
        option->bool_value = *word == 't';
    } else if (*word && !*integer_end) {
        option->type = VALUE_INTEGER;
        option->int64_value = integer;
    } else if (*word && !*real_end) {
        option->type = VALUE_FLOAT;
        option->float_value = real;
    } else {
        option->type = VALUE_STRING;
        option->string_value = word;
        option->value_size = strlen(word);
    }
}

/* OpenXLA's CPU plugin does not check its one option, and would abort. A fraction may be spelled as 1. */
static void settle_type(pjrt_named_value *option, const char *word) {
    enum { MOST_CPU_DEVICES = 1024 };
    bool is_integer = option->type == VALUE_INTEGER;
    if (strcmp(option->name, "cpu_device_count") == 0)
        REQUIRE(is_integer && option->int64_value > 0 && option->int64_value <= MOST_CPU_DEVICES,
                "pjrt: cpu_device_count should be from 1 to %d, not \"%s\"", MOST_CPU_DEVICES, word);
    if (is_integer && strcmp(option->name, "memory_fraction") == 0) {
        option->type = VALUE_FLOAT;
        option->float_value = (float)option->int64_value;
    }
}

/* options: (name "=" value ("," name "=" value)*)? */
const pjrt_named_value *plugin_options(arena *owner, const char *spelling, size_t *out_count) {
    ARRAY(pjrt_named_value) options = {0};
    char *rest = spelling && *spelling ? (char *)arena_string(owner, spelling) : NULL;
    while (rest) {
        char *value = strsep(&rest, ",");
        const char *name = trimmed(strsep(&value, "="));
        REQUIRE(
            *name && value,
            "pjrt: the options \"%s\" should each have a name and a value, as \"cpu_device_count=4\" does",
            spelling);
        pjrt_named_value option = {{sizeof option, NULL}, name, strlen(name), .value_size = 1};
        value = trimmed(value);
        parse_value(&option, value);
        settle_type(&option, value);
        PUSH(owner, options, option);
    }
    *out_count = (size_t)options.count;
    return options.at;
}

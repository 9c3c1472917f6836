#include "options.h"

#include "report.h"

#include <ctype.h>
#include <getopt.h>
#include <limits.h>
#include <math.h>
#include <string.h>

static const char help[] =
    "Usage: tenzr COMMAND [OPTION...]\n"
    "Runs programs in StableHLO text, such as those that JAX exports, and in Toy.\n"
    "\n"
    "Commands:\n"
    "  run PROGRAM [INPUT...]     Print the results\n"
    "    -o, --output DIR           or write them to DIR/0.npy, DIR/1.npy, ...\n"
    "  test FILE...               Run each file's check ops\n"
    "  bench PROGRAM [INPUT...]   Time compiling and running\n"
    "    --seconds S                for this long (default: 1)\n"
    "    --profile                  and time each step\n"
    "    --json                     and answer in JSON\n"
    "  emit PROGRAM [INPUT...]    Print a stage of the compiler\n"
    "    --to STAGE                 txpr, optimized, plan, kir, stablehlo or dot,\n"
    "                               or for Toy also ast or toy\n"
    "    --opt                      with toy: inlined, with shapes, and simplified\n"
    "  compile PROGRAM [INPUT...] Write C that needs no library\n"
    "    -o, --output NAME          to NAME.c and NAME.h\n"
    "    --bake I,J                 with these inputs as constants\n"
    "    --main                     as a program that takes [INPUT...] -o DIR\n"
    "  ops                        List the registered ops\n"
    "  devices                    List the back ends, or a plugin's devices\n"
    "\n"
    "Inputs:\n"
    "  NAME=FILE.npy              The input of that name\n"
    "  ARCHIVE                    The arrays of an .npz or .safetensors file, by name\n"
    "  GROUP=ARCHIVE              The same, with \"GROUP.\" before each name\n"
    "  FILE.npy                   The next input that is not given by name\n"
    "\n"
    "Options, which may stand anywhere:\n"
    "  --function NAME            Start from this function (default: main)\n"
    "  --grad I,J                 Also give the gradients of the one scalar result\n"
    "                             by these inputs: positions, names or groups\n"
    "  --load LIBRARY             Load a shared library of custom ops; may be repeated\n"
    "  --platforms LIST           The platforms that JAX exported for, as cuda,cpu\n"
    "  --backend cpu|reference    Generate code (default), or use the plain evaluator\n"
    "  --backend pjrt:PLUGIN.so   or hand the program to XLA, as for a GPU\n"
    "  --plugin-options LIST      with these options, as preallocate=false\n"
    "  --isa avx512|avx2|neon     Generate these instructions (default: the best)\n"
    "  --threads N                Use N threads (default: one for each CPU)\n"
    "  --memory-limit BYTES       Fail rather than hold more, as 512M or 4G\n"
    "  --no-fallback              Refuse an op that no code is generated for\n"
    "  --perf-map                 Name generated code for perf, in /tmp/perf-PID.map\n"
    "  -h, --help                 Print this text\n"
    "  --version                  Print the version\n"
    "\n"
    "JAX's export erases stop_gradient and custom derivatives, so --grad differentiates\n"
    "what is left. It knows JAX's relu, softplus and logaddexp. If the function relies\n"
    "on any other, export its gradient instead:\n"
    "  jax.jit(jax.value_and_grad(loss)).lower(params, x).as_text(debug_info=True)\n"
    "\n"
    "Exit status: 0 for success; 1 for a bad program, input or check; 2 for bad usage.\n";

/* WORD is what getopt calls an argument that is not an option. */
typedef enum flag {
    WORD = 1,
    FUNCTION,
    GRAD,
    LOAD,
    PLATFORMS,
    BACKEND,
    PLUGIN_OPTIONS,
    ISA,
    THREADS,
    MEMORY_LIMIT,
    NO_FALLBACK,
    PERF_MAP,
    OUTPUT,
    SECONDS,
    PROFILE,
    JSON,
    TO,
    OPT,
    BAKE,
    MAIN,
    HELP,
    VERSION,
} flag;

static const struct option flags[] = {
    {"function", required_argument, NULL, FUNCTION},
    {"grad", required_argument, NULL, GRAD},
    {"load", required_argument, NULL, LOAD},
    {"platforms", required_argument, NULL, PLATFORMS},
    {"backend", required_argument, NULL, BACKEND},
    {"plugin-options", required_argument, NULL, PLUGIN_OPTIONS},
    {"isa", required_argument, NULL, ISA},
    {"threads", required_argument, NULL, THREADS},
    {"memory-limit", required_argument, NULL, MEMORY_LIMIT},
    {"no-fallback", no_argument, NULL, NO_FALLBACK},
    {"perf-map", no_argument, NULL, PERF_MAP},
    {"output", required_argument, NULL, OUTPUT},
    {"seconds", required_argument, NULL, SECONDS},
    {"profile", no_argument, NULL, PROFILE},
    {"json", no_argument, NULL, JSON},
    {"to", required_argument, NULL, TO},
    {"opt", no_argument, NULL, OPT},
    {"bake", required_argument, NULL, BAKE},
    {"main", no_argument, NULL, MAIN},
    {"help", no_argument, NULL, HELP},
    {"version", no_argument, NULL, VERSION},
    {0},
};

enum {
    ENGINE_FLAGS = 1 << BACKEND | 1 << PLUGIN_OPTIONS | 1 << ISA | 1 << THREADS | 1 << MEMORY_LIMIT |
                   1 << NO_FALLBACK | 1 << PERF_MAP | 1 << LOAD,
    PROGRAM_FLAGS = ENGINE_FLAGS | 1 << FUNCTION | 1 << GRAD | 1 << PLATFORMS,
};

typedef struct command {
    const char *name;
    int (*run)(const options *given);
    const char *first_file; /* NULL if it takes none */
    int allowed_flags;
    int required_flags;
} command;

static const command commands[] = {
    {"run", command_run, "PROGRAM", PROGRAM_FLAGS | 1 << OUTPUT, 0},
    {"test", command_test, "FILE", ENGINE_FLAGS | 1 << FUNCTION, 0},
    {"bench", command_bench, "PROGRAM", PROGRAM_FLAGS | 1 << SECONDS | 1 << PROFILE | 1 << JSON, 0},
    {"emit", command_emit, "PROGRAM", PROGRAM_FLAGS | 1 << TO | 1 << OPT, 1 << TO},
    {"compile", command_compile, "PROGRAM", PROGRAM_FLAGS | 1 << OUTPUT | 1 << BAKE | 1 << MAIN, 1 << OUTPUT},
    {"ops", command_ops, NULL, ENGINE_FLAGS, 0},
    {"devices", command_devices, NULL, ENGINE_FLAGS, 0},
    {0},
};

static tz_stage parse_stage(const char *word) {
    static const char *const names[] = {[TZ_STAGE_TXPR] = "txpr",
                                        [TZ_STAGE_OPTIMIZED] = "optimized",
                                        [TZ_STAGE_PLAN] = "plan",
                                        [TZ_STAGE_KIR] = "kir",
                                        [TZ_STAGE_STABLEHLO] = "stablehlo",
                                        [TZ_STAGE_DOT] = "dot",
                                        [TZ_STAGE_AST] = "ast",
                                        [TZ_STAGE_TOY] = "toy"};
    for (size_t stage = 0; stage < sizeof names / sizeof *names; stage++)
        if (strcmp(word, names[stage]) == 0)
            return (tz_stage)stage;
    misuse("--to takes ast, toy, txpr, optimized, plan, kir, stablehlo or dot, not \"%s\"", word);
}

static int parse_threads(const char *word) {
    char *end = NULL;
    long count = strtol(word, &end, 10);
    if (*end || count < 1 || count > INT_MAX)
        misuse("--threads takes a count of 1 or more, not \"%s\"", word);
    return (int)count;
}

static size_t parse_bytes(const char *word) {
    static const char units[] = "KMGT";
    char *end = NULL;
    double bytes = strtod(word, &end);
    const char *unit = *end ? strchr(units, toupper((unsigned char)*end)) : NULL;
    if (unit)
        bytes = ldexp(bytes, 10 * (int)(unit - units + 1));
    if (end[unit != NULL] || !(bytes >= 1))
        misuse("--memory-limit takes a number of bytes, such as 65536, 512M or 1.5G, not \"%s\"", word);
    return bytes < (double)SIZE_MAX ? (size_t)bytes : SIZE_MAX;
}

static double parse_seconds(const char *word) {
    char *end = NULL;
    double seconds = strtod(word, &end);
    if (end == word || *end || seconds < 0 || !isfinite(seconds))
        misuse("--seconds takes a number of 0 or more, such as 0.5, not \"%s\"", word);
    return seconds;
}

static void apply_flag(options *out, flag which, char *value) {
    switch (which) {
    case WORD:
        out->files[out->file_count++] = value;
        break;
    case PLATFORMS:
        out->platforms = value;
        break;
    case FUNCTION:
        out->function = value;
        break;
    case GRAD:
        out->grad = value;
        break;
    case LOAD:
        out->libraries[out->library_count++] = value;
        break;
    case BACKEND:
        out->context.backend = value;
        break;
    case PLUGIN_OPTIONS:
        out->context.plugin_options = value;
        break;
    case ISA:
        out->context.isa = value;
        break;
    case THREADS:
        out->context.threads = parse_threads(value);
        break;
    case MEMORY_LIMIT:
        out->context.memory_limit = parse_bytes(value);
        break;
    case NO_FALLBACK:
        out->context.no_fallback = true;
        break;
    case PERF_MAP:
        out->context.perf_map = true;
        break;
    case OUTPUT:
        if (!*value)
            misuse("--output needs a value");
        out->output = value;
        break;
    case SECONDS:
        out->seconds = parse_seconds(value);
        break;
    case PROFILE:
        out->profile = true;
        break;
    case JSON:
        out->json = true;
        break;
    case TO:
        out->stage = parse_stage(value);
        break;
    case OPT:
        break;
    case BAKE:
        out->bake = value;
        break;
    case MAIN:
        out->with_main = true;
        break;
    case HELP:
        fputs(help, stdout);
        exit(finish(EXIT_SUCCESS));
    case VERSION:
        printf("tenzr %s\n", tz_version());
        exit(finish(EXIT_SUCCESS));
    }
}

/* Returns 0 at the end. The leading "-" makes getopt give words in order, and leave them where they are. */
static flag next_flag(int count, char **words) {
    const char *word = words[optind];
    int found = getopt_long(count, words, "-:ho:", flags, NULL);
    if (found == '?' || found == ':')
        misuse(found == '?' ? "there is no option %s" : "%s needs a value", word);
    return found == 'h' ? HELP : found == 'o' ? OUTPUT : found == -1 ? 0 : (flag)found;
}

static const command *find_command(const char *name) {
    for (const command *next = commands; next->name; next++)
        if (strcmp(name, next->name) == 0)
            return next;
    misuse("there is no command \"%s\"", name);
}

static void require_fit(const command *chosen, const options *given, int given_flags) {
    for (const struct option *each = flags; each->name; each++) {
        if (given_flags & ~chosen->allowed_flags & 1 << each->val)
            misuse("%s does not take --%s", chosen->name, each->name);
        if (~given_flags & chosen->required_flags & 1 << each->val)
            misuse("%s needs --%s", chosen->name, each->name);
    }
    if (chosen->first_file && given->file_count == 0)
        misuse("%s needs a %s", chosen->name, chosen->first_file);
    if (!chosen->first_file && given->file_count > 0)
        misuse("%s takes no files, but got \"%s\"", chosen->name, given->files[0]);
}

options options_parse(int count, char **words) {
    options given = {.files = words + 1, .context = {.size = sizeof given.context}, .seconds = 1};
    given.libraries = allocate((size_t)count * sizeof *given.libraries);
    int given_flags = 0;
    for (flag which; (which = next_flag(count, words)); given_flags |= 1 << which)
        apply_flag(&given, which, optarg);
    while (optind < count)
        apply_flag(&given, WORD, words[optind++]);
    if (given.file_count == 0)
        misuse("a command is needed: run, test, bench, emit, compile, ops or devices");
    const command *chosen = find_command(*given.files++);
    given.file_count--;
    given.command = chosen->run;
    require_fit(chosen, &given, given_flags);
    if (given_flags & 1 << OPT) {
        if (given.stage != TZ_STAGE_TOY)
            misuse("--opt goes with --to toy. For Txpr, there is --to optimized");
        given.stage = TZ_STAGE_TOY_OPTIMIZED;
    }
    if (given.grad && given.stage >= TZ_STAGE_AST)
        misuse("--grad acts on Txpr, so Toy's own stages cannot show it");
    if (given.command == command_compile) {
        given.target_isa = given.context.isa;
        given.context.isa = NULL;
    }
    return given;
}

/* Why an op or a custom call cannot run, and what to do about it. */
#include "stablehlo/import.h"

#include <fnmatch.h>

static const char python[] = "calls back into Python, which cannot run here: remove jax.debug.print, "
                             "pure_callback, io_callback and their like before exporting";
static const char accelerator[] = "is for a GPU or TPU: export with \"cpu\" among the platforms";
static const char devices[] =
    "needs several devices in a way that is not supported: export the function unsharded";
static const char host[] =
    "exchanges data with a host, which is not supported: pass the data as inputs and results";

static const struct {
    const char *pattern;
    const char *reason;
} reasons[] = {
    {"@*python*callback*", python},
    {"@cu*", accelerator},
    {"@hip*", accelerator},
    {"@*triton*", accelerator},
    {"@mosaic_gpu*", accelerator},
    {"@tpu_*", accelerator},
    {"@Eigh", accelerator},
    {"@Qr", accelerator},
    {"@LuDecomposition", accelerator},
    {"@ProductOfElementaryHouseholderReflectors", accelerator},
    {"stablehlo.async_*", devices},
    {"sdy.*", devices},
    {"stablehlo.infeed", host},
    {"stablehlo.outfeed", host},
    {"stablehlo.send", host},
    {"stablehlo.recv", host},
    {"stablehlo.uniform_*", "is quantisation, which is not supported"},
    {"vhlo.*", "is from a portable artifact: convert it with stablehlo-translate --deserialize"},
    {"mhlo.*", "is MHLO, not StableHLO: save what jax.export's mlir_module() returns"},
    {"HloModule", "begins XLA's own HLO text, not StableHLO: save what jax.export's mlir_module() returns"},
    {"@*", "is unknown: to supply it, register an op of that name with tz_op_register"},
    {"*", "is unknown"},
};

void explain_unknown(const char *name, tz_error *error) {
    int row = 0;
    while (row + 1 < COUNT_OF(reasons) && fnmatch(reasons[row].pattern, name, 0) != 0)
        row++;
    error_set(error, TZ_UNSUPPORTED, "the %s %s %s", name[0] == '@' ? "custom call" : "op", name,
              reasons[row].reason);
}

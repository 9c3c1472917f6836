#!/bin/sh
# The command and the examples on a plugin. Usage: command_test.sh TENZR PLUGIN TRAIN_FASHION SPLIT_LAYER
set -eu
tenzr=$(realpath "$1")
backend=pjrt:$2
# shellcheck source=tests/cli/expect.sh
. "$(dirname "$0")/../cli/expect.sh"

succeeds devices; shows '^reference '
succeeds devices --backend "$backend" --plugin-options cpu_device_count=3; shows '^2 +cpu '
refuses devices --backend pjrt:absent.so; says 'cannot load the plugin'
succeeds run model.mlir --function printed --backend "$backend"; shows '^18446744073709551615$'
succeeds bench model.mlir --function printed --backend "$backend" --seconds 0; shows '^run '
refuses emit model.mlir --function printed --backend "$backend" --to kir; says 'a plugin shows no plan'
echo 'def main() { print(grad(sin)(0) * [1, 2]); print(3); }' >prints.toy
succeeds run prints.toy --backend "$backend"; prints '1.000000 2.000000 ' '3.000000 '

"$3" --backend "$backend" | tail -n 1 | grep -E '^test accuracy: 0\.8[789][0-9]{2}$'
"$3" --backend "$backend" --plugin-options cpu_device_count=2 --mesh data=2 | tail -n 1 | grep -E '^test accuracy: 0\.8[789][0-9]{2}$'
"$4" "$2" cpu_device_count=4 >out
shows '^each device holds 65536 of the 262144 bytes of weights$'
shows '^the largest difference from one device is (0|[0-9.]+e-0[6-9])$'

#!/bin/sh
# The command, as a user meets it. Usage: command_test.sh TENZR [RUN_EXPORTED]
set -eu
tenzr=$(realpath "$1")
example=${2:+$(realpath "$2")}
# shellcheck source=tests/cli/expect.sh
. "$(dirname "$0")/expect.sh"

# Usage
succeeds --version; shows '^tenzr [0-9]+\.[0-9]+\.[0-9]+$'
succeeds run --help; shows '^Usage: tenzr'
misused; says 'a command is needed'
misused walk; says 'no command "walk"'
misused run; says 'run needs a PROGRAM'
misused run model.mlir --fast; says 'no option --fast'
misused run model.mlir -o; says '-o needs a value'
misused run model.mlir -o ''; says '--output needs a value'
misused run model.mlir --json; says 'run does not take --json'
misused run model.mlir --threads 2x; says '--threads takes a count'
misused run model.mlir --memory-limit 4GB; says '--memory-limit takes a number'
misused run model.mlir --memory-limit 0; says '--memory-limit takes a number'
misused run model.mlir --backend gpu; says 'no back end "gpu"'
misused run model.mlir --isa sse; says '"sse"'
misused bench model.mlir --seconds 0,5; says '--seconds takes a number'
misused emit model.mlir; says 'emit needs --to'
misused emit model.mlir --to llvm; says 'not "llvm"'
misused ops model.mlir; says 'ops takes no files'
succeeds ops; shows '^add +binary +stablehlo\.add$'

# Results
succeeds run model.mlir --function printed
prints 'result0: i8[2,2,1]' '[[[1],' '  [-2]],' ' [[3],' '  [4]]]' 'result1: u64[]' 18446744073709551615 \
    'result2: bool[2]' '[true, false]' 'result3: f32[5]' '[0.1, 1.0000001, -0, nan, -inf]' \
    'result4: f64[]' 0.30000000000000004 'result5: bf16[]' 1.5 'result6: c64[2]' '[1-2j, 0+0.1j]' \
    'result7: i32[3,0]' '[]'
succeeds --function=inputs -o new/rate=1 run model.mlir
[ ! -s out ] || give_up "no output"
refuses --function=inputs -o model.mlir/results run model.mlir; says 'Not a directory'
cp new/rate=1/0.npy b.npy
cp new/rate=1/1.npy w.npy
cp new/rate=1/2.npy x.npy
cp new/rate=1/3.npy wide.npy
succeeds run model.mlir b.npy w.npy x.npy --memory-limit 1.5M; prints 'result: f32[]' 13.5
refuses run model.mlir b.npy w.npy x.npy --memory-limit 16k; says 'out of memory'

# Binding inputs
archive named.safetensors params.w params.b
archive bare.safetensors w b
archive partial.safetensors params.w step
for inputs in 'b.npy w.npy new/rate=1/2.npy' 'x=x.npy params.w=w.npy params.b=b.npy' 'w.npy x.npy params.b=b.npy' \
    'x.npy named.safetensors' 'params=bare.safetensors x.npy' 'partial.safetensors params.b=b.npy x=x.npy' \
    '--backend reference --threads 1 -- b.npy w.npy x.npy'; do
    # shellcheck disable=SC2086
    succeeds run model.mlir $inputs; prints 'result: f32[]' 13.5
done
succeeds run model.mlir --function subtract w.npy arg0=x.npy; prints 'result0: f32[2]' '[2, 3]'

# Wrong inputs
refuses run model.mlir; says 'the input "params.b" is missing'
refuses run model.mlir w.npy x.npy; says 'too few inputs: the program takes 3, but got 2'
refuses run model.mlir b.npy w.npy x.npy x.npy; says 'too many inputs'; says 'keep_unused=True'
refuses run model.mlir w.npy b.npy x.npy; says 'w.npy: the input "params.b" has the wrong shape: it is f32[2], but should be f32[]'
refuses run model.mlir b.npy w.npy wide.npy; says 'wrong dtype'; says '.astype("float32")'; says jax_enable_x64
refuses run model.mlir y=x.npy; says 'no input "y"'; says '2: x, f32[2]'
refuses run model.mlir x=x.npy x=w.npy; says 'the input "x" has already been given'
refuses run model.mlir partial.safetensors x=x.npy; says 'the input "params.b" is missing'
refuses run model.mlir bare.safetensors x.npy; says 'params=bare.safetensors'
refuses run model.mlir --function subtract bare.safetensors; says 'as_text(debug_info=True)'
refuses run model.mlir b.npy w.npy absent.npy; says 'cannot open absent.npy'
refuses run model.mlir absent.npz; says 'cannot open absent.npz'

# Wrong programs
sed 's/stablehlo.add/stablehlo.sum/' checks.mlir >unknown.mlir
refuses run unknown.mlir; says 'unknown.mlir:3:8: error: '; says '  %1 = stablehlo.sum'; says '       ^'
refuses run absent.mlir; says 'cannot open absent.mlir'
refuses run model.mlir --function absent; says absent

# Gradients
succeeds run model.mlir named.safetensors x.npy --grad x,1
prints 'result: f32[]' 13.5 'grad.x: f32[2]' '[1, 2]' 'grad.params.w: f32[2]' '[3, 5]'
succeeds run model.mlir named.safetensors x.npy --grad params
prints 'result: f32[]' 13.5 'grad.params.b: f32[]' 1 'grad.params.w: f32[2]' '[3, 5]'
refuses run model.mlir --grad 3; says '"3" is not the position, name or group of an input'
refuses run model.mlir --grad 0,params; says '"params.b" twice'
refuses run model.mlir --function inputs --grad 0; says 'one scalar result'
refuses run model.mlir --function subtract w.npy x.npy --grad 0; says 'should be a real scalar'

# Checks
sed 's/\[2, 4\]/[2, 5]/' checks.mlir >wrong.mlir
succeeds test checks.mlir checks.mlir; prints '2 passed, 0 failed'
refuses test wrong.mlir checks.mlir absent.mlir
prints 'FAIL wrong.mlir: line 4: expect_eq: element [1] of i32[2] is 4, but 5 was expected' \
    'FAIL absent.mlir: cannot open absent.mlir: No such file or directory' '1 passed, 2 failed'
says 'wrong.mlir:4:3: error: expect_eq'

# Stages
succeeds emit model.mlir --to txpr; shows dot_general
succeeds emit model.mlir --to optimized named.safetensors x.npy; shows dot_general
succeeds emit model.mlir --to dot; shows '^digraph'
succeeds emit model.mlir --to stablehlo --grad x
mv out gradient.mlir
succeeds run gradient.mlir b.npy w.npy x.npy; shows '^13\.5$'; shows '^\[1, 2\]$'

# Limits, under a cap of Tenzr's and one of the system's, which a sanitizer's own memory does not fit in
sparse() { cat >"$1" && truncate -s "$2" "$1"; }
yes '// A comment.' | head -c 2000000 >comments
sparse huge.mlir 17G <comments
sparse large.mlir 15G <comments
printf 'def main() {' | cat - comments | sparse long.txt 65M
printf '\0\1\0\0\0\0\0\0{' | sparse wide.safetensors 8G
printf '\223NUMPY\1\0\100\0%-64s' "{'descr':'<f4','fortran_order':False,'shape':(2147483648,)}" | sparse tall.npy 8589934666
{ printf '\0\0\200\0\0\0\0\0{"a":[' && yes '{},' | head -c 8388602; } >dense.safetensors
echo 'def main() { var a<65536, 65536> = 1; return a; }' >vast.toy
by_option() { refuses "$@" --threads 1 --memory-limit 64M; }
# shellcheck disable=SC2016 # the inner shell expands these
by_system() { exits 1 sh -c 'ulimit -v 200000; exec "$0" "$@" --threads 1' "$tenzr" "$@"; }
caps=by_option
grep -q __sanitizer "$tenzr" || caps="$caps by_system"
for capped in $caps; do
    $capped run huge.mlir; says 'huge.mlir is larger than the limit of 17179869184 bytes'
    $capped run large.mlir; says 'out of memory for the 16106127360 bytes of large.mlir'
    $capped run long.txt; says 'long.txt is larger than the limit of 67108864 bytes'
    $capped run wide.safetensors; says "wide.safetensors is not a program's text"
    $capped run /dev/zero; says 'its byte 0 is zero'
    $capped run model.mlir x=tall.npy; says 'out of memory for a buffer of 8589934592 bytes'
    $capped run model.mlir dense.safetensors; says 'out of memory'; says 'the header of dense.safetensors'
    $capped run vast.toy; says 'out of memory for a buffer of 34359738368 bytes'
    $capped bench vast.toy; says 'out of memory'
done

# A name stays text
succeeds run names.mlir w.npy -o results/inner
[ "$(find results -type f | sort | xargs)" = 'results/inner/0.npy results/inner/1.npy' ] || give_up "numbered files"
succeeds run names.mlir w.npy
prints '../../escaped: f32[2]' '[-1, -2]' 'a\0Ab\1B[2J*/??/"\: f32[2]' '[1, 2]'
refuses run names.mlir; says '\0A#error \1B'
refuses test "$(printf 'a\n1 passed')"; shows '^FAIL a\\0A1 passed: cannot open a\\0A1 passed'
succeeds emit names.mlir --to dot; mv out names.dot
exits 0 iconv -f UTF-8 -t UTF-16 names.dot
if command -v dot >/dev/null; then
    exits 0 dot -Tsvg names.dot; shows '>#error .*&quot;\]; injected; // \\N &amp;lt;'
    [ ! -s err ] || give_up "no warning"
    [ "$(grep -c 'class="node"' out)" -eq 4 ] || give_up "four nodes"
fi

# Timing
number='[0-9][0-9.e+-]*'
succeeds bench model.mlir b.npy w.npy x.npy --seconds 0 --json
shows "^\{\"compile_seconds\": $number, \"run_seconds\": $number, \"runs\": 3, \"scratch_bytes\": [0-9]+\}$"
succeeds bench model.mlir b.npy w.npy x.npy --seconds 0; shows "^run +$number ms, the median of 3$"

# Generated code
if "$tenzr" ops --no-fallback >out 2>err; then
    succeeds test checks.mlir --no-fallback
    succeeds emit model.mlir --to plan; shows '^0: kernel'
    succeeds emit model.mlir --to kir; shows step_0
    succeeds bench model.mlir b.npy w.npy x.npy --seconds 0 --profile
    shows "% +1 +$number +$number  step_0: kernel dot_general.* \[.*dot_general.*\]$"
    succeeds bench model.mlir b.npy w.npy x.npy --seconds 0 --profile --json
    shows '"scratch_bytes": [0-9]+, "profile": \[$'; shows "\"calls\": 1, \"seconds\": $number\}\]\}$"
    # shellcheck disable=SC2016 # the inner shell's own process becomes the command
    exits 0 sh -c 'echo $$ >process; exec "$0" run model.mlir b.npy w.npy x.npy --perf-map' "$tenzr"
    mv "/tmp/perf-$(cat process).map" out; shows '^[0-9a-f]+ [0-9a-f]+ tenzr step_0: kernel dot_general'
    # shellcheck disable=SC2016
    exits 0 sh -c 'echo $$ >process; exec "$0" run names.mlir w.npy --perf-map' "$tenzr"
    mv "/tmp/perf-$(cat process).map" out; shows 'kernel neg'
    ! grep -Evq '^[0-9a-f]+ [0-9a-f]+ tenzr [a-z0-9_:;,() ]+$' out || give_up "a line for each function"
    succeeds bench names.mlir w.npy --seconds 0 --profile --json; mv out names.json
    if command -v python3 >/dev/null; then
        exits 0 python3 -m json.tool names.json; shows '"ops": "neg"'
    fi
fi

if [ -n "$example" ]; then
    exits 0 "$example" model.mlir named.safetensors 3 5; prints 13.5000
    exits 1 "$example" model.mlir named.safetensors 3; says 'x has 2 elements, but 1 numbers were given'
    exits 1 "$example" model.mlir bare.safetensors 3 5; says 'no input "w"'
    exits 1 "$example" unknown.mlir named.safetensors 3 5; says 'unknown.mlir:3:8: error: '
fi

#!/bin/sh
# tenzr compile, and the program that --main makes. Usage: compile_test.sh TENZR COMPILER
set -eu
tenzr=$(realpath "$1")
compiler=$2
# shellcheck source=tests/cli/expect.sh
. "$(dirname "$0")/expect.sh"

builds() { exits 0 "$compiler" -std=c11 -O1 -Wall -Wextra -Werror "$1.c" -lm -o "$1"; }
# gives FILE ELEMENT... holds the end of an npy file to these f32 numbers.
gives() {
    file=$1
    shift
    [ "$(tail -c $((4 * $#)) "$file" | od -An -tf4 | xargs)" = "$*" ] || give_up "the elements $* in $file"
}

succeeds run model.mlir --function inputs -o .
mv 0.npy b.npy
mv 1.npy w.npy
mv 2.npy x.npy
mv 3.npy wide.npy
archive named.safetensors params.w params.b

# Usage
misused compile model.mlir; says 'compile needs --output'
misused run model.mlir --main; says 'run does not take --main'
refuses compile model.mlir -o my-model; says 'only letters, digits and underscores'
refuses compile model.mlir -o 2nd; says 'begin with a letter'
for name in main namespace exp free; do
    refuses compile model.mlir -o "$name"; says 'C has a use for it'
done
refuses compile model.mlir -o tz_host; says 'its prefix'
refuses compile model.mlir -o model --isa sse; says 'no ISA "sse"'
refuses compile model.mlir -o model --bake params; says '"params.b" needs a file'
refuses compile model.mlir named.safetensors -o model --bake 7; says '--bake: "7" is not the position'
refuses compile model.mlir -o model.mlir/model; says 'Not a directory'
refuses compile checks.mlir -o checked; says 'check: it cannot be compiled ahead of time'
[ ! -e checked.h ] || give_up "no file"

# The header
succeeds compile model.mlir -o made/execute --main --threads 3
exits 0 cat made/execute.h
shows '^#define EXECUTE_INPUTS 3$'; shows '^/\* "params.w": f32\[2\] \*/$'; shows '^#define EXECUTE_INPUT_1_BYTES 8$'
shows '^#define EXECUTE_OUTPUT_0_DONOR \(-1\)$'; shows '^#define EXECUTE_THREADS 3$'
exits 0 "$compiler" -fsyntax-only -pedantic -Werror -x c++ made/execute.h
exits 1 "$compiler" -fsyntax-only -ffast-math made/execute.c; says 'would change the results'
exits 1 "$compiler" -fsyntax-only -ffinite-math-only made/execute.c; says 'would change the results'

# Names that the file has other uses for
for name in size f32 i run; do
    succeeds compile model.mlir --main -o "$name"
    exits 0 "$compiler" -Wall -Werror -fsyntax-only "$name.c"
done

# The program, whose name is also one of its own functions'
builds made/execute
exits 0 made/execute b.npy w.npy x.npy -o new/folder; gives new/folder/0.npy 13.5
exits 0 made/execute -o . x=x.npy b.npy params.w=w.npy; gives 0.npy 13.5
succeeds run model.mlir 0.npy w.npy x.npy; prints 'result: f32[]' 26.5
exits 2 made/execute b.npy w.npy x.npy; says usage
exits 2 made/execute b.npy w.npy x.npy -o; says usage
exits 1 made/execute b.npy w.npy -o .; says 'the input "x", f32[2], is missing'
exits 1 made/execute b.npy w.npy x.npy x.npy -o .; says 'too many inputs'
exits 1 made/execute x=x.npy x=x.npy -o .; says 'already been given'
exits 1 made/execute w.npy b.npy x.npy -o .; says '"params.b" should be f32[]'
exits 1 made/execute b.npy w.npy wide.npy -o .; says "'<f8'"
exits 1 made/execute named.safetensors x.npy -o .; says 'reads no archives'
exits 1 made/execute b.npy w.npy absent.npy -o .; says 'cannot open absent.npy'
exits 1 made/execute b.npy w.npy x.npy -o model.mlir; says 'cannot write model.mlir/0.npy'
head -c 130 x.npy >short.npy
exits 1 made/execute b.npy w.npy short.npy -o .; says 'cut short'

# Baked weights and a gradient, tuned for another CPU
succeeds compile model.mlir named.safetensors --bake params --grad x --isa avx512 --main -o slope
builds slope
exits 0 ./slope x.npy -o .; gives 0.npy 13.5; gives 1.npy 1 2

# A name stays text
succeeds compile pair.mlir --function layers --main -o odd
exits 0 "$compiler" -std=c11 -Wall -Werror -fsyntax-only odd.c odd.h
program=$(printf 'a*\n#error "??.mlir')
cp names.mlir "$program"
succeeds compile "$program" --main -o names; builds names
exits 0 "$compiler" -std=c11 -Wall -Werror -fsyntax-only names.h
exits 0 ./names "$(printf '*/ ??/\n#error \33\377"]; injected; // \\N &lt; %%n,\134')=w.npy" -o results/inner
gives results/inner/0.npy -1 -2
[ "$(find results -type f | wc -l)" -eq 2 ] || give_up "numbered files"
refuses compile names.mlir w.npy --bake 0 -o names; says 'cannot stand in a list'

# Any byte but zero is true
cat >flags.mlir <<'END'
func.func @main(%x: tensor<2xi1>) -> tensor<2xf32> {
  %0 = stablehlo.convert %x : (tensor<2xi1>) -> tensor<2xf32>
  return %0 : tensor<2xf32>
}
END
printf '\223NUMPY\1\0\100\0%-64s\0\376' "{'descr':'|b1','fortran_order':False,'shape':(2,)}" >flags.npy
succeeds compile flags.mlir --main -o flags; builds flags
exits 0 ./flags flags.npy -o .; gives 0.npy 0 1

#!/bin/sh
# The command on Toy programs. Usage: toy_test.sh TENZR COMPILER
set -eu
tenzr=$(realpath "$1")
compiler=$2
examples=$(realpath "$(dirname "$0")/../../examples/toy")
# shellcheck source=tests/cli/expect.sh
. "$(dirname "$0")/expect.sh"

same_as() { cmp -s "$1" out || give_up "the text of $1"; }
builds() { exits 0 "$compiler" -std=c11 -O1 -Wall -Wextra -Werror "$1.c" -lm -o "$1"; }

cat >rows.toy <<'END'
def main() {
  print(1.5);
  print([0, 1, -1] / 0);
  print([[[1, 2]], [[3, 4e6]]]);
  return 7;
}
END
succeeds run rows.toy; prints '1.500000 ' 'nan inf -inf ' '1.000000 2.000000 ' '3.000000 4000000.000000 ' 'result: f64[]' 7
succeeds run rows.toy -o all; cp out rows.out
[ "$(echo all/*)" = "all/0.npy all/1.npy all/2.npy all/3.npy" ] || give_up "the result and three prints"
succeeds compile rows.toy --main -o rows; builds rows
exits 0 ./rows -o built; same_as rows.out
exits 2 ./rows; says usage

# Inputs keep the regression from being folded while it is compiled.
cat >data.toy <<'END'
def main() { return {[[1, 0], [0, 1], [-1, 1], [1, -2]], [2.5, -2.5, -4.5, 8.5]}; }
END
succeeds run data.toy -o .
cp "$examples/regression.toy" .
succeeds run regression.toy; shows '^1\.99[0-9]* -3\.00[0-9]* $'; shows '^0\.50[0-9]* $'
cp out folded.out
cat >>regression.toy <<'END'
def show(x, y) { Model model = fit(x, y); print(model.w); print(model.b); }
END
fit="regression.toy --function show y=1.npy 0.npy"
# shellcheck disable=SC2086
{
    succeeds run $fit --no-fallback; same_as folded.out
    succeeds run $fit --backend reference; same_as folded.out
    succeeds compile $fit --main -o fit; builds fit
    exits 0 ./fit 0.npy 1.npy; same_as folded.out
    for stage in stablehlo toy "toy --opt"; do
        succeeds emit $fit --to $stage; mv out again.mlir
        [ "$stage" = stablehlo ] && entry=main || entry=show
        succeeds run again.mlir --function $entry 0.npy 1.npy; same_as folded.out
    done
    succeeds bench $fit --seconds 0; shows '^run '
}

cat >loss.toy <<'END'
def main(x, y) { print(sum(y)); return sum(x * x); }
END
succeeds run loss.toy 1.npy 1.npy --grad x; prints '4.000000 ' 'result: f64[]' 105 'grad.x: f64[4]' '[5, -5, -9, 17]'
refuses run loss.toy; says '0: x, f64[*]'
refuses run loss.toy z=1.npy; says 'no input "z"'
! grep -q JAX err || give_up "no word of JAX"
succeeds run model.mlir --function inputs -o single
refuses run loss.toy single/0.npy 1.npy; says 'should be f64[*]'; says '.astype("float64")'
refuses emit loss.toy --to txpr; says 'every size known'
succeeds emit loss.toy --to toy --opt; shows '@main\(%arg0: tensor<\*xf64>'

: >empty.toy
refuses run empty.toy; says 'empty.toy:1:1: error: the program has no function main'
succeeds emit empty.toy --to ast; prints '  Module:'
refuses emit absent.toy --to ast; says 'cannot open absent.toy'
refuses emit model.mlir --to ast; says 'only a Toy program'
refuses test rows.toy; shows 'no check to run'
misused emit rows.toy --to txpr --opt; says '--opt goes with --to toy'
misused emit loss.toy --to toy --grad 0; says 'cannot show it'

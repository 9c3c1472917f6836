#!/bin/sh
# The ops in a program, and in the command. The figures are JAX's, which differentiated Newton's method itself.
set -eu
built=$(dirname "$(realpath "$1")")
orbit=$(realpath "$(dirname "$0")/../../examples/custom_op/orbit.mlir")
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cd "$folder"

"$built/custom_op" | tr -s ' ' >printed
diff - printed <<END
mish 0.37525 0.86510 1.94396
grad(mish) 0.88642 1.04904 1.06932
grad(grad(mish)) 0.46805 0.18469 -0.05772
digamma -1.96351 -0.57722 0.42278
grad(digamma) 4.93480 1.64493 0.64493
grad(grad(digamma)) -16.82880 -2.40411 -0.40411
kepler 0.88786 1.49870 2.35424
grad(kepler) 1.46100 1.03736 0.73917
grad(grad(kepler)) -1.20955 -0.55671 -0.14307
END

# says PATTERN WORD... runs the command, and looks in all that it writes.
says() {
    pattern=$1
    shift
    "$built/tenzr" "$@" 2>&1 | tr '\n' ' ' >printed
    grep -Eq -- "$pattern" printed || { echo "expected $pattern, but got:"; cat printed; exit 1; }
}

cp "$built/ops.so" .
says 'error: .*kepler' run "$orbit"
says ' 0\.9639836' run "$orbit" --load ops.so
says ' digamma +unary +chlo\.digamma' --load "$built/ops.so" ops
says 'cannot open shared object' ops --load absent.so
cp ops.so again.so
says 'again.so: .*mish' ops --load ops.so --load again.so

"$built/tenzr" run "$orbit" --function start -o . --load ops.so
"$built/tenzr" emit "$orbit" --function distance --grad 0,1 --to stablehlo --load ops.so >gradient.mlir
says ' 0\.9639836.* 0\.5173336.* 0\.4439569' run gradient.mlir 0.npy 1.npy --load ops.so
says 'kepler: an eccentricity of 1 is not' run gradient.mlir 0.npy 0.npy --load ops.so

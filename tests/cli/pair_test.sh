#!/bin/sh
# Two models that are compiled ahead of time link into one program, with libm alone and no heap.
# Usage: pair_test.sh TENZR COMPILER [ISA [RUNNER...]]
set -eu
tenzr=$(realpath "$1")
compiler=$2
isa=${3:+--isa=$3}
shift $(($# < 3 ? 2 : 3))
host=$(realpath "$(dirname "$0")/pair_host.h")
# shellcheck source=tests/cli/expect.sh
. "$(dirname "$0")/expect.sh"

succeeds run pair.mlir --function ramp -o given
succeeds run pair.mlir --function layers given/0.npy given/1.npy -o between
succeeds run pair.mlir --function spectrum between/0.npy -o expected
succeeds compile pair.mlir --function layers given/0.npy given/1.npy --bake 1 -o layers ${isa:+"$isa"}
succeeds compile pair.mlir --function spectrum -o spectrum ${isa:+"$isa"}

exits 0 "$compiler" -O2 -Wall -Wextra -Werror -c layers.c spectrum.c
exits 0 nm --extern-only layers.o spectrum.o
[ "$(grep -c ' [A-TV-Z] ' out)" -eq 2 ] || give_up "no global name but the two entry points"
! grep -Eq 'alloc|free|tz_|pthread' out || give_up "no heap and no library"
exits 0 "$compiler" -O2 -I. -static -pthread layers.o spectrum.o -x c "$host" -lm -o both
exits 0 "$@" ./both given/0.npy expected/0.npy
cat out

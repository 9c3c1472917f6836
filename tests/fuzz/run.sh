#!/bin/sh
# Usage: tests/fuzz/run.sh SECONDS [stablehlo|toy|npy|safetensors]...
# Builds the fuzzers in $BUILD, seeds them from the tests, and runs each for SECONDS, going on after a finding.
# Corpora, logs and findings stay in $BUILD, and a later run goes on from them. It fails if there is a finding.
set -eu
cd "$(dirname "$0")/../.."
seconds=$1
shift
[ $# -gt 0 ] || set -- stablehlo toy npy safetensors
build=${BUILD:-build/fuzz}

compile() {
    cmake --build "$build" --parallel "${JOBS:-$(nproc)}" --target "$@" >"$build/build.log" 2>&1 ||
        { cat "$build/build.log" && exit 1; }
}

make_seeds() {
    compile seeds
    cp tests/cli/*.mlir tests/jax/*.mlir "$build/seeds"
    for file in "$build"/seeds/*.mlir; do
        mv "$file" "${file%.mlir}.stablehlo"
    done
    # One function is a better seed than all of them.
    awk -v folder="$build/seeds" '/^func.func @/ { count++ } { print >(folder "/ops_" count + 0 ".stablehlo") }' \
        tests/stablehlo/ops.mlir
    touch "$build/seeds/complete"
}

# The words of a language are the short strings in the code that reads it.
dictionary() {
    case $1 in
    stablehlo) set -- src/mlir src/stablehlo src/txpr/op_table.c ;;
    toy) set -- src/toy src/txpr/op_table.c ;;
    *) set -- src/io ;;
    esac
    grep -rhoE '"[A-Za-z_!#][A-Za-z0-9_.]{1,40}"' "$@" | grep -v '\.h"' | sort -u
    printf '"%s"\n' 0 -1 17 65536 2147483648 4294967296 281474976710656 9223372036854775807 -9223372036854775808
}

fuzz() {
    folder=$build/$1
    mkdir -p "$folder/corpus" "$folder/findings"
    cp "$build"/seeds/*."$1" "$folder/corpus"
    dictionary "$1" >"$folder/dictionary"
    : >"$folder/log"
    end=$(($(date +%s) + seconds))
    while left=$((end - $(date +%s))) && [ "$left" -gt 0 ]; do
        "$build/tests/fuzz/$1_fuzzer" "$folder/corpus" -dict="$folder/dictionary" -max_total_time="$left" -max_len=8192 \
            -timeout=60 -entropic_scale_per_exec_time=1 -mutate_depth=3 \
            -artifact_prefix="$folder/findings/" -print_final_stats=1 >>"$folder/log" 2>&1 || true
    done
    runs=$(awk '/^stat::number_of_executed_units/ { sum += $2 } END { print sum + 0 }' "$folder/log")
    findings=$(find "$folder/findings" -type f ! -name 'slow-*' | wc -l)
    echo "$1: $runs runs, $findings findings in $folder/findings"
    [ "$runs" -gt 0 ] && [ "$findings" -eq 0 ] || status=1
}

tools/install-packages clang libclang-rt-dev llvm g++ binutils cmake libjansson-dev libzip-dev libcmocka-dev liblapack3
cmake -S . -B "$build" -DCMAKE_C_COMPILER=clang -DCMAKE_BUILD_TYPE=Checked -DTENZR_FUZZ=ON -DTENZR_TESTS=ON \
    -DTENZR_SANITIZE=address,undefined >/dev/null
[ -f "$build/seeds/complete" ] || make_seeds
status=0
for name in "$@"; do
    compile "${name}_fuzzer"
    fuzz "$name"
done
exit $status

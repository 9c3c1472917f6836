#!/bin/sh
# Runs StableHLO's own test files on each back end and each ISA that this machine has.
# Usage: upstream.sh TENZR ARCHIVE [EMULATOR...], where the archive holds stablehlo-tests/{jax,spec,accuracy}.
set -eu
tenzr=$(realpath "$1")
excused=$(grep -o '^[^# ][^ ]*' "$(dirname "$0")/upstream_rounding.txt")
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
tar -xf "$2" -C "$folder" --strip-components 1
shift 2
cd "$folder"

ls jax/*.mlir spec/*.mlir >all
grep -L 'complex<' accuracy/*.mlir >>all
grep -vxF "$excused" all >compiled
# Code must be generated for bool, and for reals and integers of 32 and 64 bits.
xargs grep -LE '[<x]([su]?i(8|16)|b?f16|complex)[<>]' <compiled >generated
grep -vxFf generated compiled >others

status=0
run() {
    list=$1
    options=$2
    shift 2
    echo "Upstream files ($list): $options"
    # shellcheck disable=SC2086
    xargs "$@" "$tenzr" test $options <"$list" || status=1
}

run all "--backend reference" "$@"
printf 'Left out below, for the reasons in upstream_rounding.txt:\n%s\n' "$excused"
for isa in avx512 avx2 neon; do
    if "$@" "$tenzr" ops --isa $isa >/dev/null 2>&1; then
        run generated "--isa $isa --no-fallback" "$@"
        run others "--isa $isa" "$@"
    else
        echo "Skipping $isa, which this machine lacks"
    fi
done
exit $status

#!/bin/sh
# Holds the headers, the exported symbols and the command to released.txt, from which no line may ever go.
# Usage: interface_test.sh LIBTENZR.so TENZR
set -eu
export LC_ALL=C
here=$(dirname "$0")
root=$here/../..
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT

# lacks WHAT LIST OTHER fails if a line of LIST is not in OTHER.
lacks() {
    ! grep -Fxvf "$3" "$2" >"$folder/missing" || { echo "$1:"; cat "$folder/missing"; exit 1; }
}

{
    awk -f "$here/declarations.awk" "$root"/include/tenzr/*.h
    grep -ho '^#define TZ_[A-Z_]*' "$root"/include/tenzr/*.h | sort -u
    "$2" --help | grep -Eo -- '^  [a-z]+|--[a-z-]+' | sed 's/^ */tenzr /' | sort -u
} >"$folder/now"
lacks "These were released, and are gone or changed" "$here/released.txt" "$folder/now"
lacks "These are new, so add them to released.txt" "$folder/now" "$here/released.txt"

sed -n 's/^TZ_API [^(]*\(tz_[a-z0-9_]*\)(.*/\1/p' "$here/released.txt" >"$folder/functions"
grep -v '^tz_mpi_' "$folder/functions" >"$folder/wanted"
nm --dynamic --defined-only --format=just-symbols "$1" >"$folder/exported"
lacks "The library no longer exports" "$folder/wanted" "$folder/exported"
lacks "The library exports what no header declares" "$folder/exported" "$folder/wanted"

grep -o 'tz_[a-z0-9_]*' "$root/docs/api.md" >"$folder/documented"
lacks "docs/api.md leaves out" "$folder/functions" "$folder/documented"

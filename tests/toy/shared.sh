#!/bin/sh
# Runs each NAME.toy of a folder. It must print NAME.out, or else fail on the line that has "# error".
# Usage: shared.sh TENZR FOLDER
set -eu
tenzr=$(realpath "$1")
programs=$(realpath "$2")
# shellcheck source=tests/cli/expect.sh
. "$(dirname "$0")/../cli/expect.sh"

for program in "$programs"/*.toy; do
    for backend in cpu reference; do
        if [ -f "${program%.toy}.out" ]; then
            succeeds run "$program" --backend $backend
            cmp -s "${program%.toy}.out" out || give_up "the text of its .out file"
        else
            refuses run "$program" --backend $backend
            says "$program:$(grep -n '# error' "$program" | cut -d: -f1):"
        fi
    done
    echo "${program##*/} passed"
done

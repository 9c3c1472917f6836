#!/bin/sh
# The example's whole run on the real data. train_fashion_test.sh tries the reader that the two share.
set -eu
program=$1
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT

if "$program" "$folder" 2>"$folder/log"; then
    echo "it trained on an empty folder"
    exit 1
fi
grep "cannot open $folder/train-images-idx3-ubyte.gz" "$folder/log"

"$program" >"$folder/log"
cat "$folder/log"
tail -n 1 "$folder/log" | grep -Eq '^test accuracy: 0\.9[0-9]{3}$'

#!/bin/sh
# The example, as a user meets it: on the real data, and on folders that are not what it needs.
set -eu
program=$1
dataset=/usr/share/datasets/fashion-mnist
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT

refuses() {
    if "$program" "$folder" >"$folder/log" 2>&1 || ! grep -q "$1" "$folder/log"; then
        echo "expected the error \"$1\", but got:"
        cat "$folder/log"
        exit 1
    fi
}

refuses "cannot open $folder/train-images-idx3-ubyte.gz"

echo "<html>Not found</html>" >"$folder/train-images-idx3-ubyte.gz"
refuses "not an IDX file of 28x28 images"

head -c 100000 "$dataset/train-images-idx3-ubyte.gz" >"$folder/train-images-idx3-ubyte.gz"
refuses "damaged, or not as long as its header says"

cp "$dataset"/*.gz "$folder"
cp "$dataset/t10k-labels-idx1-ubyte.gz" "$folder/train-labels-idx1-ubyte.gz"
refuses "one label for each image"

# Browsers often unpack what they download.
cp "$dataset/train-labels-idx1-ubyte.gz" "$folder"
gunzip "$folder"/t10k-*.gz
"$program" "$folder" | tee "$folder/log"
tail -n 1 "$folder/log" | grep -Eq '^test accuracy: 0\.8[789][0-9]{2}$'
[ "$(grep -c '^compiled "step"' "$folder/log")" -eq 1 ]

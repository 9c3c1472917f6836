# What the tests of the command share. It moves to a new folder, which has copies of the programs here.
# shellcheck shell=sh disable=SC2154 # each test sets $tenzr
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cp "$(dirname "$0")"/../cli/*.mlir "$folder"
cd "$folder" || exit

give_up() {
    printf '%s: expected %s, but got:\n' "$called" "$1"
    cat out err
    exit 1
}

# exits STATUS COMMAND... runs it. The functions after it look at what it wrote.
exits() {
    wanted=$1
    shift
    called=$*
    status=0
    "$@" >out 2>err || status=$?
    [ $status -eq "$wanted" ] || give_up "status $wanted, not $status"
    ! grep -q Sanitizer err || give_up "no report from a sanitizer"
}

succeeds() { exits 0 "$tenzr" "$@"; }
refuses() { exits 1 "$tenzr" "$@"; }
misused() { exits 2 "$tenzr" "$@"; }
prints() { printf '%s\n' "$@" | cmp -s - out || give_up "the lines: $*"; }
shows() { grep -Eq -- "$1" out || give_up "the pattern: $1"; }
says() { grep -Fq -- "$1" err || give_up "the message: $1"; }

# archive FILE NAME NAME writes safetensors with the f32 arrays [1, 2] and 0.5.
archive() {
    printf '\0\1\0\0\0\0\0\0%-256s\0\0\200\77\0\0\0\100\0\0\0\77' "{
        \"$2\": {\"dtype\": \"F32\", \"shape\": [2], \"data_offsets\": [0, 8]},
        \"$3\": {\"dtype\": \"F32\", \"shape\": [], \"data_offsets\": [8, 12]}}" >"$1"
}

#!/bin/sh
# The example learns, resumes bit for bit, reads text however it was saved, and says what it cannot use.
set -eu
program=$(realpath "$1")
text=/usr/share/common-licenses/GPL-3
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cd "$folder"

refuses() {
    message=$1
    shift
    if "$program" "$@" >log 2>&1 || ! grep -q "$message" log; then
        echo "expected the error \"$message\", but got:"
        cat log
        exit 1
    fi
}

# Guessing from the characters' frequencies in this text gives a loss of 3.17.
"$program" $text straight 120 >straight.log
cat straight.log
awk '$1 == "step" { loss[$2] = $4 } END { exit !(loss["1/120"] > 4 && loss["120/120"] > 0 && loss["120/120"] < 2.6) }' straight.log

"$program" $text resumed 37 >log
if cmp -s straight resumed; then exit 1; fi
"$program" $text resumed 120 >resumed.log
cmp straight resumed
[ "$(grep -c '^step ' resumed.log)" -eq 2 ]
[ "$(grep -v '^step ' straight.log)" = "$(grep -v '^step ' resumed.log)" ]

# A finished run only writes its sample.
"$program" $text resumed 120 >log
[ "$(cat log)" = "$(grep -v '^step ' straight.log)" ]
cmp straight resumed

yes 'Déjà vu, 再见 🙂' | head -n 20 >clean.txt
{ printf '\357\273\277' && sed 's/$/\r/' clean.txt; } >windows.txt
tr '\n' '\r' <clean.txt >old_mac.txt
for name in clean windows old_mac; do
    LC_ALL=C "$program" $name.txt $name 2 >$name.log
    cmp clean $name
done
iconv -f UTF-8 -t UTF-8 clean.log | grep -q '🙂'

iconv -f UTF-8 -t UTF-16 clean.txt >wide.txt
refuses "wide.txt: .*UTF-16.*save it as UTF-8" wide.txt new
printf 'D\351j\340 vu' >latin.txt
refuses "latin.txt: its encoding is not UTF-8" latin.txt new
: >empty.txt
refuses "empty.txt: it is empty" empty.txt new
head -c 64 $text >short.txt
refuses "short.txt: it is too short.* 65 characters" short.txt new
printf '\357\273\277' >mark.txt
refuses "mark.txt: it is too short" mark.txt new
refuses "missing.txt: No such file" missing.txt new
refuses "Is a directory" . new
refuses 'STEPS is "1e3"' $text new 1e3
refuses "usage: " $text
[ ! -e new ]

refuses "clean was trained on another text" $text clean
refuses "missing/new" $text missing/new
head -c 5000 straight >torn
refuses "torn.*cut short" $text torn
refuses "clean.txt" $text clean.txt
yes 'Déjà vu, 再见 🙂' | head -n 20 | cmp - clean.txt
LC_ALL=C sed 's/"position"/"Position"/' straight >renamed
refuses 'renamed.*"position" is missing' $text renamed

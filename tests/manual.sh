#!/bin/sh
# Follows a page of the manual in a new folder. A block that begins ```LANGUAGE FILE is saved as that file. In a
# ```console block, each "$ command" must succeed and print what follows it, where "..." stands for any text.
# Usage: manual.sh BUILD PAGE
set -eu
build=$(realpath "$1")
page=$(realpath "$2")
root=$(realpath "$(dirname "$0")/..")
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cd "$folder"
ln -s "$build" build
ln -s "$root/include" "$root/examples" .
PATH=$build:$PATH

mkdir .steps
awk '
    /^```/ { in_console = $0 == "```console"; file = $2; next }
    in_console && /^\$ / { step = sprintf(".steps/%03d", ++count); file = step ".shown"
                           print substr($0, 3) >(step ".sh"); printf "" >file; next }
    file { print >file }
' "$page"

for step in .steps/*.sh; do
    sh -e "$step" >.printed || { echo "Failed: $(cat "$step")"; exit 1; }
    pattern=$(sed 's/[][*?\\]/\\&/g; s/\.\.\./*/g' "${step%.sh}.shown")
    # shellcheck disable=SC2254 # it is meant as a pattern
    case $(sed 's/ *$//' .printed) in
    $pattern) ;;
    *)
        printf '%s printed:\n%s\nbut the page shows:\n%s\n' "$(cat "$step")" "$(cat .printed)" "$(cat "${step%.sh}.shown")"
        exit 1
        ;;
    esac
done

#!/bin/sh
# Follows a page of the manual in a new folder, as if Tenzr were installed. A block that begins ```LANGUAGE FILE
# is added to that file. In a ```console block, each "$ command" must succeed and print what follows it, where
# "..." stands for any text. `cc` is the compiler given, with its flags.
# Usage: manual.sh BUILD PAGE [COMPILER [FLAG...]]
set -eu
build=$(realpath "$1")
page=$(realpath "$2")
root=$(realpath "$(dirname "$0")/..")
compiler=$(command -v "${3:-cc}")
shift $(($# < 3 ? $# : 3))
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cd "$folder"

mkdir .steps .bin
ln -s "$build" build
ln -s "$root/include" "$root/examples" .
printf '#!/bin/sh\nexec "%s" -Wall -Werror %s "$@"\n' "$compiler" "$*" >.bin/cc
chmod +x .bin/cc
export PATH="$folder/.bin:$build:$PATH" CPATH="$root/include" LIBRARY_PATH="$build" LD_LIBRARY_PATH="$build"

awk '
    /^```(c|cpp|python|toy|cmake)$/ { print FILENAME ":" FNR ": this code names no file, so it is never run"; exit 1 }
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

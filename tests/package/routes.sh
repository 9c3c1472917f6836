#!/bin/sh
# Builds and runs programs outside the checkout, by each route in docs/install.md and with that page's snippets.
# Usage: routes.sh BUILD, after `make package`
set -eu
build=$(realpath "$1")
here=$(realpath "$(dirname "$0")")
root=$(realpath "$here/../..")
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
version=$(sed -n 's/^#define TZ_VERSION_[A-Z]* //p' "$root/include/tenzr/version.h" | paste -sd .)
soname=libtenzr.so.${version%%.*}
unset CFLAGS CXXFLAGS CMAKE_BUILD_TYPE DESTDIR LD_LIBRARY_PATH MAKEFLAGS PKG_CONFIG_PATH

fail() {
    echo "$*"
    exit 1
}

# Runs a function in a folder of its own, and shows what it printed only if it fails.
check() {
    mkdir "$folder/$1"
    cp "$here"/*.c "$here"/*.cpp "$folder/$1"
    set +e # a condition would turn -e off inside the function too
    (set -ex; cd "$folder/$1"; "$1") >"$folder/log" 2>&1
    status=$?
    set -e
    [ $status -eq 0 ] || fail "$(cat "$folder/log"; echo "FAIL $1")"
    echo "ok $1"
}

# snippet HEADING: the first block under that heading of the manual's page
snippet() {
    awk -v heading="## $1" '
        $0 == heading { is_under = 1 }
        is_under && /^```/ { if (is_inside) exit; is_inside = 1; next }
        is_inside
        END { exit !is_inside }
    ' "$root/docs/install.md"
}

# write_project HEADING [EDIT]: that snippet as CMakeLists.txt, after a sed script
write_project() {
    snippet "$1" >original
    sed "${2:-}" original >CMakeLists.txt
}
to_static='s/tenzr::tenzr/tenzr::static/; s/REQUIRED/& COMPONENTS static/'
to_mpi='s/tenzr::tenzr/tenzr::mpi &/; s/REQUIRED/& COMPONENTS mpi/; s/train\.c/replica.c/'
to_cxx='s/LANGUAGES C/&XX/; s/train\.c/gradient.cpp/'
no_libraries="-DCMAKE_FIND_ROOT_PATH=$folder/nothing -DCMAKE_FIND_ROOT_PATH_MODE_LIBRARY=ONLY"

build_and_run() {
    cmake -S . -B out "$@"
    cmake --build out --parallel "${JOBS:-2}"
    out/train
}

# refused REASON OPTION...
refused() {
    reason=$1
    shift
    if cmake -S . -B out "$@" 2>errors; then fail "It was accepted"; fi
    grep "$reason" errors
}

# lacks PATTERN FILE...
lacks() {
    status=0
    grep -r "$@" || status=$?
    [ $status -eq 1 ]
}

dynamic_section() {
    readelf --dynamic "$1" >dynamic
}

is_linked_shared() {
    dynamic_section "$1"
    grep -F "[$soname]" dynamic
}

is_linked_statically() {
    dynamic_section "$1"
    lacks libtenzr dynamic
}

# Sets $prefix and $libraries, and points pkg-config at nothing else.
use_prefix() {
    prefix=$1
    libraries=$(dirname "$(find "$prefix" -name "$soname")")
    export CMAKE_PREFIX_PATH="$prefix" PKG_CONFIG_LIBDIR="$libraries/pkgconfig"
}

installed_files() {
    [ "$("$prefix/bin/tenzr" --version)" = "tenzr $version" ]
    [ "$(pkg-config --modversion tenzr)" = "$version" ]
    [ "$(realpath "$libraries/libtenzr.so")" = "$(realpath "$libraries")/libtenzr.so.$version" ]
    diff -r "$root/include" "$prefix/include"
    diff -r "$root/docs" "$prefix/share/doc/tenzr/docs"
    cmp "$root/LICENSE" "$prefix/share/doc/tenzr/LICENSE"
    lacks -F -e "$root/" -e "$build/" -e "$folder" -e /usr/ "$libraries/cmake" "$libraries/pkgconfig"
}

small_and_without_cxx() {
    strip -o stripped.so "$libraries/$soname"
    [ "$(wc -c <stripped.so)" -lt 2000000 ]
    ldd stripped.so >loaded
    lacks -E 'lib(stdc|c)\+\+' loaded
}

only_public_names() {
    nm --defined-only --extern-only "$libraries/libtenzr.a" | awk 'NF == 3 { print $3 }' | sort >static
    nm --defined-only --dynamic "$libraries/$soname" | awk '{ print $3 }' | sort >shared
    grep -x tz_add static
    lacks -v '^tz_' static
    diff static shared
}

each_header_alone() {
    for header in "$prefix"/include/tenzr/*.h; do
        echo "#include <tenzr/${header##*/}>" >"alone_${header##*/}"
    done
    set -- -Wall -Wextra -Wpedantic -Werror -fsyntax-only -I"$prefix/include" alone_*
    cc -x c -std=c11 "$@"
    c++ -x c++ -std=c++11 "$@"
    c++ -x c++ -std=c++20 "$@"
}

# shellcheck disable=SC2086 # two options
find_package_shared() {
    write_project find_package
    build_and_run $no_libraries
    is_linked_shared out/train
    lacks -E 'jansson|zip' "$libraries"/cmake/tenzr/tenzrTargets.cmake
}

find_package_static() {
    write_project find_package "$to_static"
    build_and_run
    is_linked_statically out/train
}

# shellcheck disable=SC2086 # two options
find_package_refusals() {
    write_project find_package "$to_static"
    refused '"static" is missing' $no_libraries
    write_project find_package "s/tenzr [0-9.]* REQUIRED/tenzr $((${version%%.*} + 1)) REQUIRED/"
    refused "version: $version"
}

find_package_from_cxx() {
    write_project find_package "$to_cxx"
    build_and_run -DCMAKE_CXX_STANDARD=11 -DCMAKE_CXX_FLAGS='-Wall -Wextra -Wpedantic -Werror'
}

pkg_config() {
    snippet pkg-config >commands
    sh -e commands
    is_linked_shared train
    LD_LIBRARY_PATH=$libraries ./train
    is_linked_statically train_static
    ./train_static
}

with_mpi() {
    write_project find_package "$to_mpi"
    build_and_run
    # shellcheck disable=SC2046 # several flags
    cc replica.c $(pkg-config --cflags --libs tenzr-mpi) -o replica
    LD_LIBRARY_PATH=$libraries ./replica
}

without_mpi() {
    write_project find_package "$to_mpi"
    refused '"mpi" is missing'
}

python_ctypes() {
    snippet "Python's ctypes" >slope.py
    LD_LIBRARY_PATH=$libraries python3 -I -S slope.py
}

unpacked_prefix_works() {
    use_prefix "$1"
    installed_files
    lacks -lF -e "$root/" -e "$build/" "$prefix/bin" "$libraries"
    pkg_config
    find_package_shared
}

cpack_archive() {
    mkdir unpacked
    tar -xf "$build/packages/tenzr-$version"-*.tar.gz -C unpacked --strip-components=1
    unpacked_prefix_works "$PWD/unpacked"
}

cpack_debian() {
    package=$(echo "$build/packages/tenzr_$version"_*.deb)
    dpkg-deb --field "$package" Depends >depends
    for name in libc6 libjansson libzip; do grep $name depends; done
    lacks -e -dev -e 'libstdc++' depends
    dpkg-deb --raw-extract "$package" unpacked
    grep -r ldconfig unpacked/DEBIAN
    unpacked_prefix_works "$PWD/unpacked/usr"
}

# Commits the working tree as it is to a new repository.
make_repository() (
    export GIT_DIR="$1" GIT_CONFIG_GLOBAL=/dev/null
    git init --quiet --bare --initial-branch=main
    git -C "$root" --work-tree=. add --all
    git -C "$root" --work-tree=. -c user.name=test -c user.email= commit --quiet --message Snapshot
)

write_parent() {
    write_project FetchContent "$@"
    cat "$here/untouched.cmake" >>CMakeLists.txt
}

# The parents share a build folder and turn optimisation off, so that Tenzr is compiled once, and quickly.
fetch_content() {
    unset CMAKE_PREFIX_PATH
    make_repository "$PWD/tenzr.git"
    write_parent
    cmake -S . -B out -DTENZR_URL="file://$PWD/tenzr.git" -DCMAKE_EXPORT_COMPILE_COMMANDS=ON
    grep '"command".* -O2 .*/api/version\.c' out/compile_commands.json
    grep '"command".*/train\.c' out/compile_commands.json >parent_command
    lacks -E ' -(O|D|W|f|std)|/src' parent_command
    build_and_run -DCMAKE_C_FLAGS=-O0 -DFETCHCONTENT_FULLY_DISCONNECTED=ON
    is_linked_shared out/train
    cmake --install out --prefix "$PWD/parent_prefix"
    [ ! -e parent_prefix ]
    write_parent "$to_cxx; $to_static"
    build_and_run
    is_linked_statically out/train
}

cmake --install "$build" --prefix "$folder/installed" >/dev/null
mv "$folder/installed" "$folder/moved"
use_prefix "$folder/moved"

check installed_files
check small_and_without_cxx
check only_public_names
check each_header_alone
check find_package_shared
check find_package_static
check find_package_refusals
check find_package_from_cxx
check pkg_config
if grep -Eiqx 'TENZR_MPI:BOOL=(on|true|yes|1)' "$build/CMakeCache.txt"; then check with_mpi; else check without_mpi; fi
check python_ctypes
check cpack_archive
if command -v dpkg-shlibdeps >/dev/null; then
    check cpack_debian
else
    echo "Skipping the Debian package, which needs Debian's tools"
fi
check fetch_content

#!/bin/sh
# Runs a test on each of Debian's threaded builds of OpenBLAS. They are unpacked in FOLDER, because installing
# one would change the system's LAPACK. Usage: openblas.sh TEST FOLDER
set -eu
program=$(realpath "$1")
mkdir -p "$2"
cd "$2"
unset OMP_NUM_THREADS OPENBLAS_NUM_THREADS

for threading in pthread openmp; do
    if [ ! -d "$threading" ]; then
        apt-get download -qq "libopenblas0-$threading"
        dpkg-deb --extract "libopenblas0-$threading"_*.deb "$threading"
        rm "libopenblas0-$threading"_*.deb
    fi
    echo "OpenBLAS on $threading"
    LD_LIBRARY_PATH=$(realpath "$threading"/usr/lib/*/"openblas-$threading") "$program"
done

#!/bin/sh
# The first energy must be the plain sum over pairs, and energy and momentum must last while bodies merge.
# The watched build ends at once if Tenzr starts a thread or uses any allocator but its host's.
set -eu
energy=$(dirname "$0")/../../examples/particles/energy.mlir
printed=$(OMP_NUM_THREADS=3 OMP_WAIT_POLICY=passive "$1_watched" "$energy")
echo "$printed" | awk '
    function off(a, b) { return a > b ? a - b : b - a }
    function expect(holds, what) { if (!holds) { print "expected " what; failed = 1 } }
    function pair_sum(n,    i, j, r, x, y, z, sum) {
        for (i = 0; i < n; i++) {
            r = sqrt((i + 0.5) / n)
            x[i] = r * cos(i * 2.399963229728653); y[i] = r * sin(i * 2.399963229728653); z[i] = 0.02 * sin(i)
            for (j = 0; j < i; j++)
                sum -= 1 / sqrt((x[i] - x[j]) ^ 2 + (y[i] - y[j]) ^ 2 + (z[i] - z[j]) ^ 2 + 0.01)
        }
        return sum / n / n
    }
    { print }
    /:/ { count[$1] = $2; next }
    NR == 2 { first = $2; potential = $3; total = $4; momentum = $5 }
    NR >= 2 {
        expect(off($4, total) < 1e-5, "the total energy to last")
        expect(off($5, momentum) < 1e-12, "the momentum to last")
        last = $2; fallen = potential - $3
    }
    END {
        expect(off(potential, pair_sum(first)) < 1e-8, "the energy of the pairs")
        expect(fallen > 0.1 && first - last >= 20, "the disc to contract, and bodies to merge")
        expect(count["compilations:"] >= 10 && count["compilations:"] <= first - last + 1, "a compilation for each count")
        expect(count["jobs:"] >= 100, "work on the threads of the host")
        expect(count["allocations:"] > 0 && count["allocations:"] == count["releases:"], "all memory to come back")
        exit failed
    }'

#!/bin/sh
# Each rate starts at least 20% off, and must end within 2%.
set -eu
"$1" | awk '
    { print; for (i = 2; i <= NF; i++) rate[$1, i] = $i }
    function miss(row, i) { return sqrt((rate[row, i] / rate["true", i] - 1) ^ 2) }
    END { for (i = 2; i <= 5; i++) if (!(miss("guess", i) > 0.19 && miss("fitted", i) < 0.02)) exit 1 }'

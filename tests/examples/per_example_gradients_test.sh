#!/bin/sh
set -eu
printed=$("$1")
echo "$printed"
[ "$(echo "$printed" | grep -Ec '^example [0-7]: [0-9]+\.[0-9]{4}$')" -eq 8 ]
echo "$printed" | grep -qx 'the longest gradient is that of example 5'
echo "$printed" | grep -qx "their mean is the batch's gradient, to within 0.00000"

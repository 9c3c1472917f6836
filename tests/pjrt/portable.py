"""Compares JAX with a plugin on each of parity.py's programs. Usage: portable.py PLUGIN.so"""

import sys
import tempfile

import jax
import numpy as np
import parity
from case import Case, Failure
from programs import GROUPS

NEED_LAPACK = {"qr", "svd", "eigh", "eigvals", "lstsq", "expm_sqrtm", "tridiagonal"}
PROGRAMS = {name: program for group in GROUPS.values() for name, program in group.items()}
flags = ["--backend", f"pjrt:{sys.argv[1]}"]

for name in sorted(NEED_LAPACK):
    function, arguments = PROGRAMS[name]
    is_wide = any(leaf.dtype in (np.float64, np.complex128) for leaf in jax.tree.leaves(arguments))
    with tempfile.TemporaryDirectory() as folder, jax.enable_x64(is_wide):
        try:
            Case(function, arguments, folder).check(jax.jit(function), flags)
        except Failure as failure:
            if "a plugin cannot run LAPACK's" not in str(failure):
                raise

sys.argv[1:] = [*flags, *(PROGRAMS.keys() - NEED_LAPACK)]
parity.main(GROUPS)

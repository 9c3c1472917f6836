"""Runs a program with $TENZR, and compares its results with the expected ones."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

import numpy as np

TENZR = os.environ.get("TENZR", "build/tenzr")
TOLERANCES = {1: 0, 2: 2e-2, 4: 1e-4, 8: 1e-11}  # in the 2-norm, by the bytes of a real


def tenzr(*words, **options):
    return subprocess.run([TENZR, *map(str, words)], capture_output=True, text=True, timeout=120, **options)


def noise(dtype, *shapes):
    parts = [np.random.default_rng(i).normal(size=(2, *shape)) for i, shape in enumerate(shapes)]
    return [(re + 1j * im if np.dtype(dtype).kind == "c" else re).astype(dtype) for re, im in parts]


class ProgramTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def save(self, text, arguments):
        """Returns the words that name the program and its inputs."""
        paths = [self.folder / "program.mlir", *(self.folder / f"in{i}.npy" for i in range(len(arguments)))]
        paths[0].write_text(text)
        for path, argument in zip(paths[1:], arguments, strict=True):
            np.save(path, argument)
        return paths

    def assert_agree(self, results, expected):
        for index, (got, want) in enumerate(zip(results, map(np.asarray, expected), strict=True)):
            self.assertEqual((got.dtype, got.shape), (want.dtype, want.shape), f"result {index}")
            exact = ~np.isfinite(want) | (want.dtype.kind not in "fc")
            np.testing.assert_array_equal(got[exact], want[exact], f"result {index}")
            bound = TOLERANCES[want.real.dtype.itemsize] * np.linalg.norm(want[~exact])
            self.assertLessEqual(np.linalg.norm(got[~exact] - want[~exact]), bound, f"result {index}")

    def assert_runs(self, text, arguments, expected, *flags):
        done = tenzr("run", *self.save(text, arguments), "-o", self.folder, *flags)
        self.assertEqual(done.returncode, 0, done.stderr)
        paths = [self.folder / f"{index}.npy" for index in range(len(expected))]
        self.assert_agree([np.load(path) for path in paths], expected)
        for path in paths:
            path.unlink()

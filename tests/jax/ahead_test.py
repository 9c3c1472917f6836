"""Programs that call each library routine, compiled ahead of time and run on npy files, against JAX."""

import subprocess
import unittest

import jax
import jax.numpy as jnp
import jax.scipy.linalg as jsl
import numpy as np
from exports import PROGRAMS
from jax import lax
from linalg_test import definite, dominant, eig, eigh, svd, transforms
from running import ProgramTest, noise, tenzr

jax.config.update("jax_disable_most_optimizations", True)  # compiling is nearly all of the time


def by_a_comparator_of_its_own(text):
    """No list of keys says that a < b where b - a > 0."""
    comparison = "stablehlo.compare LT, %arg1, %arg2, SIGNED"
    assert comparison in text
    gap = "stablehlo.subtract %arg2, %arg1 : tensor<i32>\n%zero = stablehlo.constant dense<0> : tensor<i32>"
    name = text.partition(" = " + comparison)[0].split()[-1]
    return text.replace(
        f"{name} = {comparison}", f"%gap = {gap}\n{name} = stablehlo.compare GT, %gap, %zero, SIGNED"
    )


class Ahead(ProgramTest):
    def check(self, function, arguments, *flags, edit=str, libraries=(), native=True):
        jitted = jax.jit(function, keep_unused=True)
        program, *inputs = self.save(edit(jitted.lower(*arguments).as_text()), arguments)
        stem = self.folder / "product"
        done = tenzr("compile", program, "--main", "-o", stem, *flags)
        self.assertEqual(done.returncode, 0, done.stderr)
        options = [
            "-Og",
            "-Wall",
            "-Wextra",
            "-Werror",
            "-Wno-psabi",
            "-fopenmp",
            *["-march=native"] * native,
        ]
        subprocess.run(["gcc", *options, f"{stem}.c", *libraries, "-lm", "-o", stem], check=True)
        subprocess.run([stem, *inputs, "-o", self.folder], check=True)
        expected = jax.tree.leaves(jitted(*arguments))
        self.assert_agree([np.load(self.folder / f"{i}.npy") for i in range(len(expected))], expected)
        return stem.with_suffix(".c").read_text()

    def test_factorisations_in_several_dtypes(self):
        def factor(*matrices):
            return [
                (jnp.linalg.solve(dominant(a), a[:, :2]), lax.linalg.cholesky(definite(a))) for a in matrices
            ]

        self.check(factor, [noise(dtype, (19, 19))[0] for dtype in (np.float32, np.float64, np.complex64)])

    def test_every_kind_of_fft_with_no_intrinsics(self):
        arguments = noise(np.complex128, (2, 3, 263), (1024,))
        self.check(lambda x, y: (transforms(x), jnp.fft.fft(y)), arguments, "--isa", "avx512", native=False)

    def test_scalar_carries_that_change_places(self):
        def rotate(n, *scalars):
            return lax.fori_loop(0, n, lambda _, c: (c[1], c[2], c[0], c[4], c[3]), scalars)

        self.check(rotate, [np.int32(5), *np.arange(1, 6, dtype=np.float32)], native=False)

    def test_a_long_entry_is_cut_into_parts(self):
        def products(a, x):
            for _ in range(40):
                x = a @ x
            return x

        def repeated(a, x, n):
            return lax.fori_loop(0, n, lambda _, y: jnp.sort(products(a, y)), products(a, x))

        turn = np.roll(np.eye(7, dtype=np.float32), 1, axis=0)
        source = self.check(repeated, [turn, *noise(np.float32, (7, 7)), np.int32(3)], native=False)
        self.assertIn("run_part_", source)

    def test_lapack(self):
        def decompose(a, z):
            return eigh(definite(a), True), eig(a), svd(z), jsl.qr(a)

        arguments = *noise(np.float64, (5, 5)), *noise(np.complex64, (4, 3))
        self.check(decompose, arguments, libraries=["-l:liblapack.so.3"])

    def test_sorts_and_threads(self):
        def order(x, keys):
            return jnp.argsort(x), lax.top_k(x, 3), x @ x.T, PROGRAMS["nested_control"][0](x[0, :4], keys)

        self.check(order, [*noise(np.float32, (90, 300)), np.int32([1, 4, 2])], "--threads", "3")
        keys = np.random.default_rng(0).integers(99, size=(3, 70), dtype=np.int32)
        self.assertIn(".comparator = step", self.check(lax.sort, [keys], edit=by_a_comparator_of_its_own))

    def test_arrays_as_users_save_them(self):
        x, z = np.arange(24, dtype=np.float32).reshape(2, 3, 4), noise(np.complex64, (3, 2))[0]
        self.check(lambda x, z: (x + 1, z), [x, z])
        for position, array in enumerate((np.asfortranarray(x), np.asfortranarray(z).astype(">c8"))):
            with open(self.folder / f"in{position}.npy", "wb") as file:
                np.lib.format.write_array(file, array, version=(2, 0))
        words = [self.folder / name for name in ("product", "in0.npy", "in1.npy")]
        subprocess.run([*words, "-o", self.folder], check=True)
        self.assert_agree([np.load(self.folder / f"{i}.npy") for i in range(2)], [x + 1, z])

    def test_what_only_the_reference_runs_is_refused_by_name(self):
        arguments = noise(np.complex64, (3,))
        paths = self.save(jax.jit(jnp.log).lower(*arguments).as_text(), arguments)
        done = tenzr("compile", *paths, "-o", self.folder / "refused")
        self.assertIn("log: it cannot be compiled ahead of time on c64[3]", done.stderr)


if __name__ == "__main__":
    unittest.main()

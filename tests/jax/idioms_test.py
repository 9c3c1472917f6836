"""JAX's idioms that the CPU back end treats in a way of their own: that it does, and that they stay right."""

import itertools
import unittest
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from linalg_test import definite, dominant
from running import ProgramTest, noise, tenzr

DTYPES = np.float32, np.float64


def for_each(function):
    return lambda *stacks: lax.map(lambda arguments: function(*arguments), stacks)


def gradients(function):
    def pull_back(*arguments):
        result, back = jax.vjp(function, *arguments)
        return back(jnp.cos(jnp.arange(result.size, dtype=result.dtype)).reshape(result.shape))

    return pull_back


class Idioms(ProgramTest):
    def check(self, function, arguments):
        """Returns the plan."""
        jitted = jax.jit(function, keep_unused=True)
        text = jitted.lower(*arguments).as_text()
        expected = jax.tree.leaves(jitted(*arguments))
        for flags in [], ["--isa", "avx2", "--threads", "3"], ["--isa", "neon", "--threads", "3"]:
            if tenzr("ops", *flags).returncode == 0:
                self.assert_runs(text, arguments, expected, "--no-fallback", *flags)
        return tenzr("emit", *self.save(text, arguments), "--to", "plan").stdout

    def assert_native(self, function, *stacks):
        plan = self.check(for_each(function), stacks)
        self.assertIn("native while", plan)
        self.assertNotIn("control while", plan)

    def test_small_factorisations_are_inlined_in_a_loop(self):
        for dtype, size in itertools.product(DTYPES, (1, 2, 3, 5)):
            with self.subTest(dtype=dtype.__name__, size=size):
                a, b, tall = noise(dtype, (12, size, size), (12, size, 2), (12, size + 1, size))
                self.assert_native(lambda a, b: jnp.linalg.solve(dominant(a)[::-1], b), a, b)
                self.assert_native(lambda a: jnp.linalg.cholesky(definite(a)), a)
                self.assert_native(lambda a: (lax.linalg.lu(a), lax.linalg.lu(a.T)), tall)

    def test_inlined_factorisations_of_bad_matrices(self):
        (a,) = noise(np.float32, (12, 3, 3))
        a[::3, :, 1] = 0
        self.assert_native(lambda a: (jnp.linalg.cholesky(a + a.T + 2 * jnp.eye(3)), lax.linalg.lu(a)), a)

    def test_each_kind_of_triangular_solve_is_inlined(self):
        a, b = noise(np.float32, (12, 2, 3, 3), (12, 2, 3, 2))
        for left, lower, transposes, is_unit in itertools.product((False, True), repeat=4):
            kind = {"left_side": left, "lower": lower, "transpose_a": transposes, "unit_diagonal": is_unit}
            with self.subTest(**kind):
                self.assert_native(
                    lambda a, b, kind=kind: lax.linalg.triangular_solve(dominant(a), b, **kind),
                    a,
                    b if left else b.mT,
                )

    def test_the_gradient_of_max_pooling_needs_no_scatter(self):
        (x,) = noise(np.float32, (2, 11, 14, 19))
        windows = [(2, 2), (3, 2), (3, 1), (2, 3), (3, 3)]
        for (size, stride), padding in itertools.product(windows, ("SAME", "VALID")):
            with self.subTest(size=size, stride=stride, padding=padding):
                window = (1, size, size, 1), (1, stride, stride, 1), padding
                pool = gradients(lambda x, window=window: lax.reduce_window(x, -jnp.inf, lax.max, *window))
                self.assertNotIn("scatter", self.check(pool, [x.round()]))  # rounding makes ties

    def test_what_no_window_covers_keeps_its_value(self):
        text = (Path(__file__).parent / "cropped_unpool.mlir").read_text()
        self.assert_runs(text, [np.float32([1, 2, 4, 3, 5, 6])], [np.float32([5, 5, 5, 7, 9, 5, 5, 11])])

    def test_the_gradient_of_a_strided_convolution_multiplies_no_holes(self):
        layouts = {("NHWC", "HWIO", "NHWC"): (2, 13, 10, 5), ("NCHW", "HWIO", "NCHW"): (2, 5, 13, 10)}
        for layout, size, strides in itertools.product(layouts, (1, 3, 4), ((2, 2), (3, 1))):
            with self.subTest(layout=layout, size=size, strides=strides):

                def convolve(x, w, layout=layout, strides=strides):
                    return lax.conv_general_dilated(x, w, strides, "SAME", dimension_numbers=layout)

                plan = self.check(
                    gradients(convolve), noise(np.float32, layouts[layout], (size, size, 5, 18))
                )
                self.assertNotIn("background of pad", plan)

    def test_linear_ops_on_complex_numbers_have_code(self):
        def model(z, w, rows):
            moved = jnp.pad(jnp.concatenate([z, w.conj()])[::-2].T, 1, constant_values=1j)
            updated = lax.dynamic_update_slice(
                z.at[rows].add(w[rows]).at[rows[0]].set(2), w[:2], (rows[1], rows[0])
            )
            filtered = jnp.fft.ifft(jnp.fft.fft(z) * jnp.exp(1j * w.real)).reshape(-1)
            orbit = lax.fori_loop(0, 20, lambda _, x: jnp.where(abs(x) < 2, x * z / 4 + w, x / 3), w)
            return (
                moved,
                updated,
                filtered,
                orbit,
                z @ w.T,
                z[:, :3] @ w[:3],
                z.sum(0),
                w.cumsum(1),
                jnp.convolve(z[0], w[0]),
            )

        for dtype in np.complex64, np.complex128:
            self.check(model, [*noise(dtype, (37, 50), (37, 50)), np.int32([3, 30, 3])])

    def test_a_scan_stacks_complex_results_in_place(self):
        def recur(rate, xs):
            return lax.scan(lambda h, x: (rate * h + x,) * 2, rate, xs)[1]

        rate, xs = noise(np.complex64, (40,), (100, 40))
        self.assertNotIn("copy of 32000", self.check(recur, [rate / 4, xs]).partition("region")[2])

    def test_invariant_work_in_bands_is_done_in_order(self):
        def packs_its_own_result(a, b, c):
            return lax.fori_loop(0, 9, lambda _, c: c / 2 + a @ jnp.tanh(b).mT, c)

        def shares_a_band_with_a_carry(a, b):
            def step(_, carry):
                t = jnp.tanh(a)
                o = jnp.cumsum(b + t.sum(0), 0)
                return carry[0] / 2 + jnp.concatenate([t * 2, o], 1), o

            return lax.fori_loop(0, 9, step, (jnp.zeros((512, 128), a.dtype), b))

        self.check(packs_its_own_result, noise(np.float32, (16, 32, 64), (16, 64, 64), (16, 32, 64)))
        self.check(shares_a_band_with_a_carry, noise(np.float32, (512, 64), (512, 64)))

    def test_many_carries_are_not_scalars(self):
        """They would all be on the stack."""

        def rotate(*xs):
            return lax.fori_loop(0, 9, lambda _, xs: xs[1:] + xs[:1], xs)

        self.assertNotIn("native", self.check(rotate, noise(np.float32, *[(256,)] * 192)))
        self.check(rotate, [(x * 50).astype(np.int16) for x in noise(np.float32, (1003,), (1003,))])

    def test_threefry_is_straight_code(self):
        plan = self.check(lambda seed: jax.random.bits(jax.random.key(seed), (70, 33)), [np.uint32(3)])
        self.assertNotIn("while", plan)

    def test_a_cache_is_read_through_its_update(self):
        def attend(cache, row, query, position):
            return lax.dynamic_update_slice_in_dim(cache, row, position, 0) @ query

        for position in 0, 17, 49, 99:
            arguments = *noise(np.float32, (50, 40), (1, 40), (40,)), np.int32(position)
            self.assertNotIn("copy", self.check(attend, arguments))

    def test_attention_never_stores_its_scores(self):
        def attend(q, k, v):
            return jax.nn.softmax(q @ k.mT / 4) @ v

        for dtype in DTYPES:
            plan = self.check(attend, noise(dtype, (2, 1100, 20), (2, 1700, 20), (2, 1700, 24)))
            self.assertLess(int(plan.splitlines()[-1].split()[0]), 1100 * 1700 * 4)


if __name__ == "__main__":
    unittest.main()

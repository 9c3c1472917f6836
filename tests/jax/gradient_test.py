"""`tenzr run --grad` on an exported forward pass, against jax.grad."""

import importlib
import sys
import tempfile
import unittest
from functools import partial
from pathlib import Path

import jax
import jax.numpy as jnp
import jax.scipy as jsp
import numpy as np
from exports import pool
from jax import lax
from linalg_test import definite, dominant, eigh, solves, transforms
from running import ProgramTest, noise, tenzr

sys.path.insert(0, str(Path(__file__).parents[2] / "bench"))
losses, workloads = map(importlib.import_module, ("losses", "workloads"))
jax.config.update("jax_disable_most_optimizations", True)  # compiling is nearly all of the time

PLACES = np.int32([1, 0, 1, 9, 2, 1])


def loss_of(function):
    """A real scalar that depends differently on each element of each result."""

    def loss(*arguments):
        flat = jnp.concatenate([x.ravel() for x in jax.tree.leaves(function(*arguments))])
        weights = jnp.cos(jnp.arange(flat.size, dtype=flat.real.dtype))
        return (flat.real * weights + flat.imag * weights**2).sum()

    return loss


def each(*functions):
    return lambda *arguments: [function(*arguments) for function in functions]


def small(function):
    return lambda x: function(jnp.tanh(x) * 0.9)


def positive(function):
    return lambda *arguments: function(*(abs(x) + 0.3 for x in arguments))


def branches(x, w):
    def step(i, x):
        return lax.switch(i % 3, [lambda: jnp.sin(x * w), lambda: x, lambda: jnp.tanh(x) + w**2])

    return lax.fori_loop(0, 7, step, x), lax.cond(x[0] > 9, lambda: jnp.sqrt(x - 9), lambda: x * w)


def recurrent(w, xs):
    def cell(h, x):
        return jnp.tanh(w @ h + x), h * x

    def over(xs, **options):
        return lax.scan(cell, xs[0], xs, **options)

    return over(xs[0], reverse=True), over(xs[0], unroll=3), lax.map(jax.checkpoint(over), xs)


def thin_svd(a):
    u, s, vh = jnp.linalg.svd(a, full_matrices=False)
    return s, (u * jnp.sin(s)) @ vh


def convolutions(x, w):
    convolve = partial(lax.conv_general_dilated, padding="SAME")
    return (
        convolve(x, w, (2, 1), rhs_dilation=(1, 2)),
        convolve(x, w[:, :2], (1, 1), feature_group_count=2),
        convolve(x, w, (1, 2), batch_group_count=2),
        lax.conv_general_dilated(x, w, (1, 1), [(2, -1), (0, 3)], (2, 3)),
    )


nn, special = jax.nn, jsp.special

REAL = {
    "unary": (
        each(
            jnp.sin, jnp.cos, jnp.tan, jnp.sinh, jnp.cosh, jnp.arctan, jnp.arcsinh, jnp.exp2, jnp.expm1, abs
        ),
        (9,),
    ),
    "bounded": (small(each(jnp.arcsin, jnp.arccos, jnp.arctanh, jnp.log1p, special.erfinv)), (9,)),
    "positive": (positive(each(jnp.cbrt, jnp.log10, lax.rsqrt, special.gammaln, special.digamma)), (9,)),
    "special": (each(special.erf, special.erfc, special.ndtr, special.i0e, special.i1e, jnp.sinc), (9,)),
    "binary": (each(jnp.arctan2, jnp.fmod, jnp.mod, jnp.hypot, jnp.logaddexp, jnp.minimum), (2, 5), (5,)),
    "positive_binary": (positive(each(jnp.power, special.betaln, special.xlogy)), (5,), (5,)),
    "activations": (
        each(nn.gelu, nn.silu, nn.elu, nn.selu, nn.mish, nn.relu6, nn.leaky_relu, nn.hard_swish, nn.softmax),
        (3, 7),
    ),
    "reductions": (
        each(jnp.prod, jnp.max, jnp.std, jnp.median, jnp.linalg.norm, nn.logsumexp, nn.log_softmax),
        (4, 5),
    ),
    "cumulative": (
        each(lax.cumsum, lax.cumprod, lax.cummax, partial(lax.cumlogsumexp, reverse=True)),
        (7, 2),
    ),
    "associative_scan": (partial(lax.associative_scan, jnp.matmul), (5, 2, 2)),
    "pools": (lambda x: (pool(x, -np.inf, lax.max), pool(x, 0.0, lax.add, base_dilation=(2, 1))), (7, 8)),
    "sorts": (lambda x: (jnp.sort(x, 0), lax.top_k(x, 2)[0], lax.sort_key_val(x, x**2)), (4, 5)),
    "indexing": (
        lambda x: (x.at[PLACES].get(mode="clip"), x[::-2, 1:], jnp.roll(x, 1), jnp.pad(x, 2, "reflect")),
        (4, 3),
    ),
    "scatters": (
        lambda x, u: [getattr(x.at[PLACES], how)(u) for how in ("set", "add", "subtract", "max", "min")],
        (4,),
        (6,),
    ),
    "interpolation": (lambda x, at: jnp.interp(at, jnp.linspace(-2, 2, 6), x), (6,), (9,)),
    "resize": (lambda x: jax.image.resize(x, (7, 3), "cubic"), (4, 5)),
    "convolutions": (convolutions, (2, 4, 7, 6), (6, 4, 2, 3)),
    "branches": (branches, (3,), (3,)),
    "recurrent": (recurrent, (3, 3), (2, 7, 3)),
    "least_squares": (lambda a, b: (jnp.linalg.lstsq(a, b)[0], jnp.linalg.pinv(a)), (7, 3), (7, 2)),
    "exponential": (jsp.linalg.expm, (4, 4)),
    "pivoted_qr": (lambda a: jsp.linalg.qr(a, pivoting=True, mode="economic")[:2], (5, 3)),
}

REAL_OR_COMPLEX = {
    "solve": (lambda a, b: jnp.linalg.solve(dominant(a)[:, ::-1], b), (2, 5, 5), (2, 5, 3)),
    "inverse": (each(jnp.linalg.inv, jnp.linalg.det, jnp.linalg.slogdet), (4, 4)),
    "lu": (lambda a: (jsp.linalg.lu(a)[1:], jsp.linalg.lu_factor(a.T)[0]), (5, 3)),
    "cholesky": (lambda a, b: jsp.linalg.cho_solve(jsp.linalg.cho_factor(definite(a)), b), (4, 4), (4, 2)),
    "triangular_solve": (solves, (3, 3), (3, 2)),
    "tridiagonal_solve": (
        lambda d, b: lax.linalg.tridiagonal_solve(d[0].at[0].set(0), d[1] + 5, d[2].at[-1].set(0), b),
        (3, 6),
        (6, 2),
    ),
    "qr": (jnp.linalg.qr, (2, 5, 3)),
    "eigh": (lambda a: eigh(definite(a), True), (4, 4)),
    "eigenvalues": (lambda a: jnp.sort(abs(jnp.linalg.eigvals(a))).cumsum()[-1], (4, 4)),
    "svd": (lambda a: (thin_svd(a), thin_svd(a.T)), (5, 3)),
    "fft": (transforms, (3, 6)),
}


class Gradients(ProgramTest):
    def export(self, loss, arguments):
        """Returns the text and the flags."""
        text = jax.jit(loss, keep_unused=True).lower(*arguments).as_text()
        return text, ("--grad", ",".join(map(str, range(len(arguments)))))

    def check(self, loss, arguments):
        text, flags = self.export(loss, arguments)
        expected = jax.jit(jax.value_and_grad(loss, range(len(arguments))))(*arguments)
        expected = jax.tree.leaves(expected)
        self.assert_runs(text, arguments, expected, *flags)
        written = tenzr("emit", *self.save(text, arguments), "--to", "stablehlo", *flags)
        self.assertEqual(written.returncode, 0, written.stderr)
        self.assert_runs(written.stdout, arguments, expected)

    def check_table(self, programs, dtype):
        for name, (function, *shapes) in programs.items():
            with self.subTest(name):
                self.check(loss_of(function), noise(dtype, *shapes))

    def test_real_programs(self):
        self.check_table(REAL | REAL_OR_COMPLEX, np.float64)

    def test_complex_programs(self):
        self.check_table(REAL_OR_COMPLEX, np.complex128)

    def test_attention(self):
        """JAX takes its softmax in f32."""
        attend = partial(nn.dot_product_attention, is_causal=True)
        self.check(loss_of(attend), noise(np.float32, *[(1, 5, 2, 4)] * 3))

    def test_models(self):
        for name in losses.LOSSES:
            with self.subTest(name), tempfile.TemporaryDirectory() as folder, jax.enable_x64(False):
                losses.Pair(name, workloads.Maker(is_ragged=True), Path(folder)).check()

    def test_erased_rules_at_zero_and_far_from_it(self):
        functions = nn.relu, nn.softplus, nn.log_sigmoid, nn.sigmoid, nn.silu, nn.softmax, nn.log_softmax
        for function in *functions, jax.vmap(nn.relu), partial(lax.map, nn.softplus):
            for dtype in np.float32, np.float64:
                with self.subTest(function=function, dtype=dtype):
                    self.check(loss_of(function), [np.array([0, -0.0, 2, -2, 900, -900], dtype)])

    def test_special_functions_that_export_writes_as_formulas(self):
        """At these points a formula that is not selected is infinite."""
        cases = (
            (partial(nn.gelu, approximate=False), [0, 1e-5, 1e-3, 1, -20, 1e4]),
            (lax.erfc, [0, 1e-4, -0.5, 1, 3]),
            (jax.scipy.special.ndtr, [0, 1e-4, -0.5, 1, 3]),
            (lax.erf_inv, [0, 0.1, -0.5, 0.9]),
            (lambda x: lax.erf_inv(-x), [0, 0.1, -0.5, 0.9]),
            (lax.lgamma, [1, 2, 3, 10, 0.3, -1.5]),
            (lax.digamma, [1, 2, 3, 10, 0.3, -1.5]),
        )
        for number, (function, points) in enumerate(cases):
            for dtype in np.float32, np.float64:
                with self.subTest(case=number, dtype=dtype):
                    self.check(loss_of(function), [np.array(points, dtype)])

    def test_what_only_looks_like_a_softmax(self):
        def near_misses(x, shift):
            across, along = jnp.exp(x - shift), jnp.exp(x - shift[:, None])
            logs = (x - jnp.log(e.sum(axis, keepdims=True)) for e in (jnp.exp(x), along) for axis in (0, 1))
            sums = (e / e.sum(axis, keepdims=True) for e in (across, along) for axis in (0, 1))
            return *logs, *sums, along / along.sum(1), along / across.sum(1, keepdims=True), 2 / (1 + along)

        self.check(loss_of(near_misses), noise(np.float64, (3, 3), (3,)))

    def test_the_gradient_of_max_pooling_needs_no_scatter(self):
        arguments = noise(np.float32, (7, 8))
        text, flags = self.export(loss_of(lambda x: pool(x, -np.inf, lax.max)), arguments)
        plan = tenzr("emit", *self.save(text, arguments), "--to", "plan", *flags).stdout
        self.assertIn("reduce_window", plan)
        self.assertNotIn("scatter", plan)

    def test_a_maximum_that_is_not_relu_shares_a_tie(self):
        self.check(lambda x: jnp.maximum(x, 0).sum(), [np.zeros(2)])

    def test_a_loop_that_jax_cannot_reverse(self):
        def loss(x, rate):
            return lax.while_loop(lambda x: x.sum() < 50, lambda x: x * (1 + rate) + jnp.sin(x) / 99, x)[0]

        arguments = [np.float64([1, 2]), np.float64(0.003)]
        text, flags = self.export(loss, arguments)
        self.assert_runs(text, arguments, [loss(*arguments), *jax.jacfwd(loss, (0, 1))(*arguments)], *flags)

    def test_an_op_with_no_rule_is_named(self):
        for function, name in [
            (lambda a: lax.linalg.schur(a)[0], "dgees"),
            (lambda a: lax.linalg.hessenberg(a)[0], "dgehrd"),
            (lambda a: jnp.linalg.eig(a)[1], "dgeev"),
            (lambda a: a.at[PLACES].apply(jnp.sin), "scatter"),
        ]:
            arguments = noise(np.float64, (3, 3))
            text, flags = self.export(loss_of(function), arguments)
            done = tenzr("run", *self.save(text, arguments), *flags)
            self.assertEqual(done.returncode, 1)
            self.assertRegex(done.stderr, name + ".* derivative")


if __name__ == "__main__":
    unittest.main()

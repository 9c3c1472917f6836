"""Programs with symbolic sizes, each exported and loaded once, against JAX at several sizes."""

import ctypes
import unittest
from ctypes import c_int, c_void_p

import jax
import jax.numpy as jnp
import jax.scipy as jsp
import numpy as np
from binding import Error, LibraryTest, Tensor, call, read
from jax import export, lax, random
from running import noise, tenzr

SIZES = {"n": 1, "m": 1}, {"n": 2, "m": 5}, {"n": 19, "m": 3}


def key(x, implementation="threefry2x32"):
    return random.key((x.ravel()[0] * 1000).astype(np.int32), impl=implementation)


def position(x):
    return (x.ravel()[0] * 1000).astype(np.int64) % 7 - 2


def positive(a):
    return a @ a.mT + jnp.eye(a.shape[-2])


def pool(x):
    return lax.reduce_window(x, -jnp.inf, lax.max, (2, 3), (2, 2), "SAME")


def convolve(x, w):
    return lax.conv_general_dilated(x, w, (2,), "SAME")


def recur(x, w):
    return lax.scan(lambda h, row: (jnp.tanh(h @ w + row), h), x[0], x, reverse=True)[1]


def attend(x):
    scores = jnp.where(jnp.tril(jnp.ones((x.shape[0],) * 2, bool)), x @ x.T, -1e9)
    return jax.nn.softmax(scores) @ x


def shifted_sum(x):
    return lax.fori_loop(0, 3, lambda i, s: s + lax.dynamic_slice_in_dim(x, i, x.shape[0] - 2) ** 2, x[2:])


def windowed_argmax(x):
    def larger(a, b):
        return jax.tree.map(lambda p, q: lax.select(lax.gt(a[0], b[0]), p, q), a, b)

    return lax.reduce_window((x, jnp.arange(x.shape[0])), (-jnp.inf, 0), larger, x.shape, (1,), "SAME")


def loss_of(function):
    return lambda *arguments: jnp.sin(function(*arguments)).sum()


# name: (function, the shape of each argument)
PROGRAMS = {
    "sizes": (lambda x: (x.mean(0), x / x.shape[1], jnp.array(x.shape[0] // 2 + x.shape[1] % 3)), "n, m"),
    "views": (lambda x: (x.T.reshape(-1, 2), x[::-1, ::2], jnp.tile(x, (2, 1)), jnp.roll(x, 1)), "n, 2*m"),
    "pads": (lambda x: (jnp.pad(x, (x.shape[0], 1)), lax.pad(x, 1.0, [(-1, 2, x.shape[0])])), "n"),
    "ranges": (lambda x: (jnp.eye(*x.shape), jnp.triu(x), jnp.linspace(0, 1, x.shape[0] + 2)), "n, m"),
    "empty": (lambda x: (x[1:], x[1:].sum(0), jnp.diff(x, axis=0), x[1:] @ x.T), "n, m"),
    "slices": (lambda x: lax.dynamic_slice(x, (position(x), 1), (x.shape[0] - 3, 2)), "n + 3, m + 2"),
    "updates": (lambda x, y: lax.dynamic_update_slice(x, y, (position(x),)), "n + m", "m"),
    "gathers": (lambda x: (x[jnp.argsort(x[:, 0])], jnp.take_along_axis(x, x.argsort(), 1)), "n, m"),
    "scatters": (lambda x: x.at[jnp.arange(x.shape[0]) // 2].add(x), "n, m"),
    "cumulative": (lambda x: (x.cumsum(0), x.cumprod(1), lax.cummax(x, 0, reverse=True)), "n, m"),
    "cumlogsumexp": (lax.cumlogsumexp, "n"),
    "windows": (windowed_argmax, "n"),
    "pooling": (lambda x: (pool(x), jax.grad(loss_of(pool))(x)), "2*n, 2*m"),
    "ragged_pooling": (pool, "n, m"),
    "convolution": (convolve, "m, 2, n", "3, 2, 3"),
    "convolution_gradient": (jax.grad(loss_of(convolve), (0, 1)), "m, 2, 2*n", "3, 2, 3"),
    "top_k": (lambda x: (lax.top_k(x, x.shape[1] - 1), lax.top_k(x, 2), x.argmax(0)), "m, n + 1"),
    "approximate": (lambda x: (lax.approx_max_k(x, x.shape[1] - 1), lax.approx_min_k(x, 2)), "m, n + 1"),
    "threefry": (lambda x: (random.normal(key(x), x.shape), random.bits(key(x), x.shape)), "n, m"),
    "bit_generator": (lambda x: random.uniform(key(x, "rbg"), x.shape), "n, m"),
    "keys": (lambda x: random.key_data(random.split(key(x), x.shape[0])), "n"),
    "scan": (recur, "n, m", "m, m"),
    "scan_gradient": (jax.grad(loss_of(recur), (0, 1)), "n, m", "m, m"),
    "loop": (lambda x: lax.fori_loop(0, x.shape[0], lambda i, y: y.at[i].add(y.mean()), x), "n"),
    "slices_in_a_loop": (shifted_sum, "n + 2, m"),
    "branch": (lambda x: lax.cond(jnp.array(x.shape[0]) > 2, jnp.cumsum, lambda y: y / y.shape[0], x), "n"),
    "attention": (attend, "n, m"),
    "fft": (lambda x: (jnp.fft.fft(x), jnp.fft.irfft(jnp.fft.rfft(x))), "n, m, 6"),
    "solves": (lambda a: (jnp.linalg.cholesky(positive(a)), jnp.linalg.inv(positive(a))), "m, n, n"),
    "lu": (lambda a: (lax.linalg.lu(a), jsp.linalg.solve_triangular(positive(a), a)), "n, m"),
    "qr": (lambda a: jnp.matmul(*jnp.linalg.qr(a)), "n + m, m"),
    "eigenvalues": (lambda a: (jnp.linalg.eigvalsh(a + a.mT), abs(jnp.linalg.eigvals(a)).max()), "m, n, n"),
    "singular_values": (lambda a: jnp.linalg.svd(a, compute_uv=False), "n, m"),
    "pseudoinverse": (jnp.linalg.pinv, "n + m, m"),
}
DIFFERENTIATED = "scan", "slices", "slices_in_a_loop", "loop", "attention", "convolution", "ragged_pooling"


def exported(function, shapes, constraints=(), **options):
    scope = export.SymbolicScope(constraints)
    types = [jax.ShapeDtypeStruct(export.symbolic_shape(shape, scope=scope), np.float64) for shape in shapes]
    return export.export(jax.jit(function), **options)(*types).mlir_module()


def arguments_for(shapes, sizes):
    return noise(np.float64, *(eval(f"({shape},)", {}, sizes) for shape in shapes))


def load(text):
    return call("function_parse", Tensor, text, len(text.encode()), None)


def run(function, arguments):
    inputs, outputs, error = call("function_inputs", Tensor, function), call("set_new", Tensor), Error()
    for index, argument in enumerate(arguments):
        call("put", None, inputs, c_void_p(call("set_name", c_void_p, inputs, index)), argument)
    if call("function_call", c_int, function, inputs, outputs, ctypes.byref(error)):
        raise ValueError(error.message.decode())
    return [read(call("set_tensor", Tensor, outputs, i)) for i in range(call("set_count", c_int, outputs))]


class SymbolicTest(LibraryTest):
    def assert_same_at_each_size(self, name, loaded, function, shapes):
        for sizes in SIZES:
            with self.subTest(name, **sizes):
                arguments = arguments_for(shapes, sizes)
                self.assert_agree(run(loaded, arguments), jax.tree.leaves(jax.jit(function)(*arguments)))

    def test_programs(self):
        for name, (function, *shapes) in PROGRAMS.items():
            self.assert_same_at_each_size(name, load(exported(function, shapes)), function, shapes)

    def test_gradients(self):
        for name in DIFFERENTIATED:
            function, *shapes = PROGRAMS[name]
            gradient = call("grad", Tensor, load(exported(loss_of(function), shapes)), "*")
            expected = jax.grad(loss_of(function), range(len(shapes)))
            self.assert_same_at_each_size(name, gradient, expected, shapes)

    def test_several_platforms(self):
        def function(a):
            return jnp.linalg.cholesky(positive(a)), a.cumsum(0)

        for platforms in ("cpu", "tpu"), ("tpu", "cuda", "cpu"):
            loaded = load(exported(function, ["n, n"], platforms=platforms))
            with self.assertRaisesRegex(ValueError, "Expected value >= 1"):
                run(loaded, [np.zeros((0, 0))])
            self.assert_same_at_each_size(platforms, loaded, function, ["n, n"])

    def test_a_broken_constraint_gives_its_message(self):
        loaded = load(exported(lambda x, y: x.sum() + y, ["n, n", "2*m"], ["n >= m + 1"]))
        for x, y, message in [
            ((3, 4), 2, r"args\[0\].shape\[1\] \(= 4\) and the specification 'n' \(= 3\)"),
            ((3, 3), 5, "Division had remainder 1 when computing the value of 'm'"),
            ((3, 3), 8, r"constraint n >= m \+ 1.* but found -2.*'n' = 3 .*'m' = 4 "),
        ]:
            with self.assertRaisesRegex(ValueError, message):
                run(loaded, [np.ones(x), np.ones(y)])
        self.assert_agree(run(loaded, [np.ones((3, 3)), np.ones(4)]), [np.full(4, 10.0)])

    def test_the_command(self):
        def loss(weights, x):
            return jnp.tanh(x @ weights).mean()

        arguments = noise(np.float64, (3,), (7, 3))
        text = exported(loss, ["3", "n, 3"])
        self.assert_runs(text, arguments, jax.value_and_grad(loss, 1)(*arguments), "--grad", "x")
        program, weights, x = self.save(text, arguments)
        self.assertIn("1: x, f64[?,3]", tenzr("run", program).stderr)
        self.assertIn("is f64[3], but should be f64[?,3]", tenzr("run", program, weights, weights).stderr)
        self.assertIn('"x" is f64[?,3], so it must be given', tenzr("emit", program, "--to", "txpr").stderr)
        self.assertIn("tensor<7x3xf64>", tenzr("emit", program, weights, x, "--to", "stablehlo").stdout)


if __name__ == "__main__":
    unittest.main()

"""The C library's NumPy-level functions, called through ctypes, against JAX and NumPy on the same inputs."""

import ctypes
import itertools
import unittest
from ctypes import c_bool, c_size_t
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
import scipy.special
from binding import INTEGERS, REALS, ROUTINE_DTYPES, LibraryTest, tz
from running import noise


class Triangular(ctypes.Structure):
    FLAGS = ("lower", "unit_diagonal", "transpose", "conjugate", "right_side")
    _fields_ = [("size", c_size_t), *((flag, c_bool) for flag in FLAGS)]


def adjoint(a):
    return a.conj().mT


class Arrays(LibraryTest):
    def test_einsum(self):
        sizes = dict(zip("ijklmZ10", (2, 3, 4, 5, 6, 7, 1, 0), strict=True))
        for subscripts, shapes, dtype in [
            ("ij,jk", "ij jk", "f4"),
            ("ji", "ij", "i4"),
            ("aZ, Zb -> ba", "ij jk", "c8"),
            ("bZa", "ijk", "f4"),
            ("ii", "kk", "f8"),
            ("ijiki->kij", "jijkj", "f4"),
            ("iij,jkk->ik", "iij jkk", "c16"),
            ("i,j,k", "i j k", "f4"),
            (",i,", " i ", "f4"),
            ("bhqd,bhkd->bqhk", "ijkl ijml", "f4"),
            ("...ij,...jk", "l1ij mjk", "f4"),
            ("i...j,j...->...i", "ilmj jm", "f8"),
            ("...ii->i...", "ijkk", "f4"),
            ("ij,ij->j", "1j ij", "f4"),
            ("ij,jk", "i1 jk", "f4"),
            ("ij,jk", "i0 0k", "f4"),
            ("ij,ik,il->jkl", "ij ik il", "f8"),
            ("ij,jk,ki", "ij jk ki", "i8"),
            ("ij,jk", "ij jk", "?"),
            ("pi,qj,ijkl,rk,sl->pqrs", "Zi mj ijkl ik jl", "f8"),
            ("ab,gh,cd,ef,bc,de,fg,hi,z->zia", "ij Zi kl mi jk lm iZ ij k", "f8"),
        ]:
            shapes = [[sizes[letter] for letter in shape] for shape in shapes.split(" ")]
            operands = [np.asarray(x) for x in noise(dtype, *shapes)]
            self.check(
                np.einsum(subscripts, *operands, optimize=True), "einsum", subscripts, operands, len(operands)
            )

    def test_reductions(self):
        for dtype, axes, keep in [
            ("f2", (), False),
            ("f4", (-1, 0), True),
            ("c16", (1,), False),
            ("i4", (), True),
        ]:
            (x,) = noise(dtype, (3, 40, 5))
            options = {"axis": axes or None, "keepdims": keep}
            self.check(jnp.var(x, ddof=1, **options), "variance", x, axes, 1, keep)
            self.check(jax.jit(partial(jax.nn.logsumexp, **options))(x), "logsumexp", x, axes, keep)
            self.check(np.any(x, **options), "any", x, axes, keep)
            self.check(np.all(x, **options), "all", x, axes, keep)
            for name in ("cumsum", "cumprod", "cummax", "cummin"):
                self.check(getattr(jax.lax, name)(x, 1), name, x, 1)

    def test_indexing(self):
        indices = np.array([[0, -1, 4], [-4, -5, 3]])
        for dtype in ("?", "i1", "u4", "f2", "c8"):
            x = np.arange(24).reshape(2, 4, 3).astype(dtype)
            self.check(jnp.take(x, indices, 1), "take", x, indices, 1, exact=True)
            self.check(jax.nn.one_hot(indices, 4, dtype=dtype), "one_hot", indices, 4, x.dtype)
            self.check(np.stack([x, x[::-1]], -2), "stack", [x, x[::-1]], 2, -2)
            for offset in (-9, -1, 0, 1):
                self.check(np.tril(x, offset), "tril", x, offset)
                self.check(np.triu(x, offset), "triu", x, offset)
        x = np.round(noise("f4", (50, 3))[0])
        x[7] = np.nan, -np.nan, np.inf
        self.check(jax.lax.top_k(x, 30, axis=0), "top_k", x, 30, 0, exact=True)
        self.check(jnp.where(x, x[0], x[:, :1]), "where", x, x[0], x[:, :1])
        self.check(jnp.clip(x, x[0], x[:, :1]), "clip", x, x[0], x[:, :1])

    def test_ranges(self):
        for bounds in [(0.0, 1.0, 0.1), (1.0, 1.3, 0.1), (5.0, -4.0, -2.0), (3.0, 1.0, 1.0)]:
            self.check(np.arange(*bounds), "arange", np.dtype("f8"), *bounds)
        for count in (0, 1, 50):
            self.check(np.linspace(2, -7, count, dtype="f4"), "linspace", np.dtype("f4"), 2.0, -7.0, count)


class LinearAlgebra(LibraryTest):
    def test_solve(self):
        shapes = [((40, 40), (40, 3)), ((2, 5, 5), (5,)), ((3, 1, 4, 4), (2, 4, 1)), ((0, 0), (0, 2))]
        for dtype, (a_shape, b_shape) in itertools.product(ROUTINE_DTYPES, shapes):
            a, b = noise(dtype, a_shape, b_shape)
            self.check(np.linalg.solve(a, b), "solve", a, b)

    def test_triangular_solve(self):
        a, b = noise("c16", (2, 4, 4), (2, 4, 4))
        for flags in itertools.product((False, True), repeat=5):
            lower, unit, transpose, conjugate, right = flags
            expected = jax.lax.linalg.triangular_solve(
                a,
                b,
                left_side=not right,
                lower=lower,
                transpose_a=transpose,
                conjugate_a=conjugate,
                unit_diagonal=unit,
            )
            self.check(
                expected,
                "triangular_solve",
                a,
                b,
                ctypes.byref(Triangular(ctypes.sizeof(Triangular), *flags)),
            )

    def test_square_factors(self):
        """The second matrix is indefinite, and the third not a number."""
        for dtype in ROUTINE_DTYPES:
            (a,) = noise(dtype, (3, 6, 6))
            a[0] += 9 * np.eye(6)
            a[2] = np.nan
            self.check(jnp.linalg.cholesky(a), "cholesky", a)
            values, vectors = tz("eigh", a)
            hermitian = (a + adjoint(a)) / 2
            self.assert_agree(
                [values, vectors * values[:, None] @ adjoint(vectors)], [jnp.linalg.eigvalsh(a), hermitian]
            )

    def test_rectangular_factors(self):
        for dtype, shape in [
            ("f4", (2, 7, 4)),
            ("f8", (4, 7)),
            ("c8", (2, 3, 5)),
            ("c16", (20, 9)),
            ("f4", (2, 3, 0)),
            ("f4", (0, 3)),
        ]:
            (a,) = noise(dtype, shape)
            permutation, lower, upper = tz("lu", a)
            packed, _, expected = jax.lax.linalg.lu(a)
            inner = min(shape[-2:])
            self.assert_agree(
                [permutation, upper, lower @ upper],
                [
                    expected,
                    np.triu(packed)[..., :inner, :],
                    np.take_along_axis(a, permutation[..., None], -2),
                ],
            )
            self.check(np.linalg.svdvals(a), "singular_values", a)
            for full in (False, True):
                self.check(np.linalg.qr(a, "complete" if full else "reduced"), "qr", a, full)
                u, s, vh = tz("svd", a, full)
                wanted = np.linalg.svd(a, full)
                self.assert_agree(
                    [
                        s,
                        u[..., :inner] * s[..., None, :] @ vh[..., :inner, :],
                        adjoint(u) @ u,
                        vh @ adjoint(vh),
                    ],
                    [wanted.S, a, adjoint(wanted.U) @ wanted.U, wanted.Vh @ adjoint(wanted.Vh)],
                )

    def test_fourier(self):
        for dtype, axes in [("f4", (-1,)), ("f8", (2, 0)), ("f4", ()), ("f8", (4, 1, 3, 0))]:
            (x,) = noise(dtype, (6, 3, 5, 2, 8))
            listed = axes or tuple(range(x.ndim))
            spectrum = np.fft.rfftn(x, axes=listed)
            self.check(spectrum, "rfft", x, axes)
            self.check(np.fft.fftn(x, axes=listed), "fft", x, axes)
            self.check(np.fft.ifftn(spectrum, axes=listed), "ifft", spectrum, axes)
            self.check(x, "irfft", spectrum, axes, 0)
            for length in (1, 3, 13):
                sizes = [*(x.shape[axis] for axis in listed[:-1]), length]
                self.check(np.fft.irfftn(spectrum, sizes, listed), "irfft", spectrum, axes, length)


class Random(LibraryTest):
    SEED = 0x123456789ABCDEF
    SHAPE = (7, 300)

    def setUp(self):
        super().setUp()
        self.key = np.asarray(jax.random.PRNGKey(self.SEED))

    def check(self, expected, name, *arguments, exact=True):
        super().check(expected, "random_" + name, self.key, *arguments, exact=exact)

    def test_keys(self):
        np.testing.assert_array_equal(tz("random_key", self.SEED), [self.key])
        self.check(jax.random.split(self.key, 5), "split", 5)
        self.check(jax.random.fold_in(self.key, 2**32 - 3), "fold_in", np.array(2**32 - 3))

    def test_integers(self):
        for dtype in INTEGERS:
            limits = np.iinfo(dtype)
            if dtype.kind == "u":
                self.check(jax.random.bits(self.key, self.SHAPE, dtype), "bits", dtype, self.SHAPE)
            top = min(limits.max + 1, 2**63 - 1)
            for low, high in [(3, 100), (limits.min, top), (limits.min // 3, top // 3)]:
                expected = jax.random.randint(self.key, self.SHAPE, low, high, dtype)
                self.check(expected, "integers", dtype, self.SHAPE, low, high)

    def test_permutation(self):
        for count in (100, 5000):
            self.check(jax.random.permutation(self.key, count).astype("i4"), "permutation", count)

    def test_reals(self):
        for dtype in REALS:
            (x,) = noise(dtype, self.SHAPE)
            self.check(jax.random.uniform(self.key, self.SHAPE, dtype), "uniform", dtype, self.SHAPE)
            is_narrow = dtype.itemsize == 2
            wide = x.astype("f4") if is_narrow else x
            self.check(jax.random.bernoulli(self.key, wide[0], self.SHAPE), "bernoulli", x[0], self.SHAPE)
            self.check(jax.random.categorical(self.key, wide, 0).astype("i4"), "categorical", x, 0)
            expected = jax.random.normal(self.key, self.SHAPE, dtype)
            self.check(expected, "normal", dtype, self.SHAPE, exact=is_narrow)
            expected = jax.random.truncated_normal(self.key, -1.5, 2.0, self.SHAPE, dtype)
            self.check(expected, "truncated_normal", dtype, self.SHAPE, -1.5, 2.0, exact=is_narrow)

    def test_last_places_of_normal_numbers(self):
        """XLA's inverse of erf is less exact, so SciPy's is applied to JAX's uniform numbers."""
        for dtype in REALS[2:]:
            limits = np.finfo(dtype)
            centred = jax.random.uniform(self.key, self.SHAPE, dtype, limits.epsneg - 1, 1)
            expected = np.sqrt(2) * scipy.special.erfinv(np.asarray(centred, "f8"))
            np.testing.assert_allclose(
                *tz("random_normal", self.key, dtype, self.SHAPE), expected, 4 * limits.eps
            )


if __name__ == "__main__":
    unittest.main()

"""Calls the C library through ctypes, with NumPy's arrays as tensors."""

import ctypes
from ctypes import c_char_p, c_double, c_int, c_int64, c_void_p
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
from running import TENZR, ProgramTest

jax.config.update("jax_enable_x64", True)
jax.config.update("jax_disable_most_optimizations", True)  # compiling is nearly all of the time
LIBRARY = ctypes.CDLL(str(Path(TENZR).resolve().parent / "libtenzr.so"))
DTYPES = [
    np.dtype(d) for d in ("?", *"i1 i2 i4 i8 u1 u2 u4 u8 f2".split(), jnp.bfloat16, "f4", "f8", "c8", "c16")
]
INTEGERS, REALS, ROUTINE_DTYPES = DTYPES[1:9], DTYPES[9:13], DTYPES[11:]
RESULT_COUNTS = {"top_k": 2, "lu": 3, "qr": 2, "svd": 3, "eigh": 2}


class Tensor(c_void_p):
    pass


class Dims(ctypes.Structure):
    _fields_ = [("count", c_int), ("at", c_int64 * 16)]


class Error(ctypes.Structure):
    _fields_ = [("status", c_int), ("message", ctypes.c_char * 1012), ("place", c_int * 2)]


def c_value(value):
    match value:
        case np.ndarray():
            return call("constant", Tensor, value.dtype, value.shape, c_char_p(value.tobytes()))
        case np.dtype():
            return c_int(DTYPES.index(value))
        case tuple():
            return Dims(len(value), value)
        case list():
            return (Tensor * len(value))(*map(c_value, value))
        case int():
            return c_int64(value)
        case float():
            return c_double(value)
        case str():
            return value.encode()
    return value


def call(name, result_type, *arguments):
    return ctypes.CFUNCTYPE(result_type)(("tz_" + name, LIBRARY))(*map(c_value, arguments))


def read(tensor):
    shape, error = call("tensor_shape", Dims, tensor), Error()
    array = np.empty(shape.at[: shape.count], DTYPES[call("tensor_dtype", c_int, tensor)])
    if call("read", c_int, tensor, c_void_p(array.ctypes.data), array.nbytes, ctypes.byref(error)):
        raise AssertionError(error.message.decode())
    return array


def tz(name, *arguments):
    """The results of tz_NAME, as a list of arrays."""
    fields = [("at", Tensor * RESULT_COUNTS.get(name, 1))]
    results = call(name, type("Results", (ctypes.Structure,), {"_fields_": fields}), *arguments)
    return [read(tensor) for tensor in results.at]


class LibraryTest(ProgramTest):
    def setUp(self):
        super().setUp()
        call("scope_begin", None, None)
        self.addCleanup(call, "scope_end", None)

    def check(self, expected, name, *arguments, exact=False):
        described = [f"{a.dtype}{a.shape}" if isinstance(a, np.ndarray) else a for a in arguments]
        with self.subTest(name, arguments=described):
            wanted = map(np.asarray, expected if name in RESULT_COUNTS else [expected])
            for got, want in zip(tz(name, *arguments), wanted, strict=True):
                if exact or want.dtype.kind in "biu":
                    np.testing.assert_array_equal(got, want, strict=True)
                else:
                    self.assert_agree([got], [want])

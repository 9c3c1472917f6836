"""A loaded function in this process, through ctypes, on arrays of f32."""

import ctypes
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from ctypes import c_char_p, c_int, c_int64, c_size_t, c_void_p
from pathlib import Path
from typing import Any

import numpy as np
from contest import COMMAND
from numpy.typing import NDArray

LIBRARY = ctypes.CDLL(str(Path(COMMAND).resolve().parent / "libtenzr.so"))
F32 = 11


class Handle(c_void_p):
    """A subclass, so that ctypes does not turn it into an int."""


class Dims(ctypes.Structure):
    _fields_ = [("count", c_int), ("at", c_int64 * 16)]


class Error(ctypes.Structure):
    _fields_ = [("status", c_int), ("message", ctypes.c_char * 1012), ("place", c_int * 2)]


def call(name: str, result: type | None, *arguments: object) -> Any:
    function = getattr(LIBRARY, f"tz_{name}")
    function.restype = result
    return function(*arguments)


def check(name: str, *arguments: object) -> None:
    error = Error()
    if call(name, c_int, *arguments, ctypes.byref(error)):
        raise RuntimeError(error.message.decode())


@contextmanager
def scope() -> Iterator[None]:
    call("scope_begin", None, None)
    try:
        yield
    finally:
        call("scope_end", None)


class Function:
    """It lasts as long as the scope that it is made in. The weights are all its inputs but the first."""

    def __init__(self, text: bytes, weights: Sequence[NDArray[Any]]) -> None:
        self.handle = call("function_parse", Handle, text, c_size_t(len(text)), None)
        check("function_status", self.handle)
        self.inputs = call("function_inputs", Handle, self.handle)
        for position, array in enumerate(weights, 1):
            self.put(position, array)

    def put(self, position: int, array: NDArray[Any]) -> None:
        tensor = call("constant", Handle, F32, Dims(array.ndim, array.shape), c_void_p(array.ctypes.data))
        call("put", None, self.inputs, call("set_name", c_char_p, self.inputs, position), tensor)

    def __call__(self, x: NDArray[Any]) -> NDArray[Any]:
        with scope():
            self.put(0, x)
            outputs = call("set_new", Handle)
            check("function_call", self.handle, self.inputs, outputs)
            tensor = call("set_tensor", Handle, outputs, 0)
            shape = call("tensor_shape", Dims, tensor)
            result = np.empty(shape.at[: shape.count], np.float32)
            check("read", tensor, c_void_p(result.ctypes.data), c_size_t(result.nbytes))
        return result

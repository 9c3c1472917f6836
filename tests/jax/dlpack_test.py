"""Exchanges tensors with NumPy, JAX and, if it is installed, PyTorch. Addresses show that none is copied."""

import ctypes
import importlib.util
import unittest
import weakref
from ctypes import c_char_p, c_int, c_void_p, py_object

import jax.numpy as jnp
import numpy as np
from binding import DTYPES, LIBRARY, Error, LibraryTest, Tensor, call, read

# A capsule keeps only the address of its name, so these must last.
NAMES = {"": b"dltensor_versioned", "_unversioned": b"dltensor"}
USED_NAMES = {form: b"used_" + name for form, name in NAMES.items()}


def python(name, result_type, *types):
    return ctypes.PYFUNCTYPE(result_type, *types)(("PyCapsule_" + name, ctypes.pythonapi))


def take(array, max_version=(1, 0)):
    capsule = array.__dlpack__(max_version=max_version)
    name = python("GetName", c_char_p, py_object)(capsule)
    form = next(form for form in NAMES if NAMES[form] == name)
    managed = python("GetPointer", c_void_p, py_object, c_char_p)(capsule, name)
    python("SetName", c_int, py_object, c_char_p)(capsule, USED_NAMES[form])
    return call("from_dlpack" + form, Tensor, c_void_p(managed))


class Shared:
    """A tensor as Python's protocol presents one."""

    def __init__(self, tensor):
        self.tensor = tensor

    def __dlpack_device__(self):
        return 1, 0

    def __dlpack__(self, max_version=None, **_):
        form = "" if max_version and max_version >= (1, 0) else "_unversioned"
        managed, error = c_void_p(), Error()
        if call("to_dlpack" + form, c_int, self.tensor, ctypes.byref(managed), ctypes.byref(error)):
            raise BufferError(error.message.decode())
        return python("New", py_object, c_void_p, c_char_p, c_void_p)(managed, NAMES[form], None)


def address(tensor):
    data = c_void_p()
    assert LIBRARY.tz_data(tensor, ctypes.byref(data), None) == 0
    return data.value


def counting(dtype):
    return np.arange(24).reshape(2, 3, 4).astype(dtype)


class DlpackTest(LibraryTest):
    def test_numpy_in_and_out(self):
        for dtype in (dtype for dtype in DTYPES if dtype != jnp.bfloat16):
            for version in (None, (1, 0)):
                with self.subTest(dtype=dtype, version=version):
                    array = counting(dtype)
                    tensor = take(array, version)
                    back = np.from_dlpack(Shared(tensor))
                    self.assertEqual({address(tensor), back.ctypes.data}, {array.ctypes.data})
                    self.assertFalse(back.flags.writeable)
                    np.testing.assert_array_equal(read(tensor), array, strict=True)
                    np.testing.assert_array_equal(back, array, strict=True)

    def test_numpy_strides(self):
        whole = counting("f4")
        windows = np.lib.stride_tricks.sliding_window_view(whole, 2, 2)
        repeated = np.broadcast_to(whole[1, :, :1], (5, 3, 2))
        for array in (whole.T, whole[::-1, 1:, ::-3], whole[1, 2, 3, ...], windows, repeated):
            with self.subTest(shape=array.shape):
                tensor = take(array)
                np.testing.assert_array_equal(read(call("neg", Tensor, tensor)), -array, strict=True)
                back = np.from_dlpack(Shared(tensor))
                self.assertEqual((back.ctypes.data, back.strides), (array.ctypes.data, array.strides))
        self.assertEqual(np.from_dlpack(Shared(take(whole[:, :0]))).shape, (2, 0, 4))

    def test_jax_in_and_out(self):
        for dtype in DTYPES:
            with self.subTest(dtype=dtype):
                array = jnp.asarray(counting(dtype))
                tensor = take(array)
                self.assertEqual(address(tensor), array.unsafe_buffer_pointer())
                result = call("reverse", Tensor, tensor, (1,))
                back = jnp.from_dlpack(Shared(result))
                self.assertEqual(back.unsafe_buffer_pointer(), address(result))
                np.testing.assert_array_equal(np.asarray(back), counting(dtype)[:, ::-1], strict=True)

    @unittest.skipUnless(importlib.util.find_spec("torch"), "PyTorch is not installed")
    def test_pytorch_in_and_out(self):
        torch = importlib.import_module("torch")
        for dtype in (torch.bool, torch.int16, torch.bfloat16, torch.float32, torch.complex64):
            with self.subTest(dtype=dtype):
                array = torch.arange(24).reshape(4, 6).to(dtype)[1:, ::2]
                back = torch.from_dlpack(Shared(take(array)))
                self.assertEqual((back.data_ptr(), back.stride()), (array.data_ptr(), array.stride()))
                result = call("reverse", Tensor, take(array), (0,))
                back = torch.from_dlpack(Shared(result))
                self.assertEqual(back.data_ptr(), address(result))
                self.assertTrue(torch.equal(back, array.flip(0)))

    def test_the_memory_lasts_until_its_last_user_lets_go(self):
        array = counting("f8")
        watched = weakref.ref(array)
        call("scope_begin", None, None)
        back = np.from_dlpack(Shared(take(array.T)))
        call("scope_end", None)
        del array
        self.assertIsNotNone(watched())
        del back
        self.assertIsNone(watched())


if __name__ == "__main__":
    unittest.main()

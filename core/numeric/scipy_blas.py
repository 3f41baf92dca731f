"""Matrix products by SciPy's BLAS, for where NumPy's is slow or missing.

SciPy's public wrappers hold the interpreter lock, which makes maximum likelihood on two threads take 1.8 to 2 times as
long. So this calls the functions that SciPy exports to Cython, and falls back to `einsum` if they cannot be loaded.
OpenBLAS is held to one thread during a product, because its own threads would compete with the block engine's.
"""

from __future__ import annotations

import ctypes
import functools
import threading
from contextlib import AbstractContextManager, nullcontext, suppress
from typing import Any

import numpy as np

from .held_setting import HeldSetting

_GEMM = ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * 13)
_LOADING = threading.Lock()  # all threads must share one `_Blas`, and so one thread limit


class _Blas:
    """SciPy's sgemm and dgemm, and a context in which OpenBLAS uses one thread."""

    def __init__(self) -> None:
        from scipy.linalg import cython_blas

        name_of = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(("PyCapsule_GetName", ctypes.pythonapi))
        get_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
        pointer_in = get_pointer(("PyCapsule_GetPointer", ctypes.pythonapi))
        capsules = {"f": cython_blas.__pyx_capi__["sgemm"], "d": cython_blas.__pyx_capi__["dgemm"]}
        self.gemm = {kind: _GEMM(pointer_in(capsule, name_of(capsule))) for kind, capsule in capsules.items()}
        self.integer: Any = ctypes.c_int if b", int *," in name_of(capsules["f"]) else ctypes.c_int64
        self.one_thread: AbstractContextManager[None] = nullcontext()
        linked = ctypes.PyDLL(cython_blas.__file__)
        for prefix in ("openblas", "scipy_openblas"):  # a system's library, and the one in SciPy's wheels
            with suppress(AttributeError):
                get_threads, set_threads = linked[f"{prefix}_get_num_threads"], linked[f"{prefix}_set_num_threads"]
                self.one_thread = HeldSetting(get_threads, set_threads, lambda usual: 1)

    def multiply(self, left: np.ndarray, right: np.ndarray, out: np.ndarray) -> None:
        rows, inner = left.shape
        # BLAS reads by columns, so to it the product is right.T @ left.T = out.T.
        right, right_flag = _operand(right, out.dtype)
        left, left_flag = _operand(left, out.dtype)
        product = out if _is_in_rows(out, out.dtype) else np.empty(out.shape, out.dtype)
        sizes = [ctypes.byref(self.integer(size)) for size in (out.shape[1], rows, inner)]
        a, b, c = (self._pointer_and_stride(matrix) for matrix in (right, left, product))
        real = ctypes.c_float if out.itemsize == 4 else ctypes.c_double
        alpha, beta = ctypes.byref(real(1)), ctypes.byref(real(0))
        with self.one_thread:
            self.gemm[out.dtype.char](right_flag, left_flag, *sizes, alpha, *a, *b, beta, *c)
        if product is not out:
            out[:] = product

    def _pointer_and_stride(self, matrix: np.ndarray) -> tuple[int, Any]:
        pointer = matrix.__array_interface__["data"][0]  # `matrix.ctypes` runs QGIS's slow import hook every time
        return pointer, ctypes.byref(self.integer(matrix.strides[0] // matrix.itemsize))


@functools.cache
def _load_blas() -> _Blas | None:
    try:
        return _Blas()
    except Exception:  # noqa: BLE001  SciPy may be absent or broken, and its private table may change in any way
        return None


def scipy_product(left: np.ndarray, right: np.ndarray, out: np.ndarray) -> np.ndarray:
    """Write `left @ right` into `out`, which is float32 or float64, and return it. No matrix may be empty."""
    if right.shape[0] != left.shape[1] or out.shape != (left.shape[0], right.shape[1]):
        raise ValueError(f"Cannot multiply {left.shape} by {right.shape} into {out.shape}")
    with _LOADING:
        blas = _load_blas()
    if blas is None:
        return np.einsum("ik,kn->in", left, right, out=out, casting="same_kind")
    blas.multiply(left, right, out)
    return out


def _operand(matrix: np.ndarray, dtype: np.dtype) -> tuple[np.ndarray, bytes]:
    """The matrix or its transpose, stored by rows, and BLAS's flag that says which. It is copied only if needed."""
    if _is_in_rows(matrix, dtype):
        return matrix, b"N"
    if _is_in_rows(matrix.T, dtype):
        return matrix.T, b"T"
    return np.array(matrix, dtype, order="C"), b"N"


def _is_in_rows(matrix: np.ndarray, dtype: np.dtype) -> bool:
    """Whether it is of that type, with unbroken rows that follow one another."""
    is_unbroken = matrix.dtype == dtype and matrix.flags.aligned and matrix.strides[1] == dtype.itemsize
    return is_unbroken and matrix.shape[1] <= matrix.strides[0] // dtype.itemsize < 2**31

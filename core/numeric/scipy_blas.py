"""Matrix products by SciPy's BLAS, for where NumPy's is slow or missing.

SciPy's Python wrappers hold the interpreter's lock, so this calls the functions that it exports to Cython.
"""

from __future__ import annotations

import ctypes
import functools
import threading
from typing import Any

import numpy as np

from .held_setting import HeldSetting

_POINTERS = ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * 13)


class _Library:
    def __init__(self) -> None:
        from scipy.linalg import cython_blas

        name_of = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(("PyCapsule_GetName", ctypes.pythonapi))
        unwrap = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
        address = unwrap(("PyCapsule_GetPointer", ctypes.pythonapi))
        capsules = {"f": cython_blas.__pyx_capi__["sgemm"], "d": cython_blas.__pyx_capi__["dgemm"]}
        self.gemm = {kind: _POINTERS(address(capsule, name_of(capsule))) for kind, capsule in capsules.items()}
        self.integer: Any = ctypes.c_int if b", int *," in name_of(capsules["f"]) else ctypes.c_int64
        linked = ctypes.PyDLL(cython_blas.__file__)
        self.one_thread = HeldSetting(  # OpenBLAS's threads would fight the block engine's
            getattr(linked, "openblas_get_num_threads", lambda: 1),
            getattr(linked, "openblas_set_num_threads", lambda count: None),
            lambda usual: 1,
        )


_library, _loading = functools.cache(_Library), threading.Lock()


def scipy_product(left: np.ndarray, right: np.ndarray, out: np.ndarray) -> np.ndarray:
    """As `np.matmul`, for matrices that are not empty and an `out` of float32 or float64."""
    (rows, inner), columns = left.shape, right.shape[1]
    if right.shape[0] != inner or out.shape != (rows, columns):
        raise ValueError(f"Cannot multiply {left.shape} by {right.shape} into {out.shape}")
    with _loading:
        library = _library()
    # BLAS reads by columns, so to it this is right.T @ left.T = out.T. A matrix stored by columns needs no copy.
    turned = [not _is_in_rows(matrix, out.dtype) and _is_in_rows(matrix.T, out.dtype) for matrix in (right, left)]
    stored = (right.T if turned[0] else right, left.T if turned[1] else left, out)
    matrices = [each if _is_in_rows(each, out.dtype) else np.array(each, out.dtype, order="C") for each in stored]
    flags = [b"T" if is_turned else b"N" for is_turned in turned]
    sizes = [ctypes.byref(library.integer(size)) for size in (columns, rows, inner)]
    a, b, c = ((_address(m), ctypes.byref(library.integer(m.strides[0] // m.itemsize))) for m in matrices)
    real = ctypes.c_float if out.itemsize == 4 else ctypes.c_double
    with library.one_thread:
        library.gemm[out.dtype.char](*flags, *sizes, ctypes.byref(real(1)), *a, *b, ctypes.byref(real(0)), *c)
    if matrices[2] is not out:
        out[:] = matrices[2]
    return out


def _is_in_rows(matrix: np.ndarray, dtype: np.dtype) -> bool:
    """Whether it is of that type, with unbroken rows that follow one another."""
    is_unbroken = matrix.dtype == dtype and matrix.flags.aligned and matrix.strides[1] == dtype.itemsize
    return is_unbroken and matrix.shape[1] <= matrix.strides[0] // dtype.itemsize < 2**31


def _address(matrix: np.ndarray) -> int:
    return matrix.__array_interface__["data"][0]  # `matrix.ctypes` runs QGIS's slow import hook every time

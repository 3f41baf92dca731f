"""Array routines that stay fast under a thread pool, and on a NumPy built without BLAS."""

from __future__ import annotations

import functools
import timeit
from collections.abc import Iterator
from typing import Callable

import numpy as np

from ..cancellation import checkpoint
from .scipy_blas import scipy_product

PANEL = 256  # pixels in one small matrix product
SINGLE_THREAD_WORK = 1 << 18  # OpenBLAS starts its own threads above this many multiplications


@functools.cache
def is_faster_than_einsum(multiply: Callable[..., np.ndarray], columns: int = PANEL) -> bool:
    """Whether a matrix product beats `einsum`, which needs no BLAS.

    It is measured: NumPy may have no BLAS or a slow one, and inside Debian's QGIS its calls end up in GSL's.
    """
    left, right, out = (np.ones(shape, np.float32) for shape in ((12, 64), (64, columns), (12, columns)))
    seconds = min(timeit.repeat(lambda: multiply(left, right, out), number=1, repeat=7))
    return seconds < min(timeit.repeat(lambda: np.einsum("ik,kn->in", left, right), number=1, repeat=7))


def matmul(left: np.ndarray, right: np.ndarray, out: np.ndarray | None = None) -> np.ndarray:
    """`left @ right` for a small `left` (rows, inner) and a `right` (inner, pixels), into `out` if given.

    BLAS's threads would compete with the block engine's, so the product is cut into pieces too small to start them.
    Where NumPy's BLAS is slow, SciPy's or `einsum` is used.
    """
    rows, inner = left.shape
    count = right.shape[1]
    if out is None:
        out = np.empty((rows, count), np.result_type(left, right))
    if not is_faster_than_einsum(np.matmul):
        if left.size >= 256 and count and out.dtype.kind == "f" and is_faster_than_einsum(scipy_product, 16 * PANEL):
            return scipy_product(left, right, out)
        return np.einsum("ik,kn->in", left, right, out=out)
    step = max(SINGLE_THREAD_WORK // (max(inner, 1) * 32) // 8 * 8, 8)
    panel = PANEL
    while panel > 8 and min(rows, step) * inner * panel > SINGLE_THREAD_WORK:
        panel //= 2
    whole = count - count % panel
    panels = right[:, :whole].reshape(inner, whole // panel, panel).transpose(1, 0, 2)
    for part in chunks(rows, step):
        target = out[part, :whole].reshape(part.stop - part.start, whole // panel, panel).transpose(1, 0, 2)
        np.matmul(left[part], panels, out=target)
        if whole < count:  # as a padded panel, so that a pixel's result does not depend on its position
            last = np.zeros((inner, panel), right.dtype)
            last[:, : count - whole] = right[:, whole:]
            out[part, whole:] = (left[part] @ last)[:, : count - whole]
    return out


def small_matmul(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """`left @ right` where the result is small, such as a sum over pixels."""
    return left @ right if is_faster_than_einsum(np.matmul) else matmul(left, right)


def chunks(count: int, size: int) -> Iterator[slice]:
    """Consecutive slices of at most `size` that cover `count` items. A loop over them stops on Cancel."""
    for start in range(0, count, size):
        checkpoint()
        yield slice(start, min(start + size, count))


def chunk_length(rows: int, values: int = 1 << 19) -> int:
    """How many pixels to handle at once so that `rows` values of each stay in the processor's cache.

    An odd number of panels keeps the rows from mapping to the same cache lines.
    """
    return PANEL * (min(max(values // (rows * PANEL), 3), 127) | 1)


def index_type(classes: int) -> type:
    """The smallest type that holds an index for each of this many classes, for unclassified and for nodata."""
    return np.uint8 if classes < 254 else np.uint16


def argmax(scores: np.ndarray) -> np.ndarray:
    """`scores.argmax(axis=0)`, several times faster when the first axis is short."""
    rank: np.ndarray = np.arange(len(scores), 0, -1, dtype=index_type(len(scores)))
    rank = rank.reshape(-1, *[1] * (scores.ndim - 1))  # the first of equal scores has the highest rank
    is_highest = scores == scores.max(axis=0)
    return len(scores) - (is_highest * rank).max(axis=0)


def histogram(values: np.ndarray) -> np.ndarray:
    """How often each value of a uint8 or uint16 array occurs: 256 or 65,536 counts."""
    flat = np.ascontiguousarray(values).ravel()
    if flat.dtype != np.uint8 or flat.size < 1 << 18:
        return np.bincount(flat, minlength=np.iinfo(flat.dtype).max + 1)
    even = flat.size & ~1  # counting bytes two at a time halves the work
    pairs = np.bincount(flat[:even].view(np.uint16), minlength=1 << 16).reshape(256, 256)
    return pairs.sum(axis=0) + pairs.sum(axis=1) + np.bincount(flat[even:], minlength=256)


def look_up(table: np.ndarray, values: np.ndarray) -> np.ndarray:
    """`table[values]`, for values that are known to be within the table."""
    if values.dtype == table.dtype == np.uint8:
        translation = table[:256].tobytes().ljust(256, b"\0")
        translated = bytearray(np.ascontiguousarray(values).data).translate(translation)
        return np.frombuffer(translated, np.uint8).reshape(values.shape)
    return table.take(values, mode="clip")


def splitmix64(positions: np.ndarray, seed: int) -> np.ndarray:
    """A pseudo-random uint64 for each position, by SplitMix64 (Steele, Lea and Flood, 2014).

    Sorting by it shuffles pixels in a way that does not depend on how the image is divided into blocks.
    """
    start = np.random.SeedSequence(seed).generate_state(1, np.uint64)
    mixed = positions.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15) + start
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        mixed = (mixed ^ (mixed >> np.uint64(shift))) * np.uint64(factor)
    return mixed ^ (mixed >> np.uint64(31))

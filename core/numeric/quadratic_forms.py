"""Quadratic costs of pixels, and the cheapest class of each: float64's answer at float32's speed.

A screen computes, in float32, a lower bound on each class's cost and a bound on its own rounding error. Where the
winner's lead is larger than that error, float64 would agree. The few other pixels are redone in float64.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from .arrays import chunk_length, chunks, matmul

_ROUNDING = 2.0**-24  # of one float32 operation
_MAX_EXPANDED_BANDS = 32  # the number of products grows as bands squared; beyond this, whitening is quicker
_STRIPE = 40  # rows of a triangular whitener that are multiplied together


@dataclass(frozen=True, eq=False)
class QuadraticForms:
    """cost[k] = |whiteners[k] @ (pixel - means[k])|² + offsets[k], with offsets of 0 or more.

    The whiteners are lower triangular; a single one is shared by all classes.
    A pixel is rejected where the squared distance to its cheapest class is above `limit`.
    """

    means: np.ndarray
    whiteners: np.ndarray
    offsets: np.ndarray
    limit: float | None = None

    @classmethod
    def euclidean(cls, means: np.ndarray, limit: float | None = None) -> QuadraticForms:
        return cls(means, np.eye(means.shape[1])[None], np.zeros(len(means)), limit)

    def costs(self, pixels: np.ndarray) -> np.ndarray:
        """(classes, n) in float64, by the plain formula."""
        costs = np.empty((len(self.means), pixels.shape[1]))
        plain = len(self.whiteners) == 1 and np.array_equal(self.whiteners[0], np.eye(len(pixels)))
        for span in chunks(pixels.shape[1], chunk_length(8 * len(pixels))):
            chunk = pixels[:, span].astype(np.float64)
            for index, mean in enumerate(self.means):
                white = chunk - mean[:, None]
                if not plain:
                    white = matmul(self.whiteners[index % len(self.whiteners)], white)
                np.einsum("bn,bn->n", white, white, out=costs[index, span])
        return costs + self.offsets[:, None]

    def relative_costs(self, pixels: np.ndarray, dtype: type = np.float64) -> np.ndarray:
        """The costs plus some amount that all classes share at a pixel, to the rounding of `dtype`."""
        costs: np.ndarray = np.empty((len(self.means), pixels.shape[1]), dtype)
        for span, rows in self._screen.evaluate(pixels, dtype, bound=False):
            costs[:, span] = rows[:-1]
        return costs

    def argmin(self, pixels: np.ndarray) -> np.ndarray:
        """The index of each pixel's cheapest class, the first on a tie, and `len(means)` where it is rejected."""
        classes, screen = len(self.means), self._screen
        winners = np.empty(pixels.shape[1], np.uint8 if classes < 254 else np.uint16)
        sure = np.empty(pixels.shape[1], bool)
        low_bits = (1 << (classes - 1).bit_length()) - 1
        indices = np.arange(classes, dtype=np.int32)[:, None]
        relative = np.float32(screen.relative_error + 2 * _ROUNDING * (low_bits + 4))
        with np.errstate(all="ignore"):  # an overflow fails the comparisons below, and so goes to float64
            widths = (2.05 * screen.errors).astype(np.float32)
            limits = None if self.limit is None else (self.limit + self.offsets).astype(np.float32)
            for span, rows in screen.evaluate(pixels, np.float32, bound=True):
                # Floats above zero order as their bits do, so one minimum finds the cost and, in its low bits, the
                # class. Two bounds below zero may be misordered, but they leave no lead and so are redone.
                keys = rows[:-1].view(np.int32)
                keys &= ~low_bits
                keys |= indices
                best = keys.min(axis=0)
                winner = winners[span] = best & low_bits
                keys -= best + 1  # the winner wraps round to the largest unsigned number
                second = (keys.view(np.uint32).min(axis=0).view(np.int32) + (best + 1)).view(np.float32)
                lowest = best.view(np.float32)
                highest = lowest * (1 + relative) + widths.take(winner, mode="clip") * rows[-1]
                sure[span] = highest < (second * (1 - relative) if classes > 1 else np.inf)
                if limits is not None:
                    limit = limits.take(winner, mode="clip")
                    rejected = lowest * (1 - relative) > limit
                    sure[span] &= rejected | (highest < limit)
                    winners[span][rejected] = classes
            doubtful = np.flatnonzero(~sure)
            for span in chunks(len(doubtful), chunk_length(classes)):
                winners[doubtful[span]] = self._cheapest_exactly(pixels[:, doubtful[span]])
        return winners

    def _cheapest_exactly(self, pixels: np.ndarray) -> np.ndarray:
        costs = self.costs(pixels)
        winners = costs.argmin(axis=0)
        distance = costs.min(axis=0) - self.offsets[winners]
        return np.where(distance <= (np.inf if self.limit is None else self.limit), winners, len(self.means))

    @cached_property
    def _screen(self) -> _Screen:
        """Work in z = (1, pixel - centre), in which a cost is |M z|² + offset."""
        classes, bands = self.means.shape
        whiteners = np.broadcast_to(self.whiteners, (classes, bands, bands))
        centre = self.means.mean(axis=0).astype(np.float32)
        shifts = np.einsum("kij,kj->ki", whiteners, centre - self.means)
        # A typical size of each band of z. Any would be right; a good one makes the error bounds tight.
        spread = self.means.var(axis=0) + (np.linalg.inv(self.whiteners) ** 2).sum(axis=2).mean(axis=0)
        sizes = np.sqrt(np.concatenate([[1], spread * bands]))
        if len(self.whiteners) == 1:
            whitener = self.whiteners[0]
            linear = np.column_stack([(shifts**2).sum(axis=1) + self.offsets, 2 * shifts @ whitener])
            if self.limit is None:
                # The quadratic part is shared, so any other serves that keeps the costs above zero.
                linear -= linear.mean(axis=0)
                floor = np.linalg.norm(linear * sizes, axis=1).max() / sizes**2
                linear[:, 0] += floor[0]
                return _Expansion.diagonal(centre, sizes, linear, floor[1:])
            if not np.tril(whitener, -1).any():
                return _Expansion.diagonal(centre, sizes, linear, np.diag(whitener) ** 2)
        maps = np.concatenate([shifts[:, :, None], whiteners], axis=2)
        return (_Expansion.full if bands <= _MAX_EXPANDED_BANDS else _Whitening.from_maps)(
            centre, sizes, maps, self.offsets
        )


@dataclass(frozen=True, eq=False)
class _Screen:
    """`evaluate` yields a row a class and a last row, the reach r = |z / sizes|².

    A class's computed cost is within `errors[k] * r + relative_error * cost` of the true one.
    With `bound`, `errors[k] * r` has been taken off it.
    """

    centre: np.ndarray
    errors: np.ndarray
    relative_error: float

    def evaluate(self, pixels: np.ndarray, dtype: type, bound: bool) -> Iterator[tuple[slice, np.ndarray]]:
        raise NotImplementedError

    def _centred(self, pixels: np.ndarray, rows: int, length: int, dtype: type) -> Iterator[tuple[slice, np.ndarray]]:
        """Chunks of z, in a reused buffer with room for more rows."""
        buffer: np.ndarray = np.empty((rows, min(length, pixels.shape[1])), dtype)
        buffer[0] = 1
        centre = self.centre.astype(np.result_type(pixels.dtype, dtype))[:, None]
        for span in chunks(pixels.shape[1], length):
            terms = buffer[:, : span.stop - span.start]
            z = terms[1 : len(pixels) + 1]
            if centre.dtype == dtype:
                z[:] = pixels[:, span]
                z -= centre
            else:
                z[:] = pixels[:, span] - centre
            yield span, terms


@dataclass(frozen=True, eq=False)
class _Expansion(_Screen):
    """All costs by one matrix product with the terms 1, z[i], z[i]², then z[i] z[i + 1], z[i] z[i + 2] and so on."""

    weights: np.ndarray
    lags: int

    @classmethod
    def diagonal(cls, centre: np.ndarray, sizes: np.ndarray, linear: np.ndarray, squares: np.ndarray) -> _Expansion:
        norms = np.linalg.norm(linear * sizes, axis=1) + (squares * sizes[1:] ** 2).max()
        return cls._of(centre, sizes, np.hstack([linear, np.tile(squares, (len(linear), 1))]), norms, 1)

    @classmethod
    def full(cls, centre: np.ndarray, sizes: np.ndarray, maps: np.ndarray, offsets: np.ndarray) -> _Expansion:
        forms = maps.transpose(0, 2, 1) @ maps
        forms[:, 0, 0] += offsets
        bands = len(centre)
        products = [np.diagonal(forms[:, 1:, 1:], lag, 1, 2) * (2 if lag else 1) for lag in range(bands)]
        norms = np.linalg.eigvalsh(np.abs(forms) * np.outer(sizes, sizes))[:, -1]
        return cls._of(centre, sizes, np.hstack([forms[:, 0, :1], 2 * forms[:, 0, 1:], *products]), norms, bands)

    @classmethod
    def _of(cls, centre: np.ndarray, sizes: np.ndarray, weights: np.ndarray, norms: Any, lags: int) -> _Expansion:
        # A sum of t terms is off by at most t roundings of the sum of their sizes, which is at most norm * r.
        # Eight more cover the making of the terms and the weights.
        terms, bands = weights.shape[1], len(centre)
        reach = np.zeros(terms)
        reach[[0, *range(bands + 1, 2 * bands + 1)]] = 1 / sizes**2
        return cls(centre, (terms + 8) * _ROUNDING * norms, 0.0, np.vstack([weights, reach]), lags)

    def evaluate(self, pixels: np.ndarray, dtype: type, bound: bool) -> Iterator[tuple[slice, np.ndarray]]:
        weights = self.weights.copy()
        if bound:
            weights[:-1] -= self.errors[:, None] * weights[-1]
        weights = weights.astype(dtype)
        bands, length = len(pixels), chunk_length(sum(weights.shape), 1 << 20)
        rows: np.ndarray = np.empty((len(weights), min(length, pixels.shape[1])), dtype)
        for span, terms in self._centred(pixels, weights.shape[1], length, dtype):
            z, row = terms[1 : bands + 1], bands + 1
            for lag in range(self.lags):
                np.multiply(z[: bands - lag], z[lag:], out=terms[row : row + bands - lag])
                row += bands - lag
            yield span, matmul(weights, terms, rows[:, : terms.shape[1]])


@dataclass(frozen=True, eq=False)
class _Whitening(_Screen):
    """Each cost as |M z|² + offset, skipping most of the zeros above M's diagonal."""

    maps: np.ndarray
    offsets: np.ndarray
    sizes: np.ndarray

    @classmethod
    def from_maps(cls, centre: np.ndarray, sizes: np.ndarray, maps: np.ndarray, offsets: np.ndarray) -> _Whitening:
        # M z is off by a vector no longer than d = slip * |abs(M)| * sqrt(r). The cost is then off by
        # 2 d sqrt(cost) + d², which for any t is at most t * cost + (1 + 1 / t) d². This t makes that tight
        # where r is 2 and the cost is the number of bands, as they are for a typical pixel.
        slip = (len(centre) + 8) * _ROUNDING
        norms = np.array([np.linalg.norm(np.abs(matrix) * sizes, 2) for matrix in maps])
        t = min(slip * float(np.median(norms)) * (2 / len(centre)) ** 0.5, 0.1)
        return cls(centre, 1.01 * (1 + 1 / t) * (slip * norms) ** 2, 1.01 * (t + slip), maps, offsets, sizes)

    def evaluate(self, pixels: np.ndarray, dtype: type, bound: bool) -> Iterator[tuple[slice, np.ndarray]]:
        bands = len(pixels)
        maps: np.ndarray = self.maps.astype(dtype)
        for span, z in self._centred(pixels, bands + 1, chunk_length(2 * bands), dtype):
            rows: np.ndarray = np.empty((len(maps) + 1, z.shape[1]), dtype)
            white = np.empty_like(z[1:])
            np.einsum("bn,bn,b->n", z, z, (1 / self.sizes**2).astype(dtype), out=rows[-1])
            for matrix, row in zip(maps, rows):
                for stripe in chunks(bands, _STRIPE):
                    matmul(matrix[stripe, : stripe.stop + 1], z[: stripe.stop + 1], white[stripe])
                np.einsum("bn,bn->n", white, white, out=row)
            rows[:-1] += self.offsets[:, None].astype(dtype)
            if bound:
                rows[:-1] -= self.errors[:, None].astype(dtype) * rows[-1]
            yield span, rows

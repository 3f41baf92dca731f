"""Quadratic costs, such as squared Mahalanobis distances, and the class with the lowest cost at each pixel.

The costs are first approximated in float32, with a bound on the rounding error. Where the winner leads by more than
that bound, float64 would agree. The few other pixels are computed again in float64.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from .arrays import chunk_length, chunks, index_type, matmul

_ROUNDING = 2.0**-24  # of one float32 operation
_MAX_EXPANDED_BANDS = 32  # the number of products grows as bands squared; beyond this, whitening is quicker
_STRIPE = 40  # rows of a triangular whitener that are multiplied together
_EVEN_ERRORS = 16  # up to this ratio between classes, using the largest error for all costs less than finding each
_Chunk = tuple[slice, np.ndarray, Any]  # which pixels, their costs (classes, n), and their radii: (n,) or one for all


@dataclass(frozen=True, eq=False)
class QuadraticForms:
    """cost[k] = |whiteners[k] @ (pixel - means[k])|² + offsets[k], for each class k.

    `means` is (classes, bands). `whiteners` holds lower triangular matrices, (classes, bands, bands), or (1, bands,
    bands) if all classes share one. `offsets` is (classes,), and 0 or more. A pixel is rejected where its squared
    distance to the winning class is above `limit`. Pixels are always (bands, n).
    """

    means: np.ndarray
    whiteners: np.ndarray
    offsets: np.ndarray
    limit: float | None = None

    @classmethod
    def euclidean(cls, means: np.ndarray, limit: float | None = None) -> QuadraticForms:
        """Squared Euclidean distances to `means` (classes, bands)."""
        return cls(means, np.eye(means.shape[1])[None], np.zeros(len(means)), limit)

    def costs(self, pixels: np.ndarray) -> np.ndarray:
        """The costs, (classes, n), computed directly in float64."""
        costs = np.empty((len(self.means), pixels.shape[1]))
        is_euclidean = len(self.whiteners) == 1 and np.array_equal(self.whiteners[0], np.eye(len(pixels)))
        for span in chunks(pixels.shape[1], chunk_length(8 * len(pixels))):
            chunk = pixels[:, span].astype(np.float64)
            for index, mean in enumerate(self.means):
                whitened = chunk - mean[:, None]
                if not is_euclidean:
                    whitened = matmul(self.whiteners[index % len(self.whiteners)], whitened)
                np.einsum("bn,bn->n", whitened, whitened, out=costs[index, span])
        return costs + self.offsets[:, None]

    def relative_costs(self, pixels: np.ndarray, dtype: type = np.float64) -> np.ndarray:
        """The costs plus a constant for each pixel, (classes, n), computed in `dtype`. Faster than `costs`."""
        costs: np.ndarray = np.empty((len(self.means), pixels.shape[1]), dtype)
        for span, chunk_costs, _ in self._approximation.evaluate(pixels, dtype, bound=False):
            costs[:, span] = chunk_costs
        return costs

    def argmin(self, pixels: np.ndarray) -> np.ndarray:
        """Each pixel's lowest-cost class, (n,): the first on a tie, and `len(means)` where it is rejected."""
        classes = len(self.means)
        winners: np.ndarray = np.empty(pixels.shape[1], index_type(classes))
        certain = np.empty(pixels.shape[1], bool)
        approximation = self._approximation
        # Four roundings more cover the arithmetic below.
        relative = np.float32(approximation.relative_error + 4 * _ROUNDING)
        with np.errstate(all="ignore"):  # an overflow fails the comparisons below, and so goes to float64
            widths = (2.05 * approximation.errors).astype(np.float32)
            is_even = widths.max() <= _EVEN_ERRORS * widths.min()
            limits = None if self.limit is None else (self.limit + self.offsets).astype(np.float32)
            for span, bounds, radius in approximation.evaluate(pixels, np.float32, bound=True):
                # The winner's true cost is below `highest`. It is certain if no other class's lower bound is.
                lowest = bounds.min(axis=0)
                width = widths.max() if is_even else widths.take(_only_true(bounds == lowest), mode="clip")
                highest = lowest + width * radius
                highest += np.abs(highest) * (2.5 * relative)
                winner = winners[span] = _only_true(bounds <= highest)
                certain[span] = (winner < classes) & np.isfinite(highest)
                if limits is not None:
                    limit = limits.take(winner, mode="clip")
                    rejected = lowest * (1 - relative) > limit
                    certain[span] &= rejected | (highest < limit)
                    winners[span][rejected] = classes
            uncertain = np.flatnonzero(~certain)
            for span in chunks(len(uncertain), chunk_length(classes)):
                winners[uncertain[span]] = self._exact_argmin(pixels[:, uncertain[span]])
        return winners

    def _exact_argmin(self, pixels: np.ndarray) -> np.ndarray:
        costs = self.costs(pixels)
        winners = costs.argmin(axis=0)
        distance = costs.min(axis=0) - self.offsets[winners]
        return np.where(distance <= (np.inf if self.limit is None else self.limit), winners, len(self.means))

    @cached_property
    def _approximation(self) -> _Approximation:
        """The fastest approximation for these forms. With z = (1, pixel - centre), a cost is |M z|² + offset."""
        classes, bands = self.means.shape
        whiteners = np.broadcast_to(self.whiteners, (classes, bands, bands))
        centre = self.means.mean(axis=0).astype(np.float32)
        shifts = np.einsum("kij,kj->ki", whiteners, centre - self.means)
        # The typical magnitude of each row of z. Any scale gives valid error bounds; a good one makes them tight.
        spread = self.means.var(axis=0) + (np.linalg.inv(self.whiteners) ** 2).sum(axis=2).mean(axis=0)
        scales = np.sqrt(np.concatenate([[1], spread * bands]))
        if len(self.whiteners) == 1:
            whitener = self.whiteners[0]
            linear = np.column_stack([(shifts**2).sum(axis=1) + self.offsets, 2 * shifts @ whitener])
            if self.limit is None:
                return _Linear.from_weights(centre, scales, linear - linear.mean(axis=0))
            if not np.tril(whitener, -1).any():
                return _Expansion.diagonal(centre, scales, linear, np.diag(whitener) ** 2)
        maps = np.concatenate([shifts[:, :, None], whiteners], axis=2)
        build = _Expansion.full if bands <= _MAX_EXPANDED_BANDS else _Whitening.from_maps
        return build(centre, scales, maps, self.offsets)


def _only_true(marks: np.ndarray) -> np.ndarray:
    """The row of the one True in each column of `marks` (classes, n); `classes` or more where there is not just one."""
    classes = len(marks)
    kind = index_type(classes)
    ones = marks.view(np.uint8)
    rows = np.add.reduce(ones * np.arange(classes, dtype=kind)[:, None], axis=0, dtype=kind)
    is_ambiguous = np.add.reduce(ones, axis=0, dtype=kind) != 1
    return np.maximum(rows, is_ambiguous.view(np.uint8) * np.array([classes], kind))


@dataclass(frozen=True, eq=False)
class _Approximation:
    """A fast way to compute the costs, with a known rounding error.

    A pixel's squared radius r = |z / scales|² says how far it is from `centre`. The computed cost of class k is within
    `errors[k] * r + relative_error * cost` of the true one.
    """

    centre: np.ndarray
    errors: np.ndarray
    relative_error: float

    def evaluate(self, pixels: np.ndarray, dtype: type, bound: bool) -> Iterator[_Chunk]:
        """The costs and r, chunk by chunk. With `bound`, `errors[k] * r` is subtracted from the costs."""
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
class _Linear(_Approximation):
    """For classes that share their quadratic part, which then makes no difference between them and is left out.

    All classes have the same error, so that is not subtracted either. One r serves a whole chunk, and is not squared.
    """

    weights: np.ndarray  # (classes, 1 + bands)
    scales: np.ndarray

    @classmethod
    def from_weights(cls, centre: np.ndarray, scales: np.ndarray, weights: np.ndarray) -> _Linear:
        """For costs `weights[k] @ z`."""
        # By the Cauchy-Schwarz inequality, the absolute sum of a cost's terms is at most norm * r.
        norm = np.linalg.norm(weights * scales, axis=1).max()
        return cls(centre, np.full(len(weights), (len(scales) + 8) * _ROUNDING * norm), 0.0, weights, scales)

    def evaluate(self, pixels: np.ndarray, dtype: type, bound: bool) -> Iterator[_Chunk]:
        weights: np.ndarray = self.weights.astype(dtype)
        length = chunk_length(sum(weights.shape), 1 << 20)
        costs: np.ndarray = np.empty((len(weights), min(length, pixels.shape[1])), dtype)
        for span, z in self._centred(pixels, weights.shape[1], length, dtype):
            radius = self._largest_radius(pixels[:, span]) if bound else None
            yield span, matmul(weights, z, costs[:, : z.shape[1]]), radius

    def _largest_radius(self, pixels: np.ndarray) -> np.float32:
        centre = self.centre.astype(np.float64)
        farthest = np.maximum(pixels.max(axis=1) - centre, centre - pixels.min(axis=1))
        return np.float32(np.linalg.norm(np.append(1, farthest) / self.scales))


@dataclass(frozen=True, eq=False)
class _Expansion(_Approximation):
    """All costs by one matrix product with the terms 1, z[i], z[i]², then z[i] z[i + 1], z[i] z[i + 2] and so on."""

    weights: np.ndarray  # (classes, terms)
    radius_weights: np.ndarray  # (terms,)
    lags: int  # the products z[i] z[i + lag] are used for each lag below this

    @classmethod
    def diagonal(cls, centre: np.ndarray, scales: np.ndarray, linear: np.ndarray, squares: np.ndarray) -> _Expansion:
        """For costs `linear[k] @ z + squares @ z[1:]²`, which have no products of different bands."""
        norms = np.linalg.norm(linear * scales, axis=1) + (squares * scales[1:] ** 2).max()
        return cls._from_weights(centre, scales, np.hstack([linear, np.tile(squares, (len(linear), 1))]), norms, 1)

    @classmethod
    def full(cls, centre: np.ndarray, scales: np.ndarray, maps: np.ndarray, offsets: np.ndarray) -> _Expansion:
        """For costs |M z|² + offset, where `maps` (classes, bands, bands + 1) holds each M."""
        forms = maps.transpose(0, 2, 1) @ maps
        forms[:, 0, 0] += offsets
        bands = len(centre)
        products = [np.diagonal(forms[:, 1:, 1:], lag, 1, 2) * (2 if lag else 1) for lag in range(bands)]
        norms = np.linalg.eigvalsh(np.abs(forms) * np.outer(scales, scales))[:, -1]
        return cls._from_weights(
            centre, scales, np.hstack([forms[:, 0, :1], 2 * forms[:, 0, 1:], *products]), norms, bands
        )

    @classmethod
    def _from_weights(
        cls, centre: np.ndarray, scales: np.ndarray, weights: np.ndarray, norms: Any, lags: int
    ) -> _Expansion:
        # A sum of t terms is off by at most t roundings of their absolute sum, which is at most norm * r.
        # Eight more cover the making of the terms and the weights.
        terms = weights.shape[1]
        bands = len(centre)
        radius = np.zeros(terms)
        radius[[0, *range(bands + 1, 2 * bands + 1)]] = 1 / scales**2
        return cls(centre, (terms + 8) * _ROUNDING * norms, 0.0, weights, radius, lags)

    def evaluate(self, pixels: np.ndarray, dtype: type, bound: bool) -> Iterator[_Chunk]:
        weights = self.weights - np.outer(self.errors, self.radius_weights) if bound else self.weights
        weights = weights.astype(dtype)
        bands = len(pixels)
        squares = slice(bands + 1, 2 * bands + 1)
        radius_weights: np.ndarray = self.radius_weights.astype(dtype)
        length = chunk_length(sum(weights.shape), 1 << 20)
        rows: np.ndarray = np.empty((len(weights), min(length, pixels.shape[1])), dtype)
        for span, terms in self._centred(pixels, weights.shape[1], length, dtype):
            z = terms[1 : bands + 1]
            row = bands + 1
            for lag in range(self.lags):
                np.multiply(z[: bands - lag], z[lag:], out=terms[row : row + bands - lag])
                row += bands - lag
            radius = matmul(radius_weights[None, squares], terms[squares])[0] + radius_weights[0] if bound else None
            yield span, matmul(weights, terms, rows[:, : terms.shape[1]]), radius


@dataclass(frozen=True, eq=False)
class _Whitening(_Approximation):
    """Each cost as |M z|² + offset, skipping most of the zeros above M's diagonal."""

    maps: np.ndarray
    offsets: np.ndarray
    scales: np.ndarray

    @classmethod
    def from_maps(cls, centre: np.ndarray, scales: np.ndarray, maps: np.ndarray, offsets: np.ndarray) -> _Whitening:
        """`maps` (classes, bands, bands + 1) holds each M."""
        # M z is off by a vector no longer than d = rounding * |abs(M)| * sqrt(r). The cost is then off by
        # 2 d sqrt(cost) + d², which for any t is at most t * cost + (1 + 1 / t) d². This t makes that tight
        # where r is 2 and the cost is the number of bands, as they are for a typical pixel.
        rounding = (len(centre) + 8) * _ROUNDING
        norms = np.array([np.linalg.norm(np.abs(matrix) * scales, 2) for matrix in maps])
        t = min(rounding * float(np.median(norms)) * (2 / len(centre)) ** 0.5, 0.1)
        return cls(centre, 1.01 * (1 + 1 / t) * (rounding * norms) ** 2, 1.01 * (t + rounding), maps, offsets, scales)

    def evaluate(self, pixels: np.ndarray, dtype: type, bound: bool) -> Iterator[_Chunk]:
        bands = len(pixels)
        maps: np.ndarray = self.maps.astype(dtype)
        for span, z in self._centred(pixels, bands + 1, chunk_length(2 * bands), dtype):
            costs: np.ndarray = np.empty((len(maps), z.shape[1]), dtype)
            whitened = np.empty_like(z[1:])
            radius = np.einsum("bn,bn,b->n", z, z, (1 / self.scales**2).astype(dtype))
            for matrix, row in zip(maps, costs):
                for stripe in chunks(bands, _STRIPE):
                    matmul(matrix[stripe, : stripe.stop + 1], z[: stripe.stop + 1], whitened[stripe])
                np.einsum("bn,bn->n", whitened, whitened, out=row)
            costs += self.offsets[:, None].astype(dtype)
            if bound:
                costs -= self.errors[:, None].astype(dtype) * radius
            yield span, costs, radius

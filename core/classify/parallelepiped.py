"""The parallelepiped rule: a box around each signature."""

from __future__ import annotations

import numpy as np

from ..monitor import Monitor
from ..numeric.arrays import argmax, chunk_length, chunks, look_up
from ..signatures import Signatures
from .distance_rules import Gaussian, SignatureRule
from .options import Overlap, RuleOptions


class Parallelepiped(SignatureRule):
    """A pixel belongs only to the boxes that hold it, edges included: by likelihood if that is in use, else equally."""

    def __init__(self, signatures: Signatures, options: RuleOptions, monitor: Monitor) -> None:
        super().__init__(signatures)
        self._options = options
        if options.box_deviations:
            reach = options.box_deviations * np.array([moments.deviation for moments in signatures.moments])
            self._low, self._high = signatures.means - reach, signatures.means + reach
        else:
            self._low = np.array([moments.minimum for moments in signatures.moments])
            self._high = np.array([moments.maximum for moments in signatures.moments])
        needed = options.overlap is Overlap.LIKELIEST or options.fill_gaps
        self._likelihood = Gaussian(signatures, options, monitor) if needed else None

    @property
    def rejects(self) -> bool:
        return not self._options.fill_gaps or self._options.overlap is Overlap.UNCLASSIFIED

    def _inside(self, pixels: np.ndarray) -> np.ndarray:
        """(signatures, n). The comparisons are made in the pixels' own type, which is much the quickest."""
        low, high = _edges_as(self._low, self._high, pixels.dtype)
        inside = np.empty((len(low), pixels.shape[1]), bool)
        for span in chunks(pixels.shape[1], chunk_length(len(pixels))):
            chunk = pixels[:, span]
            for index in range(len(low)):
                within = chunk >= low[index]
                within &= chunk <= high[index]
                np.bitwise_and.reduce(within.view(np.uint8), axis=0, out=inside[index, span].view(np.uint8))
        return inside

    def signature_scores(self, pixels: np.ndarray, dtype: type) -> np.ndarray:
        inside = self._inside(pixels)
        gaps = ~inside.any(axis=0)
        scores = self._likelihood.signature_scores(pixels, dtype) if self._likelihood else np.zeros(inside.shape, dtype)
        if self._options.overlap is not Overlap.LIKELIEST:
            scores *= gaps
        scores[~(inside | gaps)] = -np.inf
        return scores

    def best_signature(self, pixels: np.ndarray) -> np.ndarray:
        best = np.empty(pixels.shape[1], np.uint8 if len(self._low) < 254 else np.uint16)
        for span in chunks(len(best), (1 << 23) // len(self._low)):
            chunk = pixels[:, span]
            by_likelihood = self._likelihood if self._options.overlap is Overlap.LIKELIEST else None
            if by_likelihood and (self._inside(chunk[:, ::257]).sum(axis=0) > 1).mean() > 0.4:
                best[span] = self._likeliest_first(chunk, by_likelihood)
            else:
                best[span] = self._boxes_first(chunk)
        return best

    def _boxes_first(self, pixels: np.ndarray) -> np.ndarray:
        """Quick where boxes seldom overlap: only the pixels that they leave open are scored."""
        inside, overlap = self._inside(pixels), self._options.overlap
        none = len(inside)
        rank = np.arange(none, 0, -1, dtype=np.uint8 if none < 254 else np.uint16)[:, None]
        best = none - (inside * rank).max(axis=0)
        last = (inside * rank[::-1]).max(axis=0)  # one more than the last box's index, and 0 in a gap
        gaps, shared = last == 0, last > best + 1
        if overlap is Overlap.UNCLASSIFIED:
            best[shared & (look_up(self._owners, best) != look_up(self._owners, last - 1))] = none
        if self._likelihood is not None:
            unsettled = np.flatnonzero((shared & (overlap is Overlap.LIKELIEST)) | (gaps & self._options.fill_gaps))
            best[unsettled] = self._likeliest_first(pixels.take(unsettled, axis=1), self._likelihood)
        return best

    def _likeliest_first(self, pixels: np.ndarray, likelihood: Gaussian) -> np.ndarray:
        """The likeliest class of all nearly always holds the pixel. Only the exceptions need every box and score."""
        best, held = likelihood.best_signature(pixels), np.ones(pixels.shape[1], bool)
        edges = np.concatenate(_edges_as(self._low, self._high, pixels.dtype), axis=2).transpose(1, 0, 2).copy()
        for span in chunks(len(best), chunk_length(8)):
            own = best[span].astype(np.intp)
            for values, pairs in zip(pixels[:, span], edges):
                low, high = (edge.take(own, mode="clip") for edge in pairs.T)
                held[span] &= (values >= low) & (values <= high)
        outside = np.flatnonzero(~held)
        inside = self._inside(pixels.take(outside, axis=1))
        scores = likelihood.signature_scores(pixels.take(outside, axis=1), np.float64)
        in_a_gap = best[outside] if self._options.fill_gaps else len(inside)
        best[outside] = np.where(inside.any(axis=0), argmax(np.where(inside, scores, -np.inf)), in_a_gap)
        return best


def _edges_as(low: np.ndarray, high: np.ndarray, dtype: np.dtype) -> tuple[np.ndarray, np.ndarray]:
    """The edges of the boxes in another type, moved inward so that they hold exactly the same values of that type."""
    if dtype.kind == "f":
        near_low, near_high = low.astype(dtype), high.astype(dtype)
        low = np.where(near_low < low, np.nextafter(near_low, dtype.type(np.inf)), near_low)
        high = np.where(near_high > high, np.nextafter(near_high, dtype.type(-np.inf)), near_high)
    else:
        least, most = max(np.iinfo(dtype).min, -(2**53)), min(np.iinfo(dtype).max, 2**53)
        empty = (low > most) | (high < least)
        low = np.where(empty, 1, np.ceil(low).clip(least, most)).astype(dtype)
        high = np.where(empty, 0, np.floor(high).clip(least, most)).astype(dtype)
    return low[:, :, None], high[:, :, None]

"""The parallelepiped rule: a box around each signature."""

from __future__ import annotations

import numpy as np

from ..monitor import Monitor
from ..numeric.arrays import argmax, chunk_length, chunks, index_type, look_up
from ..signatures import Signatures
from .distance_rules import Gaussian, SignatureRule
from .options import Overlap, RuleOptions

_MAX_BOX_TESTS = 1 << 23  # boxes times pixels held at once, a byte each
# Where over 40 % of the pixels lie in several boxes, starting from the likelihood is faster: about 1.4 times on Indian
# Pines. Where boxes do not overlap, it is 3 times slower. The share is estimated from every 257th pixel.
_MAX_OVERLAP = 0.4
_SAMPLE_STEP = 257


class Parallelepiped(SignatureRule):
    """A pixel can belong only to the boxes that hold it, edges included.

    Its memberships in those boxes follow the likelihoods if overlaps are decided by likelihood, and are otherwise
    equal.
    """

    def __init__(self, signatures: Signatures, options: RuleOptions, monitor: Monitor) -> None:
        super().__init__(signatures)
        self._options = options
        if options.box_deviations:
            half_width = options.box_deviations * np.array([moments.std for moments in signatures.moments])
            self._low, self._high = signatures.means - half_width, signatures.means + half_width
        else:
            self._low = np.array([moments.minimum for moments in signatures.moments])
            self._high = np.array([moments.maximum for moments in signatures.moments])
        needs_likelihood = options.overlap is Overlap.LIKELIEST or options.fill_gaps
        self._likelihood = Gaussian(signatures, options, monitor) if needs_likelihood else None

    @property
    def rejects(self) -> bool:
        """Whether pixels in no box, or in several, are left unclassified."""
        return not self._options.fill_gaps or self._options.overlap is Overlap.UNCLASSIFIED

    def _inside(self, pixels: np.ndarray) -> np.ndarray:
        """Whether each box holds each pixel, (signatures, n). Comparing in the pixels' own type is fastest."""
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
        """Log memberships, (signatures, n). If any box holds a pixel, the other boxes score minus infinity."""
        inside = self._inside(pixels)
        gaps = ~inside.any(axis=0)
        scores = self._likelihood.signature_scores(pixels, dtype) if self._likelihood else np.zeros(inside.shape, dtype)
        if self._options.overlap is not Overlap.LIKELIEST:
            scores *= gaps
        scores[~(inside | gaps)] = -np.inf
        return scores

    def best_signature(self, pixels: np.ndarray) -> np.ndarray:
        """The box that holds each pixel, (n,). The options decide for pixels in several boxes or in none."""
        best: np.ndarray = np.empty(pixels.shape[1], index_type(len(self._low)))
        for span in chunks(len(best), _MAX_BOX_TESTS // len(self._low)):
            chunk = pixels[:, span]
            if self._likelihood and self._options.overlap is Overlap.LIKELIEST and self._overlap(chunk) > _MAX_OVERLAP:
                best[span] = self._likeliest_first(chunk, self._likelihood)
            else:
                best[span] = self._boxes_first(chunk)
        return best

    def _overlap(self, pixels: np.ndarray) -> float:
        """An estimate of the share of the pixels that lie in several boxes."""
        return float((self._inside(pixels[:, ::_SAMPLE_STEP]).sum(axis=0) > 1).mean())

    def _boxes_first(self, pixels: np.ndarray) -> np.ndarray:
        """Test every box, and use the likelihood only for the pixels that the boxes leave undecided."""
        inside = self._inside(pixels)
        overlap = self._options.overlap
        unclassified = len(inside)
        rank: np.ndarray = np.arange(len(inside), 0, -1, dtype=index_type(len(inside)))[:, None]
        best = unclassified - (inside * rank).max(axis=0)  # the first box that holds the pixel
        last = (inside * rank[::-1]).max(axis=0)  # one more than the last box's index, and 0 in a gap
        gaps = last == 0
        shared = last > best + 1
        if overlap is Overlap.UNCLASSIFIED:
            best[shared & (look_up(self._class_of, best) != look_up(self._class_of, last - 1))] = unclassified
        if self._likelihood is not None:
            undecided = np.flatnonzero((shared & (overlap is Overlap.LIKELIEST)) | (gaps & self._options.fill_gaps))
            best[undecided] = self._likeliest_first(pixels.take(undecided, axis=1), self._likelihood)
        return best

    def _likeliest_first(self, pixels: np.ndarray, likelihood: Gaussian) -> np.ndarray:
        """Test only the likeliest signature's box, which nearly always holds the pixel. Then see to the exceptions."""
        best = likelihood.best_signature(pixels)
        held = np.ones(pixels.shape[1], bool)
        lows, highs = (edges[:, :, 0].T.copy() for edges in _edges_as(self._low, self._high, pixels.dtype))
        for span in chunks(len(best), chunk_length(8)):
            own = best[span].astype(np.intp)
            for values, low, high in zip(pixels[:, span], lows, highs):  # band by band
                held[span] &= (values >= low.take(own, mode="clip")) & (values <= high.take(own, mode="clip"))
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
        minimum, maximum = max(np.iinfo(dtype).min, -(2**53)), min(np.iinfo(dtype).max, 2**53)
        empty = (low > maximum) | (high < minimum)
        low = np.where(empty, 1, np.ceil(low).clip(minimum, maximum)).astype(dtype)
        high = np.where(empty, 0, np.floor(high).clip(minimum, maximum)).astype(dtype)
    return low[:, :, None], high[:, :, None]

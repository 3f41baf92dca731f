"""Spatial context: a Potts Markov random field, solved by iterated conditional modes (Besag, 1986).

Each iteration adds to a class's score its share of the 9 x 9 neighbourhood, times a weight. The share does not cross
edges in the image, so a river is supported by the river and not by its banks. Neighbours vote with their best class and
not their memberships, so an area whose pixels all agree, however narrowly, never changes class.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..numeric import diffusion

_WEIGHT = 10.5  # the score that a unanimous neighbourhood adds, at a strength of 1 and with one band
_ITERATIONS = 3
HALO = _ITERATIONS * diffusion.HALO  # no pixel further off has any effect


@dataclass(frozen=True, eq=False)
class MarkovRandomField:
    """Adjusts any classifier's scores towards the classes of the neighbouring pixels."""

    weights: np.ndarray  # (classes,): the score that a unanimous neighbourhood adds
    roughness: np.ndarray  # (bands,): the usual difference between adjacent pixels

    @classmethod
    def from_scene(cls, strength: float, shares: np.ndarray, roughness: np.ndarray) -> MarkovRandomField:
        """The context for a scene, from its classes' `shares` (classes,) and its `roughness` (bands,).

        Neighbours agree by chance more often on a common class than on a rare one, so it gets less weight. With equal
        weights, the largest class would absorb the patches that it is confused with. Scores from more bands are more
        overconfident, so the weights grow slowly with the number of bands.
        """
        weights = (1 + len(shares) * shares) ** -0.5
        weights *= strength * _WEIGHT * len(roughness) ** 0.25 / weights.mean()
        return cls(weights.astype(np.float32), roughness)

    def apply(self, scores: np.ndarray, values: np.ndarray, active: np.ndarray) -> np.ndarray:
        """New scores from float32 `scores` (classes, rows, columns) and the image's `values` (bands, rows, columns).

        Pixels that are not `active` neither give support nor get any.
        """
        within_edges = diffusion.Diffusion(diffusion.Contrast.from_block(values, active, self.roughness))
        own = scores.reshape(len(scores), -1)
        updated = own.copy()
        inactive = np.flatnonzero(~active)
        for _ in range(_ITERATIONS):
            best = updated.max(axis=0)
            for plane, score, weight in zip(updated, own, self.weights):  # a class at a time, to stay in the cache
                plane[:] = plane == best
                within_edges.smooth(plane)
                plane[inactive] = 0
                plane *= weight
                plane += score
        return updated.reshape(scores.shape)

"""Spatial context: a Potts Markov random field, solved by iterated conditional modes (Besag, 1986).

Each iteration adds to a class's score its share of the 9 x 9 neighbourhood, times a weight. The share does not cross
edges in the image, so a river is supported by the river and not by its banks. Neighbours vote with their best class and
not their memberships, so an area whose pixels all agree, however narrowly, never changes class.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

_WEIGHT = 10.5  # the score that a unanimous neighbourhood adds, at a strength of 1 and with one band
_EDGE = 7.5  # the squared difference between two pixels, over roughness², at which the conductance is 1/2
_ITERATIONS = 3
_STEPS = (1, 3)  # a mean of three pixels, then of three such means, is a mean of nine
REACH = _ITERATIONS * sum(_STEPS)  # no pixel further off has any effect


@dataclass(frozen=True, eq=False)
class Context:
    """Adjusts any classifier's scores towards the classes of the neighbouring pixels."""

    weights: np.ndarray  # (classes,): the score that a unanimous neighbourhood adds
    roughness: np.ndarray  # (bands,): the usual difference between adjacent pixels

    @classmethod
    def from_scene(cls, strength: float, shares: np.ndarray, roughness: np.ndarray) -> Context:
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
        steps = self._diffusion_steps(values, active)
        own = scores.reshape(len(scores), -1)
        updated = own.copy()
        flow = np.empty(active.size, np.float32)
        inactive = np.flatnonzero(~active)
        for _ in range(_ITERATIONS):
            best = updated.max(axis=0)
            for plane, score, weight in zip(updated, own, self.weights):  # a class at a time, to stay in the cache
                plane[:] = plane == best
                for step, share in steps:
                    _diffuse(plane, step, share, flow[: len(share)])
                plane[inactive] = 0
                plane *= weight
                plane += score
        return updated.reshape(scores.shape)

    def _diffusion_steps(self, values: np.ndarray, active: np.ndarray) -> list[tuple[int, np.ndarray]]:
        """For each pass over the flattened block: a step, and the share that pixels so far apart exchange."""
        columns = active.shape[1]
        down, across = (self._conductance(values, active, stride) for stride in (columns, 1))
        across[columns - 1 :: columns] = 0  # the end of one row does not touch the start of the next
        steps = []
        for step in _STEPS:
            for stride, conductance in ((columns, down), (1, across)):
                length = active.size - step * stride
                if length > 0:  # the strongest edge on the way decides
                    along = [conductance[start : start + length] for start in range(0, step * stride, stride)]
                    steps.append((step * stride, np.minimum.reduce(along) / np.float32(3)))
        return steps

    def _conductance(self, values: np.ndarray, active: np.ndarray, stride: int) -> np.ndarray:
        """The similarity of each pixel to the one `stride` further on: 1 if equal, and near 0 across an edge."""
        varying = np.flatnonzero(self.roughness > 0)
        flat = active.ravel()
        distance = np.zeros(active.size - stride, np.float32)
        with np.errstate(over="ignore", invalid="ignore"):  # inactive pixels may hold anything
            for band in varying:
                plane = values[band].astype(np.result_type(values.dtype, np.float32)).ravel()
                step = plane[stride:] - plane[:-stride]
                step *= float(1 / (self.roughness[band] * np.sqrt(len(varying) * _EDGE)))
                distance += np.square(step, out=step)
            conductance = 1 / (1 + np.square(np.square(distance)))
            return np.where(flat[stride:] & flat[:-stride] & (conductance > 1e-4), conductance, np.float32(0))


def _diffuse(plane: np.ndarray, step: int, share: np.ndarray, flow: np.ndarray) -> None:
    """With every share a third, each value becomes the mean of itself and those a step before and after."""
    np.subtract(plane[step:], plane[:-step], out=flow)
    flow *= share
    plane[:-step] += flow
    plane[step:] -= flow

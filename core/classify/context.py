"""Spatial context: a Potts random field over any classifier's scores, solved by iterated conditional modes.

A round adds to each class's score the share of the 9 x 9 neighbourhood that now has that class, times a pull. The
share does not cross edges in the image, so a river hears from the river and not from its banks. Neighbours vote with
their best class and not their memberships: then an area whose pixels all agree, however narrowly, is never overturned.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

_PULL = 10.5  # the score that a unanimous neighbourhood adds, at a strength of 1 and with one band
_EDGE = 7.5  # the squared difference between two pixels, in roughnesses, at which half of the support passes
_ROUNDS = 3
_STEPS = (1, 3)  # a mean of three pixels, then of three such means, is a mean of nine
REACH = _ROUNDS * sum(_STEPS)  # no pixel further off has any effect


@dataclass(frozen=True, eq=False)
class Context:
    pulls: np.ndarray  # by class
    roughness: np.ndarray  # by band: the usual difference between adjacent pixels

    @classmethod
    def from_scene(cls, strength: float, shares: np.ndarray, roughness: np.ndarray) -> Context:
        """`shares` are the classes' shares of the scene.

        Neighbours agree on a common class by chance more often than on a rare one, so it pulls less. With equal
        pulls, the largest class swallows the fields that it is confused with. Scores overstate their certainty the
        more bands they rest on, so the pull grows slowly with those.
        """
        pulls = (1 + len(shares) * shares) ** -0.5
        pulls *= strength * _PULL * len(roughness) ** 0.25 / pulls.mean()
        return cls(pulls.astype(np.float32), roughness)

    def apply(self, scores: np.ndarray, values: np.ndarray, active: np.ndarray) -> np.ndarray:
        """New scores from float32 `scores` (classes, rows, columns) and the image's `values` (bands, rows, columns).

        Pixels that are not `active` neither give support nor get any.
        """
        links = self._links(values, active)
        own = scores.reshape(len(scores), -1)
        field, flow, idle = own.copy(), np.empty(active.size, np.float32), np.flatnonzero(~active)
        for _ in range(_ROUNDS):
            best = field.max(axis=0)
            for plane, score, pull in zip(field, own, self.pulls):  # a class at a time, to stay in the cache
                plane[:] = plane == best
                for step, share in links:
                    _exchange(plane, step, share, flow[: len(share)])
                plane[idle] = 0
                plane *= pull
                plane += score
        return field.reshape(scores.shape)

    def _links(self, values: np.ndarray, active: np.ndarray) -> list[tuple[int, np.ndarray]]:
        """For each pass over the flattened block: a step, and the share that pixels so far apart exchange."""
        columns = active.shape[1]
        down, across = (self._passing(values, active, unit) for unit in (columns, 1))
        across[columns - 1 :: columns] = 0  # the end of one row does not touch the start of the next
        links = []
        for step in _STEPS:
            for unit, passing in ((columns, down), (1, across)):
                length = active.size - step * unit
                if length > 0:  # the strongest edge on the way decides
                    along = [passing[start : start + length] for start in range(0, step * unit, unit)]
                    links.append((step * unit, np.minimum.reduce(along) / np.float32(3)))
        return links

    def _passing(self, values: np.ndarray, active: np.ndarray, unit: int) -> np.ndarray:
        """How freely support passes, 0 to 1, between each pixel and the one `unit` further on."""
        varying, flat = np.flatnonzero(self.roughness > 0), active.ravel()
        distance = np.zeros(active.size - unit, np.float32)
        with np.errstate(over="ignore", invalid="ignore"):  # inactive pixels may hold anything
            for band in varying:
                plane = values[band].astype(np.result_type(values.dtype, np.float32)).ravel()
                step = plane[unit:] - plane[:-unit]
                step *= float(1 / (self.roughness[band] * np.sqrt(len(varying) * _EDGE)))
                distance += np.square(step, out=step)
            passing = 1 / (1 + np.square(np.square(distance)))
            return np.where(flat[unit:] & flat[:-unit] & (passing > 1e-4), passing, np.float32(0))


def _exchange(plane: np.ndarray, step: int, share: np.ndarray, flow: np.ndarray) -> None:
    """With every share a third, each value becomes the mean of itself and those a step before and after."""
    np.subtract(plane[step:], plane[:-step], out=flow)
    flow *= share
    plane[:-step] += flow
    plane[step:] -= flow

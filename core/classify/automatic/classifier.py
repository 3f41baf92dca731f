"""The automatic classifier once it is fitted: features, a blend, spatial context and calibration."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ... import documents
from ...legend import Legend
from ...numeric import diffusion
from ...numeric.arrays import argmax
from ..classifier import SpatialClassifier
from .members import Blend, Learner, Member
from .neighbourhood import Neighbourhood

_VALUES_AT_ONCE = 3 << 20  # features given to the members
_MIN_BATCH = 5000  # pixels: forests are slow on fewer
_SMOOTHINGS = 3  # 9 x 9 means in a row, which come close to a Gaussian with a standard deviation of 4.5 pixels
_FLOOR = 1e-3  # added to a membership before its logarithm is taken: no class is ever impossible
# Contrasts of 4 and 6 did alike on the design sets (docs/automatic.md). A membership of 0.7 lost 3 % of thin rivers.
_DETAIL_CONTRAST = 4.0  # twice the usual difference between neighbours, squared
_DETAIL_MEMBERSHIP = 0.5


@dataclass(frozen=True, eq=False)
class Evidence:
    """The logarithm of each class's membership, (classes, n) of float32: the pixel's own, and its surroundings'."""

    own: np.ndarray
    around: np.ndarray

    @classmethod
    def from_block(cls, neighbourhood: Neighbourhood, blend: Blend, values: np.ndarray, valid: np.ndarray) -> Evidence:
        """The evidence at all the rows * columns pixels of `values` (bands, rows, columns)."""
        features, contrast = neighbourhood.features(values, valid)
        own, alone = np.zeros((2, len(blend.distinct), valid.size), np.float32)
        places = np.flatnonzero(valid)
        batches = math.ceil(len(places) / max(_VALUES_AT_ONCE // len(features), _MIN_BATCH))
        for batch in np.array_split(places, batches) if batches else ():
            span = slice(batch[0], batch[-1] + 1)
            if span.stop - span.start == len(batch):  # without nodata nothing need be copied
                own[:, span], alone[:, span] = blend.shares(features[:, span])
            else:
                own[:, batch], alone[:, batch] = blend.shares(features.take(batch, axis=1))
        own += np.float32(_FLOOR)
        around = own.copy()
        within_edges = diffusion.Diffusion(contrast)
        for plane in around:
            within_edges.smooth(plane, diffusion.STEPS * _SMOOTHINGS)
        evidence = cls(np.log(own, out=own), np.log(around, out=around))
        evidence._keep_detail(alone, contrast.exceeds(_DETAIL_CONTRAST), blend.distinct)
        return evidence

    def _keep_detail(self, alone: np.ndarray, on_edge: np.ndarray, distinct: np.ndarray) -> None:
        """Keep narrow features, such as rivers and roads, from being outvoted by their banks.

        Take a pixel on an edge whose own bands, by the memberships `alone` (classes, n), say class A. If pixels of B
        are never taken for A, it is no noisy pixel of B. So its surroundings may not raise B's odds against A.
        """
        places = np.flatnonzero(on_edge & (alone.max(axis=0) > _DETAIL_MEMBERSHIP))
        alone = np.log(alone.take(places, axis=1) + np.float32(_FLOOR))
        winners = argmax(alone)
        max_log_odds = np.where(distinct.take(winners, axis=1), alone - alone.max(axis=0), np.float32(np.inf))
        for planes in (self.own, self.around):
            planes[:, places] = np.minimum(planes.take(places, axis=1), planes[winners, places] + max_log_odds)


@dataclass(frozen=True, eq=False)
class Calibration:
    """Turns evidence into scores whose softmax is a probability."""

    context: float  # the weight of the surroundings, from 0 to 1; the pixel has the rest
    sharpness: float  # one over the temperature: above 1, memberships move towards 0 and 1
    offsets: np.ndarray  # (classes,): added to the evidence, to set the classes' prior probabilities

    def scores(self, evidence: Evidence) -> np.ndarray:
        """The scores, (classes, n) of float32."""
        scores = evidence.own * np.float32(1 - self.context)
        scores += evidence.around * np.float32(self.context)
        scores += self.offsets.astype(np.float32)[:, None]
        scores *= np.float32(self.sharpness)
        return scores


@dataclass(frozen=True, eq=False)
class AutomaticClassifier(SpatialClassifier):
    """Scores each pixel from its own bands, its surroundings, and the memberships of its neighbours."""

    legend: Legend
    neighbourhood: Neighbourhood
    blend: Blend
    calibration: Calibration

    @property
    def reach(self) -> int:
        """That of the features, and that of the context on top."""
        return diffusion.HALO * (1 + _SMOOTHINGS)

    def score_block(self, values: np.ndarray, valid: np.ndarray) -> np.ndarray:
        """The calibrated scores, (classes, rows, columns) of float32."""
        evidence = Evidence.from_block(self.neighbourhood, self.blend, values, valid)
        return self.calibration.scores(evidence).reshape(-1, *valid.shape)

    def decision_function(self, pixels: np.ndarray, dtype: type = np.float64) -> np.ndarray:
        """The scores, (classes, n), of pixels whose neighbours are unknown. Only two members have a say in them."""
        scaled = self.neighbourhood.scaling.transform(pixels, np.empty(pixels.shape, np.float32))
        own = np.log(self.blend.pixel_shares(scaled) + np.float32(_FLOOR))
        return self.calibration.scores(Evidence(own, own)).astype(dtype, copy=False)

    def to_json(self) -> dict[str, Any]:
        """The classifier as JSON values and arrays, without its legend."""
        return {
            "features": self.neighbourhood.to_json(),
            "members": [member.to_json() for member in self.blend.members],
            "weights": self.blend.weights,
            "distinct": self.blend.distinct.astype(int),
            "context": self.calibration.context,
            "sharpness": self.calibration.sharpness,
            "offsets": self.calibration.offsets,
        }

    @classmethod
    def from_json(cls, stored: Mapping[str, Any], legend: Legend, bands: int) -> AutomaticClassifier:
        """Read and check what `to_json` gave."""
        neighbourhood = Neighbourhood.from_json(stored["features"], bands)
        members = [Member.from_json(member, legend, bands, len(neighbourhood)) for member in stored["members"]]
        if [member.learner for member in members] != list(Learner):
            raise ValueError(f"the members should be {', '.join(learner.name.lower() for learner in Learner)}")
        weights = documents.numbers(stored, "weights", len(members))
        if (weights <= 0).any() or not np.isclose(weights.sum(), 1):
            raise ValueError("the 'weights' should be above 0 and sum to 1")
        context, sharpness = (float(documents.numbers(stored, key)) for key in ("context", "sharpness"))
        if not (0 <= context <= 1 and 0 < sharpness <= 100):
            raise ValueError("'context' should be from 0 to 1, and 'sharpness' above 0 and at most 100")
        calibration = Calibration(context, sharpness, documents.numbers(stored, "offsets", len(legend)))
        distinct = documents.numbers(stored, "distinct", len(legend), len(legend)) != 0
        return cls(legend, neighbourhood, Blend(members, weights, distinct), calibration)

"""Counts, spectra and a quick classifier that follow the training areas as they are edited."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...core.classify.decision_rules import build_rule
from ...core.classify.options import RuleOptions
from ...core.covariance import PIXELS_PER_BAND
from ...core.errors import listed
from ...core.labels import label_key
from ...core.legend import CoverClass, Legend
from ...core.moments import Moments, by_group
from ...core.monitor import Monitor
from ...core.numeric.arrays import splitmix64
from ...core.signatures import Signature, Signatures
from ...core.training.class_checks import MIN_AREAS, MIN_PIXELS
from ...rasters.image import Image
from ...rasters.labelled_pixels import Samples
from ...rasters.training import LabelledFeature
from ...rasters.vectors.shapes import Shape
from .classes import ListedClass
from .look_alikes import LookAlike, find_look_alike
from .preview import Colouring

_PIXELS_KEPT = 2_000  # of one area. Its mean is then known to 2 % of its standard deviation
_READ_SIDE = 512  # pixels: a larger area is read in pieces


@dataclass(frozen=True)
class ClassAmount:
    """How much training data a class has, against the textbook minimums."""

    areas: int
    pixels: int
    pixels_wanted: int
    areas_wanted: int = MIN_AREAS

    @property
    def is_enough(self) -> bool:
        """Whether both minimums are met."""
        return self.areas >= self.areas_wanted and self.pixels >= self.pixels_wanted


@dataclass(frozen=True, eq=False)
class TrainingState:
    """What the training areas amount to. The lists have an entry for each of `classes`."""

    classes: Sequence[ListedClass]
    amounts: list[ClassAmount]
    spectra: list[Moments | None]  # None for a class with no pixels
    colouring: Colouring | None  # None until two classes can be told apart
    look_alike: LookAlike | None  # of the area that was just added

    @property
    def advice(self) -> str:
        """What the user should look at, or do next."""
        if self.look_alike is not None:
            own = self.classes[self.look_alike.own].name
            other = self.classes[self.look_alike.other].name
            return f"This '{own}' area looks like '{other}'. If that was a slip, undo it. If not, keep it."
        if not self.classes:
            return "Type the name of a class."
        if self.colouring is None:
            return "Press a class's key, and click examples of it on the image. The preview starts with two classes."
        short = [f"'{entry.name}'" for entry, amount in zip(self.classes, self.amounts) if not amount.is_enough]
        if short:
            return f"Add examples of {listed(short, 3)}, from different parts of the image."
        return "Every class has enough. Add examples where the preview is wrong, or try Where Next."


@dataclass(frozen=True, eq=False)
class _AreaPixels:
    """The valid pixels of one area, or a fixed random choice of them."""

    positions: np.ndarray  # row * columns + column
    pixels: np.ndarray  # (bands, n)
    total: int


class LiveTraining:
    """Reads each area's pixels once, so that an edit costs only the areas that it changed. For one thread at a time."""

    def __init__(self, image: Image) -> None:
        self._image = image
        self._areas: dict[bytes, _AreaPixels] = {}  # by WKB
        self._known: set[tuple[bytes, int | str]] | None = None  # each geometry and label of the last update

    def update(
        self, classes: Sequence[ListedClass], features: Sequence[LabelledFeature], monitor: Monitor
    ) -> TrainingState:
        """The state for these features, which are in the image's CRS. Those of no listed class are left out."""
        indices = {label_key(entry.value): index for index, entry in enumerate(classes)}
        features = [feature for feature in features if label_key(feature.label) in indices]
        for feature in monitor.each(features):
            if feature.wkb not in self._areas:
                self._areas[feature.wkb] = self._read(feature.wkb, monitor)
        self._areas = {feature.wkb: self._areas[feature.wkb] for feature in features}
        areas = [self._areas[feature.wkb] for feature in features]
        samples = self._joined(areas, [indices[label_key(feature.label)] for feature in features])

        keys = [(feature.wkb, label_key(feature.label)) for feature in features]
        added = [] if self._known is None else [place for place, key in enumerate(keys) if key not in self._known]
        moments = by_group(samples.pixels, samples.classes) if len(samples) else {}
        look_alike = None
        if len(added) == 1:
            own = indices[label_key(features[added[0]].label)]
            look_alike = find_look_alike(areas[added[0]].pixels, own, samples[samples.features != added[0]])
        monitor.check()
        self._known = set(keys)
        return TrainingState(
            classes,
            self._amounts(samples, areas, len(classes)),
            [moments.get(index) for index in range(len(classes))],
            self._colouring(classes, moments, monitor),
            look_alike,
        )

    def _read(self, wkb: bytes, monitor: Monitor) -> _AreaPixels:
        grid = self._image.grid
        shape = Shape.from_wkb(wkb, grid)
        positions = np.empty(0, np.int64)
        pixels = np.empty((len(self._image.used), 0), self._image.dtype)
        total = 0
        for window in monitor.each(shape.window.split(_READ_SIDE, _READ_SIDE)):
            under = shape.mask(grid, window)
            if not under.any():
                continue
            block = self._image.read(window)
            rows, columns = np.nonzero(under & block.valid)
            total += len(rows)
            positions = np.append(positions, (rows + window.top) * grid.columns + columns + window.left)
            kept = np.argsort(splitmix64(positions, 0))[:_PIXELS_KEPT]
            positions = positions[kept]
            pixels = np.hstack([pixels, block.values[:, rows, columns]])[:, kept]
        return _AreaPixels(positions, pixels, total)

    def _joined(self, areas: Sequence[_AreaPixels], classes: Sequence[int]) -> Samples:
        """As in a full run, a pixel counts once, and not at all if two classes claim it."""
        lengths = np.array([len(area.positions) for area in areas], np.intp)
        samples = Samples(
            np.concatenate([np.empty(0, np.int64), *(area.positions for area in areas)]),
            np.repeat(np.array(classes, np.intp), lengths),
            np.repeat(np.arange(len(areas)), lengths),
            np.hstack([np.empty((len(self._image.used), 0)), *(area.pixels for area in areas)]),
        )
        _, first, pixel = np.unique(samples.positions, return_index=True, return_inverse=True)
        disputes = np.bincount(pixel, samples.classes != samples.classes[first][pixel], len(first))
        return samples[first[disputes == 0]]

    def _amounts(self, samples: Samples, areas: Sequence[_AreaPixels], classes: int) -> list[ClassAmount]:
        stands_for = np.array([area.total / max(len(area.positions), 1) for area in areas])
        pixels = np.bincount(samples.classes, stands_for[samples.features], classes)
        _, first = np.unique(samples.features, return_index=True)
        area_counts = np.bincount(samples.classes[first], minlength=classes)
        wanted = max(MIN_PIXELS, PIXELS_PER_BAND * len(self._image.used))
        return [ClassAmount(int(count), round(total), wanted) for count, total in zip(area_counts, pixels)]

    def _colouring(
        self, classes: Sequence[ListedClass], moments: dict[int, Moments], monitor: Monitor
    ) -> Colouring | None:
        """By linear discriminant analysis. A few uniform areas say too little of a class's own covariance."""
        if len({each.mean.tobytes() for each in moments.values()}) < 2:
            return None
        legend = Legend(tuple(CoverClass(index, classes[index].name, classes[index].colour) for index in moments))
        members = tuple(Signature(index, "", each) for index, each in moments.items())
        signatures = Signatures(legend, self._image.bands, members)
        classifier = build_rule(signatures, RuleOptions(pooled=True), monitor.quiet())
        return Colouring(classifier.predict, [entry.colour for entry in legend])

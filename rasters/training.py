"""Training pixels: those under labelled features, or under the labelled cells of a raster."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Callable

import numpy as np

from ..core.errors import CovermapError, listed
from ..core.labels import label_key, label_text, number_labels, report_labels
from ..core.legend import Legend, is_blank
from ..core.monitor import Monitor
from ..core.numeric.arrays import splitmix64
from .blocks.engine import Engine
from .grid import TILE, Grid, Window, window_shape
from .image import Image
from .labelled_pixels import Claims, Samples, claims_of_shapes, is_interior, unread, with_values
from .maps.background import zero_is_background
from .maps.class_map import ClassMap
from .vectors.shapes import Shape, by_tile


@dataclass(frozen=True)
class LabelledFeature:
    """A training area or a reference feature."""

    id: int
    wkb: bytes  # in the image's CRS
    label: object
    name: object = None
    subclass: object = None
    colour: str | None = None  # from the layer's style


class Training(ABC):
    """Labels placed on a grid. Trimming drops that many pixels from the edge of each polygon or patch."""

    legend: Legend
    features: Sequence[LabelledFeature] = ()
    role = "training"  # what messages call the labels
    record: Callable[[np.ndarray], None] | None = None  # is given the positions of the pixels that are read

    @abstractmethod
    def _tiles(self, image: Image, engine: Engine) -> list[Callable[[], Claims]]: ...

    @abstractmethod
    def _explain_absence(self, index: int, covering: set[int]) -> str: ...

    def _report_features(self, covering: set[int], monitor: Monitor) -> None:  # noqa: B027
        """Warn of the features that gave nothing."""

    def batches(self, image: Image, engine: Engine, every_class: bool = True) -> Iterator[Samples]:
        """The valid training pixels, a tile at a time. Afterwards it logs what was left out."""
        image = replace(image, area=None)  # the area limits the map, not what it may learn from

        def read(tile: Callable[[], Claims]) -> tuple[Claims, Samples]:
            claims = tile()
            return claims, with_values(claims.samples, image)

        claimed = np.zeros(len(self.legend), np.int64)
        kept = np.zeros(len(self.legend), np.int64)
        disputed = 0
        covering = set[int]()
        for claims, samples in engine.map(read, self._tiles(image, engine)):
            claimed += np.bincount(claims.samples.classes, minlength=len(claimed))
            kept += np.bincount(samples.classes, minlength=len(kept))
            disputed += claims.disputed
            covering.update(claims.covering)
            if self.record:
                self.record(samples.positions)
            if len(samples):
                yield samples
        self._report(claimed, kept, disputed, covering, every_class, engine.monitor)

    def _report(
        self,
        claimed: np.ndarray,
        kept: np.ndarray,
        disputed: int,
        covering: set[int],
        every_class: bool,
        monitor: Monitor,
    ) -> None:
        """Log what was read and left out. `claimed` and `kept` count each class's labelled and valid pixels."""
        self._report_features(covering, monitor)
        if disputed:
            monitor.warn(f"{disputed:,} pixels are claimed by two classes and are left out.")
        if (claimed - kept).any():
            monitor.warn(f"{(claimed - kept).sum():,} labelled pixels are nodata or excluded and are left out.")
        empty = []
        for index in np.flatnonzero(kept == 0).tolist():
            reason = "it lies on nodata" if claimed[index] else self._explain_absence(index, covering)
            empty.append(f"{self.legend[index]}: {reason}")
        if empty and (every_class or not kept.any()):
            message = f"No {self.role} pixels for {listed(empty)}. Add some, or leave the class out."
            if claimed[kept == 0].any():
                message += " If black or white pixels were wrongly taken for fill, switch off ZERO_IS_FILL."
            raise CovermapError(message)
        if empty:
            monitor.warn(f"No pixels for {listed(empty)}.")
        counts = (f"{entry} {count:,}" for entry, count in zip(self.legend, kept))
        monitor.info(f"{self.role.capitalize()} pixels: {listed(counts, 50)}")

    def sample(self, image: Image, engine: Engine, per_class: int, seed: int) -> Samples:
        """All the training pixels, or a seeded choice from each class that has more. They come in reading order."""

        def thinned(parts: list[Samples]) -> Samples:
            samples = Samples.joined(parts)
            order = np.lexsort((splitmix64(samples.positions, seed), samples.classes))
            ranks = np.arange(len(order)) - np.searchsorted(samples.classes[order], samples.classes[order])
            return samples[order[ranks < per_class]]

        parts: list[Samples] = []
        held = total = 0
        for batch in self.batches(image, engine):
            parts.append(batch)
            held += len(batch)
            total += len(batch)
            if held > 2 * per_class * len(self.legend):
                parts = [thinned(parts)]
                held = len(parts[0])
        samples = thinned(parts)
        if len(samples) < total:
            engine.monitor.info(f"Using a random {per_class:,} pixels of each class that has more.")
        return samples[np.argsort(samples.positions)]


class FeatureTraining(Training):
    """The pixels under labelled polygons and points."""

    def __init__(
        self, features: Sequence[LabelledFeature], grid: Grid, monitor: Monitor, trim: int = 0, role: str = "training"
    ) -> None:
        self.features = features
        self.role = role
        self._grid = grid
        self._trim = trim
        if not features:
            raise CovermapError(
                f"The {role} layer has no features. If 'Selected features only' is ticked, select some."
            )
        labelling = number_labels([each.label for each in features], [each.name for each in features], monitor)
        legend = labelling.legend
        if not len(legend):
            raise CovermapError("The class field is empty (NULL) in every feature.")
        indices = labelling.indices
        colours = {
            legend[index].code: feature.colour
            for feature, index in zip(features, indices)
            if feature.colour and index >= 0
        }
        self.legend = Legend.from_names(dict(zip(legend.codes, legend.names)), colours, legend.labels)
        self.labelling = replace(labelling, legend=self.legend)
        report_labels(self.labelling, [feature.id for feature in features], monitor)
        self.shapes = [
            Shape.from_wkb(f.wkb if index >= 0 else b"", grid) for f, index in monitor.each(zip(features, indices))
        ]
        if not any(shape.window.size for shape in self.shapes):
            west, south, east, north = grid.bounds
            raise CovermapError(
                f"No {role} feature lies on the raster, which spans x {west:.8g} to {east:.8g} and y {south:.8g} to "
                f"{north:.8g}. Check that each layer has its right CRS and that the features have geometries."
            )

    def subclasses(self) -> tuple[np.ndarray, list[str]]:
        """Each feature's subclass, as an index into a list of their names."""
        keys = ["" if is_blank(feature.subclass) else label_key(feature.subclass) for feature in self.features]
        names: dict[object, str] = {}
        for key, feature in zip(keys, self.features):  # the first spelling of a name is kept
            names.setdefault(key, "" if key == "" else label_text(feature.subclass))
        order = {key: index for index, key in enumerate(sorted(names, key=str))}
        return np.array([order[key] for key in keys]), [names[key] for key in order]

    def _tiles(self, image: Image, engine: Engine) -> list[Callable[[], Claims]]:
        pixels = min(engine.block_bytes // (len(image.used) * image.dtype.itemsize), TILE * TILE)
        grid = self._grid
        trim = self._trim
        indices = self.labelling.indices
        tile_shape = window_shape(grid.columns, image.block, max(pixels, 1))
        tiles = by_tile(engine.monitor.each(self.shapes), grid, *tile_shape)

        def task(tile: Window, shapes: dict[int, Shape]) -> Callable[[], Claims]:
            return lambda: claims_of_shapes(shapes, indices, grid, tile, trim)

        return [task(tile, {position: self.shapes[position] for position in found}) for tile, found in tiles.items()]

    def _report_features(self, covering: set[int], monitor: Monitor) -> None:
        causes: dict[str, list[int]] = {}
        for position, feature in enumerate(self.features):
            if position not in covering and self.labelling.indices[position] >= 0:
                causes.setdefault(self._cause(position), []).append(feature.id)
        for cause, ids in causes.items():
            monitor.warn(f"Features that give no pixels, being {cause}: {listed(ids)}.")

    def _cause(self, position: int) -> str:
        shape = self.shapes[position]
        if shape.window.size and not shape.polygons and not shape.points.size:
            return "lines, which have no inside (buffer them first)"
        if shape.window.size:
            return "smaller than a pixel (they cover no pixel centre)"
        return "off the image" if self.features[position].wkb else "without a geometry"

    def _explain_absence(self, index: int, covering: set[int]) -> str:
        positions = list(map(int, np.flatnonzero(self.labelling.indices == index)))
        if covering.intersection(positions):
            reason = "its pixels are also claimed by another class"
            return f"{reason} or were trimmed away" if self._trim else reason
        return "its features are " + " or ".join(dict.fromkeys(map(self._cause, positions)))


class RasterTraining(Training):
    """The labelled cells of a raster. Unlabelled cells are nodata, or zeros: see `zero_is_background`."""

    def __init__(self, labels: ClassMap, grid: Grid, engine: Engine, trim: int = 0) -> None:
        class_counts = labels.count_classes(engine)
        background = zero_is_background(class_counts, engine)
        if background:
            engine.monitor.info(f"The zeros of {labels.image.name} are its background, and count as unlabelled.")
        present = [entry for entry, count in zip(class_counts.legend, class_counts.counts) if count]
        self.legend = Legend(tuple(entry for entry in present if entry.code or not background))
        if not len(self.legend):
            raise CovermapError(f"{labels.image.name} has no labelled cell.")
        self._labels = labels.on(grid)
        self._trim = trim
        self._table = np.full(labels.value_count, -1, np.int16)
        self._table[self.legend.codes] = range(len(self.legend))

    def _tiles(self, image: Image, engine: Engine) -> list[Callable[[], Claims]]:
        def claims(tile: Window) -> Claims:
            classes = self._table.take(self._labels.read(tile.grown(self._trim)))
            inner = tile.within(tile.grown(self._trim))
            rows, columns = np.nonzero((is_interior(classes, self._trim) & (classes >= 0))[inner])
            positions = (rows + tile.top) * image.grid.columns + columns + tile.left
            return Claims(unread(positions, classes[inner][rows, columns], np.full(len(rows), -1)))

        return [lambda tile=tile: claims(tile) for tile in engine.windows(image, 64, square=self._trim > 0)]  # type: ignore[misc]

    def _explain_absence(self, index: int, covering: set[int]) -> str:
        reason = "its cells are off the image or smaller than its pixels"
        return f"{reason}, or were trimmed away" if self._trim else reason

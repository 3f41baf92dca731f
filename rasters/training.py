"""Training pixels: those under labelled features, or under the labelled cells of a raster."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields, replace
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


@dataclass(frozen=True, eq=False)
class Samples:
    """Training pixels. The last axis of each array is the pixel."""

    positions: np.ndarray  # row * columns + column
    classes: np.ndarray  # legend indices
    features: np.ndarray  # positions in the list of features; -1 under a training raster
    pixels: np.ndarray  # (bands, n)

    @classmethod
    def joined(cls, parts: Sequence[Samples]) -> Samples:
        """The pixels of all the parts, in their order."""
        return cls(*(np.concatenate([getattr(part, f.name) for part in parts], axis=-1) for f in fields(cls)))

    def __len__(self) -> int:
        return len(self.positions)

    def __getitem__(self, chosen: np.ndarray) -> Samples:
        return Samples(*(getattr(self, field.name)[..., chosen] for field in fields(self)))


@dataclass(frozen=True, eq=False)
class _Claims:
    """The pixels of one tile that the training input labels, before their values are read."""

    samples: Samples
    disputed: int = 0
    covering: Sequence[int] = ()  # the features that have any pixel centre in the tile


class Training(ABC):
    """Labels placed on a grid. Trimming drops that many pixels from the edge of each polygon or patch."""

    legend: Legend
    features: Sequence[LabelledFeature] = ()
    role = "training"  # what messages call the labels
    record: Callable[[np.ndarray], None] | None = None  # is given the positions of the pixels that are read

    @abstractmethod
    def _tiles(self, image: Image, engine: Engine) -> list[Callable[[], _Claims]]: ...

    @abstractmethod
    def _explain_absence(self, index: int, covering: set[int]) -> str: ...

    def _report_features(self, covering: set[int], monitor: Monitor) -> None:  # noqa: B027
        """Warn of the features that gave nothing."""

    def batches(self, image: Image, engine: Engine, every_class: bool = True) -> Iterator[Samples]:
        """The valid training pixels, a tile at a time. Afterwards it logs what was left out."""
        image = replace(image, area=None)  # the area limits the map, not what it may learn from

        def read(tile: Callable[[], _Claims]) -> tuple[_Claims, Samples]:
            claims = tile()
            return claims, _with_values(claims.samples, image)

        claimed, kept = np.zeros((2, len(self.legend)), np.int64)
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
        monitor = engine.monitor
        self._report_features(covering, monitor)
        if disputed:
            monitor.warn(f"{disputed:,} pixels are claimed by two classes and are left out.")
        if (claimed - kept).any():
            monitor.warn(f"{(claimed - kept).sum():,} labelled pixels are nodata or excluded and are left out.")
        empty = [
            f"{self.legend[index]}: "
            + ("it lies on nodata" if claimed[index] else self._explain_absence(index, covering))
            for index in map(int, np.flatnonzero(kept == 0))
        ]
        if empty and (every_class or not kept.any()):
            raise CovermapError(f"No {self.role} pixels for {listed(empty)}. Add some, or leave the class out.")
        if empty:
            monitor.warn(f"No pixels for {listed(empty)}.")
        monitor.info(
            f"{self.role.capitalize()} pixels: "
            + listed((f"{entry} {count:,}" for entry, count in zip(self.legend, kept)), 50)
        )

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
            held = held + len(batch)
            total = total + len(batch)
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
        self.features, self._grid, self._trim, self.role = features, grid, trim, role
        self.labelling = number_labels(
            [feature.label for feature in features], [feature.name for feature in features], monitor
        )
        legend = self.labelling.legend
        coloured = ((index, f.colour) for f, index in zip(features, self.labelling.indices) if f.colour and index >= 0)
        colours = {legend[index].code: colour for index, colour in coloured}
        self.legend = Legend.from_names(dict(zip(legend.codes, legend.names)), colours)
        self.labelling = replace(self.labelling, legend=self.legend)
        if not len(self.legend):
            raise CovermapError(
                "The class field is empty (NULL) in every feature."
                if features
                else f"The {role} layer has no features. If 'Selected features only' is ticked, select some."
            )
        report_labels(self.labelling, [feature.id for feature in features], monitor)
        indices = self.labelling.indices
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
        names = {key: "" if key == "" else label_text(f.subclass) for key, f in zip(keys[::-1], self.features[::-1])}
        order = {key: index for index, key in enumerate(sorted(names, key=str))}
        return np.array([order[key] for key in keys]), [names[key] for key in order]

    def _tiles(self, image: Image, engine: Engine) -> list[Callable[[], _Claims]]:
        pixels = min(engine.block_bytes // (len(image.used) * image.dtype.itemsize), TILE * TILE)
        tiles = by_tile(
            engine.monitor.each(self.shapes), self._grid, *window_shape(self._grid.columns, image.block, max(pixels, 1))
        )
        grid, trim, indices = self._grid, self._trim, self.labelling.indices

        def task(tile: Window, shapes: dict[int, Shape]) -> Callable[[], _Claims]:
            return lambda: _claims_of_shapes(shapes, indices, grid, tile, trim)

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
            return "its pixels are also claimed by another class" + " or were trimmed away" * (self._trim > 0)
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
        self._table = np.full(labels.span, -1, np.int16)
        self._table[self.legend.codes] = range(len(self.legend))

    def _tiles(self, image: Image, engine: Engine) -> list[Callable[[], _Claims]]:
        def claims(tile: Window) -> _Claims:
            classes = self._table.take(self._labels.read(tile.grown(self._trim)))
            inner = tile.within(tile.grown(self._trim))
            rows, columns = np.nonzero((_is_interior(classes, self._trim) & (classes >= 0))[inner])
            positions = (rows + tile.top) * image.grid.columns + columns + tile.left
            return _Claims(_unread(positions, classes[inner][rows, columns], np.full(len(rows), -1)))

        return [lambda tile=tile: claims(tile) for tile in engine.windows(image, 64, square=self._trim > 0)]  # type: ignore[misc]

    def _explain_absence(self, index: int, covering: set[int]) -> str:
        return "its cells are off the image or smaller than its pixels" + ", or were trimmed away" * (self._trim > 0)


def _is_interior(labels: np.ndarray, trim: int) -> np.ndarray:
    """True where all within `trim` pixels, diagonals included, have the same label."""
    if not trim:
        return np.ones(labels.shape, bool)
    interior = np.ones(labels.shape, bool)
    for _ in ("down", "across"):  # a pixel stays if its neighbours along the axis are like it, and have stayed so far
        stayed = interior.copy()
        for step in range(1, trim + 1):
            alike = labels[step:] == labels[:-step]
            interior[step:] &= alike & stayed[:-step]
            interior[:-step] &= alike & stayed[step:]
        labels = labels.T
        interior = interior.T
    return interior


def _claims_of_shapes(shapes: dict[int, Shape], indices: np.ndarray, grid: Grid, tile: Window, trim: int) -> _Claims:
    owner = np.full(tile.shape, -1, np.int32)
    claimant = np.full(tile.shape, -1, np.int16)
    disputed = np.zeros(tile.shape, bool)
    covering = []
    for position, shape in shapes.items():
        window, margin = shape.window & tile, trim if shape.polygons else 0
        mask = shape.mask(grid, window.grown(margin))
        inner = window.within(window.grown(margin))
        under = mask[inner]
        place = window.within(tile)
        if under.any():
            covering.append(position)
            disputed[place] |= under & (claimant[place] >= 0) & (claimant[place] != indices[position])
            claimant[place][under] = indices[position]
            owner[place][under & _is_interior(mask, margin)[inner] & (owner[place] < 0)] = position
    rows, columns = np.nonzero((owner >= 0) & ~disputed)
    features = owner[rows, columns]
    samples = _unread((rows + tile.top) * grid.columns + columns + tile.left, indices[features], features)
    return _Claims(samples, int(disputed.sum()), covering)


def _unread(positions: np.ndarray, classes: np.ndarray, features: np.ndarray) -> Samples:
    return Samples(positions, classes.astype(np.intp), features, np.empty((0, len(positions))))


def _with_values(samples: Samples, image: Image) -> Samples:
    if not len(samples):
        return samples
    rows, columns = np.divmod(samples.positions, image.grid.columns)
    window = Window.between(rows.min(), columns.min(), rows.max() + 1, columns.max() + 1)
    block = image.read(window)
    cells = (rows - window.top) * window.columns + columns - window.left
    valid = block.valid.take(cells)
    return replace(samples[valid], pixels=block.values.reshape(len(block.values), -1).take(cells[valid], axis=1))

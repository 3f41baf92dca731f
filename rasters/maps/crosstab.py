"""Counting class maps: one by itself, or two against each other. Each takes a single pass."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...core.errors import CovermapError
from ...core.numeric.arrays import histogram, look_up
from ..blocks.engine import Engine
from ..grid import Window
from ..pixel_area import PixelArea
from ..training import Training
from .class_map import ClassCounts, ClassMap


@dataclass(frozen=True, eq=False)
class ClassAreas:
    """The pixel count and the area of each class of one map."""

    class_counts: ClassCounts
    pixel_area: PixelArea
    areas: np.ndarray  # (index_count,) in the unit of `pixel_area`
    sampled_indices: np.ndarray  # (pixels,) the legend index at each of the pixels asked for


@dataclass(frozen=True, eq=False)
class CrossTable:
    """The cross-tabulation of two maps. Rows are the first map's legend indices and columns the second's."""

    first: ClassCounts
    second: ClassCounts
    counts: np.ndarray
    areas: np.ndarray  # the counts again, unless a `PixelArea` was given


def measure_areas(class_map: ClassMap, engine: Engine, pixels: np.ndarray | None = None) -> ClassAreas:
    """Count and measure a map's classes. In the same pass, read the classes at `pixels`: (2, n) rows and columns."""
    pixel_area = PixelArea.from_grid(class_map.grid)
    value_count = class_map.value_count
    pixels = np.empty((2, 0), int) if pixels is None else pixels
    order = np.argsort(pixels[0], kind="stable")
    rows, columns = pixels[:, order]

    def measure(window: Window) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        values = class_map.read(window)
        sizes = pixel_area.within(window)
        counts = histogram(values)
        areas = counts * pixel_area.nominal if sizes is None else np.bincount(values.ravel(), sizes, value_count)
        here = np.arange(*np.searchsorted(rows, [window.top, window.bottom]))
        here = here[(columns[here] >= window.left) & (columns[here] < window.right)]
        return counts, areas, order[here], values[rows[here] - window.top, columns[here] - window.left]

    counts = np.zeros(value_count, np.int64)
    areas = np.zeros(value_count)
    found = np.zeros(len(rows), int)
    for more_counts, more_areas, indices, values in engine.map(measure, engine.windows(class_map.image, 12)):
        counts += more_counts
        areas += more_areas
        found[indices] = values
    class_counts = class_map.counts_from_histogram(counts)
    class_areas = np.bincount(class_counts.table, areas, class_counts.legend.index_count)
    return ClassAreas(class_counts, pixel_area, class_areas, class_counts.table[found].astype(int))


def cross_tabulate(
    first: ClassMap, second: ClassMap, engine: Engine, pixel_area: PixelArea | None = None
) -> CrossTable:
    """Count the pixels of each pair of classes in two maps. The second map is read on the first one's grid."""
    second = second.on(first.grid)

    def measure(window: Window) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        left, left_values = _compact(first, window)
        right, right_values = _compact(second, window)
        pairs: np.ndarray = left.astype(np.uint16 if len(left_values) * len(right_values) <= 1 << 16 else np.intp)
        pairs *= len(right_values)
        pairs += right
        counts = np.bincount(pairs.ravel())
        sizes = pixel_area.within(window) if pixel_area else None
        nominal = pixel_area.nominal if pixel_area else 1
        areas = counts * nominal if sizes is None else np.bincount(pairs.ravel(), sizes)
        present = np.flatnonzero(counts)
        rows, columns = np.divmod(present, len(right_values))
        return left_values[rows], right_values[columns], counts[present], areas[present]

    keys, counts, areas = np.empty((3, 0), np.int64)
    for lefts, rights, more_counts, more_areas in engine.map(measure, engine.windows(first.image, 14)):
        keys, indices = np.unique(
            np.append(keys, lefts.astype(np.int64) * second.value_count + rights), return_inverse=True
        )
        counts = np.bincount(indices, np.append(counts, more_counts))
        areas = np.bincount(indices, np.append(areas, more_areas))
    lefts, rights = np.divmod(keys, second.value_count)
    one = first.counts_from_histogram(np.bincount(lefts, counts, first.value_count))
    if not ((lefts != first.nodata) & (rights != second.nodata)).any():
        raise CovermapError(
            f"{first.image.name} and {second.image.name} have no pixel in common. Check their CRSs and extents."
        )
    other = second.counts_from_histogram(np.bincount(rights, counts, second.value_count))
    tables = np.zeros((2, len(one.counts), len(other.counts)))
    for table, amounts in zip(tables, (counts, areas)):
        np.add.at(table, (one.table[lefts], other.table[rights]), amounts)
    return CrossTable(one, other, tables[0].astype(np.int64), tables[1])


def cross_tabulate_training(class_counts: ClassCounts, training: Training, engine: Engine) -> np.ndarray:
    """Count the labelled pixels by mapped class and label: (map classes and unclassified, training classes)."""
    counts = np.zeros((class_counts.legend.nodata_index, len(training.legend)), np.int64)
    for batch in training.batches(class_counts.map.image, engine, every_class=False):
        pairs = class_counts.table[batch.pixels[0].astype(np.intp)].astype(np.intp) * counts.shape[1] + batch.classes
        counts += np.bincount(pairs, minlength=counts.size).reshape(counts.shape)
    return counts


def _compact(class_map: ClassMap, window: Window) -> tuple[np.ndarray, np.ndarray]:
    """A window's values renumbered from 0, and the original value of each number."""
    values = class_map.read(window)
    if values.dtype == np.uint8:
        return values, np.arange(256)
    counts = histogram(values)
    class_map.check_class_count(counts)
    present = np.flatnonzero(counts)
    table = np.zeros(class_map.value_count, np.uint16)
    table[present] = range(len(present))
    return look_up(table, values), present

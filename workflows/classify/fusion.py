"""Fusing class maps or membership rasters, on the first one's grid."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Callable

import numpy as np

from ...core.classify.fusion import agreement, sum_rule, vote
from ...core.classify.options import Ties
from ...core.errors import CovermapError, listed
from ...core.legend import CLASSES, Legend
from ...core.matching import match_legends
from ...core.monitor import Monitor
from ...core.numeric.arrays import chunk_length, chunks, look_up
from ...rasters.blocks.engine import Engine
from ...rasters.grid import Grid, Window
from ...rasters.image import Image
from ...rasters.maps.class_map import ClassCounts, ClassMap
from ...rasters.maps.crosstab import cross_tabulate
from ...rasters.maps.memberships import membership_classes, read_memberships
from ...rasters.training import Training
from ...rasters.writer import Target
from .vote_weights import measure_weights

# Pixels voted on at once, to stay within the processor's cache. Weights take 8 bytes a pixel, and plain votes 1.
_VOTE_CHUNK = 1 << 18
_WEIGHTED_VOTE_CHUNK = 1 << 15


@dataclass(frozen=True)
class FusionOutputs:
    """The files to write: the fused map, and optionally the maps' agreement and their mean memberships."""

    classes: Path
    agreement: Path | None = None
    membership: Path | None = None  # only from averaging


@dataclass(frozen=True, eq=False)
class _Fused:
    """The result of fusing one window."""

    winners: np.ndarray  # (pixels,) legend indices
    tied: np.ndarray  # (pixels,)
    votes: Sequence[np.ndarray]  # each map's (pixels,) legend indices
    memberships: np.ndarray | None = None  # (classes, pixels)


class _UnlistedCode(Exception):
    """One of Covermap's maps was edited, and holds a code that its legend lacks."""


def fuse_by_vote(
    maps: Sequence[ClassMap], reference: Training | None, ties: Ties, outputs: FusionOutputs, engine: Engine
) -> None:
    """Fuse class maps by majority vote, on the first map's grid.

    With a `reference` on that grid, each vote is weighted by its map's user's accuracy for that class.
    """
    if reference is None:
        with suppress(_UnlistedCode):
            return _vote(maps, None, ties, outputs, engine, trust_legends=True)
    return _vote(maps, reference, ties, outputs, engine, trust_legends=False)


def _vote(
    maps: Sequence[ClassMap],
    reference: Training | None,
    ties: Ties,
    outputs: FusionOutputs,
    engine: Engine,
    trust_legends: bool,
) -> None:
    """Vote and write the outputs.

    With `trust_legends`, Covermap's own maps are not read beforehand to find their classes, and a code that a legend
    lacks raises `_UnlistedCode`. That saves a third of the time (0.17 s against 0.26 s for three maps of 5,000 x 5,000
    pixels, on two cores).
    """
    steps = np.linspace(0, 0.3, len(maps) + 1)
    class_counts = [
        own.counts_from_histogram(_listed_values(own))
        if trust_legends and own.stored.is_ours
        else own.count_classes(engine.part(start, end))
        for own, start, end in zip(maps, steps, steps[1:])
    ]
    legend, voters = _on_one_legend(class_counts, maps[0].grid, engine.monitor)
    for voter in voters:
        if trust_legends and voter.map.stored.is_ours:
            voter.table[~_listed_values(voter.map)] = legend.index_count  # past every valid index
    weights = None if reference is None else measure_weights(voters, reference, engine.part(0.3, 0.4))

    def decide(window: Window) -> _Fused:
        votes = [voter.read(window).ravel() for voter in voters]
        if max(own.max() for own in votes) > legend.nodata_index:
            raise _UnlistedCode
        winners = np.empty_like(votes[0])
        tied = np.empty(window.size, bool)
        for span in chunks(window.size, _WEIGHTED_VOTE_CHUNK if weights else _VOTE_CHUNK):
            winners[span], tied[span] = vote([own[span] for own in votes], len(legend), ties, weights)
        return _Fused(winners, tied, votes)

    images = [voter.map.image for voter in voters]
    windows = engine.windows(images[0], 2 * len(maps) + 8)
    _write(decide, images, windows, legend, ties, outputs, engine.part(0.4, 1))


def _listed_values(class_map: ClassMap) -> np.ndarray:
    """A mask over the values that the map could hold: those that its stored legend accounts for."""
    special = [class_map.nodata, class_map.stored.unclassified or 0]
    return np.isin(np.arange(class_map.value_count), [*class_map.stored.names, *special])


def fuse_by_cluster(
    maps: Sequence[ClassMap], clusters: ClassMap, ties: Ties, outputs: FusionOutputs, engine: Engine
) -> None:
    """Give each cluster the class that the maps give to most of its pixels. The result has the clusters' grid."""
    steps = np.linspace(0, 0.6, len(maps) + 1)
    tables = [cross_tabulate(clusters, own, engine.part(start, end)) for own, start, end in zip(maps, steps, steps[1:])]
    legend, voters = _on_one_legend([table.second for table in tables], clusters.grid, engine.monitor)
    groups = tables[0].first
    counts = np.zeros((len(maps), legend.index_count, len(groups.legend)), np.int64)
    for own, table, voter in zip(counts, tables, voters):
        np.add.at(own, _renumbering(table.second, voter), table.counts[CLASSES].T)
    chosen, tied, totals, _ = sum_rule(list(counts[:, CLASSES]), ties)
    outcomes = (
        f"{entry.name} is "
        + (f"{legend[index]} ({own[index] / own.sum():.0%})" if index < len(legend) else "unclassified")
        for entry, index, own in zip(groups.legend, chosen, totals.T)
    )
    engine.monitor.info(
        f"Each cluster's class, with its share of the cluster's classified pixels: {listed(outcomes, 100)}."
    )
    winners = np.array([*chosen, legend.unclassified_index, legend.nodata_index], chosen.dtype)
    were_tied = np.array([*tied, 0, 0], np.uint8)

    def decide(window: Window) -> _Fused:
        indices = groups.read(window).ravel()
        votes = [voter.read(window).ravel() for voter in voters]
        return _Fused(look_up(winners, indices), look_up(were_tied, indices), votes)

    images = [voter.map.image for voter in voters]
    windows = engine.windows(clusters.image, 2 * len(maps) + 8)
    _write(decide, images, windows, legend, ties, outputs, engine.part(0.6, 1))


def fuse_memberships(
    images: Sequence[Image], by_code: bool, ties: Ties, outputs: FusionOutputs, engine: Engine
) -> None:
    """Average membership rasters, on the first one's grid, and give each pixel the class with the highest mean.

    The mean is over the rasters that have data at the pixel. A raster that lacks a class gives it 0.
    """
    legends, bands = zip(*map(membership_classes, images))
    legend, renumberings = match_legends(legends, [image.name for image in images], engine.monitor, by_code)
    rows = [renumbering[own] for renumbering, own in zip(renumberings, bands)]
    images = [replace(image, zero_is_fill=False).on(images[0].grid) for image in images]
    classes = len(legend)

    def decide(window: Window) -> _Fused:
        shares, valid = zip(*(read_memberships(image, own, classes, window) for image, own in zip(images, rows)))
        winners, *votes = np.empty((len(images) + 1, window.size), legend.index_type)
        tied = np.empty(window.size, bool)
        present = np.sum(valid, axis=0, dtype=np.float32)
        means = np.empty((classes, window.size), np.float32) if outputs.membership else None
        for span in chunks(window.size, chunk_length(2 * classes)):
            winners[span], tied[span], totals, top_classes = sum_rule([own[:, span] for own in shares], ties)
            for own, top_class, has_data in zip(votes, top_classes, valid):
                own[span] = top_class + ~has_data[span]  # without data, unclassified becomes the next index, nodata
            if means is not None:
                means[:, span] = totals / np.where(present[span] > 0, present[span], np.float32("nan"))
        winners[present == 0] = legend.nodata_index
        return _Fused(winners, tied, votes, means)

    _write(decide, images, engine.windows(images[0], 4 * classes * len(images)), legend, ties, outputs, engine)


def _write(
    decide: Callable[[Window], _Fused],
    images: Sequence[Image],
    windows: Sequence[Window],
    legend: Legend,
    ties: Ties,
    outputs: FusionOutputs,
    engine: Engine,
) -> None:
    values = legend.values
    targets = [Target.class_map(outputs.classes, legend)]
    targets += [Target.measurements(outputs.agreement, ["Agreement"])] if outputs.agreement else []
    targets += [Target.memberships(outputs.membership, legend)] if outputs.membership else []

    def fuse(window: Window) -> tuple[list[np.ndarray], np.ndarray]:
        fused = decide(window)
        arrays = [look_up(values, fused.winners)]
        arrays += [agreement(fused.votes, fused.winners, len(legend))] if outputs.agreement else []
        arrays += [] if fused.memberships is None else [fused.memberships]
        mapped = fused.winners != legend.nodata_index
        masks = [mapped, fused.tied, *(mapped & (own != legend.nodata_index) for own in fused.votes)]
        return [array.reshape(-1, *window.shape) for array in arrays], np.array([*map(np.count_nonzero, masks)])

    mapped, tied, *present = engine.write(fuse, windows, images[0].grid, targets)
    for image, count in zip(images, present):
        if not count:
            raise CovermapError(f"{image.name} has no data anywhere on the fused map. Check its extent and CRS.")
        if count < mapped:
            engine.monitor.info(f"{image.name} has no data, and so no vote, at {mapped - count:,} pixels.")
    outcome = "are unclassified" if ties is Ties.UNCLASSIFIED else "went to the map that is listed first"
    engine.monitor.info(f"Tied pixels, which {outcome}: {tied:,} ({tied / mapped:.1%}).")


def _on_one_legend(
    class_counts: Sequence[ClassCounts], grid: Grid, monitor: Monitor
) -> tuple[Legend, list[ClassCounts]]:
    """The merged legend, and the maps set to be read on `grid` as its indices."""
    legend, renumberings = match_legends(
        [own.legend for own in class_counts], [own.map.image.name for own in class_counts], monitor
    )
    if not len(legend):
        raise CovermapError("Every pixel of every map is unclassified, so there is nothing to fuse.")
    voters = []
    for own, new in zip(class_counts, renumberings):
        table = new[own.table].astype(legend.index_type)
        voters.append(ClassCounts(own.map.on(grid), legend, table, np.bincount(new, own.counts).astype(np.int64)))
    return legend, voters


def _renumbering(before: ClassCounts, after: ClassCounts) -> np.ndarray:
    """From one map's own legend indices to those of the merged legend."""
    renumbering = np.full(before.legend.index_count, after.legend.unclassified_index)
    renumbering[before.table] = after.table
    return renumbering

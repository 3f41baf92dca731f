"""Fusing class maps or membership rasters, on the first one's grid."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Callable

import numpy as np

from ...core.classify.fusion import agreement, pool, vote
from ...core.classify.options import Ties
from ...core.errors import CovermapError, listed
from ...core.legend import Legend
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


@dataclass(frozen=True)
class FusionOutputs:
    classes: Path
    agreement: Path | None = None
    membership: Path | None = None  # only from averaging


@dataclass(frozen=True, eq=False)
class _Verdict:
    """A window's pixels, flat."""

    winners: np.ndarray
    tied: np.ndarray
    votes: Sequence[np.ndarray]
    memberships: np.ndarray | None = None


class _UnlistedCode(Exception):
    """One of Covermap's maps was edited, and holds a code that its legend lacks."""


def fuse_by_vote(
    maps: Sequence[ClassMap], reference: Training | None, ties: Ties, outputs: FusionOutputs, engine: Engine
) -> None:
    """With a `reference`, on the first map's grid, each vote is weighted by its map's accuracy for that class."""
    if reference is None:
        with suppress(_UnlistedCode):
            return _vote(maps, None, ties, outputs, engine, trusting=True)
    return _vote(maps, reference, ties, outputs, engine, trusting=False)


def _vote(
    maps: Sequence[ClassMap],
    reference: Training | None,
    ties: Ties,
    outputs: FusionOutputs,
    engine: Engine,
    trusting: bool,
) -> None:
    """If `trusting`, Covermap's own maps are taken to hold only what their legends list, which saves a pass."""
    steps = np.linspace(0, 0.3, len(maps) + 1)
    censuses = [
        own.tally(_listed_values(own))
        if trusting and own.stored.is_ours
        else own.count_classes(engine.part(start, end))
        for own, start, end in zip(maps, steps, steps[1:])
    ]
    legend, voters = _united(censuses, maps[0].grid, engine.monitor)
    for voter in voters:
        if trusting and voter.map.stored.is_ours:
            voter.table[~_listed_values(voter.map)] = len(legend) + 2
    weights = None if reference is None else measure_weights(voters, reference, engine.part(0.3, 0.4))

    def decide(window: Window) -> _Verdict:
        votes = [voter.read(window).ravel() for voter in voters]
        if max(own.max() for own in votes) > len(legend) + 1:
            raise _UnlistedCode
        winners, tied = np.empty_like(votes[0]), np.empty(window.size, bool)
        for span in chunks(window.size, 1 << 15 if weights else 1 << 18):
            winners[span], tied[span] = vote([own[span] for own in votes], len(legend), ties, weights)
        return _Verdict(winners, tied, votes)

    images = [voter.map.image for voter in voters]
    _write(
        decide,
        images,
        engine.windows(images[0], 2 * len(maps) + 8),
        legend,
        ties,
        outputs,
        engine.part(0.4, 1),
    )


def _listed_values(class_map: ClassMap) -> np.ndarray:
    special = [class_map.nodata, class_map.stored.unclassified or 0]
    return np.isin(np.arange(class_map.span), [*class_map.stored.names, *special])


def fuse_by_cluster(
    maps: Sequence[ClassMap], clusters: ClassMap, ties: Ties, outputs: FusionOutputs, engine: Engine
) -> None:
    """Each cluster takes the class that the maps give to most of its pixels. The result has the clusters' grid."""
    steps = np.linspace(0, 0.6, len(maps) + 1)
    tables = [cross_tabulate(clusters, own, engine.part(start, end)) for own, start, end in zip(maps, steps, steps[1:])]
    legend, voters = _united([table.second for table in tables], clusters.grid, engine.monitor)
    groups = tables[0].first
    counts = np.zeros((len(maps), len(legend) + 2, len(groups.legend)), np.int64)
    for own, table, voter in zip(counts, tables, voters):
        np.add.at(own, _renumbering(table.second, voter), table.counts[:-2].T)
    chosen, tied, totals, _ = pool(list(counts[:, :-2]), ties)
    fates = (
        f"{entry.name} is "
        + (f"{legend[index]} ({own[index] / own.sum():.0%})" if index < len(legend) else "unclassified")
        for entry, index, own in zip(groups.legend, chosen, totals.T)
    )
    engine.monitor.info(
        f"Each cluster's class, with its share of the cluster's classified pixels: {listed(fates, 100)}."
    )
    winners = np.array([*chosen, len(legend), len(legend) + 1], chosen.dtype)
    were_tied = np.array([*tied, 0, 0], np.uint8)

    def decide(window: Window) -> _Verdict:
        indices, votes = groups.read(window).ravel(), [voter.read(window).ravel() for voter in voters]
        return _Verdict(look_up(winners, indices), look_up(were_tied, indices), votes)

    images, windows = (
        [voter.map.image for voter in voters],
        engine.windows(clusters.image, 2 * len(maps) + 8),
    )
    _write(decide, images, windows, legend, ties, outputs, engine.part(0.6, 1))


def fuse_memberships(
    images: Sequence[Image], by_code: bool, ties: Ties, outputs: FusionOutputs, engine: Engine
) -> None:
    """The mean is over the rasters that have data at a pixel. One that lacks a class gives it 0."""
    legends, bands = zip(*map(membership_classes, images))
    if by_code:
        legends = (legends[0], *(Legend.from_names({code: str(code) for code in own.codes}) for own in legends[1:]))
    legend, renumberings = match_legends(legends, [image.name for image in images], engine.monitor)
    rows = [renumbering[own] for renumbering, own in zip(renumberings, bands)]
    images, classes = [replace(image, zero_is_fill=False).on(images[0].grid) for image in images], len(legend)

    def decide(window: Window) -> _Verdict:
        shares, valid = zip(*(read_memberships(image, own, classes, window) for image, own in zip(images, rows)))
        winners, *votes = np.empty((len(images) + 1, window.size), np.uint8 if classes < 254 else np.uint16)
        tied, present = np.empty(window.size, bool), np.sum(valid, axis=0, dtype=np.float32)
        means = np.empty((classes, window.size), np.float32) if outputs.membership else None
        for span in chunks(window.size, chunk_length(2 * classes)):
            winners[span], tied[span], totals, favourites = pool([own[:, span] for own in shares], ties)
            for own, favourite, has_data in zip(votes, favourites, valid):
                own[span] = favourite + ~has_data[span]  # from unclassified to nodata
            if means is not None:
                means[:, span] = totals / np.where(present[span] > 0, present[span], np.float32("nan"))
        winners[present == 0] = classes + 1
        return _Verdict(winners, tied, votes, means)

    _write(decide, images, engine.windows(images[0], 4 * classes * len(images)), legend, ties, outputs, engine)


def _write(
    decide: Callable[[Window], _Verdict],
    images: Sequence[Image],
    windows: Sequence[Window],
    legend: Legend,
    ties: Ties,
    outputs: FusionOutputs,
    engine: Engine,
) -> None:
    targets, values, classes = [Target.class_map(outputs.classes, legend)], legend.values, len(legend)
    targets += [Target.measurements(outputs.agreement, ["Agreement"])] if outputs.agreement else []
    targets += [Target.memberships(outputs.membership, legend)] if outputs.membership else []

    def fuse(window: Window) -> tuple[list[np.ndarray], np.ndarray]:
        verdict = decide(window)
        arrays = [look_up(values, verdict.winners)]
        arrays += [agreement(verdict.votes, verdict.winners, classes)] if outputs.agreement else []
        arrays += [] if verdict.memberships is None else [verdict.memberships]
        mapped = verdict.winners <= classes
        masks = [mapped, verdict.tied, *(mapped & (own <= classes) for own in verdict.votes)]
        return [array.reshape(-1, *window.shape) for array in arrays], np.array([*map(np.count_nonzero, masks)])

    mapped, tied, *present = engine.write(fuse, windows, images[0].grid, targets)
    for image, count in zip(images, present):
        if not count:
            raise CovermapError(f"{image.name} has no data anywhere on the fused map. Check its extent and CRS.")
        if count < mapped:
            engine.monitor.info(f"{image.name} has no data, and so no say, at {mapped - count:,} pixels.")
    fate = "are unclassified" if ties is Ties.UNCLASSIFIED else "went to the map that is listed first"
    engine.monitor.info(f"Tied pixels, which {fate}: {tied:,} ({tied / mapped:.1%}).")


def _united(censuses: Sequence[ClassCounts], grid: Grid, monitor: Monitor) -> tuple[Legend, list[ClassCounts]]:
    """One legend, and the maps as they read on `grid` in its indices."""
    legend, renumberings = match_legends(
        [own.legend for own in censuses], [own.map.image.name for own in censuses], monitor
    )
    if not len(legend):
        raise CovermapError("Every pixel of every map is unclassified, so there is nothing to fuse.")
    kind = np.uint8 if len(legend) < 254 else np.uint16
    return legend, [
        ClassCounts(
            own.map.on(grid), legend, new[own.table].astype(kind), np.bincount(new, own.counts).astype(np.int64)
        )
        for own, new in zip(censuses, renumberings)
    ]


def _renumbering(before: ClassCounts, after: ClassCounts) -> np.ndarray:
    """From one map's own legend indices to the united ones."""
    renumbering = np.full(len(before.legend) + 2, len(after.legend))
    renumbering[before.table] = after.table
    return renumbering

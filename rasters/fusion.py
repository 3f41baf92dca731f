"""Fusing class maps or membership rasters, on the first one's grid."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Callable

import numpy as np

from ..core.arrays import chunk_length, look_up, spans
from ..core.errors import CovermapError, listed
from ..core.fusion import Ties, agreement, pool, vote, vote_weights
from ..core.labels import number_labels
from ..core.legend import Legend
from ..core.matching import unite
from ..core.monitor import Monitor
from .class_map import Census, ClassMap
from .crosstab import cross_tabulate, under_training
from .engine import Engine
from .gdal_calls import open_raster
from .grid import Grid, Window
from .image import Image
from .legend_files import read_legend
from .training import Training
from .writer import Target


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


def fuse_by_vote(
    maps: Sequence[ClassMap], reference: Training | None, ties: Ties, outputs: FusionOutputs, engine: Engine
) -> None:
    """With a `reference`, on the first map's grid, each vote is weighted by its map's accuracy for that class."""
    steps = np.linspace(0, 0.3, len(maps) + 1)
    censuses = [own.census(engine.part(start, end)) for own, start, end in zip(maps, steps, steps[1:])]
    legend, voters = _united(censuses, maps[0].grid, engine.monitor)
    weights = None if reference is None else _weights(voters, reference, engine.part(0.3, 0.4))

    def decide(window: Window) -> _Verdict:
        votes = [voter.read(window).ravel() for voter in voters]
        winners, tied = np.empty_like(votes[0]), np.empty(window.size, bool)
        for span in spans(window.size, 1 << 15 if weights else 1 << 18):
            winners[span], tied[span] = vote([own[span] for own in votes], len(legend), ties, weights)
        return _Verdict(winners, tied, votes)

    images = [voter.map.image for voter in voters]
    _write(decide, images, engine.windows(images[0], 2 * len(maps) + 8), legend, ties, outputs, engine.part(0.4, 1))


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

    images, windows = [voter.map.image for voter in voters], engine.windows(clusters.image, 2 * len(maps) + 8)
    _write(decide, images, windows, legend, ties, outputs, engine.part(0.6, 1))


def fuse_memberships(
    images: Sequence[Image], by_code: bool, ties: Ties, outputs: FusionOutputs, engine: Engine
) -> None:
    """The mean is over the rasters that have data at a pixel. One that lacks a class gives it 0."""
    legends, bands = zip(*map(_membership_classes, images))
    if by_code:
        legends = (legends[0], *(Legend.from_names({code: str(code) for code in own.codes}) for own in legends[1:]))
    legend, renumberings = unite(legends, [image.name for image in images], engine.monitor)
    rows = [renumbering[own] for renumbering, own in zip(renumberings, bands)]
    images, classes = [replace(image, zero_is_fill=False).on(images[0].grid) for image in images], len(legend)

    def decide(window: Window) -> _Verdict:
        shares, valid = zip(*(_read_memberships(image, own, classes, window) for image, own in zip(images, rows)))
        winners, *votes = np.empty((len(images) + 1, window.size), np.uint8 if classes < 254 else np.uint16)
        tied, present = np.empty(window.size, bool), np.sum(valid, axis=0, dtype=np.float32)
        means = np.empty((classes, window.size), np.float32) if outputs.membership else None
        for span in spans(window.size, chunk_length(2 * classes)):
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


def _united(censuses: Sequence[Census], grid: Grid, monitor: Monitor) -> tuple[Legend, list[Census]]:
    """One legend, and the maps as they read on `grid` in its indices."""
    legend, renumberings = unite([own.legend for own in censuses], [own.map.image.name for own in censuses], monitor)
    if not len(legend):
        raise CovermapError("Every pixel of every map is unclassified, so there is nothing to fuse.")
    kind = np.uint8 if len(legend) < 254 else np.uint16
    return legend, [
        Census(own.map.on(grid), legend, new[own.table].astype(kind), np.bincount(new, own.counts).astype(np.int64))
        for own, new in zip(censuses, renumberings)
    ]


def _renumbering(before: Census, after: Census) -> np.ndarray:
    """From one map's own legend indices to the united ones."""
    renumbering = np.full(len(before.legend) + 2, len(after.legend))
    renumbering[before.table] = after.table
    return renumbering


def _weights(voters: Sequence[Census], reference: Training, engine: Engine) -> list[np.ndarray]:
    legend, monitor = voters[0].legend, engine.monitor
    truth, weights = _reference_indices(reference, legend, monitor), []
    for voter in voters:
        # What the reference has to say about itself is logged for the first map only.
        told = monitor if voter is voters[0] else replace(monitor, info=lambda _: None, warn=lambda _: None)
        name, counts = voter.map.image.name, under_training(voter, reference, replace(engine, monitor=told))[:-1]
        if not counts.any():
            raise CovermapError(f"{name} is unclassified at every reference pixel, so its accuracy is unknown.")
        weights.append(vote_weights(counts, truth))
        shown = (f"{entry} {weight:.3f}" for entry, weight, count in zip(legend, weights[-1], voter.counts) if count)
        monitor.info(f"Weights of {name}, from {counts.sum():,} reference pixels: {listed(shown, 50)}.")
    return weights


def _reference_indices(reference: Training, legend: Legend, monitor: Monitor) -> np.ndarray:
    """Each reference class's index in the maps' legend, by name or by code; -1 if no map has it."""
    # The codes of a field of names were made up just now, so only a raster's may stand in for names that maps lack.
    unnamed = {entry.code: index for index, entry in enumerate(legend) if not (entry.is_named or reference.features)}
    named = (legend.find(entry.name) for entry in reference.legend)  # a class without a name has its code for one
    found = np.array([unnamed.get(own.code, -1) if x is None else x for own, x in zip(reference.legend, named)])
    unknown = listed(entry for entry, index in zip(reference.legend, found) if index < 0)
    if (found < 0).all():
        raise CovermapError(
            f"None of the reference's classes ({unknown}) is among the maps' ({listed(legend)}). Choose a field that "
            "holds the maps' codes or names."
        )
    if unknown:
        monitor.warn(f"No map has the reference's {unknown}, so every map counts as wrong there.")
    return found


def _membership_classes(image: Image) -> tuple[Legend, np.ndarray]:
    """The legend, and each band's index in it. Another program's bands go by their names, or else by their numbers."""
    if len(image.used) < 2:
        raise CovermapError(
            f"{image.name} has one band, and averaging needs a band for each class. Use the 'Memberships' outputs of "
            "the classifiers, or choose another method."
        )
    stored = read_legend(open_raster(image.path))
    if stored.is_ours:
        legend = Legend.from_names(stored.names, stored.colours)
        if [name.strip() for name in legend.names] == list(image.bands.names):  # so no band was moved or dropped
            return legend, np.arange(len(legend))
    labelling = number_labels(image.bands.names if all(image.bands.names) else image.bands.numbers)
    return labelling.legend, labelling.indices


def _read_memberships(image: Image, rows: np.ndarray, classes: int, window: Window) -> tuple[np.ndarray, np.ndarray]:
    """(classes, n), 0 where there is no data, and where there is."""
    block = image.read(window)
    valid, values = block.valid.ravel(), block.values.reshape(len(rows), -1)
    values = values if valid.all() else np.where(valid, values, 0)
    if not 0 <= values.min() <= values.max() <= 1.001:
        raise CovermapError(
            f"{image.name} holds values from {values.min():g} to {values.max():g}, and memberships run from 0 to 1. "
            "Check that it is a membership raster, and divide percentages by 100."
        )
    if np.array_equal(rows, range(classes)):
        return values.astype(np.float32, copy=False), valid
    shares = np.zeros((classes, window.size), np.float32)
    for row, plane in zip(rows, values):
        shares[row] += plane
    return shares, valid

"""Knowledge-based classification: a table of conditions on an image, other rasters and an existing class map."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ...core.errors import CovermapError, listed
from ...core.expressions.conditions import Missing
from ...core.expressions.decision_list import DecisionList
from ...core.expressions.symbols import EXISTING_MAP, Source, SymbolTable
from ...core.monitor import Monitor
from ...core.numeric.arrays import histogram, look_up
from ...rasters.blocks.engine import Engine, require_pixels
from ...rasters.grid import Window
from ...rasters.image import Image
from ...rasters.maps.class_map import ClassCounts
from ...rasters.writer import Target
from ..definitions.classify.rules import Otherwise
from ..running.job import Job
from ..running.selection import select_pixels


def rules(job: Job) -> None:
    """Give each pixel the class of the first row whose condition holds."""
    output = job.raster_output()
    image = select_pixels(job, keep_gaps=True, any_values=True)  # only the bands that the rules name are read
    layers = job.rasters("RASTERS")
    others = [job.open_image(layer) for layer in layers]
    existing = None
    if job.has("EXISTING"):
        existing = job.class_map("EXISTING").count_classes(job.engine.part(0, 0.1))
    keep = existing is not None and job.choice("OTHERWISE", Otherwise) is Otherwise.KEEP
    other_bands = [(layer.name, other.bands) for layer, other in zip(layers, others)]
    symbols = SymbolTable(image.bands, other_bands, existing is not None)
    table = DecisionList.from_rows(
        job.table("RULES"), symbols, job.table("DEFINITIONS"), existing.legend if existing else None, keep
    )
    if table.sources:
        meanings = (f"{word} is {symbols.describe(source)}" for word, source in table.sources.items())
        job.monitor.info(f"In the rules, {listed(meanings, 30)}.")
    apply_rules(table, [image, *others], existing, keep, output, job.engine.part(0.1, 1))


def apply_rules(
    table: DecisionList, images: Sequence[Image], existing: ClassCounts | None, keep: bool, output: Path, engine: Engine
) -> None:
    """Write the class map that the rules give, on the first image's grid.

    With `keep`, a pixel that no rule matches has its class in `existing`.
    """
    legend = table.legend
    grid = images[0].grid
    # Outcome 2i is a match of rule i, and 2i + 1 is nodata in a raster that it needs. These two follow them.
    no_match = 2 * len(table.rows)
    no_image = no_match + 1
    values = np.full(no_image + 1, legend.nodata, legend.values.dtype)  # by outcome
    values[:no_image:2] = legend.values[[*table.classes, legend.unclassified_index]]

    needed = {0, *(key.raster for key in table.program.inputs)}
    if keep:
        needed.add(EXISTING_MAP.raster)
    raster_numbers = sorted(needed)
    sources = [key for key in table.program.inputs if isinstance(key, Source)]
    rasters = {
        number: _narrowed(image, number, sources).on(grid) for number, image in enumerate(images) if number in needed
    }
    before = None
    kept_values = None  # by index in the existing legend
    if existing and EXISTING_MAP.raster in needed:
        before = replace(existing, map=existing.map.on(grid))
        if keep:
            kept_values = np.array([*before.legend.codes, legend.unclassified, legend.nodata], values.dtype)

    def classify(window: Window) -> tuple[list[np.ndarray], np.ndarray]:
        inputs = _read_inputs(rasters, window)
        if before:
            indices = before.read(window).ravel()
            inputs[EXISTING_MAP] = look_up(before.legend.values, indices)
            inputs[Missing(EXISTING_MAP.raster)] = indices == before.legend.nodata_index
        outcomes = table.outcomes(inputs, window.size)
        np.putmask(outcomes, inputs[Missing(0)], no_image)
        codes = look_up(values, outcomes)
        if kept_values is not None:
            # Quicker than np.where. The difference is unsigned, so it wraps and wraps back.
            codes += (outcomes == no_match) * (look_up(kept_values, indices) - codes)
        valid_counts = [window.size - np.count_nonzero(inputs[Missing(number)]) for number in raster_numbers]
        return [codes.reshape(window.shape)], np.append(histogram(outcomes)[:no_image], valid_counts)

    other_bytes = sum(len(raster.used) * raster.dtype.itemsize + 2 for number, raster in rasters.items() if number)
    windows = engine.windows(rasters[0], other_bytes + 8)
    counts = engine.write(classify, windows, grid, [Target.class_map(output, legend)])
    if before:
        rasters = {**rasters, EXISTING_MAP.raster: before.map.image}
    _require_data(rasters, dict(zip(raster_numbers, counts[no_image:])))
    _log_counts(table, counts[:no_image], keep, engine.monitor)


def _read_inputs(rasters: Mapping[int, Image], window: Window) -> dict[Any, np.ndarray]:
    """The bands of each numbered raster, and where it has no data, as flat arrays."""
    inputs: dict[Any, np.ndarray] = {}
    for number, raster in rasters.items():
        block = raster.read(window)
        for band, plane in zip(raster.used, block.values):
            inputs[Source(number, band.number)] = plane.ravel()
        inputs[Missing(number)] = ~block.valid.ravel()
    return inputs


def _require_data(rasters: Mapping[int, Image], valid_counts: Mapping[int, int]) -> None:
    image = rasters[0]
    require_pixels(image, valid_counts[0])
    for number, raster in rasters.items():
        if not valid_counts[number]:
            raise CovermapError(f"{raster.name} has no data anywhere on {image.name}. Check its extent and CRS.")


def _narrowed(image: Image, number: int, sources: Sequence[Source]) -> Image:
    """With only the bands that the rules use, or with its first if they use none."""
    return image.select([source.band for source in sources if source.raster == number] or image.bands.numbers[:1])


def _log_counts(table: DecisionList, counts: np.ndarray, keep: bool, monitor: Monitor) -> None:
    for place in range(len(table.rows)):
        matched, undecided = counts[2 * place : 2 * place + 2]
        log = monitor.info if matched else monitor.warn
        log(f"{table.describe(place)}: {matched:,} pixels ({matched / counts.sum():.1%}).")
        if undecided:
            monitor.warn(
                f"Rule {table.rows[place].number} needs a raster that has no data at {undecided:,} pixels, so they are "
                "nodata. To pass them on to the later rules, add 'and not nodata(name)' with that raster's name."
            )
    rest = "keep their existing class" if keep else "are unclassified"
    monitor.info(f"No rule: {counts[-1]:,} pixels ({counts[-1] / counts.sum():.1%}), which {rest}.")

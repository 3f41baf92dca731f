"""Knowledge-based classification: a table of conditions on an image, other rasters and an existing class map."""

from __future__ import annotations

from collections.abc import Sequence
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
    existing = job.class_map("EXISTING").count_classes(job.engine.part(0, 0.1)) if job.has("EXISTING") else None
    keep = existing is not None and job.choice("OTHERWISE", Otherwise) is Otherwise.KEEP
    words = SymbolTable(image.bands, [(layer.name, x.bands) for layer, x in zip(layers, others)], existing is not None)
    table = DecisionList.from_rows(
        job.table("RULES"), words, job.table("DEFINITIONS"), existing.legend if existing else None, keep
    )
    if table.sources:
        meanings = (f"{word} is {words.describe(source)}" for word, source in table.sources.items())
        job.monitor.info(f"In the rules, {listed(meanings, 30)}.")
    apply_rules(table, [image, *others], existing, keep, output, job.engine.part(0.1, 1))


def apply_rules(
    table: DecisionList, images: Sequence[Image], existing: ClassCounts | None, keep: bool, output: Path, engine: Engine
) -> None:
    """The first image gives the grid. With `keep`, a pixel that no rule matches has its class in `existing`."""
    legend = table.legend
    grid = images[0].grid
    none = 2 * len(table.rows)
    sources = [key for key in table.program.inputs if isinstance(key, Source)]
    wanted = {key.raster for key in table.program.inputs} | {0} | ({EXISTING_MAP.raster} if keep else set())
    rasters = {
        number: _narrowed(image, number, sources).on(grid) for number, image in enumerate(images) if number in wanted
    }
    before = replace(existing, map=existing.map.on(grid)) if existing and EXISTING_MAP.raster in wanted else None
    values = np.full(none + 2, legend.nodata, legend.values.dtype)  # by outcome, and last where the image has no data
    values[: none + 1 : 2] = legend.values[[*table.classes, len(legend)]]
    kept = np.array([*before.legend.codes, *legend.values[-2:]], values.dtype) if before and keep else None

    def classify(window: Window) -> tuple[list[np.ndarray], np.ndarray]:
        inputs: dict[Any, np.ndarray] = {}
        for number, raster in rasters.items():
            block = raster.read(window)
            inputs |= {Source(number, band.number): plane.ravel() for band, plane in zip(raster.used, block.values)}
            inputs[Missing(number)] = ~block.valid.ravel()
        if before:
            indices = before.read(window).ravel()
            inputs[EXISTING_MAP] = look_up(before.legend.values, indices)
            inputs[Missing(EXISTING_MAP.raster)] = indices > len(before.legend)
        outcomes = table.outcomes(inputs, window.size)
        np.putmask(outcomes, inputs[Missing(0)], none + 1)
        codes = look_up(values, outcomes)
        if kept is not None:
            codes += (outcomes == none) * (look_up(kept, indices) - codes)  # unsigned, so it wraps and wraps back
        present = [window.size - np.count_nonzero(inputs[Missing(number)]) for number in sorted(wanted)]
        return [codes.reshape(window.shape)], np.append(histogram(outcomes)[: none + 1], present)

    held = sum(len(raster.used) * raster.dtype.itemsize + 2 for number, raster in rasters.items() if number)
    tally = engine.write(classify, engine.windows(rasters[0], held + 8), grid, [Target.class_map(output, legend)])
    present = dict(zip(sorted(wanted), tally[none + 1 :]))
    require_pixels(rasters[0], present[0])
    for number, raster in {**rasters, **({EXISTING_MAP.raster: before.map.image} if before else {})}.items():
        if not present[number]:
            raise CovermapError(f"{raster.name} has no data anywhere on {images[0].name}. Check its extent and CRS.")
    _log_counts(table, tally[: none + 1], keep, engine.monitor)


def _narrowed(image: Image, number: int, sources: Sequence[Source]) -> Image:
    """With only the bands that the rules use, or with its first if they use none."""
    return image.select([source.band for source in sources if source.raster == number] or image.bands.numbers[:1])


def _log_counts(table: DecisionList, counts: np.ndarray, keep: bool, monitor: Monitor) -> None:
    for place in range(len(table.rows)):
        matched, undecided = counts[2 * place : 2 * place + 2]
        (monitor.info if matched else monitor.warn)(
            f"{table.describe(place)}: {matched:,} pixels ({matched / counts.sum():.1%})."
        )
        if undecided:
            monitor.warn(
                f"Rule {table.rows[place].number} needs a raster that has no data at {undecided:,} pixels, so they are "
                "nodata. To pass them on to the later rules, add 'and not nodata(name)' with that raster's name."
            )
    rest = "keep their existing class" if keep else "are unclassified"
    monitor.info(f"No rule: {counts[-1]:,} pixels ({counts[-1] / counts.sum():.1%}), which {rest}.")

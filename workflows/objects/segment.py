"""Segmenting an image into a raster of object ids."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ...core.errors import CovermapError
from ...core.legend import as_number
from ...core.monitor import Monitor
from ...core.objects.regions import Edges, RegionAdjacencyGraph, Regions, patches
from ...core.objects.seeds import seed_regions
from ...core.objects.segmentation import MergeCriterion, automatic_scale
from ...rasters.blocks.engine import Engine
from ...rasters.blocks.merging import merge_regions, scratch_file
from ...rasters.grid import Window
from ...rasters.image import Block, Image
from ...rasters.maps.objects import measure_objects, read_objects, require_objects, segments_on, tile_side
from ...rasters.patches import patch_moments, roughness, sample_patches
from ...rasters.writer import Target
from ..definitions.shared.regions import Neighbours
from ..running.job import Job
from .polygons import write_polygons


@dataclass(frozen=True)
class SegmentOptions:
    """The settings of multiresolution segmentation (Baatz and Schäpe 2000)."""

    scale: float | None = None  # None: picked from the image
    shape: float = 0.1
    compactness: float = 0.5
    weights: Sequence[float] = ()  # one a band, or none
    diagonal: bool = False


def segment(job: Job) -> None:
    """Write the objects of a multiresolution segmentation, and on request their polygons."""
    output = job.raster_output()
    polygons = job.feature_output("POLYGONS")
    image = job.image()
    finer = segments_on(image, job.open_image(job.raster("FINER"))) if job.has("FINER") else None
    options = SegmentOptions(
        scale=job.optional_number("SCALE"),
        shape=job.number("SHAPE"),
        compactness=job.number("COMPACTNESS"),
        weights=_read_weights(job),
        diagonal=job.choice("NEIGHBOURS", Neighbours) is Neighbours.EIGHT,
    )
    segment_image(image, output, options, job.engine.part(0, 0.6 if polygons.wanted else 1), finer)
    if polygons.wanted:
        segments = Image.open(output)
        objects = measure_objects(image, segments, job.engine.part(0.6, 0.65))
        write_polygons(polygons, image, segments, objects, {}, output.parent, job.engine.part(0.65, 1))


def _read_weights(job: Job) -> list[float]:
    words = re.findall(r"[^\s,;]+", job.text("WEIGHTS"))
    weights = [number for number in map(as_number, words) if number is not None]
    if len(weights) < len(words):
        raise CovermapError(f"{job.label('WEIGHTS')} must be numbers with commas between them, such as 1, 0.5, 2.")
    return weights


def segment_image(
    image: Image, output: Path, options: SegmentOptions, engine: Engine, finer: Image | None = None
) -> int:
    """Write object ids from 1, with 0 for nodata, and return their number. Each holds whole objects of `finer`."""
    target = Target(output, np.uint32, 0, ["Object"])
    monitor = engine.monitor
    weights = _weights(image, options.weights, monitor)
    scale = options.scale
    diagonal = options.diagonal
    if scale is None:
        scale = automatic_scale(weights * roughness(sample_patches(image, monitor)), options.shape)
        if finer is not None:
            scale *= 2
        monitor.info(f"Scale {scale:g}, picked from the image. A larger one gives larger objects.")
    criterion = MergeCriterion(scale, options.shape, options.compactness)

    def start(window: Window) -> tuple[np.ndarray, RegionAdjacencyGraph]:
        if finer is None:
            return _seed_graph(image, window, weights, criterion.seed_limit, diagonal)
        block, ids = read_objects(image, finer, window)
        labels, graph = patches(ids, diagonal)
        regions = Regions.from_labels(_weighted(block, weights), labels, window.top, window.left)
        return labels, replace(graph, nodes=regions)

    with scratch_file(target) as scratch:
        merged = merge_regions(image, tile_side(image), diagonal, start, criterion.merge, scratch, engine.part(0, 0.95))
        require_objects(image, finer, len(merged.regions))
        ids = np.cumsum(merged.regions == np.arange(len(merged.regions), dtype=np.int32), dtype=np.uint32)
        merged.write(ids[merged.regions], image, target, engine.part(0.95, 1))
    monitor.info(f"{ids[-1]:,} objects.")
    return int(ids[-1])


def _seed_graph(
    image: Image, window: Window, weights: np.ndarray, seed_limit: float, diagonal: bool
) -> tuple[np.ndarray, RegionAdjacencyGraph]:
    """The small regions that merging starts from: each pixel's label, (rows, columns), and their graph."""
    block = image.read(window)
    pixels = _weighted(block, weights)
    # float32 is quicker. It serves where it holds the file's values, and their squares, with room to spare.
    fits_float32 = np.can_cast(image.dtype, np.float32) and np.abs(pixels).max(initial=0) < 1e12
    dtype = np.float32 if fits_float32 else np.float64
    labels = seed_regions(block.spread(pixels.astype(dtype), 0), block.valid, seed_limit, diagonal)
    regions = Regions.from_labels(pixels, labels, window.top, window.left, dtype)
    no_classes = np.full(len(regions), -1, np.int8)
    return labels, RegionAdjacencyGraph(regions, no_classes, Edges.within(labels, diagonal).distinct())


def _weighted(block: Block, weights: np.ndarray) -> np.ndarray:
    """The valid pixels times their bands' weights, without the bands whose weight is 0."""
    if (weights == 1).all():
        return block.pixels()
    return (block.pixels() * weights[:, None])[weights > 0]


def _weights(image: Image, given: Sequence[float], monitor: Monitor) -> np.ndarray:
    bands = len(image.used)
    if len(given):
        weights = np.array(given, np.float64)
        if len(weights) != bands:
            raise CovermapError(f"There are {len(weights)} band weights and {bands} bands. Give one for each band.")
        if not (weights.min() >= 0 and 0 < weights.max() <= 1e12):
            raise CovermapError("Band weights must be from 0 to 1e12, and one at least above 0.")
        return weights
    # The shape cost is in pixels. Beside reflectances from 0 to 1 it would decide everything, and give squares.
    deviation = patch_moments(image, monitor).std.mean() if image.dtype.kind == "f" else 0
    if not 0 < deviation < 1:
        return np.ones(bands)
    weight = 10.0 ** np.ceil(1 - np.log10(deviation))
    monitor.info(f"The bands vary by only {deviation:.2g}, so each has the weight {weight:g}, to balance the shape.")
    return np.full(bands, weight)

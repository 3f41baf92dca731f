"""Principal components of an image in two passes: one to measure it, and one to write the scores."""

from __future__ import annotations

from itertools import chain, islice
from pathlib import Path

import numpy as np

from ...core.features.components import Components
from ...core.moments import Moments, pooled
from ...rasters.blocks.engine import Engine, require_pixels
from ...rasters.grid import Window
from ...rasters.image import Block, Image
from ...rasters.writer import Target


def image_moments(image: Image, engine: Engine) -> Moments:
    """Of every valid pixel."""

    def measure(window: Window) -> Moments | None:
        pixels = image.read(window).pixels()
        return Moments.from_pixels(pixels) if pixels.size else None

    parts = filter(None, engine.map(measure, engine.windows(image)))
    first = list(islice(parts, 1))
    require_pixels(image, len(first))
    return pooled(chain(first, parts))


def write_components(image: Image, components: Components, kept: int, path: Path, engine: Engine) -> None:
    def project(block: Block) -> list[np.ndarray]:
        return [block.spread(components.transform(block.pixels(), kept), np.nan)]

    engine.transform(image, project, [Target.measurements(path, components.names[:kept])])

"""Principal components of an image in two passes: one to measure it, and one to write the scores."""

from __future__ import annotations

from itertools import chain, islice
from pathlib import Path

import numpy as np

from ...core.errors import CovermapError, listed
from ...core.features.components import Components
from ...core.features.options import Matrix
from ...core.moments import Moments, pooled
from ...rasters.blocks.engine import Engine, require_pixels
from ...rasters.grid import Window
from ...rasters.image import Block, Image
from ...rasters.writer import Target
from ...reports.components import components_page
from ..running.job import Job


def pca(job: Job) -> None:
    """Write an image's principal components, and report their variances and loadings."""
    output = job.raster_output()
    report = job.reporter()
    image = job.image()
    kept = job.integer("COMPONENTS") if job.has("COMPONENTS") else len(image.used)
    if kept > len(image.used):
        raise CovermapError(
            f"{job.label('COMPONENTS')} is {kept}, and {len(image.used)} bands give {len(image.used)} at most. "
            "Lower it or leave it unset."
        )
    components = Components.from_moments(image_moments(image, job.engine.part(0, 0.3)), job.choice("MATRIX", Matrix))
    if job.has("VARIANCE"):
        kept = min(kept, components.enough_for(job.number("VARIANCE") / 100))
    shares = components.shares[:kept]
    each = listed(f"{name} {share:.1%}" for name, share in zip(components.names, shares))
    job.monitor.info(f"The components kept explain {shares.sum():.2%} of the variance: {each}.")
    write_components(image, components, kept, output, job.engine.part(0.3, 1))
    report(lambda: components_page(components, image.bands, kept, image.name), components.to_json(image.bands, kept))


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

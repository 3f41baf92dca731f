"""Principal components of an image in two passes: one to measure it, and one to write the scores."""

from __future__ import annotations

import json
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path

import numpy as np

from ...core.bands import Bands, match_bands
from ...core.documents import to_text
from ...core.errors import CovermapError, listed
from ...core.features.components import Components
from ...core.features.options import Matrix
from ...core.moments import Moments, pooled
from ...rasters.blocks.engine import Engine, require_pixels
from ...rasters.gdal_calls import open_raster
from ...rasters.grid import Window
from ...rasters.image import Block, Image
from ...rasters.writer import Target
from ...reports.components import components_page
from ..running.job import Job

_KEY = "COVERMAP_COMPONENTS"  # the metadata that records the analysis
_FORMAT_VERSION = 1


def pca(job: Job) -> None:
    """Write an image's principal components, and report their variances and loadings."""
    output = job.raster_output()
    report = job.reporter()
    image = job.image()
    if job.has("LIKE"):
        components, bands, available = _earlier_analysis(job)
        image = image.select(match_bands(bands, image.bands, job.monitor))
        kept = _kept(job, available, "the earlier output has")
    else:
        kept = _kept(job, len(image.used), f"{len(image.used)} bands give")
        moments = image_moments(image, job.engine.part(0, 0.3))
        components = Components.from_moments(moments, job.choice("MATRIX", Matrix))
    if job.has("VARIANCE"):
        kept = min(kept, components.enough_for(job.number("VARIANCE") / 100))
    shares = components.shares[:kept]
    each = listed(f"{name} {share:.1%}" for name, share in zip(components.names, shares))
    job.monitor.info(f"The components kept explain {shares.sum():.2%} of the variance: {each}.")
    write_components(image, components, kept, output, job.engine.part(0.3, 1))
    report(lambda: components_page(components, image.bands, kept, image.name), components.to_json(image.bands, kept))


def _kept(job: Job, available: int, source: str) -> int:
    kept = job.integer("COMPONENTS") if job.has("COMPONENTS") else available
    if kept > available:
        raise CovermapError(
            f"{job.label('COMPONENTS')} is {kept}, and {source} {available} at most. Lower it or leave it unset."
        )
    return kept


def _earlier_analysis(job: Job) -> tuple[Components, Bands, int]:
    """The analysis that LIKE records, the bands that it was of, and how many components it kept."""
    like = job.open_image(job.raster("LIKE"))
    try:
        stored = json.loads(open_raster(like.path, like.open_options).GetMetadataItem(_KEY) or "{}")
        bands = Bands.from_json(stored["bands"])
        if stored["version"] == _FORMAT_VERSION and len(bands) == len(stored["mean"]):
            return Components.from_record(stored), bands, len(stored["loadings"])
    except (LookupError, TypeError, ValueError):
        pass
    raise CovermapError(
        f"{like.name} does not record its components in a form that this Covermap reads. As {job.label('LIKE')}, "
        "choose an output of 'Principal components', or make that output again."
    )


def image_moments(image: Image, engine: Engine) -> Moments:
    """The mean and scatter of every valid pixel."""

    def measure(window: Window) -> Moments | None:
        pixels = image.read(window).pixels()
        return Moments.from_pixels(pixels) if pixels.size else None

    parts = filter(None, engine.map(measure, engine.windows(image)))
    first = list(islice(parts, 1))
    require_pixels(image, len(first))
    return pooled(chain(first, parts))


def write_components(image: Image, components: Components, kept: int, path: Path, engine: Engine) -> None:
    """Write the first `kept` components of the image, with a record of how they were made."""
    record = {"version": _FORMAT_VERSION, "bands": image.bands.to_json(), **components.to_record(kept)}
    target = replace(
        Target.measurements(path, components.names[:kept]),
        metadata={_KEY: to_text(record)},
        band_metadata=[identity.to_metadata() for identity in components.identities[:kept]],
    )

    def project(block: Block) -> list[np.ndarray]:
        return [block.spread(components.transform(block.pixels(), kept), np.nan)]

    engine.transform(image, project, [target])

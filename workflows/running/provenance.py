"""How a map remembers where it was trained.

A run records the training pixels that it reads, and inherits those of its input rasters, signatures and models. All
are then written into the rasters, signatures and models that it makes. No algorithm has to do anything for this.
"""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Callable

import numpy as np

from ...core.monitor import Monitor
from ...rasters.grid import Grid
from ...rasters.maps.footprint_files import read_from_document, read_from_raster, write_footprints
from ...rasters.maps.footprints import Footprint, FootprintBuilder, footprints_from_text, footprints_to_text
from ..definitions.parameters import Kind

if TYPE_CHECKING:
    from .job import Job

_MASKS = ("EXCLUDE",)  # inputs that choose pixels, and have no say in their classes


class Provenance:
    """The training pixels that one run has read, and the files that it writes."""

    def __init__(self) -> None:
        self.outputs: list[Path] = []  # as staged
        self._builders: list[FootprintBuilder] = []

    def recorder(self, grid: Grid) -> Callable[[np.ndarray], None]:
        """A function to call with the positions, row * columns + column, of training pixels on this grid."""
        self._builders.append(FootprintBuilder(grid))
        return self._builders[-1].add

    def stamp(self, job: Job) -> None:
        """Write the recorded and the inherited footprints into the job's outputs, once those are whole."""
        footprints = [footprint for builder in self._builders if (footprint := builder.finish())]
        if any(builder.is_too_intricate for builder in self._builders):
            job.monitor.info("The training pixels are too scattered for the outputs to record where they lie.")
        for text in _inherited(job):
            footprints += _parsed(text, job.monitor.quiet())
        if footprints:
            text = footprints_to_text(footprints)
            for path in self.outputs:
                write_footprints(path, text)


def trained_on(path: str, monitor: Monitor) -> list[Footprint]:
    """Where the map at this path was trained; nothing if it does not say."""
    return _parsed(read_from_raster(path), monitor)


def _inherited(job: Job) -> Iterator[str]:
    """The stored footprints of each input file."""
    for parameter in job.definition.parameters:
        name = parameter.name
        if parameter.kind is Kind.RASTER and job.has(name) and name not in _MASKS:
            yield read_from_raster(job.raster(name).path)
        elif parameter.kind is Kind.RASTERS:
            yield from (read_from_raster(source.path) for source in job.rasters(name))
        elif parameter.kind is Kind.FILE and isinstance(job.text(name), str):  # the library may be handed an object
            yield read_from_document(job.text(name))
        elif parameter.kind is Kind.FILES:
            yield from map(read_from_document, job.files(name))


def _parsed(text: str, monitor: Monitor) -> list[Footprint]:
    try:
        return footprints_from_text(text) if text else []
    except ValueError as error:
        monitor.warn(f"The map's record of where it was trained cannot be read ({error}), so that is not checked.")
        return []

"""One run of a workflow: its inputs opened, and its outputs staged."""

from __future__ import annotations

import importlib
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, Callable

from ...core.dependencies import scipy_missing
from ...core.errors import CovermapError
from ...core.signatures import Signatures
from ...rasters.blocks.engine import Engine
from ...rasters.grid import Grid
from ...rasters.image import Image
from ...rasters.maps.class_map import ClassMap
from ...rasters.sources import RasterSource
from ...rasters.staging import Staging
from ...rasters.vectors.feature_files import read_features
from ...rasters.vectors.features import Features
from ...rasters.vectors.shapes import Area, Shape
from ..definitions import Definition, definitions
from .feature_output import FeatureOutput
from .provenance import Provenance
from .reporting import Reporter
from .selection import select_pixels
from .values import Values


def run(name: str, given: Mapping[str, Any], engine: Engine, spell: Callable[[str], str] = str) -> Job:
    """Run the algorithm with this id, and return the finished job. Its outputs appear all at once, at the end.

    `given` holds plain values by parameter name: paths or ready-made sources, numbers, enums and lists of rows.
    """
    definition = definitions()[name]
    module = importlib.import_module(f"..{definition.group.id}.{name}", __package__)
    try:
        with Staging() as staging:
            job = Job(definition, given, engine, staging, spell)
            getattr(module, name)(job)
            for step in job.last_steps:
                step()
            job.provenance.stamp(job)
            engine.monitor.progress(1)
    except OSError as error:
        raise CovermapError(f"Cannot write the outputs: {error.strerror or error}.") from error
    except ImportError as error:
        if (error.name or "").partition(".")[0] != "scipy":
            raise
        raise scipy_missing(f"'{definition.title}'") from None
    return job


class Job(Values):
    """What a workflow works with. Ask for the outputs first, so that a bad one is refused before the work."""

    def __init__(
        self,
        definition: Definition,
        given: Mapping[str, Any],
        engine: Engine,
        staging: Staging,
        spell: Callable[[str], str] = str,
    ) -> None:
        super().__init__(definition.parameters, given, spell)
        self.definition = definition
        self.engine = engine
        self.monitor = engine.monitor
        self.staging = staging
        self.provenance = Provenance()
        self.results: dict[str, Any] = {}  # the outputs' paths, and the numbers that are returned
        self.feature_outputs: dict[str, FeatureOutput] = {}
        self.staged: dict[str, Path] = {}  # where each output is being written
        self.class_maps: dict[str, ClassMap] = {}  # the inputs that were opened as class maps
        self.last_steps: list[Callable[[], None]] = []  # called after the workflow, before the outputs are published

    def record_warnings(self) -> list[str]:
        """A list that gathers every later warning, for a report."""
        warnings: list[str] = []
        log = self.monitor.warn

        def warn(text: str) -> None:
            warnings.append(text)
            log(text)

        self.monitor = replace(self.monitor, warn=warn)
        self.engine = replace(self.engine, monitor=self.monitor)
        return warnings

    def file(self, name: str) -> str:
        """The path of an input file, which no output may then replace."""
        self.staging.protect([self._values[name]])
        return self._values[name]

    def files(self, name: str) -> list[str]:
        """The paths of a list of input files."""
        paths = self._values[name] or []
        self.staging.protect(paths)
        return paths

    def signatures(self, name: str) -> Signatures:
        """The signatures in a file, or those that the library was handed."""
        given = self._values[name]
        return given if isinstance(given, Signatures) else Signatures.load(self.file(name))

    def raster(self, name: str) -> RasterSource:
        """A raster input, not yet opened."""
        return _as_source(self._values[name])

    def rasters(self, name: str) -> list[RasterSource]:
        """A list of raster inputs, not yet opened."""
        return [_as_source(value) for value in self._values[name] or ()]

    def open_image(self, source: RasterSource) -> Image:
        """A raster as an image, which no output may then replace."""
        image = source.open_image(not self.defines("ZERO_IS_FILL") or self.flag("ZERO_IS_FILL"))
        self.staging.protect(image.files)
        return image

    def open_class_map(self, source: RasterSource) -> ClassMap:
        """A raster as a class map, which no output may then replace."""
        class_map = source.open_class_map()
        self.staging.protect(class_map.image.files)
        return class_map

    def class_map(self, name: str = "INPUT") -> ClassMap:
        """The class map that a parameter names."""
        self.class_maps[name] = self.open_class_map(self.raster(name))
        return self.class_maps[name]

    def image(self) -> Image:
        """INPUT, narrowed by whichever of BANDS, AREA and EXCLUDE are set."""
        return select_pixels(self)

    def require_overlap(self, name: str, raster: Image, target: Image) -> None:
        """Refuse the raster of a parameter if it lies wholly off `target`, as it would have no effect."""
        if not raster.file_grid.overlaps(target.file_grid):
            raise CovermapError(f"{self.label(name)} does not overlap '{target.name}'. Check their CRSs and extents.")

    def features(self, name: str) -> Features:
        """A vector layer or a table."""
        if not isinstance(self._values[name], Features):
            self._values[name] = read_features(self._values[name], self.monitor)
        self.staging.protect([self._values[name].path])
        return self._values[name]

    def area(self, name: str, grid: Grid) -> Area:
        """All the geometries of a layer, placed on a grid."""
        return Area(Shape.from_wkb(feature.wkb, grid) for feature in self.features(name).placed(grid, self.monitor))

    def raster_output(self, name: str = "OUTPUT") -> Path:
        """Where to write a required raster."""
        return self.file_output(name)

    def optional_raster_output(self, name: str) -> Path | None:
        """Where to write a raster; None if it was not asked for."""
        return self.raster_output(name) if self.has(name) else None

    def file_output(self, name: str) -> Path:
        """Where to write a required file. It takes its real name when the run is over."""
        self.results[name] = self._values[name]
        self.staged[name] = self.staging.stage(self._values[name])
        self.provenance.outputs.append(self.staged[name])
        return self.staged[name]

    def optional_file_output(self, name: str) -> Path | None:
        """Where to write a file; None if it was not asked for."""
        return self.file_output(name) if self.has(name) else None

    def feature_output(self, name: str) -> FeatureOutput:
        """A vector layer or table to write."""
        final = Path(self._values[name]) if self.has(name) else None
        self.feature_outputs[name] = FeatureOutput(final, self.optional_file_output(name), self.monitor)
        return self.feature_outputs[name]

    def reporter(self) -> Reporter:
        """Claims REPORT and RESULTS. Call what it returns with a function that makes the page, and the figures."""
        return Reporter(self)


def _as_source(value: str | RasterSource) -> RasterSource:
    return value if isinstance(value, RasterSource) else RasterSource(value)

"""One run of a workflow: its inputs opened, and its outputs staged."""

from __future__ import annotations

import importlib
from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any, Callable

from ...core.cancellation import stopping_when
from ...core.credentials import without_credentials
from ...core.dependencies import scipy_missing
from ...core.errors import CovermapError
from ...core.signatures import Signatures
from ...rasters.blocks.engine import Engine
from ...rasters.grid import Grid
from ...rasters.image import Image
from ...rasters.maps.class_map import ClassMap
from ...rasters.outputs.earlier_files import is_foreign_image
from ...rasters.outputs.staging import Staging
from ...rasters.sources import RasterSource
from ...rasters.vectors.feature_files import read_features
from ...rasters.vectors.features import Features
from ...rasters.vectors.shapes import Area, Shape
from ..definitions import Definition, definitions
from ..definitions.parameters import Geometry, Kind, Parameter
from .feature_output import FeatureOutput
from .privacy import discreet, refuse_storing_credentials
from .provenance import Provenance
from .reporting import Reporter
from .selection import select_pixels
from .values import Values

VRT_ALGORITHMS = ("stack", "importscene")  # those that can write a VRT instead of a GeoTIFF


def run(
    name: str,
    given: Mapping[str, Any],
    engine: Engine,
    spell: Callable[[str], str] = str,
    deliver: Callable[[Job], None] | None = None,
) -> Job:
    """Run the algorithm with this id, and return the finished job. Its outputs appear all at once, at the end.

    `given` holds plain values by parameter name: paths or ready-made sources, numbers, enums and lists of rows.
    `deliver` is called with the outputs in place, to copy some elsewhere. If it fails, they are taken back.
    """
    definition = definitions()[name]
    engine = replace(engine, monitor=discreet(engine.monitor))
    try:
        module = importlib.import_module(f"..{definition.group.id}.{name}", __package__)
        with stopping_when(engine.monitor.is_cancelled), Staging(engine.monitor) as staging:
            job = Job(definition, given, engine, staging, spell)
            getattr(module, name)(job)
            for step in job.last_steps:
                step()
            job.provenance.stamp(job)
            refuse_storing_credentials(staging.written())
            engine.monitor.progress(1)
            if deliver:
                staging.add_step(lambda: nullcontext(deliver(job)))
    except CovermapError as error:
        if (message := without_credentials(str(error))) != str(error):
            raise CovermapError(message) from None
        raise
    except OSError as error:
        raise CovermapError(f"Cannot write the outputs: {error.strerror or error}.") from error
    except ImportError as error:
        if (error.name or "").partition(".")[0] != "scipy":
            raise
        raise scipy_missing(f"'{definition.title}'") from None
    return job


class Job(Values):
    """What a workflow works with. Every destination is checked as the job is made, before any work."""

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
        self._claimed: dict[str, Path] = {}  # where each file that was asked for may be written
        for parameter in definition.parameters:
            if parameter.kind is Kind.RASTER and self.has(parameter.name):
                staging.protect([self.raster(parameter.name).path])
            elif parameter.is_output:
                self._claim(parameter)

    def _claim(self, output: Parameter) -> None:
        destination = self.text(output.name)
        if output.kind is Kind.FEATURES_OUTPUT:
            is_table = Geometry.TABLE in output.geometries
            self.feature_outputs[output.name] = FeatureOutput(destination, is_table, self.staging, self.monitor)
        elif destination:
            if output.kind is Kind.RASTER_OUTPUT:
                self._require_raster_format(Path(destination))
            self._claimed[output.name] = self.staging.stage(destination)
            if is_foreign_image(Path(destination)):
                if self.definition.parameters[0].kind is Kind.RASTER:
                    self.open_image(self.raster("INPUT"))  # which says so if the input reads that file
                raise CovermapError(
                    f"{destination} is an image that Covermap did not make. Choose another name for the output, or "
                    "delete it first."
                )

    def _require_raster_format(self, path: Path) -> None:
        may_be_vrt = self.definition.id in VRT_ALGORITHMS
        if path.suffix.lower() not in (".tif", ".tiff") and not (may_be_vrt and path.suffix.lower() == ".vrt"):
            endings = ".tif or .vrt" if may_be_vrt else ".tif"
            raise CovermapError(f"{path.name} would be a GeoTIFF, so end its name with {endings}.")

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
        source = self.raster(name)
        if name == "INPUT" and self.defines("MAP_BAND") and self.has("MAP_BAND"):
            source = replace(source, band=self.integer("MAP_BAND"))
        self.class_maps[name] = self.open_class_map(source)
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
        self.staging.protect([self._values[name].path], self._values[name].table)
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
        self.staged[name] = self._claimed[name]
        self.provenance.outputs.append(self.staged[name])
        return self.staged[name]

    def optional_file_output(self, name: str) -> Path | None:
        """Where to write a file; None if it was not asked for."""
        return self.file_output(name) if self.has(name) else None

    def feature_output(self, name: str) -> FeatureOutput:
        """A vector layer or table to write."""
        if self.has(name):
            self.results[name] = self._values[name]
            self.staged[name] = self.feature_outputs[name].staged
        return self.feature_outputs[name]

    def reporter(self) -> Reporter:
        """Claims REPORT and RESULTS. Call what it returns with a function that makes the page, and the figures."""
        return Reporter(self)


def _as_source(value: str | RasterSource) -> RasterSource:
    return value if isinstance(value, RasterSource) else RasterSource.from_uri(value)

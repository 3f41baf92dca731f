"""One run of an algorithm: its parameters as plain values, and its outputs."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, Callable, TypeVar

from qgis.core import (
    QgsFeature,
    QgsGeometry,
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingFeatureSource,
    QgsProcessingFeatureSourceDefinition,
    QgsProcessingOutputLayerDefinition,
    QgsRasterLayer,
    QgsVectorLayer,
)

from ..core import documents, limits
from ..core.errors import CovermapError
from ..core.tables import Row, rows_of_cells
from ..rasters.blocks.engine import Engine
from ..rasters.gdal_calls import SMALL_CACHE
from ..rasters.grid import Grid
from ..rasters.image import Image
from ..rasters.maps.class_map import ClassMap
from ..rasters.staging import Staging
from ..rasters.vectors.shapes import Area, Shape
from . import layers
from .styling import Style, show_legend

T = TypeVar("T")


class Job:
    """A parameter that the algorithm does not define reads as unset. Ask for outputs first, so a bad one fails fast."""

    def __init__(
        self,
        algorithm: QgsProcessingAlgorithm,
        parameters: dict[str, Any],
        context: QgsProcessingContext,
        engine: Engine,
        staging: Staging,
    ) -> None:
        self.algorithm, self.parameters, self.context = algorithm, parameters, context
        self.engine, self.monitor, self.staging = engine, engine.monitor, staging
        self.results: dict[str, Any] = {}
        self.styles: dict[str, Style] = {}
        self.vector_inputs: list[QgsVectorLayer] = []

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

    def _get(self, getter: Callable[..., T], name: str) -> T:
        return getter(self.parameters, name, self.context)

    def label(self, name: str) -> str:
        return f"'{self.algorithm.parameterDefinition(name).description()}' ({name})"

    def has(self, name: str) -> bool:
        definition = self.algorithm.parameterDefinition(name)
        value = layers.plain(self.parameters.get(name))
        if isinstance(value, QgsProcessingOutputLayerDefinition):  # the batch dialog wraps even an empty name in one
            value = value.sink.valueAsString(self.context.expressionContext())[0]
        return definition is not None and layers.plain(definition.defaultValue() if value is None else value) not in (
            None,
            "",
            [],
        )

    def number(self, name: str) -> float:
        return self._get(self.algorithm.parameterAsDouble, name)

    def integer(self, name: str) -> int:
        return self._get(self.algorithm.parameterAsInt, name)

    def optional_number(self, name: str) -> float | None:
        return self.number(name) if self.has(name) else None

    def flag(self, name: str) -> bool:
        return self._get(self.algorithm.parameterAsBoolean, name)

    def text(self, name: str) -> str:
        return self._get(self.algorithm.parameterAsString, name) if self.has(name) else ""

    def choice(self, name: str, options: Iterable[T]) -> T:
        return list(options)[self._get(self.algorithm.parameterAsEnum, name)]

    def choices(self, name: str, options: Iterable[T]) -> list[T]:
        listed = list(options)
        return [listed[index] for index in self._get(self.algorithm.parameterAsEnums, name)] if self.has(name) else []

    def integers(self, name: str) -> list[int]:
        return self._get(self.algorithm.parameterAsInts, name) if self.has(name) else []

    def table(self, name: str) -> list[Row]:
        """The rows of a table typed in the dialog, without the empty ones."""
        cells = self._get(self.algorithm.parameterAsMatrix, name) if self.has(name) else []
        width = len(self.algorithm.parameterDefinition(name).headers())
        return rows_of_cells(
            [cell if isinstance(cell, list) else layers.plain(cell) for cell in cells], width, self.label(name)
        )

    def file(self, name: str) -> str:
        path = self._get(self.algorithm.parameterAsFile, name)
        self.staging.protect([path])
        return path

    def raster_layer(self, name: str) -> QgsRasterLayer:
        with SMALL_CACHE:
            layer = self._get(self.algorithm.parameterAsRasterLayer, name)
        if layer is None:
            raise CovermapError(f"Cannot open {self.parameters.get(name)} as the raster for {self.label(name)}.")
        return layer

    def raster_layers(self, name: str) -> list[QgsRasterLayer]:
        with SMALL_CACHE:
            found = self._get(self.algorithm.parameterAsLayerList, name) if self.has(name) else []
        given = self.parameters.get(name)
        if (isinstance(given, list) and len(found) < len(given)) or not all(
            isinstance(x, QgsRasterLayer) for x in found
        ):
            raise CovermapError(f"Not all of {self.label(name)} can be opened as rasters.")
        return found

    def open_image(self, layer: QgsRasterLayer) -> Image:
        image = layers.image_of(layer, not self.has("ZERO_IS_FILL") or self.flag("ZERO_IS_FILL"))
        self.staging.protect(image.files)
        return image

    def open_class_map(self, layer: QgsRasterLayer) -> ClassMap:
        class_map = layers.class_map_of(layer)
        self.staging.protect(class_map.image.files)
        return class_map

    def class_map(self, name: str = "INPUT") -> ClassMap:
        return self.open_class_map(self.raster_layer(name))

    def image(self) -> Image:
        """INPUT, narrowed by whichever of BANDS, AREA and EXCLUDE are set."""
        image = self.open_image(self.raster_layer("INPUT"))
        if image.alpha:
            self.monitor.info(f"Band {image.alpha} of {image.name} is marked as alpha, so it serves as a mask only.")
        if bands := self.integers("BANDS"):
            image = image.select(bands)
        if self.has("EXCLUDE"):
            mask = self.open_image(self.raster_layer("EXCLUDE"))
            if len(mask.used) > 1:
                raise CovermapError(f"{self.label('EXCLUDE')} needs one band, and {mask.name} has {len(mask.used)}.")
            self.require_overlap("EXCLUDE")
            image = replace(image, exclude=mask.on(image.grid))
        return replace(image, area=self.area("AREA", image.grid)) if self.has("AREA") else image

    def require_overlap(self, name: str) -> None:
        """Refuse a raster that lies wholly off INPUT, as it would have no effect."""
        layer, target = self.raster_layer(name), self.raster_layer("INPUT")
        if layers.lie_apart(layer, target, self.context.transformContext()):
            raise CovermapError(f"{self.label(name)} does not overlap '{target.name()}'. Check their CRSs and extents.")

    def source(self, name: str) -> QgsProcessingFeatureSource:
        source = self._get(self.algorithm.parameterAsSource, name)
        if source is None:
            raise CovermapError(f"Cannot open {self.parameters.get(name)} as the layer for {self.label(name)}.")
        if (layer := self.vector_layer(name)) is not None:
            self.staging.protect([layers.file_of(layer)])
            self.vector_inputs.append(layer)
        limits.require_at_most(
            source.featureCount(), limits.FEATURES, f"features in '{source.sourceName()}'", "Use a part of them."
        )
        return source

    def vector_layer(self, name: str) -> QgsVectorLayer | None:
        """The whole layer behind a source."""
        value = self.parameters[name]
        value = value.source if isinstance(value, QgsProcessingFeatureSourceDefinition) else value
        return self.algorithm.parameterAsVectorLayer({name: value}, name, self.context)

    def placed(self, source: QgsProcessingFeatureSource, grid: Grid) -> Iterator[tuple[QgsFeature, QgsGeometry]]:
        return layers.placed_features(source, grid, self.context.transformContext(), self.monitor)

    def area(self, name: str, grid: Grid) -> Area:
        return Area(
            Shape.from_wkb(layers.wkb_of(geometry), grid) for _, geometry in self.placed(self.source(name), grid)
        )

    def raster_output(self, name: str = "OUTPUT") -> Path:
        """Where to write a required raster. A class map gets its legend when QGIS loads it."""
        return self._required(name, self.optional_raster_output(name))

    def optional_raster_output(self, name: str) -> Path | None:
        staged = self._stage(name, self.algorithm.parameterAsOutputLayer)
        if staged:
            self.styles[self.results[name]] = show_legend
        return staged

    def file_output(self, name: str) -> Path:
        return self._required(name, self.optional_file_output(name))

    def optional_file_output(self, name: str) -> Path | None:
        return self._stage(name, self.algorithm.parameterAsFileOutput)

    def reporter(self) -> Callable[..., None]:
        """Claims REPORT and RESULTS. Call what it returns with a function that makes the page, and the figures."""
        report, results = self.optional_file_output("REPORT"), self.optional_file_output("RESULTS")

        def write(page: Callable[[], str], figures: dict[str, Any] | None = None) -> None:
            if report:
                report.write_text(page(), encoding="utf-8")
            if results:
                results.write_text(documents.to_text(figures or {}), encoding="utf-8")

        return write

    def _stage(self, name: str, getter: Callable[..., str]) -> Path | None:
        path = self._get(getter, name) if self.has(name) else ""
        if not path:
            return None
        self.results[name] = path
        return self.staging.stage(path)

    def _required(self, name: str, path: Path | None) -> Path:
        if path is None:
            raise CovermapError(f"{self.label(name)} needs a file name.")
        return path

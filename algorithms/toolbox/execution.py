"""One run from Processing: its parameters as plain values, the workflow, and its outputs as layers."""

from __future__ import annotations

import re
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from qgis.core import (
    QgsApplication,
    QgsProcessingContext,
    QgsProcessingFeatureSourceDefinition,
    QgsProcessingFeedback,
    QgsProcessingOutputLayerDefinition,
    QgsProcessingUtils,
    QgsRasterLayer,
)

from ...core.errors import CovermapError
from ...core.monitor import Monitor
from ...rasters.blocks.dask_engine import on_dask
from ...rasters.blocks.engine import Engine
from ...rasters.gdal_calls import SMALL_CACHE
from ...rasters.vectors.features import Features
from ...workflows.definitions.parameters import Kind, Parameter
from ...workflows.running.job import run
from ..layers.raster_layers import raster_source
from ..layers.sinks import copy_to_sink, geopackage_table
from ..layers.styling import Style, apply_style, show_legend, style_on_loading
from ..layers.vector_layers import features_of, plain, table_of
from . import settings

if TYPE_CHECKING:
    from .algorithm import Algorithm


class Execution:
    """The three steps are those of a Processing algorithm. Only `run` is off the main thread."""

    def __init__(self, algorithm: Algorithm, parameters: dict[str, Any]) -> None:
        self._algorithm = algorithm
        self._parameters = parameters
        self._given: dict[str, Any] = {}
        self._error: CovermapError | None = None
        self._input_tables: list[tuple[Path, str]] = []
        self._sinks: dict[str, str] = {}  # the outputs that are not plain files, and where they go
        self._styles: dict[str, Style] = {}  # by the output's source

    def read_parameters(self, context: QgsProcessingContext, feedback: QgsProcessingFeedback) -> None:
        """Take all that is needed from the layers. An error waits for `run`, as QGIS would drop its message here."""
        try:
            with SMALL_CACHE:
                for parameter in self._algorithm.definition.parameters:
                    if self._is_given(parameter, context):
                        self._given[parameter.name] = self._value(parameter, context, _monitor(feedback))
            for name, destination in self._sinks.items():
                if geopackage_table(destination) in self._input_tables:
                    raise CovermapError(
                        f"The layer for {self._label(name)} is also an input. Choose another name for it."
                    )
        except CovermapError as error:
            self._error = error

    def run(self, context: QgsProcessingContext, feedback: QgsProcessingFeedback) -> dict[str, Any]:
        """Run the workflow, and return its results."""
        if self._error:
            raise self._error
        definition = self._algorithm.definition
        engine = Engine(_monitor(feedback))
        if QgsApplication.maxThreads() > 0:
            engine = replace(engine, workers=min(QgsApplication.maxThreads(), engine.workers))
        with ExitStack() as stack:
            if address := settings.scheduler_address():
                engine = stack.enter_context(on_dask(engine, address))
            given, self._given = self._given, {}  # so that the features are let go after the run
            for name in self._sinks:
                folder = stack.enter_context(TemporaryDirectory(dir=QgsProcessingUtils.tempFolder()))
                given[name] = str(Path(folder) / "layer.gpkg")
            job = run(definition.id, given, engine)
            for name in self._sinks:
                make_sink = partial(self._algorithm.parameterAsSink, self._parameters, name, context)
                job.results[name] = copy_to_sink(given[name], job.feature_outputs[name], make_sink, context)
        for parameter in definition.parameters:
            output = job.feature_outputs.get(parameter.name)
            if parameter.kind is Kind.RASTER_OUTPUT and parameter.name in job.results:
                self._styles[job.results[parameter.name]] = show_legend
            elif output is not None and output.style:
                self._styles[job.results[parameter.name]] = partial(apply_style, output.style)
        return job.results

    def style_outputs(self, context: QgsProcessingContext) -> None:
        """Have each output styled when Processing loads it."""
        for layer, style in self._styles.items():
            style_on_loading(context, layer, style)

    def _label(self, name: str) -> str:
        return f"'{self._algorithm.parameterDefinition(name).description()}' ({name})"

    def _raw(self, name: str, context: QgsProcessingContext) -> Any:
        value = plain(self._parameters.get(name))
        if isinstance(value, QgsProcessingOutputLayerDefinition):  # the batch dialog wraps even an empty name in one
            return "append:" if value.useRemapping() else value.sink.valueAsString(context.expressionContext())[0]
        return value

    def _is_given(self, parameter: Parameter, context: QgsProcessingContext) -> bool:
        value = self._raw(parameter.name, context)
        if value in ("", []):  # an empty text or list overrules a default
            return parameter.kind in (Kind.TEXT, Kind.FIELD, Kind.CHOICES)
        return value is not None

    def _value(self, parameter: Parameter, context: QgsProcessingContext, monitor: Monitor) -> Any:
        algorithm, name, kind = self._algorithm, parameter.name, parameter.kind
        arguments = (self._parameters, name, context)
        raw = self._raw(name, context)
        if kind is Kind.RASTER:
            layer = algorithm.parameterAsRasterLayer(*arguments)
            if layer is None:
                raise CovermapError(f"Cannot open {raw} as the raster for {self._label(name)}.")
            return raster_source(layer)
        if kind is Kind.RASTERS:
            layers = algorithm.parameterAsLayerList(*arguments)
            is_short = isinstance(raw, list) and len(layers) < len(raw)
            if is_short or not all(isinstance(layer, QgsRasterLayer) for layer in layers):
                raise CovermapError(f"Not all of {self._label(name)} can be opened as rasters.")
            return [raster_source(layer) for layer in layers]
        if kind is Kind.FEATURES:
            return self._features(name, context, monitor)
        if kind is Kind.BAND:
            return max(algorithm.parameterAsInt(*arguments), 0) or None  # the dialog's 'Not set' is -1
        if kind is Kind.CHOICE:
            return parameter.options[algorithm.parameterAsEnum(*arguments)]
        if kind is Kind.CHOICES:
            return [parameter.options[index] for index in algorithm.parameterAsEnums(*arguments)] if raw != [] else []
        if kind is Kind.TABLE:
            if parameter.has_formulas and isinstance(raw, str):  # Processing would cut it at every comma
                return raw
            return [plain(cell) for cell in algorithm.parameterAsMatrix(*arguments)]
        if kind is Kind.FEATURES_OUTPUT and (raw == "TEMPORARY_OUTPUT" or re.match(r"\w{2,}:", str(raw))):
            self._sinks[name] = str(raw)
            return None
        getters = {
            Kind.BANDS: algorithm.parameterAsInts,
            Kind.FIELD: algorithm.parameterAsString,
            Kind.TEXT: algorithm.parameterAsString,
            Kind.NUMBER: algorithm.parameterAsDouble,
            Kind.INTEGER: algorithm.parameterAsInt,
            Kind.FLAG: algorithm.parameterAsBoolean,
            Kind.FILE: algorithm.parameterAsFile,
            Kind.FILES: algorithm.parameterAsFileList,
            Kind.RASTER_OUTPUT: algorithm.parameterAsOutputLayer,
            Kind.FEATURES_OUTPUT: algorithm.parameterAsOutputLayer,
            Kind.FILE_OUTPUT: algorithm.parameterAsFileOutput,
        }
        return getters[kind](*arguments)

    def _features(self, name: str, context: QgsProcessingContext, monitor: Monitor) -> Features:
        value = self._parameters[name]
        source = self._algorithm.parameterAsSource(self._parameters, name, context)
        if source is None:
            raise CovermapError(f"Cannot open {value} as the layer for {self._label(name)}.")
        whole = value.source if isinstance(value, QgsProcessingFeatureSourceDefinition) else value
        layer = self._algorithm.parameterAsVectorLayer({name: whole}, name, context)
        if layer is not None:
            self._input_tables.append(table_of(layer))
        return features_of(source, layer, context.transformContext(), monitor)


def _monitor(feedback: QgsProcessingFeedback) -> Monitor:
    return Monitor(
        feedback.pushInfo, feedback.pushWarning, lambda done: feedback.setProgress(100 * done), feedback.isCanceled
    )

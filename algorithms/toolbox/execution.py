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
    QgsDataSourceUri,
    QgsProcessingContext,
    QgsProcessingFeatureSourceDefinition,
    QgsProcessingFeedback,
    QgsProcessingOutputLayerDefinition,
    QgsProcessingUtils,
    QgsProject,
    QgsRasterLayer,
)

from ...core.credentials import without_credentials
from ...core.errors import CovermapError
from ...core.monitor import Monitor
from ...rasters.blocks.dask_engine import on_dask
from ...rasters.blocks.engine import Engine
from ...rasters.gdal_calls import SMALL_CACHE
from ...rasters.sources import RasterSource
from ...rasters.vectors.feature_files import split_source
from ...rasters.vectors.features import Features
from ...workflows.definitions.parameters import Kind, Parameter
from ...workflows.running.job import Job, run
from ...workflows.running.privacy import discreet
from ..layers.loaded_outputs import refuse_if_being_edited, reload_layers
from ..layers.raster_layers import is_costly_to_load, raster_source
from ..layers.sinks import as_file, copy_to_sink, require_replaceable_table
from ..layers.styling import Style, apply_style, style_on_loading, style_raster
from ..layers.vector_layers import features_of, plain
from . import settings

if TYPE_CHECKING:
    from .algorithm import Algorithm

TEMPORARY = "TEMPORARY_OUTPUT"


class Execution:
    """The three steps are those of a Processing algorithm. Only `run` is off the main thread."""

    def __init__(self, algorithm: Algorithm, parameters: dict[str, Any]) -> None:
        self._algorithm = algorithm
        self._parameters = parameters
        self._given: dict[str, Any] = {}
        self._error: CovermapError | None = None
        self._project = QgsProject.instance()
        self._input_name = ""
        self._sinks: dict[str, str] = {}  # the outputs that only QGIS can write, and where they go
        self._files: list[str] = []  # where the other layers go
        self._styles: dict[str, Style] = {}  # by the output's source
        self._results: dict[str, Any] = {}
        self._to_load: dict[str, QgsProcessingContext.LayerDetails] = {}

    def read_parameters(self, context: QgsProcessingContext, feedback: QgsProcessingFeedback) -> None:
        """Take all that is needed from the layers. An error waits for `run`, as QGIS would drop its message here."""
        self._project = context.project() or self._project
        earlier = set(context.layersToLoadOnCompletion())
        try:
            with SMALL_CACHE:
                for parameter in self._algorithm.definition.parameters:
                    if self._is_given(parameter, context):
                        self._given[parameter.name] = self._value(parameter, context, discreet(_monitor(feedback)))
            for destination in self._files:
                refuse_if_being_edited(destination, self._project)
            for destination in self._sinks.values():
                require_replaceable_table(destination)
        except CovermapError as error:
            self._error = error
        # A run on another thread has a context of its own, whose list of layers to load then replaces this one.
        self._to_load = {
            layer: QgsProcessingContext.LayerDetails(details)
            for layer, details in context.layersToLoadOnCompletion().items()
            if layer not in earlier
        }
        first = self._given.get(self._algorithm.definition.parameters[0].name)
        self._input_name = _name_of(first[0] if isinstance(first, list) and first else first)

    def run(self, context: QgsProcessingContext, feedback: QgsProcessingFeedback) -> dict[str, Any]:
        """Run the workflow, and return its results."""
        if self._error:
            raise self._error
        definition = self._algorithm.definition
        engine = Engine(_monitor(feedback))
        if QgsApplication.maxThreads() > 0:
            engine = replace(engine, workers=min(QgsApplication.maxThreads(), engine.workers))
        given, self._given = self._given, {}  # so that the features are let go after the run

        def fill_sinks(job: Job) -> None:
            for name in self._sinks:
                make_sink = partial(self._algorithm.parameterAsSink, self._parameters, name, context)
                job.results[name] = copy_to_sink(given[name], job.feature_outputs[name], make_sink, context)

        with ExitStack() as stack:
            if address := settings.scheduler_address():
                engine = stack.enter_context(on_dask(engine, address))
            for name in self._sinks:
                folder = stack.enter_context(TemporaryDirectory(dir=QgsProcessingUtils.tempFolder()))
                given[name] = str(Path(folder) / "layer.gpkg")
            job = run(definition.id, given, engine, deliver=fill_sinks)
        for parameter in definition.parameters:
            output = job.feature_outputs.get(parameter.name)
            if parameter.kind is Kind.RASTER_OUTPUT and parameter.name in job.results:
                self._styles[job.results[parameter.name]] = style_raster
            elif output is not None and output.style and parameter.name in job.results:
                self._styles[job.results[parameter.name]] = partial(apply_style, output.style)
        self._results = job.results
        return job.results

    def show_outputs(self, context: QgsProcessingContext) -> None:
        """Reload the layers whose files were replaced. Have each output named and styled when Processing loads it."""
        for destination in self._files:
            reload_layers(destination, self._project)
        for layer, to_load in self._to_load.items():
            if not context.willLoadLayerOnCompletion(layer):
                context.addLayerToLoadOnCompletion(layer, to_load)
        for layer, style in self._styles.items():
            style_on_loading(context, layer, style)
        for parameter in self._algorithm.definition.parameters:
            destination = self._results.get(parameter.name, "") if parameter.is_output else ""
            if destination and context.willLoadLayerOnCompletion(destination):
                details = context.layerToLoadOnCompletionDetails(destination)
                if details.name in ("", parameter.label):  # a name from the user or a model stays
                    details.name = self._layer_name(parameter, destination, context)
                    details.forceName = True

    def _layer_name(self, output: Parameter, destination: str, context: QgsProcessingContext) -> str:
        """After its file or table, or after the input if the output is temporary."""
        if output.name not in self._sinks and self._raw(output.name, context) != TEMPORARY:
            path, table = split_source(destination)
            return table or Path(path).stem
        table = QgsDataSourceUri(self._sinks.get(output.name, "").partition(":")[2]).table()
        return table or named_after(output.label, self._input_name)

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
        return value is not None and not (parameter.kind is Kind.CHOICE and value == -1)  # 'Not selected'

    def _value(self, parameter: Parameter, context: QgsProcessingContext, monitor: Monitor) -> Any:
        algorithm, name, kind = self._algorithm, parameter.name, parameter.kind
        arguments = (self._parameters, name, context)
        raw = self._raw(name, context)
        if kind is Kind.RASTER:
            if is_costly_to_load(raw, context):
                return raw
            layer = algorithm.parameterAsRasterLayer(*arguments)
            if layer is None:
                raise CovermapError(f"Cannot open {raw} as the raster for {self._label(name)}.")
            return raster_source(layer, _is_styled(layer, [raw], context))
        if kind is Kind.RASTERS:
            layers = algorithm.parameterAsLayerList(*arguments)
            is_short = isinstance(raw, list) and len(layers) < len(raw)
            if is_short or not all(isinstance(layer, QgsRasterLayer) for layer in layers):
                raise CovermapError(f"Not all of {self._label(name)} can be opened as rasters.")
            return [
                raster_source(layer, _is_styled(layer, raw if isinstance(raw, list) else [raw], context))
                for layer in layers
            ]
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
        if kind is Kind.FEATURES_OUTPUT:
            return self._features_output(parameter, context)
        if kind is Kind.RASTER_OUTPUT:
            self._files.append(algorithm.parameterAsOutputLayer(*arguments))
            return self._files[-1]
        getters = {
            Kind.BANDS: algorithm.parameterAsInts,
            Kind.FIELD: algorithm.parameterAsString,
            Kind.TEXT: algorithm.parameterAsString,
            Kind.NUMBER: algorithm.parameterAsDouble,
            Kind.INTEGER: algorithm.parameterAsInt,
            Kind.FLAG: algorithm.parameterAsBoolean,
            Kind.FILE: algorithm.parameterAsFile,
            Kind.FILES: algorithm.parameterAsFileList,
            Kind.FILE_OUTPUT: algorithm.parameterAsFileOutput,
        }
        return getters[kind](*arguments)

    def _features_output(self, parameter: Parameter, context: QgsProcessingContext) -> str | None:
        """The destination as the workflow takes it; None if it must go through a sink."""
        raw = str(self._raw(parameter.name, context))
        destination = as_file(raw)
        if destination is None:
            self._sinks[parameter.name] = raw
            return None
        given = self._parameters[parameter.name]
        if destination == raw and "|" not in raw:
            destination = self._algorithm.parameterAsOutputLayer(self._parameters, parameter.name, context)
        elif isinstance(given, QgsProcessingOutputLayerDefinition) and given.destinationProject:
            details = QgsProcessingContext.LayerDetails(
                given.destinationName, given.destinationProject, parameter.name, QgsProcessingUtils.LayerHint.Vector
            )
            context.addLayerToLoadOnCompletion(destination, details)
        self._files.append(destination)
        return destination

    def _features(self, name: str, context: QgsProcessingContext, monitor: Monitor) -> Features:
        value = self._parameters[name]
        source = self._algorithm.parameterAsSource(self._parameters, name, context)
        if source is None:
            raise CovermapError(f"Cannot open {value} as the layer for {self._label(name)}.")
        whole = value.source if isinstance(value, QgsProcessingFeatureSourceDefinition) else value
        layer = self._algorithm.parameterAsVectorLayer({name: whole}, name, context)
        return features_of(source, layer, context.transformContext(), monitor)


def named_after(label: str, input_name: str) -> str:
    """The name of a temporary output, such as 'Class map (scene)'. Steps in a chain keep the first input's name."""
    first = re.fullmatch(r".+? \((.+)\)", input_name)
    return f"{label} ({first[1] if first else input_name})" if input_name else label


def _name_of(value: object) -> str:
    if isinstance(value, (RasterSource, Features)):
        return value.name
    return Path(without_credentials(value)).stem if isinstance(value, str) else ""


def _is_styled(layer: QgsRasterLayer, given: list[Any], context: QgsProcessingContext) -> bool:
    """False for a layer that Processing has just opened from a path."""
    return context.temporaryLayerStore().mapLayer(layer.id()) is None or layer in given or layer.id() in given


def _monitor(feedback: QgsProcessingFeedback) -> Monitor:
    return Monitor(
        feedback.pushInfo, feedback.pushWarning, lambda done: feedback.setProgress(100 * done), feedback.isCanceled
    )

"""QGIS's parameters, made from the definitions."""

from __future__ import annotations

from typing import Any

from qgis.core import (
    NULL,
    QgsProcessing,
    QgsProcessingParameterBand,
    QgsProcessingParameterBoolean,
    QgsProcessingParameterDefinition,
    QgsProcessingParameterEnum,
    QgsProcessingParameterFeatureSink,
    QgsProcessingParameterFeatureSource,
    QgsProcessingParameterField,
    QgsProcessingParameterFile,
    QgsProcessingParameterFileDestination,
    QgsProcessingParameterMatrix,
    QgsProcessingParameterMultipleLayers,
    QgsProcessingParameterNumber,
    QgsProcessingParameterRasterDestination,
    QgsProcessingParameterRasterLayer,
    QgsProcessingParameterString,
)

from ...workflows.definitions.parameters import Geometry, Kind, Parameter

_LAYER_TYPES = {
    Geometry.POINTS: QgsProcessing.SourceType.TypeVectorPoint,
    Geometry.POLYGONS: QgsProcessing.SourceType.TypeVectorPolygon,
    Geometry.ANY: QgsProcessing.SourceType.TypeVectorAnyGeometry,
    Geometry.TABLE: QgsProcessing.SourceType.TypeVector,
}


class _Expected:
    """A parameter that the dialog shows as required, and that scripts and models may still leave out."""

    def checkValueIsAcceptable(self, value: Any, context: Any = None) -> bool:
        return value is None or value in (NULL, "") or super().checkValueIsAcceptable(value, context)  # type: ignore[misc]


class _ExpectedFeatures(_Expected, QgsProcessingParameterFeatureSource):
    pass


class _ExpectedField(_Expected, QgsProcessingParameterField):
    pass


def qgis_parameter(parameter: Parameter) -> QgsProcessingParameterDefinition:
    """The parameter as Processing declares it."""
    made = _construct(parameter)
    made.setHelp(parameter.help)
    if parameter.advanced:
        made.setFlags(made.flags() | QgsProcessingParameterDefinition.Flag.FlagAdvanced)
    if parameter.decimals is not None:
        made.setMetadata({"widget_wrapper": {"decimals": parameter.decimals}})
    return made


def _construct(parameter: Parameter) -> QgsProcessingParameterDefinition:
    kind, name, label, _, default, optional, *_ = parameter
    layer_types = [_LAYER_TYPES[geometry] for geometry in parameter.geometries]
    if kind is Kind.RASTER:
        return QgsProcessingParameterRasterLayer(name, label, optional=optional)
    if kind in (Kind.RASTERS, Kind.FILES):
        held = QgsProcessing.SourceType.TypeRaster if kind is Kind.RASTERS else QgsProcessing.SourceType.TypeFile
        return QgsProcessingParameterMultipleLayers(name, label, held, optional=optional)
    if kind in (Kind.BAND, Kind.BANDS):
        return QgsProcessingParameterBand(name, label, None, parameter.parent, optional, kind is Kind.BANDS)
    if kind is Kind.FEATURES and parameter.is_expected:
        return _ExpectedFeatures(name, label, layer_types)
    if kind is Kind.FIELD and parameter.is_expected:
        field = _ExpectedField(name, label, default, parameter.parent)
        field.setGuiDefaultValueOverride("class")  # chosen in the dialog if the layer has it
        return field
    if kind is Kind.FEATURES:
        return QgsProcessingParameterFeatureSource(name, label, layer_types, optional=optional)
    if kind is Kind.FIELD:
        return QgsProcessingParameterField(name, label, default, parameter.parent, optional=optional)
    if kind in (Kind.NUMBER, Kind.INTEGER):
        types = QgsProcessingParameterNumber.Type
        held = types.Double if kind is Kind.NUMBER else types.Integer
        return QgsProcessingParameterNumber(name, label, held, default, optional, parameter.minimum, parameter.maximum)
    if kind is Kind.FLAG:
        return QgsProcessingParameterBoolean(name, label, default, optional)
    if kind is Kind.TEXT:
        return QgsProcessingParameterString(name, label, default, optional=optional)
    if kind in (Kind.CHOICE, Kind.CHOICES):
        titles = [option.value for option in parameter.options]
        if kind is Kind.CHOICE:
            return QgsProcessingParameterEnum(name, label, titles, False, parameter.options.index(default), optional)
        ticked = [parameter.options.index(option) for option in default] if default else None
        return QgsProcessingParameterEnum(name, label, titles, True, ticked, optional)
    if kind is Kind.TABLE:
        return QgsProcessingParameterMatrix(name, label, 1, False, list(parameter.headers), optional=optional)
    if kind is Kind.FILE:
        return QgsProcessingParameterFile(name, label, optional=optional, fileFilter=parameter.file_filter)
    if kind is Kind.RASTER_OUTPUT:
        return QgsProcessingParameterRasterDestination(name, label, None, optional, parameter.create)
    if kind is Kind.FEATURES_OUTPUT:
        return QgsProcessingParameterFeatureSink(name, label, layer_types[0], None, optional, parameter.create)
    return QgsProcessingParameterFileDestination(name, label, parameter.file_filter, None, optional, parameter.create)

"""Short ways to define parameters. Each takes a name, a label and the help text, which none may go without."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from enum import Enum

from qgis.core import (
    QgsProcessing,
    QgsProcessingParameterBand,
    QgsProcessingParameterBoolean,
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
from qgis.core import QgsProcessingParameterDefinition as Parameter

POINTS = QgsProcessing.SourceType.TypeVectorPoint
POLYGONS = QgsProcessing.SourceType.TypeVectorPolygon
GEOMETRIES = QgsProcessing.SourceType.TypeVectorAnyGeometry
TABLE = QgsProcessing.SourceType.TypeVector
JSON_FILES = "JSON files (*.json)"


def _described(parameter: Parameter, text: str) -> Parameter:
    parameter.setHelp(text)
    return parameter


def advanced(*parameters: Parameter) -> tuple[Parameter, ...]:
    for parameter in parameters:
        parameter.setFlags(parameter.flags() | Parameter.Flag.FlagAdvanced)
    return parameters


def raster(name: str, label: str, text: str, optional: bool = False) -> Parameter:
    return _described(QgsProcessingParameterRasterLayer(name, label, optional=optional), text)


def rasters(name: str, label: str, text: str, optional: bool = False) -> Parameter:
    kind = QgsProcessing.SourceType.TypeRaster
    return _described(QgsProcessingParameterMultipleLayers(name, label, kind, optional=optional), text)


def band(name: str, label: str, text: str, many: bool = False, parent: str = "INPUT") -> Parameter:
    return _described(QgsProcessingParameterBand(name, label, None, parent, optional=True, allowMultiple=many), text)


def features(name: str, label: str, text: str, kinds: Sequence[int], optional: bool = True) -> Parameter:
    return _described(QgsProcessingParameterFeatureSource(name, label, list(kinds), optional=optional), text)


def field(name: str, label: str, text: str, parent: str, default: str | None = None) -> Parameter:
    return _described(QgsProcessingParameterField(name, label, default, parent, optional=True), text)


def number(
    name: str, label: str, text: str, default: float | None = None, least: float = 0, most: float = 1e300
) -> Parameter:
    """Optional if it has no default."""
    kind = QgsProcessingParameterNumber.Type.Double
    parameter = QgsProcessingParameterNumber(name, label, kind, default, default is None, least, most)
    if 10 <= most <= 180:  # a percentage, an angle or the like
        parameter.setMetadata({"widget_wrapper": {"decimals": 2}})
    return _described(parameter, text)


def integer(
    name: str, label: str, text: str, default: int | None = None, least: int = 0, most: int = 2**31 - 1
) -> Parameter:
    """Optional if it has no default."""
    kind = QgsProcessingParameterNumber.Type.Integer
    return _described(QgsProcessingParameterNumber(name, label, kind, default, default is None, least, most), text)


def flag(name: str, label: str, text: str, default: bool = False) -> Parameter:
    return _described(QgsProcessingParameterBoolean(name, label, default), text)


def string(name: str, label: str, text: str, default: str | None = None) -> Parameter:
    return _described(QgsProcessingParameterString(name, label, default, optional=default is None), text)


def _titles(options: Iterable[Enum | str]) -> list[str]:
    return [option.value if isinstance(option, Enum) else option for option in options]


def choice(name: str, label: str, text: str, options: Iterable[Enum | str]) -> Parameter:
    """The first option is the default."""
    return _described(QgsProcessingParameterEnum(name, label, _titles(options), defaultValue=0), text)


def choices(name: str, label: str, text: str, options: Iterable[Enum | str], default: Sequence[int] = ()) -> Parameter:
    parameter = QgsProcessingParameterEnum(name, label, _titles(options), True, list(default) or None, optional=True)
    return _described(parameter, text)


def table(name: str, label: str, text: str, headers: Sequence[str]) -> Parameter:
    return _described(QgsProcessingParameterMatrix(name, label, 1, False, list(headers), optional=True), text)


def json_file(name: str, label: str, text: str, optional: bool = False) -> Parameter:
    return _described(QgsProcessingParameterFile(name, label, optional=optional, fileFilter=JSON_FILES), text)


def raster_output(name: str, label: str, text: str, optional: bool = False, create: bool = False) -> Parameter:
    return _described(
        QgsProcessingParameterRasterDestination(name, label, None, optional, create or not optional), text
    )


def features_output(
    name: str, label: str, text: str, kind: int, optional: bool = False, create: bool = True
) -> Parameter:
    return _described(QgsProcessingParameterFeatureSink(name, label, kind, None, optional, create), text)


def json_output(name: str, label: str, text: str, optional: bool = False, create: bool = True) -> Parameter:
    return _described(QgsProcessingParameterFileDestination(name, label, JSON_FILES, None, optional, create), text)


def report_output() -> Parameter:
    parameter = QgsProcessingParameterFileDestination("REPORT", "Report", "HTML files (*.html)", optional=True)
    return _described(parameter, "One self-contained web page, fit to print or send on.")


def results_output() -> Parameter:
    return json_output("RESULTS", "Figures as JSON", "The report's figures, for scripts.", optional=True, create=False)


def seed() -> Parameter:
    return integer("SEED", "Random seed", "The same seed gives the same result. Change it to draw afresh.", 0)


def image_input() -> Parameter:
    return raster("INPUT", "Image", "A multiband image. Join separate band files with 'Stack bands' first.")


def map_input(text: str = "A raster of class codes, from Covermap or any other program.") -> Parameter:
    return raster("INPUT", "Class map", text)


def map_output() -> Parameter:
    return raster_output("OUTPUT", "Class map", "A GeoTIFF of class codes on the input's grid, with names and colours.")


def pixel_selection(area: bool = True) -> tuple[Parameter, ...]:
    """The advanced parameters that `Job.image` follows."""
    inside = features(
        "AREA", "Area to map", "Pixels whose centres are outside these polygons become nodata.", [POLYGONS]
    )
    return advanced(
        band("BANDS", "Bands", "The bands to use. With none chosen, all are used but an alpha band.", many=True),
        *([inside] if area else []),
        raster("EXCLUDE", "Pixels to exclude", "A mask, such as of cloud: its non-zero pixels are left out.", True),
        flag(
            "ZERO_IS_FILL",
            "Pixels that are 0 in every band are fill",
            "Applies to a multiband image that declares no nodata: the black border of a scene is left out.",
            True,
        ),
    )

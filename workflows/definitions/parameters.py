"""The kinds of parameter, and short ways to declare them. Each takes a name, a label and its help text.

A parameter that is added to a released algorithm must be `optional`, even if it has a default. Otherwise QGIS 3.22
calls the models that users have saved invalid.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from enum import Enum, auto
from typing import Any, NamedTuple


class Kind(Enum):
    """What a parameter takes or gives."""

    RASTER = auto()
    RASTERS = auto()
    BAND = auto()
    BANDS = auto()
    FEATURES = auto()
    FIELD = auto()
    NUMBER = auto()
    INTEGER = auto()
    FLAG = auto()
    TEXT = auto()
    CHOICE = auto()
    CHOICES = auto()
    TABLE = auto()
    FILE = auto()
    FILES = auto()
    RASTER_OUTPUT = auto()
    FEATURES_OUTPUT = auto()
    FILE_OUTPUT = auto()
    RESULT = auto()  # a number that the algorithm returns


class Geometry(Enum):
    """The kinds of vector layer."""

    POINTS = auto()
    POLYGONS = auto()
    ANY = auto()
    TABLE = auto()


POINTS = Geometry.POINTS
POLYGONS = Geometry.POLYGONS
GEOMETRIES = Geometry.ANY
TABLE = Geometry.TABLE
JSON_FILES = "JSON files (*.json)"


class Parameter(NamedTuple):
    """One input or output, as the toolbox shows it and the library checks it."""

    kind: Kind
    name: str
    label: str
    help: str
    default: Any = None
    optional: bool = False
    advanced: bool = False
    minimum: float = 0
    maximum: float = 0
    decimals: int | None = None  # that the dialog shows; None for QGIS's six
    options: tuple[Enum, ...] = ()
    headers: tuple[str, ...] = ()  # of a table
    has_formulas: bool = False  # whether a table's cells may hold commas, as in max(b1, b2)
    geometries: tuple[Geometry, ...] = ()
    parent: str = ""  # the layer that a band or field belongs to
    file_filter: str = ""
    create: bool = True  # whether the dialog makes an optional output unless told not to
    is_class_map: bool = False  # such an INPUT brings the parameter MAP_BAND with it
    is_expected: bool = False  # the dialog does not call it optional, though there is a way to do without it

    @property
    def is_output(self) -> bool:
        """Whether it names a file or layer to write."""
        return self.kind in (Kind.RASTER_OUTPUT, Kind.FEATURES_OUTPUT, Kind.FILE_OUTPUT)


def advanced(*parameters: Parameter) -> tuple[Parameter, ...]:
    """The parameters, moved to the dialog's advanced section."""
    return tuple(parameter._replace(advanced=True) for parameter in parameters)


def raster(name: str, label: str, text: str, optional: bool = False) -> Parameter:
    """A raster layer."""
    return Parameter(Kind.RASTER, name, label, text, optional=optional)


def class_map(label: str, text: str) -> Parameter:
    """INPUT, as a class map. The algorithm also gets MAP_BAND, for a map that is one band of several."""
    return Parameter(Kind.RASTER, "INPUT", label, text, is_class_map=True)


def expected(parameter: Parameter) -> Parameter:
    """An optional layer or field that nearly every run needs, so that the dialog shows it as required."""
    return parameter._replace(is_expected=True)


def rasters(name: str, label: str, text: str, optional: bool = False) -> Parameter:
    """A list of raster layers."""
    return Parameter(Kind.RASTERS, name, label, text, optional=optional)


def band(name: str, label: str, text: str, many: bool = False, parent: str = "INPUT") -> Parameter:
    """An optional band number, or with `many` a list of them."""
    return Parameter(Kind.BANDS if many else Kind.BAND, name, label, text, optional=True, parent=parent)


def features(name: str, label: str, text: str, kinds: Sequence[Geometry], optional: bool = True) -> Parameter:
    """A vector layer or a table."""
    return Parameter(Kind.FEATURES, name, label, text, optional=optional, geometries=tuple(kinds))


def field(name: str, label: str, text: str, parent: str, default: str | None = None) -> Parameter:
    """The name of an attribute of the layer `parent`."""
    return Parameter(Kind.FIELD, name, label, text, default, optional=True, parent=parent)


def number(
    name: str,
    label: str,
    text: str,
    default: float | None = None,
    minimum: float = 0,
    maximum: float = 1e300,
    decimals: int | None = None,
    optional: bool = False,
) -> Parameter:
    """A number. It is optional if it has no default."""
    if decimals is None and 10 <= maximum <= 180:  # a percentage, an angle or the like
        decimals = 2
    optional = optional or default is None
    return Parameter(Kind.NUMBER, name, label, text, default, optional, False, minimum, maximum, decimals)


def integer(
    name: str,
    label: str,
    text: str,
    default: int | None = None,
    minimum: int = 0,
    maximum: int = 2**31 - 1,
    optional: bool = False,
) -> Parameter:
    """A whole number. It is optional if it has no default."""
    return Parameter(
        Kind.INTEGER, name, label, text, default, optional or default is None, minimum=minimum, maximum=maximum
    )


def flag(name: str, label: str, text: str, default: bool = False, optional: bool = False) -> Parameter:
    """A tick box."""
    return Parameter(Kind.FLAG, name, label, text, default, optional)


def string(name: str, label: str, text: str, default: str | None = None) -> Parameter:
    """A line of text. It is optional if it has no default."""
    return Parameter(Kind.TEXT, name, label, text, default, optional=default is None)


def choice(name: str, label: str, text: str, options: Iterable[Enum], optional: bool = False) -> Parameter:
    """One member of an enum, whose values are the texts shown. The first is the default."""
    members = tuple(options)
    return Parameter(Kind.CHOICE, name, label, text, members[0], optional, options=members)


def choices(name: str, label: str, text: str, options: Iterable[Enum], default: Iterable[Enum] = ()) -> Parameter:
    """Any number of members of an enum."""
    return Parameter(Kind.CHOICES, name, label, text, tuple(default) or None, optional=True, options=tuple(options))


def table(
    name: str, label: str, text: str, headers: Sequence[str], optional: bool = True, has_formulas: bool = False
) -> Parameter:
    """Rows that are typed in the dialog."""
    return Parameter(Kind.TABLE, name, label, text, None, optional, headers=tuple(headers), has_formulas=has_formulas)


def file(name: str, label: str, text: str, file_filter: str, optional: bool = False) -> Parameter:
    """A file to read. The filter is such as 'CSV files (*.csv)'."""
    return Parameter(Kind.FILE, name, label, text, optional=optional, file_filter=file_filter)


def json_file(name: str, label: str, text: str, optional: bool = False) -> Parameter:
    """A JSON file to read."""
    return file(name, label, text, JSON_FILES, optional)


def files(name: str, label: str, text: str) -> Parameter:
    """An optional list of files to read."""
    return Parameter(Kind.FILES, name, label, text, optional=True)


def raster_output(name: str, label: str, text: str, optional: bool = False, create: bool = False) -> Parameter:
    """A raster to write."""
    return Parameter(Kind.RASTER_OUTPUT, name, label, text, optional=optional, create=create or not optional)


def features_output(
    name: str, label: str, text: str, kind: Geometry, optional: bool = False, create: bool = True
) -> Parameter:
    """A vector layer or a table to write."""
    return Parameter(Kind.FEATURES_OUTPUT, name, label, text, optional=optional, geometries=(kind,), create=create)


def file_output(
    name: str, label: str, text: str, file_filter: str, optional: bool = False, create: bool = True
) -> Parameter:
    """Any other file to write."""
    return Parameter(Kind.FILE_OUTPUT, name, label, text, optional=optional, file_filter=file_filter, create=create)


def json_output(name: str, label: str, text: str, optional: bool = False, create: bool = True) -> Parameter:
    """A JSON file to write."""
    return file_output(name, label, text, JSON_FILES, optional, create)


def result(name: str, label: str) -> Parameter:
    """A number that is returned with the outputs."""
    return Parameter(Kind.RESULT, name, label, "")

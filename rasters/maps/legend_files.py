"""Where a class map keeps its legend.

Covermap reads its own copy, inside the GeoTIFF. The colour table, category names, attribute table and QGIS style
are for other programs and for the versions of QGIS, which each read a different one.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from xml.etree import ElementTree  # nosec B405

from osgeo import gdal

from ...core.colours import to_hex, to_rgb
from ...core.errors import CovermapError
from ...core.legend import MAX_CODE, CoverClass, Legend, as_code, as_number, name_key
from ..gdal_calls import checked, decoded
from .style_files import Palette

_KEY = "COVERMAP_LEGEND"
LEGEND_PROPERTY = "covermap/legend"  # of a QGIS layer: the stored legend that its style was made from
RASTER_ENDINGS = (
    ".tif",
    ".tiff",
    ".vrt",
    ".gtif",
    ".jp2",
    ".img",
    ".bil",
    ".bsq",
    ".dat",
    ".nc",
    ".hdf",
    ".ecw",
    ".asc",
)
FORMAT_VERSION = 1
_NAME_COLUMNS = ("class_name", "classname", "class_names", "name", "class", "label", "label3", "land_cover", "category")
_USAGES = {  # GDAL's marks on an attribute table's columns, and the titles that they stand for
    "value": gdal.GFU_MinMax,
    "class_name": gdal.GFU_Name,
    "red": gdal.GFU_Red,
    "green": gdal.GFU_Green,
    "blue": gdal.GFU_Blue,
}
_Rows = dict[int, dict[str, str]]  # of an attribute table: by code, the cells by their titles in lower case


@dataclass(frozen=True)
class StoredLegend:
    """What a file says of its codes. Another program's map may say little, or describe codes that it never uses."""

    names: dict[int, str]
    colours: dict[int, str]
    unclassified: int | None
    is_ours: bool = False
    nodata: int | None = None  # of a map of ours, as it was written
    pixel_counts: dict[int, int] = field(default_factory=dict)  # in its attribute table
    labels: dict[int, str] = field(default_factory=dict)  # see `Legend.labels`

    def restyled(self, palette: Palette) -> StoredLegend:
        """The legend with the names and colours of a paletted style, which come before the file's."""
        names = dict(self.names)
        colours = dict(self.colours)
        unclassified = self.unclassified
        for entry in palette.entries:
            code = as_code(entry.value)
            label = entry.label.strip()
            if code is None or code == self.unclassified:
                continue
            if entry.colour:
                colours[code] = entry.colour
            if code in self.pixel_counts and _spells(label, self.pixel_counts[code]):
                continue  # QGIS labels the classes with the table's counts when it finds no names
            if name_key(label) == "unclassified" and unclassified is None and not self.is_ours:
                unclassified = code
            elif label and not _spells(label, code) and (code in names or not self.is_ours):
                names[code] = label
        return replace(self, names=names, colours=colours, unclassified=unclassified)


def _spells(label: str, code: int) -> bool:
    """Whether a label is only the code, perhaps as QGIS writes it for a locale: 1,200 or 1 200 or 12,000 for 12.000."""
    digits = re.sub(r"[\s,.'\N{RIGHT SINGLE QUOTATION MARK}]", "", label)
    return as_number(label) == code or (digits != label and re.fullmatch(f"{code}0*", digits) is not None)


def has_namesake(path: Path, endings: Iterable[str]) -> bool:
    """Whether another file has the same stem and one of these endings, and so shares the style file."""
    others = (other for ending in endings for other in (ending, ending.upper()) if ending != path.suffix.lower())
    return any(path.with_suffix(ending).is_file() for ending in others)


def legend_text(dataset: gdal.Dataset) -> str:
    """Covermap's own legend as the file stores it; '' if it has none."""
    return dataset.GetMetadataItem(_KEY) or ""


def legend_metadata(legend: Legend) -> dict[str, str]:
    """The GeoTIFF metadata item in which Covermap stores a legend."""
    stored = {"version": FORMAT_VERSION, "unclassified": legend.unclassified, "classes": legend.to_json()}
    return {_KEY: json.dumps(stored)}


def attach_colours(dataset: gdal.Dataset, legend: Legend) -> None:
    """Set a class map's colour table. A GeoTIFF takes one only before any pixel is written."""
    table = gdal.ColorTable()
    for entry in legend.rows(unclassified=True):
        table.SetColorEntry(entry.code, (*to_rgb(entry.colour), 255))
    dataset.GetRasterBand(1).SetRasterColorTable(table)


def write_style(dataset: gdal.Dataset, path: Path, legend: Legend, unclassified: bool) -> None:
    """Write the legend beside the GeoTIFF: category names, a raster attribute table and a QGIS style (.qml)."""
    rows = legend.rows(unclassified)
    band = dataset.GetRasterBand(1)
    names = {entry.code: entry.name for entry in rows}
    band.SetRasterCategoryNames([names.get(code, "") for code in range(max(names, default=0) + 1)])
    table = gdal.RasterAttributeTable()
    table.CreateColumn("Value", gdal.GFT_Integer, gdal.GFU_MinMax)
    table.CreateColumn("Class", gdal.GFT_String, gdal.GFU_Name)
    for title, usage in (("Red", gdal.GFU_Red), ("Green", gdal.GFU_Green), ("Blue", gdal.GFU_Blue)):
        table.CreateColumn(title, gdal.GFT_Integer, usage)
    for row, entry in enumerate(rows):
        for column, value in enumerate((entry.code, entry.name, *to_rgb(entry.colour))):
            table.SetValueAsString(row, column, str(value))
    band.SetDefaultRAT(table)

    style = ElementTree.Element("qgis", version="3.22.0", styleCategories="Symbology|CustomProperties")
    properties = ElementTree.SubElement(ElementTree.SubElement(style, "customproperties"), "Option", type="Map")
    ElementTree.SubElement(properties, "Option", type="QString", name=LEGEND_PROPERTY, value=legend_text(dataset))
    pipe = ElementTree.SubElement(style, "pipe")
    renderer = ElementTree.SubElement(pipe, "rasterrenderer", type="paletted", band="1", opacity="1", alphaBand="-1")
    palette = ElementTree.SubElement(renderer, "colorPalette")
    for entry in rows:
        label = re.sub(r"[\x00-\x1f]", " ", entry.name)  # XML has no way to write these
        ElementTree.SubElement(
            palette, "paletteEntry", value=str(entry.code), color=entry.colour, label=label, alpha="255"
        )
    ElementTree.ElementTree(style).write(path.with_suffix(".qml"), encoding="utf-8")


def read_legend(dataset: gdal.Dataset, number: int = 1) -> StoredLegend:
    """Read Covermap's own legend, or else a band's category names, attribute table and colour table."""
    ours = legend_text(dataset)
    if ours:
        try:
            stored = json.loads(ours)
            legend = Legend.from_json(stored["classes"])
            colours = {entry.code: entry.colour for entry in legend}
            names = dict(zip(legend.codes, legend.names))
            return StoredLegend(names, colours, int(stored["unclassified"]), True, legend.nodata, labels=legend.labels)
        except (LookupError, TypeError, ValueError) as error:
            raise CovermapError(f"The legend in {dataset.GetDescription()} is damaged ({error}).") from error
    band = dataset.GetRasterBand(number)
    rows = _attribute_rows(band.GetDefaultRAT())
    if not rows and dataset.RasterCount == 1:
        rows = _arcgis_rows(f"{dataset.GetDescription()}.vat.dbf")
    names = {**dict(enumerate(map(decoded, band.GetRasterCategoryNames() or ()))), **_names(rows)}
    names = {code: name.strip() for code, name in names.items() if name.strip() and code <= MAX_CODE}
    table = band.GetRasterColorTable()
    colours = {code: to_hex(table.GetColorEntry(code)[:3]) for code in range(table.GetCount())} if table else {}
    unclassified = next((code for code, name in names.items() if name_key(name) == "unclassified"), None)
    counts = {code: int(count) for code, row in rows.items() if (count := as_number(row.get("count"))) is not None}
    return StoredLegend(names, {**colours, **_colours(rows)}, unclassified, pixel_counts=counts)


def _attribute_rows(table: gdal.RasterAttributeTable | None) -> _Rows:
    if table is None:
        return {}
    columns = {decoded(table.GetNameOfCol(column)).lower(): column for column in range(table.GetColumnCount())}
    columns |= {
        title: table.GetColOfUsage(usage) for title, usage in _USAGES.items() if table.GetColOfUsage(usage) >= 0
    }
    return _by_code(
        {title: decoded(table.GetValueAsString(row, column)) for title, column in columns.items()}
        for row in range(min(table.GetRowCount(), MAX_CODE + 1))
    )


def _arcgis_rows(path: str) -> _Rows:
    """ArcGIS keeps the attribute table in a dBase file, which only the newest versions of GDAL read for us."""
    if gdal.VSIStatL(path) is None:
        return {}
    with checked(f"Cannot read the class names in {path}."):
        source = gdal.OpenEx(path, gdal.OF_VECTOR | gdal.OF_VERBOSE_ERROR)
        return _by_code(
            {title.lower(): "" if value is None else decoded(str(value)) for title, value in row.items().items()}
            for row in islice(source.GetLayer(), MAX_CODE + 1)
        )


def _by_code(rows: Iterable[dict[str, str]]) -> _Rows:
    """With no column of values, a row's position is its code."""
    coded = ((as_code(row.get("value", position)), row) for position, row in enumerate(rows))
    return {code: row for code, row in coded if code is not None}


def _names(rows: _Rows) -> dict[int, str]:
    """From the column that is titled as names usually are, or else from the only column of words."""
    first = next(iter(rows.values()), {})
    worded = [title for title in first if any(row[title] and as_number(row[title]) is None for row in rows.values())]
    titled = [title for title in _NAME_COLUMNS if title in worded]
    only = worded[0] if len(worded) == 1 else ""
    title = titled[0] if titled else only
    return {code: row[title] for code, row in rows.items()} if title else {}


def _colours(rows: _Rows) -> dict[int, str]:
    """From columns of red, green and blue, which ArcGIS writes from 0 to 1 and others from 0 to 255."""
    found = {code: [as_number(row.get(title)) for title in ("red", "green", "blue")] for code, row in rows.items()}
    channels = {code: [value or 0 for value in rgb] for code, rgb in found.items() if None not in rgb}
    scale = 255 if max(map(max, channels.values()), default=0) <= 1 else 1
    return {code: to_hex(scale * value for value in rgb) for code, rgb in channels.items()}


def styled_rows(dataset: gdal.Dataset) -> list[CoverClass]:
    """The rows of the legend of one of Covermap's class maps; none for any other raster."""
    band = dataset.GetRasterBand(1)
    if not legend_text(dataset) or band.GetRasterColorTable() is None:  # memberships have a legend too
        return []
    stored = read_legend(dataset)
    shown = _attribute_rows(band.GetDefaultRAT())
    return Legend.from_names(stored.names, stored.colours).rows(not shown or stored.unclassified in shown)

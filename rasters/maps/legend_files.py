"""Where a class map keeps its legend.

Covermap reads its own copy, inside the GeoTIFF. The colour table, category names, attribute table and QGIS style
are for other programs and for the versions of QGIS, which each read a different one.
"""

from __future__ import annotations

import json
import re
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree  # nosec B405

from osgeo import gdal

from ...core.colours import to_hex, to_rgb
from ...core.errors import CovermapError
from ...core.legend import MAX_CODE, CoverClass, Legend, as_code, name_key

_KEY = "COVERMAP_LEGEND"
FORMAT_VERSION = 1
_NAME_COLUMNS = ("class_name", "classname", "class_names", "name", "class", "label", "label3", "land_cover", "category")


@dataclass(frozen=True)
class StoredLegend:
    """What a file says of its codes. Another program's map may say little, or describe codes that it never uses."""

    names: dict[int, str]
    colours: dict[int, str]
    unclassified: int | None
    is_ours: bool = False
    nodata: int | None = None  # of a map of ours, as it was written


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

    style = ElementTree.Element("qgis", version="3.22.0", styleCategories="Symbology")
    pipe = ElementTree.SubElement(style, "pipe")
    renderer = ElementTree.SubElement(pipe, "rasterrenderer", type="paletted", band="1", opacity="1", alphaBand="-1")
    palette = ElementTree.SubElement(renderer, "colorPalette")
    for entry in rows:
        label = re.sub(r"[\x00-\x1f]", " ", entry.name)  # XML has no way to write these
        ElementTree.SubElement(
            palette, "paletteEntry", value=str(entry.code), color=entry.colour, label=label, alpha="255"
        )
    ElementTree.ElementTree(style).write(path.with_suffix(".qml"), encoding="utf-8")


def read_legend(dataset: gdal.Dataset) -> StoredLegend:
    """Read Covermap's own legend, or else another program's category names, attribute table and colour table."""
    ours = dataset.GetMetadataItem(_KEY)
    if ours:
        try:
            stored = json.loads(ours)
            legend = Legend.from_json(stored["classes"])
            colours = {entry.code: entry.colour for entry in legend}
            names = dict(zip(legend.codes, legend.names))
            return StoredLegend(names, colours, int(stored["unclassified"]), True, legend.nodata)
        except (LookupError, TypeError, ValueError) as error:
            raise CovermapError(f"The legend in {dataset.GetDescription()} is damaged ({error}).") from error
    band = dataset.GetRasterBand(1)
    names = {**dict(enumerate(band.GetRasterCategoryNames() or ())), **_attribute_names(band.GetDefaultRAT())}
    names = {code: name.strip() for code, name in names.items() if name.strip() and code <= MAX_CODE}
    table = band.GetRasterColorTable()
    colours = {code: to_hex(table.GetColorEntry(code)[:3]) for code in range(table.GetCount())} if table else {}
    unclassified = next((code for code, name in names.items() if name_key(name) == "unclassified"), None)
    return StoredLegend(names, colours, unclassified)


def _attribute_names(table: gdal.RasterAttributeTable | None) -> dict[int, str]:
    if table is None:
        return {}
    titles = [table.GetNameOfCol(column).lower() for column in range(table.GetColumnCount())]

    def column_for(usage: int, likely: tuple[str, ...]) -> int:
        marked = table.GetColOfUsage(usage)
        return marked if marked >= 0 else next((titles.index(title) for title in likely if title in titles), -1)

    name = column_for(gdal.GFU_Name, _NAME_COLUMNS)
    value = column_for(gdal.GFU_MinMax, ("value",))
    rows = range(table.GetRowCount() if name >= 0 else 0)
    codes = (as_code(table.GetValueAsString(row, value)) if value >= 0 else row for row in rows)
    return {code: table.GetValueAsString(row, name) for row, code in zip(rows, codes) if code is not None}


def styled_rows(dataset: gdal.Dataset) -> list[CoverClass]:
    """The rows that `write_style` gave a class map; none for any other raster."""
    band = dataset.GetRasterBand(1)
    table = band.GetDefaultRAT() if dataset.GetMetadataItem(_KEY) else None
    if table is None:
        return []
    colours = band.GetRasterColorTable()
    names = _attribute_names(table)
    return [CoverClass(code, name, to_hex(colours.GetColorEntry(code)[:3])) for code, name in names.items()]

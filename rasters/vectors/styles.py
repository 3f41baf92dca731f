"""QGIS styles (QML) for the vector layers that Covermap writes, made without QGIS."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple
from xml.etree.ElementTree import Element, SubElement, tostring  # nosec B405


class Symbol(NamedTuple):
    """A symbol of one layer, with properties named as in QGIS's `createSimple`. Sizes are in millimetres."""

    kind: str
    properties: Mapping[str, object]


def marker(**properties: object) -> Symbol:
    """A simple marker: a circle, unless it has another `name`."""
    return Symbol("marker", properties)


def fill(**properties: object) -> Symbol:
    """A simple fill."""
    return Symbol("fill", properties)


def single_symbol(symbol: Symbol) -> Element:
    """A renderer that draws all features alike."""
    return _renderer([symbol], type="singleSymbol")


def categorised(field: str, categories: Sequence[tuple[object, str, Symbol]]) -> Element:
    """A renderer by the values of a field. Each category is a value, its label and its symbol."""
    renderer = _renderer([symbol for _, _, symbol in categories], type="categorizedSymbol", attr=field)
    listing = SubElement(renderer, "categories")
    for number, (value, label, _) in enumerate(categories):
        SubElement(listing, "category", value=str(value), label=label, symbol=str(number), render="true")
    return renderer


def form(
    value_maps: Mapping[str, Mapping[str, str]],
    hidden: Sequence[str] = (),
    read_only: Sequence[str] = (),
    title_field: str = "",
) -> list[Element]:
    """An attribute form. `value_maps` gives a field a drop-down, from the text shown to the value stored.

    Hidden fields are left out of the attribute table too.
    """
    widgets = Element("fieldConfiguration")
    for name, choices in value_maps.items():
        widget = SubElement(SubElement(widgets, "field", name=name), "editWidget", type="ValueMap")
        settings = SubElement(SubElement(widget, "config"), "Option", type="Map")
        listing = SubElement(settings, "Option", type="List", name="map")
        listing.extend(_options({shown: stored}) for shown, stored in choices.items())
    table = Element("attributetableconfig")
    columns = SubElement(table, "columns")
    for name in hidden:
        SubElement(SubElement(widgets, "field", name=name), "editWidget", type="Hidden")
        SubElement(columns, "column", name=name, type="field", hidden="1", width="-1")
    editable = Element("editable")
    editable.extend(Element("field", name=name, editable="0") for name in read_only)
    title = Element("previewExpression")
    title.text = f'"{title_field}"' if title_field else ""
    return [widgets, table, editable, title]


def layer_style(renderer: Element, form_parts: Iterable[Element] = ()) -> str:
    """The text of a .qml file."""
    root = Element("qgis", version="3.22.0")
    root.extend([renderer, *form_parts])
    return re.sub(r"[\x00-\x1f]", " ", tostring(root, encoding="unicode"))  # XML has no way to write these


def _renderer(symbols: Sequence[Symbol], **attributes: str) -> Element:
    renderer = Element("renderer-v2", attributes)
    listing = SubElement(renderer, "symbols")
    for number, symbol in enumerate(symbols):
        element = SubElement(listing, "symbol", name=str(number), type=symbol.kind, alpha="1")
        layer = SubElement(element, "layer", {"class": f"Simple{symbol.kind.title()}", "enabled": "1"})
        layer.append(_options(symbol.properties))
    return renderer


def _options(values: Mapping[str, object]) -> Element:
    options = Element("Option", type="Map")
    options.extend(Element("Option", type="QString", name=name, value=str(value)) for name, value in values.items())
    return options

"""The layer of sample points: its attributes and its form."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from qgis.core import (
    QgsEditorWidgetSetup,
    QgsGeometry,
    QgsMarkerSymbol,
    QgsPointXY,
    QgsSingleSymbolRenderer,
    QgsVectorLayer,
)

from ..core.assess.options import Design
from ..core.legend import UNCLASSIFIED_COLOUR, UNCLASSIFIED_NAME, CoverClass, Legend, find_classes
from ..rasters.maps.class_map import ClassCounts
from ..rasters.pixel_area import PixelArea
from ..workflows.assess.sampling import CountedFrame, Points


def entries_of(class_counts: ClassCounts, values: np.ndarray) -> list[CoverClass]:
    """The class that each of a map's values stands for."""
    known = {entry.code: entry for entry in class_counts.legend}
    return [known.get(value) or CoverClass(value, UNCLASSIFIED_NAME, UNCLASSIFIED_COLOUR) for value in values.tolist()]


def sample_features(
    counted: CountedFrame, points: Points, design: Design
) -> Iterator[tuple[QgsGeometry, list[object]]]:
    grid, strata = counted.frame.map.grid, points.strata
    codes, sizes, available = counted.values, counted.sizes, counted.available
    if design is not Design.STRATIFIED:
        strata, codes, sizes, available = (
            np.zeros_like(strata),
            np.ones(1, int),
            sizes.sum(keepdims=True),
            available.sum(keepdims=True),
        )
    weights, pixel_area = (
        available / np.maximum(np.bincount(strata, minlength=len(codes)), 1),
        PixelArea.from_grid(grid),
    )
    hectares = pixel_area.at(points.rows, points.columns).tolist() if pixel_area.unit == "ha" else [None] * len(strata)
    places, frame = zip(*grid.to_map(points.rows + 0.5, points.columns + 0.5)), float(sizes.sum())
    for number, (place, stratum, entry, area) in enumerate(
        zip(places, strata, entries_of(counted.classes, points.classes), hectares), 1
    ):
        attributes = [int(codes[stratum]), entry.code, entry.name, float(weights[stratum]), float(sizes[stratum])]
        yield QgsGeometry.fromPointXY(QgsPointXY(*place)), [number, None, *attributes, frame, area, design.value]


def style_for_labelling(layer: QgsVectorLayer, legend: Legend) -> None:
    """A form with the point's number and a drop-down of the classes, and nothing that gives the map's answer away."""
    options = []
    for index, entry in enumerate(legend):
        # The name is stored where it is unambiguous, so that the labels also fit a map with other codes.
        by_name = find_classes(legend.classes, entry.name) == [index]
        options.append(
            {entry.name if by_name else f"{entry.name} ({entry.code})": entry.name if by_name else str(entry.code)}
        )
    hidden = [name for name in layer.fields().names() if name not in ("point", "reference")]
    for name in hidden:
        layer.setEditorWidgetSetup(layer.fields().indexOf(name), QgsEditorWidgetSetup("Hidden", {}))
    layer.setEditorWidgetSetup(layer.fields().indexOf("reference"), QgsEditorWidgetSetup("ValueMap", {"map": options}))
    table = layer.attributeTableConfig()
    for position, column in enumerate(table.columns()):
        table.setColumnHidden(position, column.hidden or column.name in hidden)
    layer.setAttributeTableConfig(table)
    form = layer.editFormConfig()
    form.setReadOnly(layer.fields().indexOf("point"), True)
    layer.setEditFormConfig(form)
    layer.setDisplayExpression('"point"')
    symbol = QgsMarkerSymbol.createSimple(
        {"name": "circle", "color": "0,0,0,0", "outline_color": "#ff00c8", "outline_width": "0.5", "size": "3"}
    )
    layer.setRenderer(QgsSingleSymbolRenderer(symbol))

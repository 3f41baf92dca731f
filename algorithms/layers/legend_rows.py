"""Hiding the row 'Band 1' that QGIS puts above a class map's classes, in the Layers panel and in a layout's legend."""

from __future__ import annotations

from contextlib import suppress

from qgis.core import (
    QgsLayerTree,
    QgsLayerTreeGroup,
    QgsLayerTreeLayer,
    QgsMapLayer,
    QgsPalettedRasterRenderer,
    QgsProject,
)

LEGEND_PROPERTY = "covermap/legend"  # as in a class map's style file
_ORDER = "legend/node-order"  # QGIS's property of a layer's entry in the tree: the rows to show
_WATCHED = "covermap_hides_band_row"


def watch_project() -> None:
    """Hide the row of each of Covermap's class maps that joins the project."""
    QgsProject.instance().layerTreeRoot().addedChildren.connect(_on_added)
    QgsProject.instance().layersAdded.connect(_on_loaded)  # a saved project has its tree before its layers


def stop_watching() -> None:
    """Undo `watch_project`."""
    with suppress(TypeError):  # as `qgis_process` exits, the project has already gone
        QgsProject.instance().layerTreeRoot().addedChildren.disconnect(_on_added)
        QgsProject.instance().layersAdded.disconnect(_on_loaded)


def hide_band_row(layer: QgsMapLayer) -> None:
    """Hide it now, and again whenever the layer's style changes its number of rows."""
    layer_id = layer.id()
    if not layer.property(_WATCHED):
        layer.setProperty(_WATCHED, True)
        layer.rendererChanged.connect(lambda: _choose_rows(layer_id))
    _choose_rows(layer_id)


def _on_loaded(layers: list[QgsMapLayer]) -> None:
    for layer in layers:
        if layer.customProperty(LEGEND_PROPERTY):
            hide_band_row(layer)


def _on_added(group: QgsLayerTreeGroup, first: int, last: int) -> None:
    for child in group.children()[first : last + 1]:
        for entry in [child] if QgsLayerTree.isLayer(child) else child.findLayers():
            if entry.layer() is not None and entry.layer().customProperty(LEGEND_PROPERTY):
                hide_band_row(entry.layer())
                _choose_rows_of(entry)  # an entry that is being dragged is in the tree twice


def _choose_rows(layer_id: str) -> None:
    entry = QgsProject.instance().layerTreeRoot().findLayer(layer_id)
    if entry is not None and entry.layer() is not None:
        _choose_rows_of(entry)


def _choose_rows_of(entry: QgsLayerTreeLayer) -> None:
    layer = entry.layer()
    renderer = layer.renderer()
    if isinstance(renderer, QgsPalettedRasterRenderer):
        entry.setCustomProperty(_ORDER, ",".join(str(row + 1) for row in range(len(renderer.classes()))))
    else:
        entry.removeCustomProperty(_ORDER)
    layer.legendChanged.emit()

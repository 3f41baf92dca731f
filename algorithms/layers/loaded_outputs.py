"""The project's layers whose files a run replaces."""

from __future__ import annotations

import os
from contextlib import suppress
from pathlib import Path
from typing import Callable

from qgis.core import QgsDataProvider, QgsMapLayer, QgsProject, QgsRasterLayer, QgsVectorLayer
from qgis.PyQt.QtCore import QCoreApplication, QObject, pyqtSignal, pyqtSlot

from ...core.errors import CovermapError
from ...rasters.vectors.feature_files import split_source
from .styling import apply_style, is_styled_for_its_file, style_of, style_raster
from .vector_layers import file_of, table_of

_EMPTY_RASTER = (
    '<VRTDataset rasterXSize="1" rasterYSize="1"><GeoTransform>0, 1, 0, 1, 0, -1</GeoTransform>'
    '<VRTRasterBand band="1" dataType="Byte"/></VRTDataset>'
)


def layers_showing(destination: str, project: QgsProject) -> list[QgsMapLayer]:
    """The layers that read a file, or a table that is named as in 'work.gpkg|layername=sample'."""
    path, table = split_source(destination)
    found = []
    for layer in project.mapLayers().values():
        with suppress(OSError, ValueError):  # one of the two is no file
            if isinstance(layer, (QgsRasterLayer, QgsVectorLayer)) and os.path.samefile(file_of(layer), path):
                found.append(layer)
    if table:
        return [
            each for each in found if isinstance(each, QgsVectorLayer) and table_of(each).casefold() == table.casefold()
        ]
    return found


def refuse_if_being_edited(destination: str, project: QgsProject) -> None:
    """Unsaved edits are in no file, so only the project can tell of them."""
    for layer in layers_showing(destination, project):
        if isinstance(layer, QgsVectorLayer) and layer.isEditable():
            raise CovermapError(
                f"The layer '{layer.name()}' is being edited, and the output would replace it. Choose another name "
                "for the output, or stop editing first."
            )


def reload_layers(destination: str, project: QgsProject) -> None:
    """Make the layers that showed an earlier output show the new one. Any thread may ask for it."""
    _MainThread.call(lambda: _reload(destination, project))


def _reload(destination: str, project: QgsProject) -> None:
    layers = layers_showing(destination, project)
    if not layers:
        return
    earlier = [(layer, layer.source(), layer.providerType(), style_of(layer)) for layer in layers]
    options = QgsDataProvider.ProviderOptions()
    # As a raster closes, it writes the old map's names and statistics over the new map's.
    sidecar = Path(f"{split_source(destination)[0]}.aux.xml")
    written = sidecar.read_bytes() if sidecar.is_file() else None
    for layer in layers:
        if isinstance(layer, QgsRasterLayer):
            layer.setDataSource(_EMPTY_RASTER, layer.name(), "gdal", options, True)
        else:
            layer.reload()
            layer.setDataSource("None", layer.name(), "memory", options)
    if written is None:
        sidecar.unlink(missing_ok=True)
    else:
        sidecar.write_bytes(written)
    for layer, source, provider, style in earlier:
        layer.setDataSource(source, layer.name(), provider, options, True)
        if isinstance(layer, QgsRasterLayer):
            fresh = style_of(layer)
            crs = layer.crs()
            apply_style(style, layer)  # the user's own colours stay if the classes are the same
            if not is_styled_for_its_file(layer):
                apply_style(fresh, layer)
                style_raster(layer)
            layer.setCrs(crs)
        layer.triggerRepaint()


class _MainThread(QObject):
    """The steps of a model run on a worker thread, and a project's layers belong to the main one."""

    asked = pyqtSignal(object)
    _instance: _MainThread | None = None

    @classmethod
    def call(cls, function: Callable[[], None]) -> None:
        """At once on the main thread; from another, when the main thread is next idle."""
        if cls._instance is None:
            cls._instance = cls()
            cls._instance.moveToThread(QCoreApplication.instance().thread())
            cls._instance.asked.connect(cls._instance.run)
        cls._instance.asked.emit(function)

    @pyqtSlot(object)
    def run(self, function: Callable[[], None]) -> None:
        function()

"""What the Train and Correct tabs share: a class list, and a click that adds an example of the chosen class."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
from qgis.core import QgsCoordinateReferenceSystem, QgsGeometry, QgsPointXY, QgsRasterLayer, QgsRectangle
from qgis.gui import QgisInterface, QgsMapTool
from qgis.PyQt.QtGui import QKeyEvent
from qgis.PyQt.QtWidgets import QSpinBox

from ...algorithms.layers.raster_layers import raster_source
from ...core.errors import CovermapError
from ...core.monitor import Monitor
from ...rasters.image import Image
from ...rasters.sources import RasterSource
from ...workflows.interactive.classes import ListedClass
from ...workflows.interactive.clicks import Spot, inspect
from ..parts.page import Action, Page, row_of
from ..parts.project_layers import geometry_from, transformed
from .class_editor import ClassEditor
from .click_tool import ClickTool
from .drawing import Drawing
from .preview import Preview

_MAX_REGION = 100_000  # pixels; a larger region would lag behind the cursor
_REACH = 4  # screen pixels within which a right-click finds an example


class Clickable(NamedTuple):
    """The raster that clicks are read from."""

    source: RasterSource
    image: Image
    crs: QgsCoordinateReferenceSystem


class ClickPage(Page):
    """A subclass lays the widgets out, calls `set_raster`, and says how to make its layer."""

    def __init__(self, iface: QgisInterface, counts: bool, region_pixels: int) -> None:
        super().__init__(iface)
        self.raster: Clickable | None = None
        self._drawing: Drawing | None = None
        self._hover_worker = self.new_worker()
        self._click_worker = self.new_worker()
        self.preview = Preview(self)
        self.editor = ClassEditor(self, self.make_layer, counts)
        self.editor.picked.connect(self._follow_class)
        self.editor.changed.connect(self._enable_buttons)
        self.editor.changed.connect(self._update_drawing)

        self.tool = ClickTool(self.canvas)
        self.tool.moved.connect(self._hover)
        self.tool.clicked.connect(self._click)
        self.tool.right_clicked.connect(self._delete_at)
        self.tool.entered.connect(self._give_keys_to_map)
        self.tool.left.connect(self._end_hover)
        self.canvas.mapToolSet.connect(self._follow_tool)
        self.take_keys_from(self.canvas)

        self.click_button = self.button("Click", "Add the outlined region. A right-click removes one.", self.use_clicks)
        self.draw_button = self.button("Draw", "Draw an outline, and end it with a right-click.", self.use_drawing)
        self.click_button.setCheckable(True)
        self.draw_button.setCheckable(True)
        self.region_size = QSpinBox()
        self.region_size.setRange(1, _MAX_REGION)
        self.region_size.setValue(region_pixels)
        self.region_size.setSingleStep(region_pixels // 2)
        self.region_size.setSuffix(" px")
        self.region_size.setToolTip("The largest region that a click adds.")
        self.undo_button = self.button("", "Undo (Ctrl+Z)", self._undo, "mActionUndo")
        self.save_button = self.button("", "Save the layer's edits", self._save, "mActionSaveEdits")
        self.tool_row = row_of(
            self.click_button, self.draw_button, self.region_size, self.undo_button, self.save_button
        )
        self.tool_row.setStretch(1, 1)
        self._enable_buttons()

    @property
    def is_busy(self) -> bool:
        """Whether any work is still to show its result."""
        examples = self.editor.examples
        return super().is_busy or (examples is not None and examples.settling.isActive())

    @property
    def adds_points(self) -> bool:
        """Whether a click adds its own pixel, rather than a grown region."""
        return self.editor.examples is not None and self.editor.examples.holds_points

    def make_layer(self) -> None:
        """Make a layer for the examples, and hand it to the editor."""
        raise NotImplementedError

    def show_pixel(self, spectrum: np.ndarray | None) -> None:
        """Called with the values under the cursor."""

    def outline_of(self, spot: Spot, raster: Clickable) -> QgsGeometry:
        """What a click here adds, in the raster's CRS."""
        return geometry_from(spot.wkb)

    def replaced_by(self, spot: Spot) -> list[int]:
        """The features that a click here takes the place of."""
        return []

    def set_raster(self, layer: QgsRasterLayer | None) -> None:
        """The layer that clicks are read from, and that the preview shows."""
        self._click_worker.cancel()
        self._end_hover()
        self.raster = None
        self.preview.set_image(None, QgsCoordinateReferenceSystem())
        if layer is not None:
            source = raster_source(layer)
            self.raster = Clickable(source, source.open_image(), layer.crs())
            self.preview.set_image(self.raster.image, self.raster.crs)

    def use_clicks(self) -> None:
        """Make the click tool the map's."""
        self.canvas.setMapTool(self.tool)
        self._follow_tool(self.tool)

    def use_drawing(self) -> None:
        """Make QGIS's digitising tool the map's, with the chosen class filled in."""
        self._end_drawing()
        self.draw_button.setChecked(False)
        entry = self.editor.require_current()
        self._drawing = Drawing(self.iface, self.editor.require_examples(), entry)
        self._follow_tool(self.canvas.mapTool())

    def action_for(self, key: QKeyEvent) -> Action | None:
        """A class's key picks it."""
        row = self.editor.table.row_for(key)
        return None if row is None else partial(self.editor.pick, row)

    def follow_activity(self) -> None:
        """A tab that is out of sight leaves the map alone."""
        if not self.is_active:
            self._end_drawing()
            if self.canvas.mapTool() is self.tool:
                self.iface.actionPan().trigger()

    def shut_down(self) -> None:
        """Stop all work, and take the tool and the preview off the map."""
        super().shut_down()
        self.tool.remove()
        self.preview.remove()

    def _follow_class(self) -> None:
        self._update_drawing()
        if self._drawing is None and self.is_active:
            self.use_clicks()

    def _update_drawing(self) -> None:
        if self.editor.current is None or (self._drawing and self._drawing.examples is not self.editor.examples):
            self._end_drawing()
        elif self._drawing is not None:
            self._drawing.set_class(self.editor.current)

    def _follow_tool(self, tool: QgsMapTool | None, *_: object) -> None:
        if self._drawing is not None and tool is not self._drawing.tool:
            self._end_drawing()
        self.click_button.setChecked(tool is self.tool)
        self.draw_button.setChecked(self._drawing is not None)

    def _end_drawing(self) -> None:
        if self._drawing is not None:
            self._drawing.end()
            self._drawing = None
            self.draw_button.setChecked(False)

    def _give_keys_to_map(self) -> None:
        """So that a class's key works at once after its name was typed."""
        if self.editor.name_box.hasFocus() and not self.editor.name_box.text():
            self.canvas.setFocus()

    def _inspection(self, raster: Clickable, point: QgsPointXY) -> partial[Iterator[Spot | None]]:
        place = transformed(QgsGeometry.fromPointXY(point), self.canvas.mapSettings().destinationCrs(), raster.crs)
        max_pixels = None if self.adds_points else self.region_size.value()
        return partial(_inspect, raster.image, bytes(place.asWkb()), max_pixels)

    def _hover(self, point: QgsPointXY) -> None:
        if self.raster is not None:
            self._hover_worker.replace(self._inspection(self.raster, point), partial(self._show_spot, self.raster))

    def _show_spot(self, raster: Clickable, spot: Spot | None) -> None:
        self.show_pixel(None if spot is None else spot.spectrum)
        if spot is None or self.adds_points:
            self.tool.hide_region()
        else:
            entry = self.editor.current
            self.tool.show_region(self.outline_of(spot, raster), raster.crs, entry.colour if entry else "yellow")

    def _end_hover(self) -> None:
        self._hover_worker.cancel()
        self.tool.hide_region()
        self.show_pixel(None)

    def _click(self, point: QgsPointXY) -> None:
        with self.reporting():
            if self.raster is None:
                raise CovermapError("Choose the image first.")
            add = partial(self._add, self.raster, self.editor.require_current())
            self._click_worker.add(self._inspection(self.raster, point), add)

    def _add(self, raster: Clickable, entry: ListedClass, spot: Spot | None) -> None:
        if spot is None:
            raise CovermapError(f"{raster.image.name} has no data there.")
        if entry not in self.editor.classes:  # the class or its layer went while the region grew
            return
        examples = self.editor.require_examples()
        self.iface.setActiveLayer(examples.layer)  # which QGIS's Undo acts on
        examples.add(self.outline_of(spot, raster), raster.crs, entry, self.replaced_by(spot))

    def _delete_at(self, point: QgsPointXY) -> None:
        if (examples := self.editor.examples) is not None:
            side = 2 * _REACH * self.canvas.mapUnitsPerPixel()
            around = QgsGeometry.fromRect(QgsRectangle.fromCenterAndSize(point, side, side))
            ids = examples.ids_touching(around, self.canvas.mapSettings().destinationCrs())
            self.attempt(partial(examples.delete, ids[:1]))

    def _undo(self) -> None:
        layer = self.editor.require_examples().layer
        layer.undoStack().undo()
        layer.triggerRepaint()

    def _save(self) -> None:
        self.editor.require_examples().save()

    def _enable_buttons(self) -> None:
        examples = self.editor.examples
        self.undo_button.setEnabled(examples is not None and examples.layer.undoStack().canUndo())
        self.save_button.setEnabled(examples is not None and examples.layer.isModified())


def _inspect(image: Image, point: bytes, max_pixels: int | None, _: Monitor) -> Iterator[Spot | None]:
    yield inspect(image, point, max_pixels)

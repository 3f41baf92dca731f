"""Takes the manual's pictures of the panel, on the Amazon Sentinel-2 image. `make pictures` runs it inside QGIS."""

from __future__ import annotations

import shutil
from typing import Any

import headless
from desktop_user import User
from osgeo import ogr
from qgis.core import QgsPointXY, QgsRectangle
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtWidgets import QDockWidget

DATA = headless.SHARED / "data/amazon_sentinel2"
PICTURES = headless.ROOT / "docs/images"
NAMES = {"forest": "forest", "water": "water", "village": "village", "dryout": "dry riverbed"}


def train(user: User) -> Any:
    """Click inside the published polygons, and return the Train tab."""
    user.click(user.menu.button)
    page = user.dock.train
    user.canvas.zoomToFullExtent()
    user.wait_for_maps()
    user.click(page.infrared_button)
    source = ogr.Open(str(DATA / "training.gpkg"))
    polygons = list(source.GetLayer())
    for label, name in NAMES.items():
        user.click(page.editor.name_box)
        user.enter(name)
        for polygon in polygons:
            if polygon["class"] == label:
                user.click(*user.on_map(*polygon.geometry().PointOnSurface().GetPoint_2D()))
    return page


def main() -> None:
    """Train, map and start to label, with a picture of the first and the last."""
    user = User()
    user.window.resize(1280, 800)
    user.window.resizeDocks([user.window.findChild(QDockWidget, "Layers")], [220], Qt.Orientation.Horizontal)
    folder = headless.ROOT / "demo/pictures"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    image = user.iface.addRasterLayer(str(shutil.copyfile(DATA / "sen2.tif", folder / "amazon.tif")), "amazon")
    page = train(user)
    page.opacity.setValue(60)
    page.editor.pick(0)
    user.iface.layerTreeView().expandAllNodes()
    box = image.extent()
    user.move_to(*user.on_map(box.xMinimum() + 0.62 * box.width(), box.yMaximum() - 0.66 * box.height()))
    user.screenshot(PICTURES / "qgis.png")

    user.click(page.map_button)
    user.click_tab("Label")
    user.click(user.dock.label.draw_button)
    user.click(user.dock.label.start_button)
    view = user.dock.label.labeller.views.views[0].canvas
    near_village = QgsRectangle.fromCenterAndSize(QgsPointXY(-56.367, -1.470), 0.003, 0.004)
    while not near_village.contains(view.center()):
        user.press("Right")
    user.screenshot(PICTURES / "panel-label.png")


if __name__ == "__main__":
    main()

"""Takes the manual's pictures of the panel, on the Amazon Sentinel-2 image. `make pictures` runs it inside QGIS."""

from __future__ import annotations

import os
import shutil
from pathlib import Path
from typing import Any

import headless
from desktop_user import User
from osgeo import ogr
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
    folder = Path(os.environ["HOME"])
    os.environ["TMPDIR"] = str(folder / "elsewhere")  # or QGIS would mark the layers as temporary
    image = user.iface.addRasterLayer(str(shutil.copyfile(DATA / "sen2.tif", folder / "amazon.tif")), "amazon")
    page = train(user)
    page.opacity.setValue(40)
    user.iface.layerTreeView().expandAllNodes()
    box = image.extent()
    user.move_to(*user.on_map(box.xMinimum() + 0.35 * box.width(), box.yMaximum() - 0.05 * box.height()))
    user.screenshot(PICTURES / "qgis.png")

    user.click(page.map_button)
    user.click_tab("Label")
    user.click(user.dock.label.draw_button)
    user.click(user.dock.label.start_button)
    while not box.scaled(0.5).contains(user.dock.label.labeller.views.views[0].canvas.center()):
        user.press("Right")
    user.screenshot(PICTURES / "panel-label.png")


if __name__ == "__main__":
    main()

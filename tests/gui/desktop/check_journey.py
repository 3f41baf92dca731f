"""From only an image to a map and an accuracy report, by mouse and keyboard alone."""

import shutil
from pathlib import Path

import demo
import headless
import numpy as np
import pytest
from desktop_support import add_image, open_panel, shot, values
from osgeo import gdal, ogr
from qgis.PyQt.QtCore import QObject, QUrl, pyqtSlot
from qgis.PyQt.QtGui import QDesktopServices

from covermap import api
from support import legend_of, read

AMAZON = headless.SHARED / "data/amazon_sentinel2"


class Browser(QObject):
    """Stands in for the web browser."""

    def __init__(self):
        super().__init__()
        self.opened = []

    @pyqtSlot(QUrl)
    def show(self, url):
        self.opened.append(url.toLocalFile())


def scene(folder, name):
    """An image and its training polygons: the Amazon's, or the demo's invented ones."""
    if name == "generated":
        return demo.invent_scene(folder)[:2]
    if not AMAZON.exists():
        pytest.skip("the public data set amazon_sentinel2 is not in ../shared/data")
    return [shutil.copyfile(AMAZON / name, folder / name) for name in ("sen2.tif", "training.gpkg")]


def places_by_class(polygons):
    """Four places in each of four classes, where someone who knows the ground would click."""
    places = {}
    source = ogr.Open(str(polygons))
    for feature in source.GetLayer():
        places.setdefault(feature["class"], []).append(feature.geometry().PointOnSurface().GetPoint_2D())
    return {name: found[:4] for name, found in list(places.items())[:4]}


def class_at(class_map, x, y):
    column, row = gdal.ApplyGeoTransform(gdal.InvGeoTransform(gdal.Open(str(class_map)).GetGeoTransform()), x, y)
    return legend_of(class_map)[read(class_map)[int(row), int(column)]]


@pytest.mark.parametrize("scene_name", ["amazon", "generated"])
def test_from_an_image_to_an_accuracy_report(user, tmp_path, scene_name):
    image, polygons = scene(tmp_path, scene_name)
    places = places_by_class(polygons)
    add_image(user, image)

    user.actions = 0
    dock = open_panel(user)
    shot(user, "opened")
    for name in places:
        user.enter(name)
    for key, found in enumerate(places.values(), 1):
        user.move_to(*user.on_map(*found[0]))
        user.press(str(key))
        for place in found:
            user.click(*user.on_map(*place))
    assert user.actions <= 25
    training = dock.train.training_layer()
    assert sorted(values(training)) == sorted([*places] * 4)
    assert [amount.areas for amount in dock.train.state.amounts] == [4] * 4
    assert dock.train.preview.overlay.picture is not None
    shot(user, "trained")

    user.click(dock.train.map_button)
    class_map = dock.label.map_box.layer
    assert class_map is not None, dock.train.notice.text()
    assert sorted(entry.label for entry in class_map.renderer().classes()) == sorted(places)
    assert not training.isModified()
    shot(user, "mapped")

    user.click_tab("Label")
    shot(user, "label-empty")
    user.click(dock.label.sample_size)
    user.press("ctrl+a")
    user.enter("24")
    user.click(dock.label.draw_button)
    shot(user, "label-ready")
    user.click(dock.label.start_button)
    shot(user, "labelling")

    # The answers are model-labelled: by maximum likelihood, from all of the published polygons.
    truth = tmp_path / "truth.tif"
    api.supervised(str(image), training=str(polygons), class_field="class", output=str(truth))
    names = [entry.name for entry in dock.label.answers.table.classes]
    sample = dock.label.sample_box.layer
    given = []
    user.actions = 0
    while dock.label.labeller is not None and len(given) < 30:
        centre = dock.label.labeller.views.views[0].canvas.center()
        name = class_at(truth, centre.x(), centre.y())
        given.append(name if name in names else "Cannot tell")
        user.press(str(names.index(name) + 1) if name in names else "slash")
    assert user.actions == sample.featureCount() == 24
    assert [label for _, label in sorted(zip(values(sample, "point"), values(sample, "reference")))] == given
    assert np.mean(np.array(values(sample, "reference")) == values(sample, "map_name")) > 0.35  # chance is 0.25

    browser = Browser()
    QDesktopServices.setUrlHandler("file", browser, "show")
    user.click(dock.label.report_button)
    QDesktopServices.unsetUrlHandler("file")
    assert len(browser.opened) == 1, dock.label.notice.text()
    assert "Overall accuracy" in Path(browser.opened[0]).read_text(encoding="utf-8")

"""Fixtures and steps for the tests that run inside the QGIS desktop."""

import functools
import os
from pathlib import Path

import pytest
import qgis.utils
from desktop_user import User, wait
from qgis.core import QgsCoordinateReferenceSystem, QgsProject, QgsVectorLayer

from covermap.algorithms.layers.vector_layers import plain
from support import NORTH, PIXEL, WEST, stripes, write_raster

COVERS = ("forest", "water", "urban")  # of the stripes, from left to right


@functools.cache
def the_user():
    return User()


@pytest.fixture
def user(request):
    """A user in an empty project. No test may leave a Python error behind."""
    user = the_user()
    yield user
    shot(user, f"end-{request.node.name}")
    for layer in QgsProject.instance().mapLayers().values():
        if isinstance(layer, QgsVectorLayer):
            layer.rollBack()
    user.menu.remove()
    user.iface.newProject(False)
    qgis.utils.plugins["covermap"].menu = type(user.menu)(user.iface)
    user.settle()
    errors, user.errors[:] = user.errors[:], []
    assert not errors, "\n".join(errors)


def shot(user, name):
    """A screenshot, if SCREENSHOTS names a folder for them."""
    if folder := os.environ.get("SCREENSHOTS"):
        user.screenshot(Path(folder) / f"{name}.png")


def add_image(user, path):
    layer = user.iface.addRasterLayer(str(path), Path(path).stem)
    wait(lambda: user.canvas.layers() and QgsProject.instance().crs().isValid(), "the image to show")
    return layer


def open_panel(user):
    """By the toolbar button, with all of the project in view."""
    user.click(user.menu.button)
    user.canvas.zoomToFullExtent()
    return user.dock


def striped_image(user, folder):
    return add_image(user, write_raster(folder / "stripes.tif", stripes()[0]))


def at(user, row, column):
    """A pixel of a test image, for `click` and `move_to`."""
    return user.on_map(
        WEST + (column + 0.5) * PIXEL, NORTH - (row + 0.5) * PIXEL, QgsCoordinateReferenceSystem("EPSG:32633")
    )


def train_stripes(user, folder):
    """The Train tab, with one area in each stripe."""
    striped_image(user, folder)
    page = open_panel(user).train
    for name in COVERS:
        user.enter(name)
    for index in range(3):
        user.move_to(*at(user, 7, 10 + 20 * index))
        user.press(str(index + 1))
        user.click(*at(user, 7, 10 + 20 * index))
    return page


def values(layer, field="class"):
    return [plain(feature[field]) for feature in layer.getFeatures()]


def colour_on_screen(user, row, column):
    """What the map canvas shows at a pixel of a test image."""
    widget, point = at(user, row, column)
    return widget.grab().toImage().pixelColor(point).name()

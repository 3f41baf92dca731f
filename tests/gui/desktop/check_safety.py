"""Pulling things from under the panel while it works. The fixture fails a test on any Python error."""

import sys
import threading

import pytest
import qgis.utils
from desktop_support import at, open_panel, train_stripes, values
from desktop_user import wait
from qgis.core import QgsApplication, QgsProject
from qgis.PyQt.QtWidgets import QDockWidget


def hold_a_preview(user, page):
    """Start a preview that is certain to be under way for the next second, however fast the machine."""
    started = threading.Event()
    colouring = page.state.colouring

    def predict(pixels):
        started.set()
        threading.Event().wait(1)
        return colouring.predict(pixels)

    page.preview.set_colouring(type(colouring)(predict, colouring.colours))
    assert started.wait(200)


def panel_threads():
    return [thread for thread in threading.enumerate() if thread.name.startswith("covermap-panel")]


@pytest.mark.parametrize("what", ["image", "training", "project"])
def test_removing_a_layer_or_closing_the_project_mid_preview(user, tmp_path, what):
    page = train_stripes(user, tmp_path)
    user.click(page.save_button)
    page.training_layer().commitChanges()
    hold_a_preview(user, page)
    if what == "project":
        user.iface.newProject(False)
    else:
        QgsProject.instance().removeMapLayer((page.image_box if what == "image" else page.layer_box).layer)
    user.settle()
    assert page.preview.overlay.picture is None and not page.map_button.isEnabled()
    user.click(page.click_button)
    user.click(user.canvas.viewport())
    assert page.notice.is_warning


def test_closing_the_project_mid_run_adds_nothing_to_the_next(user, tmp_path):
    page = train_stripes(user, tmp_path)
    page.map_button.click()
    assert page.runner.is_busy
    page.training_layer().commitChanges()
    user.iface.newProject(False)
    user.settle()
    assert not QgsProject.instance().mapLayers() and not page.runner.isVisible()


def test_closing_the_panel_gives_the_map_back(user, tmp_path):
    page = train_stripes(user, tmp_path)
    user.dock.close()
    user.click(*at(user, 23, 10))
    assert len(values(page.training_layer())) == 3 and not page.preview.overlay.isVisible()
    open_panel(user)
    user.settle()
    assert page.preview.overlay.picture is not None


def test_unloading_mid_preview_and_mid_run_leaves_nothing_behind(user, tmp_path):
    items = len(user.canvas.scene().items())
    page = train_stripes(user, tmp_path)
    layer = page.training_layer()
    page.map_button.click()
    hold_a_preview(user, page)
    assert qgis.utils.unloadPlugin("covermap")
    assert not panel_threads() and not user.window.findChild(QDockWidget, "CovermapPanel")
    assert len(user.canvas.scene().items()) == items
    assert "Covermap" not in [action.text() for action in user.iface.rasterMenu().actions()]
    wait(lambda: not QgsApplication.taskManager().countActiveTasks())
    user.canvas.zoomIn()
    layer.deleteFeature(next(layer.getFeatures()).id())
    user.click(*at(user, 15, 30))
    user.press("1")

    assert qgis.utils.loadPlugin("covermap") and qgis.utils.startPlugin("covermap")
    assert "covermap.gui.dock" not in sys.modules  # until the panel is opened
    page = open_panel(user).train
    user.settle()
    assert page.training_layer() is layer and sum(amount.areas for amount in page.state.amounts) == 2

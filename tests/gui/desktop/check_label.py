"""The Label tab."""

import shutil

import processing
import pytest
from desktop_support import add_image, open_panel, shot, striped_image, values
from desktop_user import wait
from qgis.core import QgsProject, QgsVectorLayer
from qgis.PyQt.QtCore import QEvent, Qt
from qgis.PyQt.QtGui import QKeyEvent
from qgis.PyQt.QtWidgets import QApplication

from support import read_layer, stripes, write_map, write_raster


def start_labelling(user, folder, output="sample.gpkg"):
    """The Label tab, on the first of six points."""
    striped_image(user, folder)
    write_map(folder / "map.tif", stripes()[1], {1: "forest", 2: "water", 3: "urban"})
    class_map = add_image(user, folder / "map.tif")
    destination = str(folder / output) if output else "TEMPORARY_OUTPUT"
    processing.runAndLoadResults("covermap:sample", {"INPUT": class_map.id(), "SIZE": 6, "OUTPUT": destination})
    page = open_panel(user).label
    user.click_tab("Label")
    user.click(page.start_button)
    assert page.labeller is not None, page.notice.text()
    return page


def on_disk(folder, name, *fields):
    """What a crash would leave: the rows of a copy of the files as they are now, in the order of the points."""
    copy = folder / "after-crash"
    shutil.rmtree(copy, ignore_errors=True)
    copy.mkdir()
    for path in folder.glob(f"{name.split('.')[0]}.*"):
        shutil.copy(path, copy)
    rows = sorted(read_layer(copy / name), key=lambda row: row["point"])
    return [row[fields[0]] if len(fields) == 1 else tuple(row[field] for field in fields) for row in rows]


@pytest.mark.parametrize("name", ["sample.gpkg", "sample.shp"])
def test_every_key_is_on_disk_at_once(user, tmp_path, name):
    page = start_labelling(user, tmp_path, name)
    user.press("1")
    user.press("minus")
    user.press("Return")
    user.enter("haze 2")
    user.press("2")
    user.press("Right")
    user.press("slash")
    user.click(page.answers.name_box)
    user.enter("swamp")
    user.press("4")
    assert on_disk(tmp_path, name, "reference", "confidence", "comment") == [
        ("forest", "High", None),
        ("water", "Medium", "haze 2"),
        (None, None, None),
        ("Cannot tell", None, None),
        ("swamp", "High", None),
        (None, None, None),
    ]
    assert page.answers.progress.text() == "4 of 6 labelled"
    QApplication.sendEvent(
        page, QKeyEvent(QEvent.Type.KeyPress, Qt.Key.Key_1, Qt.KeyboardModifier.NoModifier, "1", True)
    )
    assert page.answers.progress.text() == "4 of 6 labelled"  # a key that is held down labels nothing more
    user.press("Left")
    assert page.notice.text() == "Point 5. You said 'swamp'."
    shot(user, "label-back")
    user.press("3")
    user.press("3")
    assert page.notice.text().startswith("Point 3.")  # the skipped one
    user.press("1")
    assert page.labeller is None
    assert on_disk(tmp_path, name, "reference") == ["forest", "water", "forest", "Cannot tell", "urban", "urban"]


def test_the_views_are_on_the_pixel_move_together_and_never_show_the_map(user, tmp_path):
    add_image(user, write_raster(tmp_path / "earlier.tif", stripes(seed=1)[0]))
    page = start_labelling(user, tmp_path)
    views = page.labeller.views
    first, second, third = views.views
    assert views.geometry() == user.canvas.rect() and not third.isVisible()
    assert [view.canvas.layers()[0].name() for view in (first, second)] == ["stripes", "earlier"]
    assert page.map_box.layer not in page.view_boxes[0].candidates() and not page.report_button.isVisible()
    point = next(page.sample_box.layer.getFeatures('"point" = 1')).geometry().asPoint()
    assert first.canvas.center().distance(point) < 0.01
    outline = second.outline.asGeometry()
    assert outline.area() == pytest.approx(100) and outline.centroid().asPoint().distance(point) < 0.01

    page.view_boxes[2].choose(page.view_boxes[0].layer)
    shot(user, "three-views")
    user.settle()
    before = first.canvas.mapSettings().extent().width()
    second.canvas.zoomByFactor(2)
    user.click(first.canvas.viewport())
    user.press("2")
    widths = [view.canvas.mapSettings().extent().width() for view in views.views]
    assert widths[0] > before and widths == pytest.approx([widths[0], widths[0], 5 * widths[0]])
    assert page.answers.progress.value() == 1
    user.press("Escape")
    assert page.labeller is None


def test_work_resumes_and_a_second_interpreter_starts_unseen(user, tmp_path):
    page = start_labelling(user, tmp_path, output="")  # a temporary layer, which the panel moves to a file
    user.press("1")
    user.press("2")
    assert on_disk(tmp_path, "map_sample.gpkg", "reference")[:3] == ["forest", "water", None]
    QgsProject.instance().write(str(tmp_path / "project.qgz"))
    user.iface.newProject(False)
    assert page.labeller is None
    user.iface.addProject(str(tmp_path / "project.qgz"))
    user.click(page.start_button)
    assert page.notice.text().startswith("Point 3.")
    user.click(page.start_button)

    page.interpreter.setCurrentText("Second")
    user.click(page.start_button)
    assert page.notice.text().startswith("Point 1. Press") and not page.answers.table.selectedItems()
    user.press("3")
    assert on_disk(tmp_path, "map_sample.gpkg", "reference", "reference2")[:2] == [("forest", "urban"), ("water", None)]


def test_a_label_that_cannot_be_saved_does_not_advance(user, tmp_path):
    page = start_labelling(user, tmp_path)
    layer = page.sample_box.layer
    layer.startEditing()
    user.press("1")
    assert page.notice.is_warning and page.labeller.labelling.position == 0
    layer.rollBack()
    user.press("1")
    assert values(QgsVectorLayer(layer.source()), "reference").count("forest") == 1


@pytest.mark.parametrize("name", ["stripes", "map", "sample"])
def test_removing_a_layer_while_labelling_does_no_harm(user, tmp_path, name):
    page = start_labelling(user, tmp_path)
    layer = {"stripes": page.view_boxes[0], "map": page.map_box, "sample": page.sample_box}[name].layer
    user.press("1", settle=False)
    QgsProject.instance().removeMapLayer(layer)
    user.settle()
    assert page.labeller is None
    wait(lambda: not user.canvas.findChildren(type(user.canvas)), "the views to go")
    assert on_disk(tmp_path, "sample.gpkg", "reference")[0] == "forest"

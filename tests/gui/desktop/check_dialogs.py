"""The toolbox's dialogs, which run an algorithm on another thread than the one that prepared it."""

import processing
import pytest
from desktop_support import add_image
from desktop_user import wait
from qgis.core import QgsProject

from support import stripes, write_map


@pytest.mark.parametrize(
    ("algorithm", "file_name"), [("cleanup", ""), ("cleanup", "clean.tif"), ("sample", ""), ("sample", "points.gpkg")]
)
def test_a_dialog_loads_its_output_once_and_styled(user, tmp_path, algorithm, file_name):
    write_map(tmp_path / "map.tif", stripes()[1], {1: "forest", 2: "water", 3: "urban"})
    class_map = add_image(user, tmp_path / "map.tif")
    output = str(tmp_path / file_name) if file_name else "TEMPORARY_OUTPUT"
    dialog = processing.createAlgorithmDialog(f"covermap:{algorithm}", {"INPUT": class_map.id(), "OUTPUT": output})
    dialog.runButton().click()
    wait(lambda: QgsProject.instance().count() > 1, "the output to load")
    user.settle()
    (loaded,) = [layer for layer in QgsProject.instance().mapLayers().values() if layer is not class_map]
    if algorithm == "cleanup":
        assert [entry.label for entry in loaded.renderer().classes()] == ["forest", "water", "urban"]
    else:
        assert loaded.fields().field("reference").editorWidgetSetup().type() == "ValueMap"

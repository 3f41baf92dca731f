"""A newcomer's first hour in the QGIS desktop, with a screenshot at each step. `make tour` runs it inside QGIS.

It installs the zip, follows the tutorial on the demo's scene, opens every dialog, cancels a long run, edits a model,
reopens the project, and disables and enables the plugin. `panel_pictures` does the same for the panel.
"""

from __future__ import annotations

import time
from pathlib import Path
from typing import Any, Callable

import demo
import numpy as np
import processing
import qgis.utils
from osgeo import gdal
from qgis.core import QgsApplication, QgsProject, QgsRasterLayer
from qgis.gui import QgsAttributeDialog
from qgis.PyQt.QtWidgets import QApplication, QDockWidget, QTabWidget

ROOT = Path(__file__).resolve().parents[1]
FOLDER = ROOT / "demo" / "tour"
iface, project, registry = qgis.utils.iface, QgsProject.instance(), QgsApplication.processingRegistry()


def expect(holds: object, what: str) -> None:
    if not holds:
        raise RuntimeError(f"Not so: {what}")
    print(f"ok: {what}", flush=True)


def wait(until: Callable[[], object] | None = None, seconds: float = 1) -> None:
    end = time.monotonic() + (120 if until else seconds)
    while time.monotonic() < end and not (until and until()):
        QApplication.processEvents()
        time.sleep(0.01)


def picture(widget: Any, name: str, seconds: float = 1) -> None:
    wait(seconds=seconds)
    widget.grab().save(str(FOLDER / f"{name}.png"))


def open_dialog(algorithm: str, **parameters: Any) -> Any:
    dialog = processing.createAlgorithmDialog(f"covermap:{algorithm}", parameters)
    dialog.resize(900, 760)
    dialog.show()
    return dialog


def run_dialog(algorithm: str, **parameters: Any) -> dict[str, Any]:
    dialog = open_dialog(algorithm, **parameters)
    picture(dialog, f"run-{algorithm}")
    dialog.runButton().click()
    wait(dialog.wasExecuted)
    results = dialog.results()
    expect(results, f"{algorithm} runs from its dialog")
    picture(dialog, f"log-{algorithm}")
    dialog.close()
    return results


def layer_in(file_name: str) -> Any:
    return next(layer for layer in project.mapLayers().values() if file_name in layer.source())


def legend(layer: Any) -> list[str]:
    return [entry.label for entry in layer.renderer().classes()]


def tutorial() -> None:
    image = iface.addRasterLayer(str(ROOT / "demo/image.tif"), "image")
    training = iface.addVectorLayer(str(ROOT / "demo/training.gpkg"), "training", "ogr")
    output = str(FOLDER / "map.tif")
    run_dialog("supervised", INPUT=image.id(), TRAINING=training.id(), CLASS_FIELD="class", OUTPUT=output)
    class_map = layer_in("map.tif")
    expect(legend(class_map) == sorted(demo.COVERS), "the legend has one named row a class")
    iface.mapCanvas().zoomToFullExtent()
    iface.messageBar().clearWidgets()
    picture(iface.mainWindow(), "map", 2)

    run_dialog("sample", INPUT=class_map.id(), TRAINING=training.id(), OUTPUT=str(FOLDER / "sample.gpkg"))
    points = layer_in("sample.gpkg")
    points.startEditing()
    feature = next(points.getFeatures())
    form = QgsAttributeDialog(points, feature, False)
    form.resize(430, 190)
    form.show()
    picture(form, "form")
    form.close()
    points.rollBack()
    demo.label_from_truth(points.source(), demo.invent_land(np.random.default_rng(demo.SEED)))
    points.reload()
    found = run_dialog("assess", INPUT=class_map.id(), REFERENCE=points.id())
    expect(found["OVERALL_ACCURACY"] > 0.9, "the labelled sample assesses the map")


def cancel_a_long_run() -> None:
    gdal.Translate(str(FOLDER / "huge.vrt"), str(ROOT / "demo/image.tif"), width=30_000, height=30_000)
    huge = project.addMapLayer(QgsRasterLayer(str(FOLDER / "huge.vrt"), "huge"), False)
    dialog = open_dialog("kmeans", INPUT=huge.id(), OUTPUT=str(FOLDER / "cancelled.tif"))
    dialog.runButton().click()
    wait(seconds=3)
    start = time.monotonic()
    dialog.cancelButton().click()
    wait(dialog.runButton().isEnabled)
    seconds = time.monotonic() - start
    expect(seconds < 1, f"a long run stops within a second of Cancel ({seconds:.2f} s)")
    expect(not [*FOLDER.glob("cancelled*"), *FOLDER.glob("covermap-partial-*")], "it leaves no file")
    dialog.findChild(QTabWidget).setCurrentIndex(1)
    picture(dialog, "cancelled")
    dialog.close()
    project.removeMapLayer(huge)


def edit_a_model() -> None:
    from processing.gui.ProviderActions import ProviderContextMenuActions

    action = ProviderContextMenuActions.actions[-1]
    action.setData(registry.algorithmById("covermap:ISODATA to Anderson map and sample"), None)
    expect(action.isEnabled(), f"a ready-made model offers '{action.name}'")
    action.execute()
    designer = next(each for each in QApplication.topLevelWidgets() if type(each).__name__ == "ModelerDialog")
    designer.resize(1350, 850)
    picture(designer, "model", 2)
    designer.close()


def tour() -> None:
    import pyplugin_installer

    iface.mainWindow().resize(1280, 760)
    pyplugin_installer.instance().installFromZipFile(str(max((ROOT / "dist").glob("covermap-*.zip"))))
    expect(registry.providerById("covermap"), "the zip installs")
    for dock in iface.mainWindow().findChildren(QDockWidget):
        dock.setVisible(dock.objectName() in ("Layers", "ProcessingToolbox"))
    tree = qgis.utils.plugins["processing"].toolbox.algorithmTree
    tree.setFilterString("covermap")
    tutorial()
    tree.setFilterString("")
    for algorithm in registry.providerById("covermap").algorithms():
        dialog = open_dialog(algorithm.name())
        picture(dialog, f"dialog-{algorithm.name().replace(' ', '-').lower()}", 0.3)
        dialog.close()
    cancel_a_long_run()
    edit_a_model()
    project.write(str(FOLDER / "project.qgz"))
    project.clear()
    project.read(str(FOLDER / "project.qgz"))
    class_map = layer_in("map.tif")
    expect(len(legend(class_map)) == 6, "the reopened project keeps the legend")
    picture(iface.mainWindow(), "reopened", 2)
    expect(qgis.utils.unloadPlugin("covermap") and not registry.providerById("covermap"), "the plugin is disabled")
    expect(qgis.utils.loadPlugin("covermap") and qgis.utils.startPlugin("covermap"), "and enabled again")
    run_dialog("areas", INPUT=class_map.id())


if __name__ == "__main__":
    tour()

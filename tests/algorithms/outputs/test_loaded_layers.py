"""How outputs are named and shown, and what happens to a loaded layer whose file is replaced."""

import threading

import numpy as np
import processing
import pytest
from osgeo import gdal
from qgis.core import (
    QgsApplication,
    QgsLayerTreeModel,
    QgsLayoutItemLegend,
    QgsPrintLayout,
    QgsProject,
    QgsRasterLayer,
)
from qgis.PyQt.QtGui import QColor

from covermap import api
from covermap.algorithms.layers.loaded_outputs import reload_layers
from covermap.algorithms.layers.styling import style_raster
from qgis_support import TEMPORARY, records, run, stripe_fields
from support import box, stripes, write_layer, write_map, write_raster


@pytest.fixture
def image(tmp_path):
    return write_raster(tmp_path / "scene.tif", stripes()[0])


def trained(image, *names):
    return {"INPUT": image, "TRAINING": stripe_fields(names, "class:string"), "CLASS_FIELD": "class"}


def loaded(algorithm, **parameters):
    before = set(QgsProject.instance().mapLayers())
    processing.runAndLoadResults(f"covermap:{algorithm}", {"OUTPUT": TEMPORARY, **parameters})
    return [layer for key, layer in QgsProject.instance().mapLayers().items() if key not in before]


def labels(layer):
    return [entry.label for entry in layer.renderer().classes()]


def first_pixel(layer):
    return layer.dataProvider().block(1, layer.extent(), 60, 30).value(0, 0)


def test_overwriting_a_loaded_map_reloads_it(image, tmp_path):
    path = run("supervised", **trained(image, "a", "b"), OUTPUT=tmp_path / "map.tif")["OUTPUT"]
    layer = QgsProject.instance().addMapLayer(QgsRasterLayer(path, "first"))
    layer.dataProvider().bandStatistics(1)
    assert first_pixel(layer) == 1
    run("supervised", **trained(image, "z", "y", "x"), OUTPUT=path)
    assert (layer.name(), labels(layer), first_pixel(layer)) == ("first", ["x", "y", "z"], 3)
    assert layer.crs().authid() == "EPSG:32633" and layer.width() == 60
    classes = layer.renderer().classes()
    classes[0].color = QColor("#123456")
    layer.setRenderer(type(layer.renderer())(layer.dataProvider(), 1, classes))
    run("supervised", **trained(image, "x", "y", "z"), OUTPUT=path)
    assert (layer.renderer().classes()[0].color.name(), first_pixel(layer)) == ("#123456", 1)
    run("pca", INPUT=image, OUTPUT=path)
    assert layer.renderer().type() != "paletted"
    run("supervised", **trained(image, "p", "q"), OUTPUT=path)
    QgsProject.instance().removeAllMapLayers()
    assert gdal.Info(path, format="json")["bands"][0]["categories"] == ["", "p", "q"]


def test_a_layer_styled_for_an_earlier_map_does_not_name_the_new_one(image, tmp_path):
    path = run("supervised", **trained(image, "a", "b"), OUTPUT=tmp_path / "map.tif")["OUTPUT"]
    layer = QgsProject.instance().addMapLayer(QgsRasterLayer(path, "first"))
    areas = write_layer(tmp_path / "t.gpkg", [(box(10, 5, 9, 9), "x"), (box(10, 25, 9, 9), "y")], {"class": str})
    api.supervised(image, training=areas, output=path)
    assert [row["name"] for row in records(run("areas", INPUT=layer)["OUTPUT"])] == ["x", "y"]
    worker = threading.Thread(target=reload_layers, args=(path, QgsProject.instance()))  # as a model's step asks
    worker.start()
    worker.join()
    assert labels(layer) == ["a", "b"]
    QgsApplication.processEvents()
    assert labels(layer) == ["x", "y"]


def test_outputs_are_named_after_their_file_or_input(image, tmp_path):
    made = loaded("supervised", **trained(image, "a", "b"), CONFIDENCE=str(tmp_path / "sure.tif"))
    by_name = {layer.name(): layer for layer in made}
    assert sorted(by_name) == ["Class map (scene)", "sure"]
    class_map = by_name["Class map (scene)"]
    assert [layer.name()[-7:] for layer in loaded("areas", INPUT=class_map)] == ["(scene)"]
    table = f"ogr:dbname='{tmp_path / 'work.gpkg'}' table=\"points\" (geom)"
    assert [layer.name() for layer in loaded("sample", INPUT=class_map, OUTPUT=table)] == ["points"]


def rows_in_a_layout(layer):
    layout = QgsPrintLayout(QgsProject.instance())
    legend = QgsLayoutItemLegend(layout)
    layout.addLayoutItem(legend)
    legend.setAutoUpdateModel(False)
    model = legend.model()
    return [node.data(0) for node in model.layerLegendNodes(model.rootGroup().findLayer(layer.id()))]


def test_a_legend_has_no_row_for_the_band(image, tmp_path):
    (layer,) = loaded("supervised", **trained(image, "a", "b"))
    assert rows_in_a_layout(layer) == ["a", "b"]
    reopened = QgsRasterLayer(write_map(tmp_path / "m.tif", [[1, 2, 3]], {1: "x", 2: "y", 3: "z"}), "m")
    panel = QgsLayerTreeModel(QgsProject.instance().layerTreeRoot())
    QgsProject.instance().addMapLayer(reopened)
    assert rows_in_a_layout(reopened) == ["x", "y", "z"]
    assert len(panel.layerLegendNodes(panel.rootGroup().findLayer(reopened.id()))) == 3
    reopened.setRenderer(layer.renderer().clone())
    assert rows_in_a_layout(reopened) == ["a", "b"]
    project = QgsProject.instance()
    project.write(str(tmp_path / "work.qgs"))
    project.read(str(tmp_path / "work.qgs"))
    (saved,) = project.mapLayersByName("m")
    style_raster(saved)
    assert rows_in_a_layout(saved) == ["x", "y", "z"]
    project.clear()


@pytest.mark.parametrize(
    ("roles", "shown"),
    [("blue green red nir", [3, 2, 1]), ("green red nir swir1", [3, 2, 1]), ("nir red swir1 x", [3, 1, 2])],
)
def test_an_image_with_roles_is_a_stretched_composite(tmp_path, roles, shown):
    values = np.random.default_rng(0).uniform(0, 0.3, (4, 40, 40)).astype(np.float32)
    values[:, 0, 0] = 1.5  # a cloud
    dataset = gdal.Open(write_raster(tmp_path / "i.tif", values), gdal.GA_Update)
    for number, role in enumerate(roles.split(), 1):
        dataset.GetRasterBand(number).SetMetadataItem("ROLE", role)
    del dataset
    layer = QgsRasterLayer(str(tmp_path / "i.tif"))
    style_raster(layer)
    renderer = layer.renderer()
    assert [renderer.redBand(), renderer.greenBand(), renderer.blueBand()] == shown
    assert renderer.redContrastEnhancement().maximumValue() == pytest.approx(0.294, abs=0.01)

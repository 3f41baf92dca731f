"""From downloads to a map, in QGIS."""

import shutil

import headless
import numpy as np
import processing
import pytest
from product_support import TRUTH, landsat, reflectance, safe
from qgis.core import QgsApplication, QgsProject

from qgis_support import TEMPORARY, Log, refusal, run, stripe_fields
from support import band_names, read


@pytest.mark.parametrize("name", ["scene.tif", "scene.vrt"])
def test_a_zip_loads_as_a_colour_composite_and_can_be_imported_again(name, tmp_path):
    folder = safe(tmp_path)
    archive = shutil.make_archive(str(tmp_path / "download"), "zip", tmp_path, folder.name)
    log = Log()
    run("importscene", log, INPUT=archive, OUTPUT=tmp_path / name)
    assert "% of the observed pixels are clear, by SCL" in log.text
    path = processing.runAndLoadResults("covermap:importscene", {"INPUT": str(folder), "OUTPUT": str(tmp_path / name)})
    (layer,) = [each for each in QgsProject.instance().mapLayers().values() if each.source() == path["OUTPUT"]]
    renderer = layer.renderer()
    shown = [band_names(layer.source())[band - 1] for band in renderer.usesBands()]
    QgsProject.instance().removeMapLayer(layer)
    assert shown in (["red", "green", "blue"], ["nir", "red", "green"], ["swir1", "nir", "red"])


def test_bands_are_ticked_and_a_missing_one_is_named(tmp_path):
    folder = landsat(tmp_path)
    path = run("importscene", INPUT=folder, BANDS=[3, 7])["OUTPUT"]
    assert band_names(path) == ["red", "nir"]
    np.testing.assert_allclose(read(path), reflectance()[2:4], atol=2e-5)
    assert "B1 (coastal)" in refusal("importscene", INPUT=folder, BANDS=[0])


def test_the_model_from_products_to_a_map(tmp_path):
    products = [
        landsat(tmp_path, "LC08", "20230601", cloud=np.s_[:15]),
        landsat(tmp_path, "LC09", "20230609", cloud=np.s_[15:], seed=1),
    ]
    archives = [shutil.make_archive(str(folder), "tar", folder) for folder in products]
    model = QgsApplication.processingRegistry().createAlgorithmById("covermap:Products to composite to map")
    assert model.canExecute()[0] and model.validate()[0]
    paths = {"Composite": TEMPORARY, "Class map": tmp_path / "map.tif", "Report": TEMPORARY}
    inputs = {"PRODUCTS": archives, "TRAINING": stripe_fields(), "CLASS_FIELD": "class"}
    processing.run(model, inputs | headless.model_outputs(model, paths))
    assert np.array_equal(read(tmp_path / "map.tif"), TRUTH)

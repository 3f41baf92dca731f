"""Masks, gaps, scaling and stored records, through the toolbox."""

import shutil

import headless
import numpy as np
import pytest
from qgis.core import QgsPalettedRasterRenderer, QgsRasterLayer
from qgis.PyQt.QtGui import QColor
from striped_scene import TRUTH, band_files, covers, expected, scene, training

from covermap.rasters.image import Image
from qgis_support import refusal, run
from support import read, write_raster

TOP = np.indices(TRUTH.shape)[0] < 6
LANDSAT = "LC08_L2SP_190035_20230601_20230607_02_T1_"


def areas(folder):
    return {"TRAINING": training(folder)["training"], "CLASS_FIELD": "class"}


def stored(folder, name):
    return shutil.copy(headless.ROOT / "tests" / "stored" / name, folder)


@pytest.mark.parametrize(
    "setting", [{"EXCLUDE_VALUES": "8-9"}, {"EXCLUDE_BITS": "3"}, {"EXCLUDE_THRESHOLD": 8}, {"EXCLUDE_VALUES": 9}]
)
def test_a_masks_settings(tmp_path, setting):
    masks = QgsRasterLayer(write_raster(tmp_path / "m.tif", np.array([~TOP, np.where(TOP, 9, 4)], "u1")), "masks")
    image = write_raster(tmp_path / "i.tif", scene())
    made = run("supervised", INPUT=image, **areas(tmp_path), EXCLUDE=masks, EXCLUDE_BAND=2, **setting)
    assert np.array_equal(read(made["OUTPUT"]), expected(TOP))


def test_a_quality_layer_is_known_by_its_name_in_the_project(tmp_path):
    scl = QgsRasterLayer(write_raster(tmp_path / "OUTPUT.tif", np.where(TOP, 9, 4).astype("u1")), "SCL")
    made = run("supervised", INPUT=write_raster(tmp_path / "i.tif", scene()), **areas(tmp_path), EXCLUDE=scl)
    assert np.array_equal(read(made["OUTPUT"]), expected(TOP))


def test_a_layer_styled_with_class_names_is_no_image(tmp_path):
    layer = QgsRasterLayer(write_raster(tmp_path / "cover.tif", TRUTH))
    classes = [QgsPalettedRasterRenderer.Class(code, QColor("red"), name) for code, name in enumerate("abc", 1)]
    layer.setRenderer(QgsPalettedRasterRenderer(layer.dataProvider(), 1, classes))
    assert "is a class map" in refusal("kmeans", INPUT=layer)


def test_a_date_that_covers_little_is_refused_unless_allowed(tmp_path):
    values = scene(8)
    values[4:, 24:] = 0
    image = write_raster(tmp_path / "i.tif", values)
    assert "'Fill gaps' (fillgaps)" in refusal("supervised", INPUT=image, **areas(tmp_path))
    made = run("supervised", INPUT=image, **areas(tmp_path), ALLOW_GAPS=True)
    assert np.array_equal(read(made["OUTPUT"]), expected(np.s_[24:]))


def test_signatures_that_release_1_made_from_a_stack_with_its_quality_band(tmp_path):
    values = [*covers((8400, 9000, 8000), (8300, 20000, 12000), (12000, 15000, 17000)), np.full((60, 60), 21824, "u2")]
    files = band_files(tmp_path, values, [LANDSAT + band for band in ("SR_B4", "SR_B5", "SR_B6", "QA_PIXEL")], nodata=0)
    for order in (files, files[::-1]):
        stack = run("stack", INPUTS=order)["OUTPUT"]
        made = run("classify", INPUT=stack, SIGNATURES=stored(tmp_path, "signatures-1-stack.json"))
        assert np.array_equal(read(made["OUTPUT"]), TRUTH)


def test_a_stored_stack_and_its_components(tmp_path):
    stack = stored(tmp_path, "stack-1.tif")
    image = Image.open(stack)
    assert image.read(image.grid.window).valid.all(axis=1).tolist() == [False] + [True] * 5
    red, nir = read(stack)[:2, 1:] * 2.75e-5 - 0.2
    ndvi = read(run("indices", INPUT=stack, INDICES=[0])["OUTPUT"])[-1, 1:]
    np.testing.assert_allclose(ndvi, (nir - red) / (nir + red), atol=1e-6)
    components = stored(tmp_path, "components-1.tif")
    np.testing.assert_allclose(read(run("pca", INPUT=stack, LIKE=components)["OUTPUT"]), read(components), atol=1e-2)

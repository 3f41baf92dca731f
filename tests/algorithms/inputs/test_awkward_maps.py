"""Class maps and samples that have been through other programs, and outputs that would do harm."""

import numpy as np
import pytest
from osgeo import gdal
from qgis.core import QgsPalettedRasterRenderer, QgsRasterLayer
from qgis.PyQt.QtGui import QColor

from qgis_support import memory_layer, records, refusal, run, stripe_fields
from support import TRANSFORM, point, read, stripes, write_map, write_raster

IMAGE, TRUTH = stripes()
NAMES = {1: "a", 2: "b", 3: "c"}


@pytest.fixture
def class_map(tmp_path):
    return write_map(tmp_path / "map.tif", TRUTH, NAMES)


def pixels_by_name(layer):
    return {row["name"]: row["pixels"] for row in records(run("areas", INPUT=layer)["OUTPUT"])}


def test_signed_bytes_keep_their_negative_nodata(tmp_path):
    codes, path = TRUTH.astype(np.int8), tmp_path / "corine.tif"
    codes[:5] = -128
    kind, options = (gdal.GDT_Int8, []) if hasattr(gdal, "GDT_Int8") else (gdal.GDT_Byte, ["PIXELTYPE=SIGNEDBYTE"])
    dataset = gdal.GetDriverByName("GTiff").Create(str(path), 60, 30, 1, kind, options)
    dataset.SetGeoTransform(TRANSFORM)
    dataset.WriteRaster(0, 0, 60, 30, codes.tobytes())
    dataset.GetRasterBand(1).SetNoDataValue(-128)
    del dataset
    assert pixels_by_name(path) == {"1": 500, "2": 500, "3": 500}


@pytest.mark.parametrize("declared", [0, "none"])
def test_our_nodata_is_no_class_after_another_tool_declares_its_own(tmp_path, declared):
    ours = write_map(tmp_path / "ours.tif", np.where(TRUTH == 3, 255, TRUTH), NAMES)
    gdal.Translate(str(tmp_path / "clip.tif"), ours, noData=declared)
    assert pixels_by_name(tmp_path / "clip.tif") == {"a": 600, "b": 600, "c": 0}


def test_a_code_written_for_a_locale_is_not_a_name(tmp_path):
    layer = QgsRasterLayer(write_raster(tmp_path / "map.tif", np.array([[1, 2, 1200, 1300]], np.uint16)))
    labels = {1: "10", 2: "2,0000", 1200: "1,200", 1300: "1 300"}
    classes = [QgsPalettedRasterRenderer.Class(code, QColor("red"), label) for code, label in labels.items()]
    layer.setRenderer(QgsPalettedRasterRenderer(layer.dataProvider(), 1, classes))
    assert list(pixels_by_name(layer)) == ["10", "2", "1200", "1300"]


def test_a_control_character_in_a_name_leaves_the_style_readable(tmp_path):
    layer = QgsRasterLayer(write_map(tmp_path / "map.tif", TRUTH, {**NAMES, 1: "wet\x0bland"}))
    assert [entry.label for entry in layer.renderer().classes()] == ["wet land", "b", "c"]


@pytest.mark.parametrize("depth", ["bands.vrt", "outer.vrt"])
def test_an_output_never_replaces_a_file_behind_a_vrt(tmp_path, class_map, depth):
    image = write_raster(tmp_path / "image.tif", IMAGE)
    bands = run("stack", INPUTS=[image, class_map], OUTPUT=tmp_path / "bands.vrt")["OUTPUT"]
    run("stack", INPUTS=[bands], OUTPUT=tmp_path / "outer.vrt")
    assert "also an input" in refusal("kmeans", INPUT=tmp_path / depth, OUTPUT=image)
    assert (read(image) == IMAGE).all()


@pytest.mark.parametrize("ending", ["", "|layername=points"])
def test_an_output_table_never_replaces_an_input_in_its_geopackage(tmp_path, class_map, ending):
    path = run("sample", INPUT=class_map, SIZE=30, OUTPUT=tmp_path / "points.gpkg")["OUTPUT"]
    again = {"INPUT": class_map, "SIZE": 9, "TRAINING": path + ending}
    assert "also an input" in refusal("sample", **again, OUTPUT=f"ogr:dbname='{path}' table=\"Points\" (geom)")
    run("sample", **again, OUTPUT=f"ogr:dbname='{path}' table=\"more\" (geom)")
    assert [len(records(f"{path}|layername={name}")) for name in ("points", "more")] == [30, 9]


def test_formats_that_cannot_hold_an_output_are_named_as_the_cause(tmp_path, class_map):
    assert "in that format" in refusal("areas", INPUT=class_map, OUTPUT=tmp_path / "areas.unknown")


def test_a_mask_or_strata_off_the_input_are_refused(tmp_path, class_map):
    ones = np.ones((2, 2), np.uint8)
    away = write_raster(tmp_path / "away.tif", ones, crs="EPSG:32621")
    world = write_raster(tmp_path / "world.tif", ones, crs="EPSG:4326", transform=(-180, 180, 0, 90, 0, -90))
    assert "does not overlap" in refusal("kmeans", INPUT=write_raster(tmp_path / "i.tif", ones), EXCLUDE=away)
    assert "does not overlap" in refusal("sample", INPUT=class_map, STRATA=away)
    assert len(records(run("sample", INPUT=class_map, STRATA=world, SIZE=20)["OUTPUT"])) == 20


def test_weights_from_elsewhere_must_count_pixels(class_map):
    def sample(weight):
        rows = [(point(row, 20 * code - 5), code if row else 1, code, weight) for row in range(10) for code in NAMES]
        return memory_layer(rows, "reference:integer,stratum:integer,weight:double", "Point")

    assert "add up to 10, and the map has 1,800" in refusal("assess", INPUT=class_map, REFERENCE=sample(1 / 3))
    assert run("assess", INPUT=class_map, REFERENCE=sample(60))["OVERALL_ACCURACY"] == pytest.approx(28 / 30)


def test_fractions_in_an_allocation_table_are_shares_of_the_size(class_map):
    points = run("sample", INPUT=class_map, ALLOCATION=4, ALLOCATION_TABLE=[1, 0.5, 2, 0.3, 3, 0.2])["OUTPUT"]
    assert np.bincount([row["stratum"] for row in records(points)]).tolist() == [0, 200, 120, 80]


def test_polygons_and_lines_are_not_taken_for_points(tmp_path, class_map):
    reference = {"REFERENCE": stripe_fields(), "REFERENCE_FIELD": "class"}
    assert "not a point" in refusal("compare", INPUT=class_map, OTHER=class_map, **reference)
    lines = memory_layer([("LINESTRING(500005 4999995,500105 4999895)", 1)], kind="LineString")
    image = write_raster(tmp_path / "i.tif", np.ones((30, 60)))
    assert "are lines" in refusal("signatures", INPUT=image, TRAINING=lines, CLASS_FIELD="class")

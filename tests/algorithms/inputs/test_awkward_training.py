"""Training layers as users really bring them: each gives the right map or a message that names the cause."""

import numpy as np
import processing
import pytest
from qgis.core import QgsCoordinateReferenceSystem, QgsProcessingFeatureSourceDefinition, QgsProject, QgsRasterLayer

from covermap.core.signatures import Signatures
from qgis_support import TEMPORARY, Log, memory_layer, refusal, run, stripe_fields
from support import NORTH, WEST, box, legend_of, point, read, stripes, write_raster

VALUES, TRUTH = stripes()
FIELDS = [(box(10, 5 + 20 * index, 10, 10), index + 1) for index in range(3)]


@pytest.fixture
def image(tmp_path):
    return write_raster(tmp_path / "image.tif", VALUES)


def mapped(image, training, log=None, **more):
    return read(run("supervised", log, INPUT=image, TRAINING=training, CLASS_FIELD="class", **more)["OUTPUT"])


def counts(image, training, log=None):
    return Signatures.load(
        run("signatures", log, INPUT=image, TRAINING=training, CLASS_FIELD="class")["OUTPUT"]
    ).counts.tolist()


def why(image, training, **more):
    return refusal("supervised", INPUT=image, TRAINING=training, CLASS_FIELD="class", **more)


@pytest.mark.parametrize(
    "crs", ["EPSG:4326", "EPSG:3035", "PROJ:+proj=tmerc +lon_0=15 +k=0.9996 +x_0=500000 +datum=WGS84"]
)
def test_another_crs_or_the_same_under_another_name(image, crs):
    options = {"INPUT": stripe_fields(), "TARGET_CRS": QgsCoordinateReferenceSystem(crs), "OUTPUT": TEMPORARY}
    assert counts(image, processing.run("native:reprojectlayer", options)["OUTPUT"]) == [100] * 3


@pytest.mark.parametrize(("image_crs", "layer_crs"), [(None, None), (None, "EPSG:32633"), ("EPSG:32633", None)])
@pytest.mark.parametrize("ending", ["gpkg", "shp"])
def test_no_crs(tmp_path, image_crs, layer_crs, ending):
    saved = processing.run(
        "native:savefeatures", {"INPUT": stripe_fields(crs=layer_crs), "OUTPUT": str(tmp_path / f"t.{ending}")}
    )
    assert np.array_equal(mapped(write_raster(tmp_path / "i.tif", VALUES, crs=image_crs), saved["OUTPUT"]), TRUTH)


def test_a_crs_set_on_the_layer_wins_and_a_wrong_one_is_named(tmp_path):
    layer = QgsRasterLayer(write_raster(tmp_path / "i.tif", VALUES, crs="EPSG:32634"))
    assert "right CRS" in why(layer, stripe_fields())
    layer.setCrs(QgsCoordinateReferenceSystem("EPSG:32633"))
    result = QgsRasterLayer(run("supervised", INPUT=layer, TRAINING=stripe_fields(), CLASS_FIELD="class")["OUTPUT"])
    assert result.crs().authid() == "EPSG:32633"


def test_selected_features_only(image):
    layer = QgsProject.instance().addMapLayer(stripe_fields())
    selected = QgsProcessingFeatureSourceDefinition(layer.id(), True)
    assert "select some" in why(image, selected)
    layer.selectByExpression("class > 1")
    assert counts(image, selected) == [100, 100]


def test_unsaved_edits(image, tmp_path):
    from qgis.core import QgsVectorLayer

    layer = QgsVectorLayer(
        processing.run("native:savefeatures", {"INPUT": stripe_fields(), "OUTPUT": str(tmp_path / "t.gpkg")})["OUTPUT"]
    )
    layer.startEditing()
    layer.changeAttributeValue(3, layer.fields().indexOf("class"), 9)
    assert np.array_equal(mapped(image, layer), np.where(TRUTH == 3, 9, TRUTH))
    layer.rollBack()


X, Y = WEST + 50, NORTH - 100


@pytest.mark.parametrize(
    ("kind", "wkt", "pixels"),
    [
        ("Polygon", f"POLYGON(({X} {Y},{X + 100} {Y - 60},{X + 100} {Y},{X} {Y - 60},{X} {Y}))", (26, 34)),  # a bow tie
        ("MultiPolygon", f"MULTIPOLYGON({box(0, 0, 4, 4)[7:]},{box(2, 2, 4, 4)[7:]},{box(20, 0, 3, 3)[7:]})", (37, 37)),
        ("CurvePolygon", f"CURVEPOLYGON(CIRCULARSTRING({X} {Y},{X + 100} {Y},{X} {Y}))", (80, 80)),
        ("PolygonZ", f"POLYGONZ(({X} {Y} 5,{X + 50} {Y} 6,{X + 50} {Y - 50} 7,{X} {Y - 50} 8,{X} {Y} 5))", (25, 25)),
        (
            "PolygonZM",
            f"POLYGONZM(({X} {Y} 5 1,{X + 50} {Y} 6 1,{X + 50} {Y - 50} 7 1,{X} {Y - 50} 8 1,{X} {Y} 5 1))",
            (25, 25),
        ),
        ("Polygon", box(0, 0, 10, 10)[:-1] + "," + box(2, 2, 3, 3)[8:], (91, 91)),
        ("Polygon", box(-5, -5, 10, 10), (25, 25)),
        ("MultiPoint", f"MULTIPOINT({point(1, 1)[5:]},{point(1, 1)[5:]},{point(2, 3)[5:]},{point(-4, 3)[5:]})", (2, 2)),
    ],
)
def test_geometries(image, kind, wkt, pixels):
    assert pixels[0] <= counts(image, memory_layer([(wkt, 1)], kind=kind))[0] <= pixels[1]


def test_features_that_give_nothing_are_named(image):
    extra = [
        (None, 1),
        ("POLYGON EMPTY", 1),
        (box(100, 100, 5, 5), 2),
        (box(0.1, 0.1, 0.2, 0.2), 3),
        (box(0, 0, 5, 5), None),
    ]
    log = Log()
    assert counts(image, memory_layer(FIELDS + extra), log) == [100] * 3
    for words in (
        "without a geometry: 4, 5",
        "off the image: 6",
        "no pixel centre): 7",
        "(NULL or empty) are left out: 8",
    ):
        assert words in log.text


def test_a_pixel_counts_once_and_disputed_ones_are_dropped(image):
    log = Log()
    assert counts(image, memory_layer([*FIELDS, (box(10, 5, 5, 5), 1), (box(10, 25, 2, 10), 3)]), log) == [100, 80, 100]
    assert "20 pixels are claimed by two classes" in log.text


@pytest.mark.parametrize(
    ("wkt", "cause"),
    [
        (box(100, 100, 5, 5), "off the image"),
        (box(0.1, 0.1, 0.2, 0.2), "smaller than a pixel"),
        (box(25, 0, 5, 5), "on nodata"),
        (box(10, 5, 2, 2), "another class"),
    ],
)
def test_a_class_left_with_no_pixels(tmp_path, wkt, cause):
    values = VALUES.copy()
    values[1, 25:, :5] = 9
    message = why(write_raster(tmp_path / "i.tif", values, nodata=9), memory_layer([*FIELDS, (wkt, 7)]))
    assert "class 7" in message and cause in message


@pytest.mark.parametrize(
    ("kind", "labels", "codes", "names"),
    [
        ("string", ["water", "Forêt 森林", "<b>&"], [3, 2, 1], ["water", "Forêt 森林", "<b>&"]),
        ("string", [" 7", "07.0", "12"], [7, 7, 12], ["7", "7", "12"]),
        ("string", ["Water", "b", " water "], [2, 1, 2], ["Water", "b", "Water"]),
        ("string", ["1", "x", "3"], [1, 2, 3], ["1", "x", "3"]),
        ("double", [4.0, 2.0, 300.0], [4, 2, 300], ["4", "2", "300"]),
        ("double", [10.5, -1.0, 70000.0], [2, 1, 3], ["10.5", "-1", "70000"]),
        ("integer", [0, 254, 65533], [0, 254, 65533], ["0", "254", "65533"]),
        ("integer", [1, 2, 255], [1, 2, 255], ["1", "2", "255"]),
    ],
)
def test_labels(image, kind, labels, codes, names):
    path = run("supervised", INPUT=image, TRAINING=stripe_fields(labels, f"class:{kind}"), CLASS_FIELD="class")[
        "OUTPUT"
    ]
    assert np.array_equal(read(path), np.array(codes)[TRUTH - 1])
    assert read(path).dtype == (np.uint8 if max(codes) < 254 else np.uint16)
    layer = QgsRasterLayer(path)
    assert {entry.value: entry.label for entry in layer.renderer().classes()} == dict(zip(codes, names))


def test_class_zero_unclassified_and_nodata_never_mix(tmp_path):
    values = VALUES.copy()
    values[:, 0, 0], values[:, 0, 1] = 9, 60000
    labels = mapped(
        write_raster(tmp_path / "i.tif", values, nodata=9), stripe_fields([0, 1, 2]), REJECT_PROBABILITY=1e-9
    )
    assert labels[0, :3].tolist() == [255, 254, 0]


def test_one_code_with_two_names(image):
    rows = [(*FIELDS[0], "crop"), (box(0, 0, 5, 5), 1, "Crop"), (box(25, 0, 5, 5), 1, "urban"), (*FIELDS[1], None)]
    log, layer = Log(), memory_layer(rows, "class:integer,name:string")
    result = run("supervised", log, INPUT=image, TRAINING=layer, CLASS_FIELD="class", NAME_FIELD="name")
    assert legend_of(result["OUTPUT"]) == {1: "crop", 2: "2"}
    assert "feature 3 is named 'urban'" in log.text


def test_one_class_only(image):
    assert "one class only" in why(image, memory_layer(FIELDS[:1]))
    assert np.array_equal(mapped(image, memory_layer(FIELDS[:1]), REJECT_PROBABILITY=1e-9), TRUTH == 1)


def test_missing_pieces(image):
    assert "NULL" in why(image, stripe_fields([None] * 3))
    two_fields = memory_layer([(box(10, 5, 10, 10), 1, "a")], "class:integer,kind:string")
    assert "one of: class, kind" in refusal("supervised", INPUT=image, TRAINING=two_fields)
    assert "no field 'kind'" in refusal("supervised", INPUT=image, TRAINING=stripe_fields(), CLASS_FIELD="kind")
    assert "TRAINING_RASTER" in refusal("supervised", INPUT=image)
    assert "the limit is 1,000" in why(image, memory_layer([(FIELDS[0][0], code) for code in range(1001)]))


@pytest.mark.parametrize(
    ("blank", "nodata", "first"), [(0, None, 1), (0, 0, 1), (0, -9999, 1), (-9999, -9999, 0), (np.nan, None, 0)]
)
def test_training_rasters_on_a_coarser_grid(image, tmp_path, blank, nodata, first):
    cells = np.full((15, 30), blank, np.float32)
    for index in range(3):
        cells[5:10, 2 + 10 * index : 7 + 10 * index] = first + index
    labels = write_raster(tmp_path / "labels.tif", cells, nodata, transform=(WEST, 20, 0, NORTH, 0, -20))
    result = run("supervised", INPUT=image, TRAINING_RASTER=labels, OUTPUT_SIGNATURES=TEMPORARY, TRIM=1)
    assert np.array_equal(read(result["OUTPUT"]), TRUTH - 1 + first)
    assert Signatures.load(result["OUTPUT_SIGNATURES"]).counts.tolist() == [64] * 3

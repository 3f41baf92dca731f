"""A legend is the same for a loaded layer, for a path in the toolbox, and in the library."""

import numpy as np
import pytest
from osgeo import gdal, ogr
from qgis.core import (
    QgsCategorizedSymbolRenderer,
    QgsEditorWidgetSetup,
    QgsFillSymbol,
    QgsPalettedRasterRenderer,
    QgsRasterLayer,
    QgsRendererCategory,
    QgsVectorLayer,
)
from qgis.PyQt.QtGui import QColor

from covermap import api
from covermap.rasters.maps.legend_files import read_legend
from covermap.rasters.vectors.feature_files import write_features
from qgis_support import records, refusal, run
from support import box, read_layer, stripes, write_layer, write_raster

NAMES = ["Água", "Forest", "Town"]
COLOURS = ["#0000ff", "#00ff00", "#ff0000"]
TRUTH = stripes()[1].astype(np.uint8)
AREAS = [(box(10, 5 + 20 * index, 10, 10), index + 1) for index in range(3)]


def legend(path):
    stored = read_legend(gdal.Open(str(path)))
    return list(stored.names.values()), list(stored.colours.values())


def legends_of_map(path, folder):
    """As `cleanup` passes it on, each way."""
    made = [run("cleanup", INPUT=given)["OUTPUT"] for given in (path, QgsRasterLayer(path))]
    return [*map(legend, made), legend(api.cleanup(path, output=folder / "out.tif")["OUTPUT"])]


def legends_of_training(path, folder):
    image = write_raster(folder / "image.tif", stripes()[0])
    made = [run("supervised", INPUT=image, TRAINING=given)["OUTPUT"] for given in (path, QgsVectorLayer(path))]
    return [*map(legend, made), legend(api.supervised(image, training=path, output=folder / "out.tif")["OUTPUT"])]


def save_palette(path, band):
    layer = QgsRasterLayer(path)
    classes = [QgsPalettedRasterRenderer.Class(code, QColor(COLOURS[code - 1]), NAMES[code - 1]) for code in (1, 2, 3)]
    layer.setRenderer(QgsPalettedRasterRenderer(layer.dataProvider(), band, classes))
    layer.saveNamedStyle(path.replace(".tif", ".qml"))


@pytest.mark.parametrize("bands", [[TRUTH], [TRUTH * 9, TRUTH]])
def test_a_style_file(tmp_path, bands):
    path = write_raster(tmp_path / "cover.tif", bands)
    save_palette(path, len(bands))
    assert legends_of_map(path, tmp_path) == [(NAMES, COLOURS)] * 3


def test_a_damaged_style_file_is_named(tmp_path):
    (tmp_path / "cover.qml").write_text("<qgis><pipe>")
    assert "(.qml) of cover.tif is damaged" in refusal("areas", INPUT=write_raster(tmp_path / "cover.tif", TRUTH))


@pytest.mark.parametrize("title", ["Class_Name", "COVER"])
def test_the_attribute_table_of_arcgis(tmp_path, title):
    path = write_raster(tmp_path / "cover.tif", TRUTH)
    columns = {"Value": int, "Count": float, title: str, "Red": int, "Green": int, "Blue": int}
    rows = [[code, 600, NAMES[code - 1], *QColor(COLOURS[code - 1]).getRgb()[:3]] for code in (1, 2, 3)]
    write_features(tmp_path / "table.shp", columns, [(b"", row) for row in rows])
    for ending in ("dbf", "cpg"):
        (tmp_path / f"table.{ending}").rename(f"{path}.vat.{ending}")
    assert [names for names, _ in legends_of_map(path, tmp_path)] == [NAMES] * 3
    assert legend(tmp_path / "out.tif") == (NAMES, COLOURS)


def test_a_class_map_among_other_bands(tmp_path):
    bands = np.array([np.full(TRUTH.shape, 0.5), TRUTH], np.float32)
    named = write_raster(tmp_path / "named.tif", bands, names=["trees", "label"])
    assert [row["code"] for row in records(run("areas", INPUT=named)["OUTPUT"])] == [1, 2, 3]
    unnamed = write_raster(tmp_path / "unnamed.tif", bands)
    assert "MAP_BAND" in refusal("areas", INPUT=unnamed)
    table = api.areas(unnamed, map_band=2, output=tmp_path / "areas.gpkg")["OUTPUT"]
    assert [row["pixels"] for row in read_layer(table)] == [600] * 3


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("name", ["areas.shp", "areas.gpkg"])
@pytest.mark.parametrize("value_map", [False, True])
def test_the_training_layers_categories_and_value_map(tmp_path, name, value_map):
    path = write_layer(tmp_path / name, AREAS, {"class": int})
    layer = QgsVectorLayer(path)
    symbols = [QgsFillSymbol.createSimple({"color": colour}) for colour in COLOURS]
    categories = [QgsRendererCategory(n + 1, symbols[n], "other" if value_map else NAMES[n]) for n in range(3)]
    layer.setRenderer(QgsCategorizedSymbolRenderer("class", categories))
    if value_map:
        choices = {"map": [{text: code} for code, text in enumerate(NAMES, 1)]}
        layer.setEditorWidgetSetup(layer.fields().indexOf("class"), QgsEditorWidgetSetup("ValueMap", choices))
    if name.endswith(".gpkg"):
        layer.saveStyleToDatabase("mine", "", True, "")
    else:
        layer.saveNamedStyle(str(tmp_path / "areas.qml"))
    assert legends_of_training(path, tmp_path) == [(NAMES, COLOURS)] * 3


def test_a_coded_domain(tmp_path):
    plain = ogr.Open(write_layer(tmp_path / "plain.gpkg", AREAS, {"class": int}))
    codes = {str(code): name for code, name in enumerate(NAMES, 1)}
    dataset = gdal.GetDriverByName("GPKG").Create(str(tmp_path / "areas.gpkg"), 0, 0, 0, gdal.GDT_Unknown)
    dataset.AddFieldDomain(ogr.CreateCodedFieldDomain("cover", "", ogr.OFTInteger, ogr.OFSTNone, codes))
    layer = dataset.CreateLayer("areas", plain.GetLayer().GetSpatialRef(), ogr.wkbPolygon)
    field = ogr.FieldDefn("class", ogr.OFTInteger)
    field.SetDomainName("cover")
    layer.CreateField(field)
    for feature in plain.GetLayer():
        layer.CreateFeature(feature)
    del layer, dataset
    assert [names for names, _ in legends_of_training(str(tmp_path / "areas.gpkg"), tmp_path)] == [NAMES] * 3


def test_text_labels_that_a_value_map_renames_still_match_the_reference(tmp_path):
    def styled(name, geometries):
        layer = QgsVectorLayer(write_layer(tmp_path / name, list(zip(geometries, "wft")), {"class": str}))
        choices = {"map": [{text: label} for text, label in zip(NAMES, "wft")]}
        layer.setEditorWidgetSetup(layer.fields().indexOf("class"), QgsEditorWidgetSetup("ValueMap", choices))
        return layer

    areas = [wkt for wkt, _ in AREAS]
    image = write_raster(tmp_path / "image.tif", stripes()[0])
    made = run("supervised", INPUT=image, TRAINING=styled("areas.gpkg", areas), CLASS_FIELD="class")["OUTPUT"]
    points = styled("points.gpkg", [ogr.CreateGeometryFromWkt(wkt).Centroid().ExportToWkt() for wkt in areas])
    assert run("assess", INPUT=made, REFERENCE=points, REFERENCE_FIELD="class")["OVERALL_ACCURACY"] == 1

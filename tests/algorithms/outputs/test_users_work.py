"""No output destroys what a person or another program made, and Covermap's own untouched outputs are replaced."""

import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import headless
import numpy as np
import pytest
from osgeo import gdal, ogr
from qgis.core import QgsProcessingException, QgsProject, QgsRasterLayer, QgsVectorLayer

from covermap.rasters.outputs import geopackages
from qgis_support import Log, records, refusal, run, stripe_fields
from support import box, legend_of, read, read_layer, stripes, write_layer, write_raster


@pytest.fixture
def class_map(tmp_path):
    return write_raster(tmp_path / "cover.tif", stripes()[1].astype(np.uint8))


@pytest.fixture
def trained(tmp_path):
    image = write_raster(tmp_path / "image.tif", stripes()[0])
    return {"INPUT": image, "TRAINING": stripe_fields(), "CLASS_FIELD": "class"}


def edit(path, field, value, table=None):
    source = ogr.Open(str(path), 1)
    layer = source.GetLayerByName(table) if table else source.GetLayer()
    feature = layer.GetNextFeature()
    feature[field] = value
    layer.SetFeature(feature)


def saved_to(path, table):
    return f"ogr:dbname='{path}' table=\"{table}\" (geom)"


def files(folder):
    paths = (path for path in folder.iterdir() if not path.name.endswith(("-wal", "-shm")))
    return {path.name: path.read_bytes() for path in paths}


@pytest.mark.parametrize("name", ["s.gpkg", "s.shp", "s.geojson", "s.sqlite"])
def test_a_sample_is_replaced_until_it_is_labelled(class_map, tmp_path, name):
    run("sample", INPUT=class_map, OUTPUT=tmp_path / name, SIZE=30)
    assert len(records(tmp_path / name)) == 30  # looking at it changes nothing
    run("sample", INPUT=class_map, OUTPUT=tmp_path / name, SIZE=33)
    assert len(read_layer(tmp_path / name)) == 33 and not list(tmp_path.glob("*backup*"))
    edit(tmp_path / name, "reference", "2")
    for algorithm in ("sample", "areas"):
        assert "1 reference labels" in refusal(algorithm, INPUT=class_map, OUTPUT=tmp_path / name)
    assert str(read_layer(tmp_path / name)[0]["reference"]) == "2"


@pytest.mark.parametrize("name", ["t.gpkg", "t.csv", "t.ods", "t.xlsx"])
def test_any_edit_of_a_table_is_kept(class_map, tmp_path, name):
    run("areas", INPUT=class_map, OUTPUT=tmp_path / name)
    run("areas", INPUT=class_map, OUTPUT=tmp_path / name)
    edit(tmp_path / name, "name", "Water")
    assert "has been edited" in refusal("areas", INPUT=class_map, OUTPUT=tmp_path / name)


def test_the_first_releases_outputs_are_told_by_their_fields(class_map, tmp_path):
    (tmp_path / "areas.csv").write_text("code,name,pixels,hectares,share\n1,1,5,0.05,1\n")
    assert len(read_layer(run("areas", INPUT=class_map, OUTPUT=tmp_path / "areas.csv")["OUTPUT"])) == 3
    stored = headless.ROOT / "tests/stored/sample-1.geojson"
    shutil.copyfile(stored, tmp_path / "labelled.geojson")
    assert "reference labels" in refusal("sample", INPUT=class_map, OUTPUT=tmp_path / "labelled.geojson")
    gdal.VectorTranslate(str(tmp_path / "blank.gpkg"), str(stored), layerName="blank")
    ogr.Open(str(tmp_path / "blank.gpkg"), 1).ExecuteSQL("UPDATE blank SET reference = NULL")
    assert len(read_layer(run("sample", INPUT=class_map, SIZE=33, OUTPUT=tmp_path / "blank.gpkg")["OUTPUT"])) == 33


def test_other_peoples_layers_sheets_and_projects(class_map, tmp_path):
    areas = write_layer(tmp_path / "areas.gpkg", [(box(0, 0, 5, 5), 1)], {"class": int})
    assert "someone's work" in refusal("sample", INPUT=class_map, OUTPUT=areas)
    assert "someone's work" in refusal("sample", INPUT=class_map, OUTPUT=saved_to(areas, "AREAS"))
    book = run("areas", INPUT=class_map, OUTPUT=tmp_path / "book.xlsx")["OUTPUT"]
    gdal.VectorTranslate(book, areas, accessMode="update", layerName="budget")
    assert "its sheets budget" in refusal("areas", INPUT=class_map, OUTPUT=book)
    work = run("sample", INPUT=class_map, OUTPUT=tmp_path / "work.gpkg")["OUTPUT"]
    QgsProject().write(f"geopackage:{work}?projectName=work")
    assert "QGIS projects" in refusal("sample", INPUT=class_map, OUTPUT=work)


def test_a_layer_that_is_being_edited(class_map, tmp_path):
    path = run("sample", INPUT=class_map, SIZE=30, OUTPUT=tmp_path / "s.gpkg")["OUTPUT"]
    layer = QgsProject.instance().addMapLayer(QgsVectorLayer(path, "points"))
    layer.startEditing()
    for destination in (path, saved_to(path, "s")):
        assert "'points' is being edited" in refusal("sample", INPUT=class_map, OUTPUT=destination)
    layer.rollBack()
    for size, destination in ((33, path), (36, saved_to(path, "s"))):
        run("sample", INPUT=class_map, SIZE=size, OUTPUT=destination)
        assert (
            len(records(layer)) == size
            and layer.editorWidgetSetup(layer.fields().indexOf("reference")).type() == "ValueMap"
        )


def test_labels_that_arrive_during_the_run(class_map, tmp_path):
    path = run("sample", INPUT=class_map, OUTPUT=tmp_path / "s.gpkg")["OUTPUT"]
    log = Log()
    log.progressChanged.connect(lambda _: edit(path, "reference", "1"))
    assert "reference labels" in refusal("sample", log=log, INPUT=class_map, OUTPUT=path)


def test_save_to_geopackage(class_map, tmp_path):
    path = Path(write_layer(tmp_path / "work.gpkg", [(box(0, 0, 5, 5), 1)], {"class": int}))
    for size in (30, 33):
        made = run("sample", INPUT=class_map, SIZE=size, OUTPUT=saved_to(path, "my points"))["OUTPUT"]
        assert made == f"{path}|layername=my points" and len(records(made)) == size
    log = Log()
    log.progressChanged.connect(lambda done: done == 100 and log.cancel())
    with pytest.raises(QgsProcessingException):
        run("sample", log=log, INPUT=class_map, SIZE=60, OUTPUT=saved_to(path, "my points"))
    assert len(records(made)) == 33 and sorted(geopackages.contents(path)) == ["my points", "work"]
    edit(path, "reference", "2", "my points")
    assert "1 reference labels" in refusal("sample", INPUT=class_map, OUTPUT=saved_to(path, "my points"))
    assert len(records(run("areas", INPUT=class_map, OUTPUT=saved_to(tmp_path / "new.gpkg", "t"))["OUTPUT"])) == 3


def test_a_replaced_table_comes_back_after_a_later_failure(tmp_path):
    path = Path(write_layer(tmp_path / "work.gpkg", [(box(0, 0, 5, 5), 1)], {"class": int}))
    staged = Path(write_layer(tmp_path / "staged.gpkg", [(box(0, 0, 5, 5), 2)], {"class": int}))
    with pytest.raises(KeyError), geopackages.table_replaced(path, "work", staged, ""):
        assert records(f"{path}|layername=work")[0]["class"] == 2
        raise KeyError
    assert geopackages.contents(path) == ["work"] and read_layer(path) == [{"class": 1}]


def test_a_table_of_a_database(class_map, tmp_path):
    path = tmp_path / "base.sqlite"
    run("sample", INPUT=class_map, OUTPUT=path)
    edit(path, "reference", "2")
    assert "reference labels" in refusal("sample", INPUT=class_map, OUTPUT=saved_to(path, "base"))


def test_a_sink_that_fails_takes_the_files_back(trained, tmp_path):
    (tmp_path / "out").mkdir()
    output = tmp_path / "out/segments.tif"
    run("segment", INPUT=trained["INPUT"], OUTPUT=output)
    before = files(output.parent)
    other = write_raster(tmp_path / "other.tif", stripes(seed=1)[0][:, :20])
    assert refusal("segment", INPUT=other, OUTPUT=output, POLYGONS=saved_to(tmp_path / "no/such.sqlite", "t"))
    assert files(output.parent) == before


@pytest.mark.parametrize("locked_from_the_start", [True, False])
def test_a_locked_file_changes_no_output(trained, tmp_path, monkeypatch, locked_from_the_start):
    """Windows refuses to rename an open file, and so does this."""
    folder = tmp_path / "out"
    outputs = {"OUTPUT": folder / "map.tif", "RUNNER_UP": folder / "second.tif"}
    run("supervised", **trained, **outputs)
    before = files(folder)
    log = Log()
    rename = os.replace

    def replace(source, target):
        if outputs["RUNNER_UP"] in (Path(source), Path(target)) and (locked_from_the_start or log.progress()):
            raise PermissionError(13, "The file is being used by another process")
        rename(source, target)

    monkeypatch.setattr(os, "replace", replace)
    trained["TRAINING"] = stripe_fields((4, 5, 6))
    assert "close it first" in refusal("supervised", log=log, **trained, **outputs)
    assert files(folder) == before and (log.progress() == 0) == locked_from_the_start


def test_a_geopackage_that_another_program_is_writing(class_map, tmp_path):
    path = run("areas", INPUT=class_map, OUTPUT=tmp_path / "work.gpkg")["OUTPUT"]
    with closing(sqlite3.connect(path)) as database:
        database.execute("BEGIN IMMEDIATE")
        assert "close it first" in refusal("areas", INPUT=class_map, OUTPUT=saved_to(path, "more"))


@pytest.mark.parametrize(
    "output", [{"OUTPUT": "a.vrt"}, {"OUTPUT": "a.img"}, {"POLYGONS": "a.nonsense"}, {"POLYGONS": "a.dxf"}]
)
def test_a_format_is_refused_before_the_work(trained, tmp_path, output):
    log = Log()
    paths = {name: tmp_path / file for name, file in output.items()}
    assert refusal("segment", log=log, INPUT=trained["INPUT"], **paths)
    assert log.progress() == 0 and not list(tmp_path.glob("covermap-partial*"))


def test_the_staging_folder_inherits_its_permissions(trained, tmp_path):
    log = Log()
    modes = set()
    log.progressChanged.connect(lambda _: modes.update(path.stat().st_mode for path in tmp_path.glob("covermap-part*")))
    run("supervised", log=log, **trained, OUTPUT=tmp_path / "map.tif")
    (tmp_path / "plain").mkdir()
    assert modes == {(tmp_path / "plain").stat().st_mode}


def test_a_persons_style_stays_while_it_fits_and_is_then_kept_as_a_backup(trained, tmp_path):
    path = run("supervised", **trained, OUTPUT=tmp_path / "map.tif")["OUTPUT"]
    layer = QgsRasterLayer(path)
    layer.renderer().setLabel(1, "Mine")
    layer.saveNamedStyle(str(tmp_path / "map.qml"))
    del layer
    style = (tmp_path / "map.qml").read_bytes()
    run("supervised", **trained, OUTPUT=path)
    assert (tmp_path / "map.qml").read_bytes() == style
    run("supervised", **trained | {"TRAINING": stripe_fields("abc", "class:string")}, OUTPUT=path)
    assert (tmp_path / "map.backup.qml").read_bytes() == style
    assert [row["name"] for row in records(run("areas", INPUT=path)["OUTPUT"])] == ["a", "b", "c"]


def test_other_programs_files(trained, class_map, tmp_path):
    scene = write_raster(tmp_path / "scene.tif", stripes()[0])
    assert "did not make" in refusal("supervised", **trained, OUTPUT=scene)
    (tmp_path / "notes.html").write_text("<p>Mine</p>")
    run("evaluate", **trained, REPORT=tmp_path / "notes.html")
    run("evaluate", **trained, REPORT=tmp_path / "notes.html")
    run("supervised", **trained, OUTPUT=class_map)
    assert sorted(path.name for path in tmp_path.glob("*.backup*")) == ["cover.backup.tif", "notes.backup.html"]
    assert legend_of(class_map) and np.array_equal(read(tmp_path / "cover.backup.tif"), stripes()[1])


@pytest.mark.parametrize(
    ("algorithm", "name"),
    [("pca", "a.tif"), ("texture", "a.tif"), ("segment", "a.tif"), ("stack", "a.vrt"), ("stack", "a.tif")],
)
def test_our_own_rasters_are_just_replaced(trained, tmp_path, algorithm, name):
    for _ in range(2):
        run(algorithm, INPUT=trained["INPUT"], INPUTS=[trained["INPUT"]], OUTPUT=tmp_path / name)
    assert not list(tmp_path.glob("*backup*"))


@pytest.mark.parametrize("option", ["USE_RRD", "TIFF_USE_OVR"])
def test_old_pyramids_go(trained, tmp_path, option):
    path = run("kmeans", INPUT=trained["INPUT"], CLUSTERS=8, OUTPUT=tmp_path / "map.tif")["OUTPUT"]
    gdal.SetConfigOption(option, "YES")
    gdal.Open(path).BuildOverviews("NEAREST", [2])
    gdal.SetConfigOption(option, None)
    dataset = gdal.Open(run("supervised", **trained, OUTPUT=path)["OUTPUT"])
    assert dataset.GetRasterBand(1).GetOverviewCount() == 0


def test_a_map_that_was_painted_over_is_kept(trained, tmp_path):
    path = run("supervised", **trained, OUTPUT=tmp_path / "map.tif")["OUTPUT"]
    run("supervised", **trained, OUTPUT=path)
    assert not list(tmp_path.glob("*backup*"))
    gdal.Open(path, gdal.GA_Update).WriteRaster(0, 0, 1, 1, b"\3")
    run("supervised", **trained, OUTPUT=path)
    assert (read(path)[0, 0], read(tmp_path / "map.backup.tif")[0, 0]) == (1, 3)


def test_a_table_is_added_while_another_is_being_edited(class_map, tmp_path):
    path = write_layer(tmp_path / "work.gpkg", [(box(0, 0, 5, 5), 1)], {"class": int})
    layer = QgsProject.instance().addMapLayer(QgsVectorLayer(f"{path}|layername=work", "areas"))
    layer.startEditing()
    layer.changeAttributeValue(1, 1, 7)
    for size in (30, 33):
        assert len(records(run("sample", INPUT=class_map, SIZE=size, OUTPUT=saved_to(path, "s"))["OUTPUT"])) == size
    assert layer.commitChanges() and read_layer(path) == [{"class": 7}]


@pytest.mark.parametrize("name", ["checksum-1.csv", "checksum-1.gpkg"])
def test_stored_checksums_still_match(class_map, tmp_path, name):
    for path in (headless.ROOT / "tests/stored").glob(f"{name}*"):
        shutil.copyfile(path, tmp_path / path.name)
    assert len(read_layer(run("areas", INPUT=class_map, OUTPUT=tmp_path / name)["OUTPUT"])) == 3


@pytest.mark.parametrize("name", ["s.gpkg", "s.shp", "s.csv"])
def test_an_empty_file_is_a_free_name(class_map, tmp_path, name):
    (tmp_path / name).touch()
    assert len(read_layer(run("sample", INPUT=class_map, SIZE=30, OUTPUT=tmp_path / name)["OUTPUT"])) == 30


@pytest.mark.parametrize("name", ["tiled.tif", "clipped.tif", "own.vrt"])
def test_rasters_that_only_resemble_ours_are_kept(trained, tmp_path, name):
    path = tmp_path / name
    if name == "clipped.tif":
        source = run("supervised", **trained, OUTPUT=tmp_path / "map.tif")["OUTPUT"]
        gdal.Translate(str(path), source, srcWin=[0, 0, 9, 9])
    else:
        source = write_raster(tmp_path / "dem.tif", stripes()[0][:1], names=["elevation"])
        gdal.Translate(str(path), source, creationOptions=["TILED=YES"] if name == "tiled.tif" else [])
    before = path.read_bytes()
    run("stack", INPUTS=[trained["INPUT"]], OUTPUT=path)
    assert path.with_suffix(f".backup{path.suffix}").read_bytes() == before


def test_a_table_that_has_a_new_shapefiles_name_is_kept(class_map, tmp_path):
    (tmp_path / "plots.dbf").write_bytes(b"mine")
    run("polygons", INPUT=class_map, OUTPUT=tmp_path / "plots.shp")
    assert (tmp_path / "plots.backup.dbf").read_bytes() == b"mine"

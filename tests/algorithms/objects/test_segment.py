import numpy as np
import processing
import pytest
from qgis.core import QgsProcessingException, QgsVectorLayer
from scipy import ndimage

from covermap.rasters.maps import objects
from qgis_support import TEMPORARY, Log, records, refusal, run
from support import PIXEL, read, stripes, write_raster


def perimeter(mask):
    padded = np.pad(mask, 1)
    return np.count_nonzero(padded[1:] != padded[:-1]) + np.count_nonzero(padded[:, 1:] != padded[:, :-1])


def same_partition(one, other):
    return len(set(zip(one.flat, other.flat))) == len(set(one.flat)) == len(set(other.flat))


def landscape(size, seed=0):
    rng = np.random.default_rng(seed)
    return ndimage.gaussian_filter(rng.normal(0, 300, (2, size, size)), (0, 3, 3)) + rng.normal(0, 9, (2, size, size))


def test_pixels_merge_just_below_the_square_of_the_scale(tmp_path):
    image = write_raster(tmp_path / "i.tif", np.array([[10, 20]], np.uint8))
    assert read(run("segment", INPUT=image, SCALE=9.0242**0.5)["OUTPUT"]).tolist() == [[1, 2]]
    assert read(run("segment", INPUT=image, SCALE=9.0243**0.5)["OUTPUT"]).tolist() == [[1, 1]]


@pytest.mark.parametrize("unit", [1, 1e-4])
def test_the_picked_scale_suits_any_units_and_is_logged(tmp_path, unit):
    (values, truth), log = stripes(), Log()
    image = write_raster(tmp_path / "i.tif", (values * unit).astype(np.float32))
    ids = read(run("segment", log, INPUT=image)["OUTPUT"])
    assert len(set(zip(ids.flat, truth.flat))) == ids.max() < 40
    scale = float(log.text.split("Scale ")[1].split(",")[0])
    np.testing.assert_array_equal(read(run("segment", INPUT=image, SCALE=scale)["OUTPUT"]), ids)


def test_weights_choose_the_bands_that_count(tmp_path):
    rows, columns = np.mgrid[:8, :8] // 4
    image = write_raster(tmp_path / "i.tif", np.array([rows, columns], np.uint8) * 100 + 1)
    for weights, wanted in (("1, 0", rows), ("0 2.5", columns), ("1;1", 2 * rows + columns)):
        assert same_partition(read(run("segment", INPUT=image, SCALE=5, WEIGHTS=weights)["OUTPUT"]), wanted)


@pytest.mark.parametrize("neighbourhood", [0, 1])
def test_polygons_are_valid_and_carry_the_measures(tmp_path, monkeypatch, neighbourhood):
    monkeypatch.setattr(objects, "tile_side", lambda image: 11)
    values = landscape(40)
    values[0, 9:12, 9:12] = np.nan
    image = write_raster(tmp_path / "i.tif", values)
    made = run("segment", INPUT=image, SCALE=18, NEIGHBOURS=neighbourhood, POLYGONS=tmp_path / "o.gpkg")
    ids, layer = read(made["OUTPUT"]), QgsVectorLayer(made["POLYGONS"])
    assert layer.crs().authid() == "EPSG:32633" and layer.featureCount() == ids.max()
    for row, feature in zip(records(layer), layer.getFeatures()):
        mask, geometry = ids == row["id"], feature.geometry()
        count, length, box = mask.sum(), perimeter(mask), geometry.boundingBox()
        assert geometry.isGeosValid()
        assert (geometry.area(), geometry.length()) == pytest.approx((count * PIXEL**2, length * PIXEL))
        wanted = {"pixels": count, "area_ha": count / 100, "perimeter": length, "compact": length / count**0.5}
        wanted |= {"smooth": length * PIXEL / (2 * (box.width() + box.height()))}
        wanted |= {"mean_1": values[0, mask].mean(), "sd_2": values[1, mask].std()}
        assert {name: row[name] for name in wanted} == pytest.approx(wanted)
    assert {path.name for path in tmp_path.iterdir() if "gpkg" not in path.name} <= {"i.tif", "i.tif.aux.xml"}


def test_without_a_crs_polygons_have_no_hectares(tmp_path):
    image = write_raster(tmp_path / "i.tif", stripes()[0], crs=None, transform=None)
    rows = records(run("segment", INPUT=image, POLYGONS=TEMPORARY)["POLYGONS"])
    assert sum(row["pixels"] for row in rows) == 1800 and {row["area_ha"] for row in rows} == {None}


@pytest.mark.parametrize("percent", [1, 75, 85])
def test_cancelling_leaves_nothing(tmp_path, percent):
    image, log = write_raster(tmp_path / "i.tif", stripes()[0]), Log()
    log.progressChanged.connect(lambda done: done > percent and log.cancel())
    outputs = {"OUTPUT": str(tmp_path / "out" / "o.tif"), "POLYGONS": str(tmp_path / "out" / "o.gpkg")}
    with pytest.raises(QgsProcessingException, match="Cancelled"):
        processing.run("covermap:segment", {"INPUT": image, **outputs}, feedback=log)
    assert not list((tmp_path / "out").iterdir())


def test_bad_input(tmp_path):
    image = write_raster(tmp_path / "i.tif", stripes()[0])
    for weights, words in (
        ("1,2", "2 band weights and 3"),
        ("1,x,1", "numbers"),
        ("0,0,0", "above 0"),
        ("1,-1,1", "0"),
    ):
        assert words in refusal("segment", INPUT=image, WEIGHTS=weights)
    assert "has 3 bands" in refusal("segment", INPUT=image, FINER=image)
    assert "whole numbers" in refusal(
        "segment", INPUT=image, FINER=write_raster(tmp_path / "f.tif", np.full((30, 60), 0.5))
    )
    empty = write_raster(tmp_path / "e.tif", np.zeros((30, 60), np.uint8), nodata=0)
    assert "no valid pixel" in refusal("segment", INPUT=empty, SCALE=5)
    assert "No object" in refusal("segment", INPUT=image, FINER=empty)

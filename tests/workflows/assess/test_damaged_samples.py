"""What people do to samples, and to their maps, between drawing and assessing."""

import shutil

import headless
import numpy as np
import pytest
from osgeo import gdal, ogr
from samples import append, assessed, edit, holds, labelled_sample, noisy, pixel_of, shift, width

from covermap import api
from covermap.core.errors import CovermapError
from support import box, write_layer, write_map, write_raster

NAMES = {1: "crop", 2: "forest", 3: "water"}
TRUTH = np.tile(np.repeat(np.array([1, 2, 3], np.uint8), 100), (200, 1))
MAP = noisy(TRUTH, 0.3)
ACCURACY = (MAP == TRUTH).mean()
STORED = headless.ROOT / "tests" / "stored"


@pytest.fixture
def class_map(tmp_path):
    return write_map(tmp_path / "map.tif", MAP, NAMES)


@pytest.fixture(params=["current", "first"])
def sample(request, class_map):
    """In each format."""
    path = labelled_sample(class_map, TRUTH)
    source = ogr.Open(path, 1)
    for name in ("lon", "lat", "x", "y", "drawn", "avail_px", "sample_id") if request.param == "first" else ():
        source.GetLayer().DeleteField(source.GetLayer().FindFieldIndex(name, True))
    return path


def is_hard(feature):
    return MAP[pixel_of(feature)] != TRUTH[pixel_of(feature)] and feature["point"] % 4


DAMAGE = {
    "deleted": lambda feature: "delete",
    "blank": lambda feature: feature.SetFieldNull("reference"),
    "cannot tell": lambda feature: feature.SetField("reference", "cannot TELL"),
    "minus one": lambda feature: feature.SetField("reference", "-1"),
    "moved": lambda feature: (feature.SetField("reference", feature["map_name"]), shift(feature, 1.3)),
}


@pytest.mark.parametrize("kind", DAMAGE)
def test_losing_the_hard_points_widens_the_interval_to_hold_the_truth(class_map, sample, kind):
    edit(sample, lambda feature: is_hard(feature) and DAMAGE[kind](feature))
    found = assessed(class_map, reference=sample)
    assert found["overall_accuracy"] > ACCURACY + 0.1 and holds(found["overall_interval"], ACCURACY)
    for index, entry in enumerate(found["classes"], 1):
        assert holds(entry["users_interval"], (TRUTH[index == MAP] == index).mean())
    assert found["missing_labels"] > 40 and all(note in found["page"] for note in found["notes"])


@pytest.mark.parametrize("kind", ["deleted", "blank"])
def test_stopping_early_costs_nothing_more_than_a_smaller_sample(class_map, sample, kind):
    edit(sample, lambda feature: feature["point"] > 200 and DAMAGE[kind](feature))
    found = assessed(class_map, reference=sample)
    assert (found["used"], found["missing_labels"]) == (200, 0)
    assert width(found["overall_interval"]) < 2.3 * found["overall_normal_margin"]


def test_a_sample_merged_with_itself_counts_once(class_map, sample):
    before = assessed(class_map, reference=sample)
    append(sample, sample)
    edit(sample, lambda feature: feature.GetFID() <= 200 and feature.SetFieldNull("reference"))
    found = assessed(class_map, reference=sample)
    assert found["classes"] == before["classes"] and found["damage"]["copied"] == before["used"]


def test_copies_that_were_moved_or_disagree(class_map, sample):
    before = assessed(class_map, reference=sample)
    append(sample, sample, lambda feature: shift(feature, 2.4) if feature["point"] in (7, 90) else "delete")
    assert assessed(class_map, reference=sample)["classes"] == before["classes"]
    append(sample, sample, lambda feature: feature.SetField("reference", "x") if feature["point"] == 9 else "delete")
    found = assessed(class_map, reference=sample)
    assert (found["damage"]["disputed"], found["missing_labels"], found["used"]) == (1, 1, before["used"] - 1)


def test_two_samples_of_one_map_are_pooled(class_map):
    first = labelled_sample(class_map, TRUTH, size=200)
    append(first, labelled_sample(class_map, TRUTH, "more.gpkg", size=300, seed=1))
    found = assessed(class_map, reference=first)
    assert (found["used"], found["missing_labels"], found["estimator"]) == (500, 0, "stratified")


def test_a_reprojected_sample_and_a_nudge_within_the_pixel_are_no_damage(class_map, tmp_path):
    sample = labelled_sample(class_map, TRUTH)
    before = assessed(class_map, reference=sample)
    edit(sample, lambda feature: feature["point"] % 2 and shift(feature, 0.3))
    gdal.VectorTranslate(str(tmp_path / "degrees.shp"), sample, dstSRS="EPSG:4326", layers=["sample"])
    found = assessed(class_map, reference=tmp_path / "degrees.shp")
    assert found["classes"] == before["classes"] and found["notes"] == []


@pytest.mark.parametrize("clip_sample", [True, False])
@pytest.mark.parametrize("kind", ["own", "recoded", "masked"])
def test_a_clipped_map_gives_the_districts_figures(sample, tmp_path, kind, clip_sample):
    edit(sample, lambda feature: clip_sample and pixel_of(feature)[1] >= 120 and "delete")
    codes = np.where(np.arange(300) < 120, MAP, 255) if kind == "masked" else MAP[:, :120]
    if kind == "recoded":
        district = write_map(tmp_path / "district.tif", codes + 10, {code + 10: n for code, n in NAMES.items()})
    else:
        district = write_map(tmp_path / "district.tif", codes, NAMES)
    found = assessed(district, reference=sample, label_table=list(NAMES.items()))
    crop = found["classes"][0]
    assert crop["area_ha"] == pytest.approx(200, rel=0.07) and holds(crop["area_interval_ha"], 200)
    assert sum(entry["area_ha"] for entry in found["classes"]) == pytest.approx(240)
    assert found["missing_labels"] == 0 and width(found["overall_interval"]) < 0.16


def test_hard_points_deleted_from_a_clipped_sample(class_map, tmp_path):
    sample = labelled_sample(class_map, TRUTH, size=900)
    edit(sample, lambda feature: (pixel_of(feature)[0] >= 130 or is_hard(feature)) and "delete")
    found = assessed(write_map(tmp_path / "district.tif", MAP[:130], NAMES), reference=sample)
    assert holds(found["overall_interval"], ACCURACY)


def test_a_class_that_is_wholly_clipped_off(tmp_path):
    sample = labelled_sample(write_map(tmp_path / "map.tif", TRUTH, NAMES), TRUTH)
    edit(sample, lambda feature: pixel_of(feature)[1] >= 150 and "delete")
    for codes in (TRUTH[:, :150], TRUTH[:, :150] + 10):
        found = assessed(
            write_raster(tmp_path / "part.tif", codes),
            reference=sample,
            label_table=[[1, codes[0, 0]], [2, codes[0, -1]]],
        )
        assert found["overall_accuracy"] == 1 and found["missing_labels"] == 0
        assert found["classes"][0]["area_ha"] == pytest.approx(200, rel=0.1)


def test_figures_describe_the_map_outside_training_areas_that_were_left_out(tmp_path):
    codes = np.where(np.arange(200)[:, None] < 100, TRUTH, noisy(TRUTH, 0.6))
    codes[:100, :150] = 1
    class_map = write_map(tmp_path / "map.tif", codes, NAMES)
    training = write_layer(tmp_path / "training.gpkg", [(box(0, 0, 100, 200), 1)], {"class": int})
    found = assessed(class_map, reference=labelled_sample(class_map, TRUTH, training=training, size=3000))
    outside = np.ones(TRUTH.shape, bool)
    outside[:100, :200] = False
    assert found["describes"] == "the map outside the training areas" and found["excluded_share"] == pytest.approx(
        1 / 3
    )
    assert "overall accuracy of the map outside the training areas" in found["page"]
    assert found["overall_accuracy"] == pytest.approx((codes == TRUTH)[outside].mean(), abs=0.02)
    assert [entry["area_ha"] for entry in found["classes"]] == pytest.approx([100, 100, 200], rel=0.07)


@pytest.mark.parametrize("version", [1, 2])
def test_stored_samples_assess_as_they_did(tmp_path, version):
    found = assessed(shutil.copy(STORED / "class-map-1.tif", tmp_path), reference=STORED / f"sample-{version}.geojson")
    assert found["overall_accuracy"] == pytest.approx(8 / 9) and found["overall_se"] == pytest.approx(1 / 9)
    assert (found["estimator"], found["notes"]) == ("stratified", [])
    assert all(width(entry["area_interval_ha"]) > 0 for entry in found["classes"])


def test_edited_design_fields_are_refused(class_map):
    sample = edit(labelled_sample(class_map, TRUTH), lambda feature: feature.SetField("weight", 1.0))
    with pytest.raises(CovermapError, match="no longer agree"):
        api.assess(class_map, reference=sample)


@pytest.mark.parametrize("ending", ["gpkg", "csv"])
@pytest.mark.parametrize(
    ("crs", "transform"),
    [
        ("EPSG:4326", (170, 0.1, 0, 70, 0, -0.1)),
        ("EPSG:27700", (4e5, 0.05, 0, 3e5, 0, -0.05)),
        ("EPSG:3413", (-1e5, 1000, 200, 1e5, 200, -1000)),
    ],
)
def test_an_untouched_sample_shows_no_damage_on_any_grid(tmp_path, crs, transform, ending):
    class_map = write_map(tmp_path / "map.tif", MAP, NAMES, crs=crs, transform=transform)
    sample = api.sample(class_map, output=tmp_path / f"sample.{ending}")["OUTPUT"]
    found = assessed(class_map, reference=sample, reference_field="map_name")
    assert (found["overall_accuracy"], found["estimator"], found["notes"]) == (1, "stratified", [])

"""Growing points into training areas."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from osgeo import ogr
from scipy import ndimage

from covermap import api
from covermap.rasters.image import Image
from covermap.rasters.vectors.shapes import Shape
from covermap.workflows.train.grow import grow_region
from support import point, read, read_layer, shared, stripes, write_layer, write_raster


@pytest.fixture(scope="module")
def image(tmp_path_factory):
    values, _ = stripes(4)
    values[:, :, 50:] = 0
    return Image.open(write_raster(tmp_path_factory.mktemp("grow") / "image.tif", values))


@given(st.integers(0, 29), st.integers(0, 49), st.integers(1, 700))
def test_a_region_is_connected_within_its_cover_and_is_its_polygon(image, row, column, max_pixels):
    region = grow_region(image, row, column, max_pixels=max_pixels)
    mask = Shape.from_wkb(region.wkb, image.grid).mask(image.grid, image.grid.window)
    assert mask[row, column] and ndimage.label(mask)[1] == 1 and mask.sum() <= max_pixels
    assert np.array_equal(np.nonzero(mask), (region.rows, region.columns))
    assert (region.columns // 20 == column // 20).all() and region.columns.max() < 50
    assert ogr.CreateGeometryFromWkb(region.wkb).IsValid()


def test_in_noise_nearly_every_click_gives_a_whole_region(image):
    sizes = [len(grow_region(image, row, column).rows) for row in range(0, 30, 3) for column in range(0, 50, 3)]
    assert np.mean(np.array(sizes) == 100) > 0.95


def test_a_given_tolerance_is_in_the_images_units(tmp_path):
    ramp = Image.open(write_raster(tmp_path / "ramp.tif", np.tile(np.arange(100, 400, 10, dtype=np.uint16), (2, 3, 1))))
    assert sorted(set(grow_region(ramp, 1, 10, 25).columns)) == [8, 9, 10, 11, 12]
    assert len(grow_region(ramp, 1, 10, 0).columns) == 3


def test_points_keep_their_attributes_and_train_a_map(image, tmp_path, caplog):
    rows = [
        (point(9, 9), "water"),
        (point(9, 29), "forest"),
        (point(9, 45), "town"),
        (point(9, 55), "fill"),
        (point(99, 0), "off"),
    ]
    seeds = write_layer(tmp_path / "seeds.gpkg", rows, {"cover": str})
    areas = api.grow(image.path, seeds=seeds, output=tmp_path / "areas.gpkg")["OUTPUT"]
    assert read_layer(areas) == [{"cover": name} for name in ("water", "forest", "town")]
    assert "left out: 5, 4" in caplog.text
    made = api.supervised(image.path, training=areas, class_field="cover", output=tmp_path / "map.tif")["OUTPUT"]
    assert (read(made)[:, :50] == np.repeat([3, 1, 2], 20)[:50]).all()


def test_regions_on_indian_pines_stay_in_their_fields():
    image, truth = Image.open(shared("indian_pines/indian_pines.tif")), read(shared("indian_pines/ground_truth.tif"))
    seeds = np.random.default_rng(7).permutation(np.argwhere(ndimage.minimum_filter(truth, 3) > 0))[:40].tolist()
    regions = [grow_region(image, *seed) for seed in seeds]
    labels = np.concatenate([truth[region.rows, region.columns] for region in regions])
    wanted = np.repeat(truth[tuple(np.transpose(seeds))], [len(region.rows) for region in regions])
    assert (labels == wanted)[labels > 0].mean() >= 0.97 and len(labels) > 40 * 50

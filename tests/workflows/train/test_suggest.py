"""Suggesting where to train."""

import numpy as np
import pytest
from osgeo import ogr

from covermap import api
from support import NORTH, PIXEL, WEST, box, read_layer, write_layer, write_raster


def suggested(folder, values, areas, **more):
    """The rows and columns of the places, and their attributes."""
    training = write_layer(folder / "training.gpkg", areas, {"class": str})
    image = write_raster(folder / "image.tif", values.astype(np.uint16))
    path = api.suggest(image, training=training, class_field="class", output=folder / "places.gpkg", **more)["OUTPUT"]
    source = ogr.Open(path)
    x, y = np.array([feature.geometry().GetPoint_2D() for feature in source.GetLayer(0)]).T
    return (NORTH - y) / PIXEL - 0.5, (x - WEST) / PIXEL - 0.5, read_layer(path)


def two_covers_and_a_mixture():
    """Dark on the left, bright on the right, and half of each in columns 40 to 59."""
    level = np.repeat([500, 500, 1000, 1500, 1500], 20)
    return level + np.random.default_rng(0).normal(0, 20, (3, 100, 100))


AREAS = [(box(10, 5, 10, 10), "dark"), (box(10, 80, 10, 10), "bright")]


def test_places_are_ranked_doubtful_and_spread_out(tmp_path):
    rows, columns, attributes = suggested(tmp_path, two_covers_and_a_mixture(), AREAS)
    assert [each["rank"] for each in attributes] == list(range(1, 11))
    assert ((columns >= 40) & (columns < 60) & (columns % 1 == 0)).all()
    assert all({each["likely"], each["runner_up"]} == {"dark", "bright"} for each in attributes)
    distances = np.hypot(rows[:, None] - rows, columns[:, None] - columns)
    assert np.sort(distances, axis=1)[:, 1].min() > 3 and np.ptp(rows) > 60


def test_the_area_limits_the_places_and_none_is_already_trained(tmp_path):
    area = write_layer(tmp_path / "area.gpkg", [(box(10, 5, 10, 12),)], {})
    rows, columns, _ = suggested(tmp_path, two_covers_and_a_mixture(), AREAS, area=area, count=50)
    assert sorted(zip(rows, columns)) == [(row, column) for row in range(10, 20) for column in (15, 16)]


def test_one_class_is_refused(tmp_path):
    with pytest.raises(api.CovermapError, match="one class only"):
        suggested(tmp_path, two_covers_and_a_mixture(), AREAS[:1])

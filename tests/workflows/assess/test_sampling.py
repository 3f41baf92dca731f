"""Drawing pixels from a class map."""

import numpy as np
import pytest
from scipy.stats import chisquare

from covermap.rasters.blocks.engine import Engine
from covermap.rasters.maps.class_map import ClassMap
from covermap.workflows.assess.sampling import CountedFrame, Frame
from support import QUIET, write_map, write_raster

NAMES = {1: "crop", 2: "forest", 3: "water"}


CODES = np.repeat([1, 2, 3, 0, 255], [7000, 2500, 6, 294, 200]).reshape(100, 100)


@pytest.fixture
def class_map(tmp_path):
    return write_map(tmp_path / "map.tif", CODES, NAMES)


@pytest.mark.parametrize("design", ["random", "aligned", "unaligned"])
def test_every_pixel_has_the_same_chance(tmp_path, design):
    codes = np.zeros((260, 1030), np.uint8)
    codes[252:, 1020:] = 1  # across the corner of four cells
    class_map, engine = ClassMap.open(write_raster(tmp_path / "m.tif", codes, 0)), Engine(QUIET, 1)
    counted, hits = CountedFrame.from_frame(Frame(class_map, class_map), engine), np.zeros(codes.shape)
    for seed in range(100):
        rng = np.random.default_rng(seed)
        points = (
            counted.draw_at_random([16], rng, engine)
            if design == "random"
            else counted.draw_on_lattice(16, design == "aligned", rng, engine)
        )
        hits[points.rows, points.columns] += 1
    assert hits.sum() == hits[252:, 1020:].sum() and chisquare(hits[252:, 1020:].ravel()).pvalue > 0.01

from collections import Counter

import headless
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from scipy.sparse.csgraph import connected_components

from covermap.core.regions import Links
from covermap.rasters import cleanup
from covermap.rasters.class_map import ClassMap
from covermap.rasters.engine import Engine
from support import QUIET, Log, legend_of, read, refusal, run, write_map, write_raster

NAMES = {1: "Water", 2: "Forest", 3: "Town", 4: "Snow"}


def speckled(seed, shape=(17, 21)):
    """Classes 1 to 3 in ragged patches, with some unclassified and nodata."""
    rng = np.random.default_rng(seed)
    codes = ndimage.uniform_filter(rng.random((3, *shape)), (1, 2, 2)).argmax(axis=0) + 1
    return np.select([rng.random(shape) < 0.05, rng.random(shape) < 0.05], [0, 255], codes).astype(np.uint8)


def cleaned(codes, tile=512, **options):
    folder = headless.scratch_folder()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(cleanup, "_TILE", tile)
        class_map = ClassMap.open(write_map(folder / "speckled.tif", codes, NAMES))
        cleanup.clean_map(class_map, folder / "cleaned.tif", Engine(QUIET, block_bytes=30 * tile**2), **options)
    return read(folder / "cleaned.tif")


def plain_majority(codes, size, fill):
    result, padded = codes.copy(), np.pad(codes, size // 2)
    for (row, column), own in np.ndenumerate(codes):
        votes = Counter(code for code in padded[row : row + size, column : column + size].flat if code in NAMES)
        if votes and (own in NAMES or (fill and own == 0)):
            result[row, column] = max(votes, key=lambda code: (votes[code], code == own, -int(code)))
    return result


def plain_sieve(codes, least, diagonal):
    codes, structure = codes.copy(), ndimage.generate_binary_structure(2, 1 + diagonal)
    while True:
        small = []
        for code in NAMES:
            labels, count = ndimage.label(codes == code, structure)
            for label in np.flatnonzero(np.bincount(labels.ravel())[1 : count + 1] < least) + 1:
                small.append((np.count_nonzero(labels == label), code, labels == label))
        for *_, patch in sorted(small, key=lambda entry: entry[:2]):
            around = ndimage.binary_dilation(patch, structure) & ~patch
            edges = ndimage.convolve(patch.astype(int), [[0, 1, 0], [1, 0, 1], [0, 1, 0]], mode="constant")
            borders = {code: edges[around & (codes == code)].sum() for code in NAMES if code in codes[around]}
            if borders:
                codes[patch] = max(borders, key=borders.get)
                break
        else:
            return codes


@given(st.integers(0, 999), st.sampled_from([3, 5, 13, 17]), st.booleans(), st.sampled_from([4, 9, 512]))
def test_majority_equals_the_plain_way_in_any_blocks(seed, size, fill, tile):
    codes = speckled(seed)
    np.testing.assert_array_equal(cleaned(codes, tile, size=size, fill=fill), plain_majority(codes, size, fill))


@given(st.integers(0, 999), st.sampled_from([2, 5, 30, 1000]), st.booleans(), st.sampled_from([3, 8, 512]))
def test_the_mapping_unit_equals_the_plain_way_in_any_tiles(seed, least, diagonal, tile):
    codes = speckled(seed)
    found = cleaned(codes, tile, size=1, least=least, diagonal=diagonal)
    np.testing.assert_array_equal(found, plain_sieve(codes, least, diagonal))


@pytest.mark.parametrize("fill", [False, True])
def test_the_filter_comes_first_and_empty_tiles_do_no_harm(fill):
    codes = speckled(1, (30, 40))
    codes[:12], codes[18:, 20:] = 255, 0
    wanted = plain_sieve(plain_majority(codes, 3, fill), 12, False)
    np.testing.assert_array_equal(cleaned(codes, 6, size=3, least=12, fill=fill), wanted)


def test_by_default_speckle_goes_and_the_legend_and_gaps_stay(tmp_path):
    codes = np.array([[1, 1, 1, 2, 2], [1, 3, 1, 2, 0], [1, 1, 255, 2, 2]])
    output = run("cleanup", INPUT=write_map(tmp_path / "m.tif", codes, NAMES))["OUTPUT"]
    assert read(output).tolist() == [[1, 1, 1, 2, 2], [1, 1, 1, 2, 0], [1, 1, 255, 2, 2]]
    assert legend_of(output) == NAMES


def test_another_programs_map_with_class_0_and_many_large_codes(tmp_path):
    codes = (np.arange(300, dtype=np.float32) * 100).repeat(3)[None].repeat(5, axis=0)
    spoilt = codes.copy()
    spoilt[2, 1::3] = 700
    image = write_raster(tmp_path / "m.tif", spoilt)
    np.testing.assert_array_equal(read(run("cleanup", INPUT=image)["OUTPUT"]), codes)
    np.testing.assert_array_equal(read(run("cleanup", INPUT=image, WINDOW=1, MIN_SIZE=2)["OUTPUT"]), codes)


@pytest.mark.parametrize(
    ("place", "pixels"),
    [
        ({}, 100),
        ({"transform": (500_000, 30, 0, 5_000_000, 0, -30)}, 12),  # eleven would be 0.99 ha
        ({"transform": (167_000, 10, 0, 1_000, 0, -10)}, 100),  # at the zone's edge these are 0.998 ha
        ({"crs": "EPSG:3857", "transform": (0, 10, 0, 8_399_738, 0, -10)}, 399),  # at 60 N lengths are doubled
        ({"crs": "EPSG:4326", "transform": (10, 1e-4, 0, 0, 0, -1e-4)}, 81),  # 11.132 m by 11.057 m
    ],
)
def test_a_hectare_is_one_on_the_ground(tmp_path, place, pixels):
    codes, log = np.ones((9, pixels + 4), np.uint8), Log()
    codes[2, 1 : pixels + 1], codes[6, 1:pixels] = 2, 3
    image = write_map(tmp_path / "m.tif", codes, NAMES, **place)
    found = read(run("cleanup", log, INPUT=image, WINDOW=1, MIN_SIZE=1, UNIT=1)["OUTPUT"])
    assert f"is {pixels} pixels" in log.text
    np.testing.assert_array_equal(found, np.where(codes == 3, 1, codes))


def test_bad_input(tmp_path):
    image = write_map(tmp_path / "m.tif", speckled(0), NAMES, crs=None)
    assert "odd" in refusal("cleanup", INPUT=image, WINDOW=4)
    assert "no CRS" in refusal("cleanup", INPUT=image, MIN_SIZE=1, UNIT=1)
    assert "whole numbers" in refusal("cleanup", INPUT=write_raster(tmp_path / "f.tif", np.full((3, 3), 0.5)))


@given(st.lists(st.tuples(st.integers(0, 29), st.integers(0, 29)), max_size=40))
def test_linked_regions_are_grouped_as_scipy_does(pairs):
    first, second = np.array(pairs, int).reshape(-1, 2).T
    linked = np.zeros((30, 30))
    linked[first, second] = 1
    found = Links(first, second, np.ones_like(first)).components(30)
    np.testing.assert_array_equal(found, connected_components(linked, directed=False)[1])

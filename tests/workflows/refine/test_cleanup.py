from collections import Counter

import headless
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from scipy.sparse.csgraph import connected_components

from covermap.core.objects.regions import Edges
from covermap.rasters.blocks.engine import Engine
from covermap.rasters.maps.class_map import ClassMap
from covermap.workflows.refine import cleanup
from support import QUIET, read, write_map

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


def plain_sieve(codes, min_size, diagonal):
    codes, structure = codes.copy(), ndimage.generate_binary_structure(2, 1 + diagonal)
    while True:
        small = []
        for code in NAMES:
            labels, count = ndimage.label(codes == code, structure)
            for label in np.flatnonzero(np.bincount(labels.ravel())[1 : count + 1] < min_size) + 1:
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
def test_the_mapping_unit_equals_the_plain_way_in_any_tiles(seed, min_size, diagonal, tile):
    codes = speckled(seed)
    found = cleaned(codes, tile, size=1, min_size=min_size, diagonal=diagonal)
    np.testing.assert_array_equal(found, plain_sieve(codes, min_size, diagonal))


@pytest.mark.parametrize("fill", [False, True])
def test_the_filter_comes_first_and_empty_tiles_do_no_harm(fill):
    codes = speckled(1, (30, 40))
    codes[:12], codes[18:, 20:] = 255, 0
    wanted = plain_sieve(plain_majority(codes, 3, fill), 12, False)
    np.testing.assert_array_equal(cleaned(codes, 6, size=3, min_size=12, fill=fill), wanted)


@given(st.lists(st.tuples(st.integers(0, 29), st.integers(0, 29)), max_size=40))
def test_linked_regions_are_grouped_as_scipy_does(pairs):
    first, second = np.array(pairs, int).reshape(-1, 2).T
    linked = np.zeros((30, 30))
    linked[first, second] = 1
    found = Edges(first, second, np.ones_like(first)).components(30)
    np.testing.assert_array_equal(found, connected_components(linked, directed=False)[1])

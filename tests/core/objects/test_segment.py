import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from skimage.measure import label

from covermap.core.numeric.grouping import number_marked, relabel
from covermap.core.objects.regions import Edges, RegionAdjacencyGraph, Regions
from covermap.core.objects.seeds import seed_regions
from covermap.core.objects.segmentation import MergeCriterion
from covermap.rasters.blocks.engine import Engine
from covermap.rasters.image import Image
from covermap.workflows.objects import segment as segmentation
from support import QUIET, read, write_raster


def perimeter(mask):
    padded = np.pad(mask, 1)
    return np.count_nonzero(padded[1:] != padded[:-1]) + np.count_nonzero(padded[:, 1:] != padded[:, :-1])


def plain_cost(values, one, other, criterion):
    def heterogeneity(mask):
        count, length, (rows, columns) = mask.sum(), perimeter(mask), np.nonzero(mask)
        box = 2 * (np.ptp(rows) + np.ptp(columns) + 2)
        form = criterion.compactness * length / count**0.5 + (1 - criterion.compactness) * length / box
        return count * ((1 - criterion.shape) * values[:, mask].std(axis=1).sum() + criterion.shape * form)

    return heterogeneity(one | other) - heterogeneity(one) - heterogeneity(other)


def neighbours(labels, one, diagonal):
    around = ndimage.binary_dilation(labels == one, ndimage.generate_binary_structure(2, 1 + diagonal))
    return set(labels[around]) - {one, -1}


def plain_segments(values, labels, criterion, diagonal):
    labels = labels.copy()
    while True:
        best = {}
        for one in set(labels.flat) - {-1}:
            others = neighbours(labels, one, diagonal)
            costs = {other: plain_cost(values, labels == one, labels == other, criterion) for other in others}
            if costs and min(costs.values()) < criterion.scale**2:
                best[one] = min(costs, key=costs.get)
        if not best:
            return labels
        for one, other in best.items():
            if one < other and best.get(other) == one:
                labels[labels == other] = one


def same_partition(one, other):
    return len(set(zip(one.flat, other.flat))) == len(set(one.flat)) == len(set(other.flat))


def landscape(size, seed=0):
    rng = np.random.default_rng(seed)
    return ndimage.gaussian_filter(rng.normal(0, 300, (2, size, size)), (0, 3, 3)) + rng.normal(0, 9, (2, size, size))


def segmented(tmp_path, values, side, finer=None, workers=2, **options):
    image = Image.open(write_raster(tmp_path / "i.tif", values))
    finer = finer if finer is None else Image.open(write_raster(tmp_path / "finer.tif", finer, nodata=0))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(segmentation, "tile_side", lambda image: side)
        options = segmentation.SegmentOptions(**options)
        segmentation.segment_image(image, tmp_path / "s.tif", options, Engine(QUIET, workers), finer)
    return read(tmp_path / "s.tif").astype(int)


@pytest.mark.parametrize(
    ("labels", "values", "colour", "compactness", "smoothness", "cost"),
    [
        ([[0, 1]], [10, 20], 10, 0.485281, 0, 9.024264),
        ([[0, -1, 1], [0, 0, 1]], [10, 22, 12, 14, 20], 16.252694, 4.491128, 1, 14.901981),
    ],
)
def test_the_worked_costs(labels, values, colour, compactness, smoothness, cost):
    regions = Regions.from_labels(np.array([values]), np.array(labels), 0, 0)
    links = Edges.within(np.array(labels), False).distinct()
    for weights, wanted in (((0, 0), colour), ((1, 1), compactness), ((1, 0), smoothness), ((0.1, 0.5), cost)):
        criterion = MergeCriterion(1, *weights)
        own = criterion.heterogeneity(regions.count, regions.perimeter, regions.box, regions.scatter)
        assert criterion.costs(regions, links, own) == pytest.approx([wanted], abs=1e-6)


@given(st.integers(0, 999), st.sampled_from([2, 4, 7]), st.sampled_from([0, 0.1, 0.8]), st.floats(0, 1), st.booleans())
def test_a_slow_plain_reference_agrees(seed, scale, shape, compactness, diagonal):
    rng, criterion = np.random.default_rng(seed), MergeCriterion(scale, shape, compactness)
    values, valid = rng.normal(0, 8, (2, 5, 6)), rng.random((5, 6)) < 0.9
    labels = number_marked(valid)
    regions = Regions.from_labels(values[:, valid], labels, 0, 0)
    graph = RegionAdjacencyGraph(regions, np.full(len(regions), -1), Edges.within(labels, diagonal).distinct())
    groups = criterion.merge(graph, np.zeros(len(graph), bool), lambda: None)[1]
    assert same_partition(relabel(labels, groups), plain_segments(values, labels, criterion, diagonal))


@pytest.mark.parametrize("diagonal", [False, True])
@pytest.mark.parametrize("side", [7, 16, 512])
def test_in_any_tiles_objects_are_connected_avoid_nodata_and_cannot_merge_further(tmp_path, side, diagonal):
    values = landscape(45)
    values[0, np.random.default_rng(0).random((45, 45)) < 0.1] = values[1, 14:32, :20] = np.nan
    ids = segmented(tmp_path, values, side, scale=14, diagonal=diagonal)
    np.testing.assert_array_equal(ids == 0, np.isnan(values).any(axis=0))
    assert label(ids, connectivity=1 + diagonal).max() == ids.max() == len(np.unique(ids)) - 1 < 200
    for one in range(1, ids.max() + 1):
        for other in neighbours(ids - 1, one - 1, diagonal):
            assert plain_cost(values, ids == one, ids == other + 1, MergeCriterion(14)) >= 14**2


def test_tile_lines_do_not_show_and_threads_change_nothing(tmp_path):
    values = landscape(320)
    tiled, whole = (segmented(tmp_path, values, side, scale=20) for side in (32, 512))
    ends = (tiled[1:] != tiled[:-1]).mean(axis=1) + (tiled[:, 1:] != tiled[:, :-1]).mean(axis=0)
    assert ends[31::32].mean() == pytest.approx(ends.mean(), abs=3 * ends.std() / 9**0.5)
    assert tiled.max() == pytest.approx(whole.max(), rel=0.03)
    np.testing.assert_array_equal(tiled, segmented(tmp_path, values, 32, scale=20, workers=1))


@pytest.mark.parametrize("shape", [0, 0.1])
def test_a_flat_area_across_many_tiles_is_one_object(tmp_path, shape):
    assert (segmented(tmp_path, np.full((100, 130), 5, np.uint8), 32, scale=30, shape=shape) == 1).all()


@pytest.mark.parametrize("side", [9, 512])
def test_levels_nest(tmp_path, side):
    values = landscape(60)
    fine = segmented(tmp_path, values, side, scale=12)
    coarse = segmented(tmp_path, values, side, fine, scale=35)
    assert 1 < coarse.max() < fine.max() / 3 and len(set(zip(fine.flat, coarse.flat))) == fine.max()
    assert same_partition(segmented(tmp_path, values, side, fine, scale=1), fine)
    if side == 512:
        assert same_partition(coarse, plain_segments(values, fine, MergeCriterion(35), False))


@given(st.integers(0, 999), st.integers(1, 12), st.integers(1, 12), st.booleans())
def test_seeds_are_connected_and_hold_each_pixel_with_its_most_similar_neighbour(seed, rows, columns, diagonal):
    rng = np.random.default_rng(seed)
    values, valid = rng.normal(0, 8, (2, rows, columns)), rng.random((rows, columns)) < 0.9
    labels = seed_regions(values, valid, 9, diagonal)
    assert np.array_equal(labels >= 0, valid) and label(labels + 1, connectivity=1 + diagonal).max() == labels.max() + 1
    single = number_marked(valid)
    for place in map(tuple, np.argwhere(valid)):
        if (labels == labels[place]).sum() > 1:
            near = np.isin(single, list(neighbours(single, single[place], diagonal)))
            distances = np.abs(values[:, near].T - values[(slice(None), *place)]).sum(axis=1)
            assert distances.min() < 9.001 and labels[near][distances.argmin()] == labels[place]


def test_seeds_stay_small_on_a_ramp_and_in_a_flat_area():
    ramp = np.arange(100.0) ** 1.2 + 1000 * np.arange(50.0)[:, None]
    for plane in (ramp, np.zeros_like(ramp)):
        assert np.bincount(seed_regions(plane[None], plane >= 0, 100, False).ravel()).max() < 20

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from skimage.measure import label

from covermap.core.numeric.grouping import number_marked, relabel
from covermap.core.objects.regions import Edges, RegionAdjacencyGraph, Regions
from covermap.core.objects.seeds import seed_regions
from covermap.core.objects.segmentation import MergeCriterion
from plain_segmentation import neighbours, plain_segments, same_partition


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

import numpy as np
import pytest
from scipy.sparse import coo_matrix, csgraph

from covermap.core.numeric.grouping import connected_components


def test_components_are_numbered_by_their_lowest_nodes():
    found = connected_components(6, np.array([5, 4, 3, 2]), np.array([3, 1, 0, 2]))
    assert found.tolist() == [0, 1, 2, 0, 1, 0]


@pytest.mark.parametrize("edges", [0, 50, 150, 300, 1000])
def test_components_agree_with_scipy(edges):
    first, second = np.random.default_rng(edges).integers(300, size=(2, edges))
    graph = coo_matrix((np.ones(edges), (first, second)), (300, 300))
    expected = csgraph.connected_components(graph, directed=False)[1]
    assert np.array_equal(connected_components(300, first, second), expected)

import numpy as np
import pytest
from scipy.spatial.distance import pdist

from covermap.core.cluster.clusters import cluster_colours
from covermap.core.colours import to_lab, to_rgb


def test_cielab_of_the_primaries():
    expected = [[53.24, 80.09, 67.20], [87.73, -86.18, 83.18], [32.30, 79.19, -107.86]]
    assert to_lab(255 * np.eye(3)) == pytest.approx(np.array(expected), abs=0.05)


@pytest.mark.parametrize(("count", "difference"), [(5, 45), (10, 35), (30, 25)])
def test_similar_clusters_have_colours_that_can_be_told_apart(count, difference):
    centres = np.linspace(0, 1, count)[:, None] * [100, 300, 200, 900]
    assert pdist(to_lab(np.array([*map(to_rgb, cluster_colours(centres))]))).min() > difference

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.lib.stride_tricks import sliding_window_view
from skimage.feature import graycomatrix, graycoprops

from covermap.core.errors import CovermapError
from covermap.core.features.options import TextureMeasure
from covermap.core.features.texture import DIRECTIONS, Texture
from covermap.core.numeric.windows import slide

ANGLES = {(0, 1): 0, (1, 1): np.pi / 4, (1, 0): np.pi / 2, (1, -1): 3 * np.pi / 4}


def expected(grey, valid, texture):
    """The nine measures of one window, by NumPy and scikit-image. An extra grey level stands for nodata."""
    marked, found = np.where(valid, grey, texture.levels).astype(np.uint16), []
    for step in texture.directions:
        matrix = graycomatrix(marked, [texture.distance * np.hypot(*step)], [ANGLES[step]], texture.levels + 1, True)
        if (matrix := matrix[:-1, :-1]).any():
            shares = matrix[matrix > 0] / matrix.sum()
            names = ("contrast", "dissimilarity", "homogeneity", "energy", "correlation")
            *first, last = (graycoprops(matrix, name)[0, 0] for name in names)
            found.append([*first, -(shares * np.log(shares)).sum(), last])
    local = [grey[valid].mean(), grey[valid].var(), np.ptp(grey[valid])]
    return [*local, *(np.mean(found, axis=0) if found else [0, 0, 1, 1, 0, 1])]


@given(st.integers(1, 20), st.integers(1, 3))
def test_sliding_equals_the_plain_way(count, step):
    values = np.random.default_rng(count).integers(0, 99, 70)
    windows = sliding_window_view(values, (count - 1) * step + 1)[:, ::step]
    np.testing.assert_array_equal(slide(np.add, values, count, step), windows.sum(axis=1))
    np.testing.assert_array_equal(slide(np.maximum, values, count, step), windows.max(axis=1))


@given(
    window=st.sampled_from([3, 5, 7, 13, 19, 51]),
    levels=st.sampled_from([2, 8, 22, 23, 64, 256]),
    distance=st.integers(1, 2),
    directions=st.sampled_from(list(DIRECTIONS.values())),
    missing=st.sampled_from([0, 0.1, 0.8]),
    flat=st.sampled_from([0, 0.9, 1]),
)
def test_measures_equal_scikit_images(window, levels, distance, directions, missing, flat):
    rng, shape, half = np.random.default_rng(window + levels), (window + 1, window + 2), window // 2
    grey = np.where(rng.random(shape) < flat, levels - 1, rng.integers(0, levels, shape))
    valid, out = rng.random(shape) >= missing, np.zeros((9, *shape), np.float32)
    valid[half, half] = True
    texture = Texture(tuple(TextureMeasure), window, levels, distance, directions)
    texture.compute(np.where(valid, grey, np.nan), valid, 0, levels, out)
    for top, left in np.argwhere(valid[half:-half, half:-half]):
        place = np.s_[top : top + window, left : left + window]
        wanted = expected(grey[place], valid[place], texture)
        np.testing.assert_allclose(out[:, top + half, left + half], wanted, rtol=2e-5, atol=2e-5)


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        *(({"levels": levels}, "from 2 to 256") for levels in (512, 257, 1, 0, -8, 7.5)),
        *(({"window": window}, "odd, from 3 to 51") for window in (1, 4, 5.5, 53)),
        *(({"distance": distance}, "do not fit") for distance in (0, 5)),
        *(({"directions": steps}, "directions") for steps in ((), ((-1, 0),), ((0, 9),))),
        ({"measures": ()}, "at least one"),
    ],
)
def test_settings_out_of_range_are_refused(setting, cause):
    with pytest.raises(CovermapError, match=cause):
        Texture(**setting)

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from covermap.core.classify.automatic.neighbourhood import Neighbourhood, principal_axes
from covermap.core.classify.automatic.scaling import BandScaling


def scores(scaling, pixels):
    return scaling.transform(pixels, np.empty(pixels.shape, np.float32))


def test_speckle_is_logged_and_normal_or_constant_bands_are_not():
    rng = np.random.default_rng(0)
    pixels = np.array([rng.exponential(0.1, 5000), rng.normal(500, 20, 5000), np.full(5000, 7)])
    scaling = BandScaling.from_pixels(pixels)
    assert (scaling.log_offset > 0).tolist() == [True, False, False]
    found = scores(scaling, pixels)
    np.testing.assert_allclose(found[1], (pixels[1] - 500) / 20, atol=0.2)
    assert not found[2].any()


@given(st.lists(st.floats(-1e38, 1e38), min_size=2, max_size=30), st.booleans(), st.sampled_from(["f4", "f8"]))
def test_scaling_keeps_the_order_and_is_finite_for_any_value(values, skewed, dtype):
    sample = np.random.default_rng(0).exponential(1e-3, (1, 500)) ** (1 if skewed else 0.2)
    found = scores(BandScaling.from_pixels(sample), np.sort(np.array([values], dtype)))[0]
    assert np.abs(found).max() < 1000 and (np.diff(found) >= 0).all()


def test_without_edges_the_features_are_moving_means_and_variances():
    values = np.random.default_rng(0).uniform(-1, 1, (3, 21, 24))
    loadings = principal_axes(values.reshape(3, -1))
    neighbourhood = Neighbourhood(BandScaling(np.zeros(3), np.zeros(3), np.ones(3)), loadings, np.full(3, 1e3))
    found, _ = neighbourhood.features(values, np.ones((21, 24), bool))
    components = np.tensordot(loadings, values, 1)
    means = [ndimage.uniform_filter(components, (1, size, size)) for size in (3, 9)]
    variances = [np.log(ndimage.generic_filter(components[:2], np.var, (1, size, size)) + 1e-4) for size in (3, 9)]
    expected = np.vstack([values, *means, *variances])
    np.testing.assert_allclose(found.reshape(expected.shape)[:, 4:-4, 4:-4], expected[:, 4:-4, 4:-4], atol=1e-4)


def test_nodata_is_like_the_border_of_the_image():
    values = np.random.default_rng(0).normal(size=(2, 15, 20))
    neighbourhood = Neighbourhood(BandScaling.from_pixels(values.reshape(2, -1)), np.eye(2, dtype="f4"), np.ones(2))
    cropped, _ = neighbourhood.features(values[:, :, :12], np.ones((15, 12), bool))
    values[:, :, 12:] = np.nan
    masked, _ = neighbourhood.features(values, np.isfinite(values[0]))
    np.testing.assert_array_equal(masked.reshape(-1, 15, 20)[:, :, :12], cropped.reshape(-1, 15, 12))

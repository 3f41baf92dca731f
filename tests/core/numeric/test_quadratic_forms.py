"""The quick float32 search for the lowest cost agrees with plain float64, on data chosen to be hard for it."""

import numpy as np
import pytest

from covermap.core.numeric.quadratic_forms import QuadraticForms


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("classes", [1, 2, 13, 253, 300])
@pytest.mark.parametrize("kind", ["euclidean", "shared", "own", "uneven"])
def test_the_winner_is_that_of_float64(kind, classes, seed):
    random = np.random.default_rng(seed)
    bands = 4
    means = random.normal(10.0**seed, 1, (classes, bands))
    whiteners = np.eye(bands) + np.tril(random.normal(0, 0.2, (classes, bands, bands)))
    whiteners = {
        "euclidean": np.eye(bands)[None],
        "shared": whiteners[:1],
        "own": whiteners,
        "uneven": whiteners * 10 ** random.uniform(-1, 2, (classes, 1, 1)),
    }[kind]
    forms = QuadraticForms(means, whiteners, np.zeros(classes))
    first, second = means[random.integers(classes, size=(2, 1500))]
    near_ties = (first + second) / 2 + random.normal(0, 1e-6, first.shape)
    outliers = random.normal(0, 1, (6, bands)) * np.array([1e4, 1e4, 1e6, 1e6, 1e9, 1e9])[:, None]
    ordinary = first + random.normal(0, 1, first.shape)
    for pixels in (near_ties.T, ordinary.T, np.vstack([ordinary, outliers]).T):
        whitened = np.einsum(
            "kij,kjn->kin", np.broadcast_to(whiteners, (classes, bands, bands)), pixels - means[..., None]
        )
        assert np.array_equal(forms.argmin(pixels), (whitened**2).sum(axis=1).argmin(axis=0))


def test_a_tie_goes_to_the_first_class():
    forms = QuadraticForms.euclidean(np.array([[9.0], [0.0], [4.0], [4.0]]))
    assert forms.argmin(np.array([[2, 4, 6, 7]], np.uint8)).tolist() == [1, 2, 2, 0]

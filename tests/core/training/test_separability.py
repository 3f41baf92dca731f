"""The five measures of separability, against published figures and their definitions."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from covermap.core.training.separability import separability
from covermap.reports.profiles import profile_chart
from support import QUIET, signatures_of, statlog


def measures(found, a, b):
    names = ("bhattacharyya", "jeffries_matusita", "divergence", "transformed_divergence")
    return [getattr(found, name)[a, b] for name in names]


def test_two_gaussians_worked_on_paper():
    unit = np.tile([-1.0, 1.0], 10) * np.sqrt(19 / 20)
    found = separability(signatures_of(np.concatenate([unit, 2 + 2 * unit])[None], [1] * 20 + [2] * 20), QUIET)
    assert measures(found, 0, 1) == pytest.approx([0.311572, 0.535410, 3.625, 0.728723], abs=1e-6)
    assert found.euclidean == pytest.approx(np.array([[0, 2], [2, 0]]))


def test_statlog_reference_figures():
    pixels, codes = statlog("train")
    found = separability(signatures_of(pixels[16:20], codes), QUIET)
    assert measures(found, 2, 3) == pytest.approx([0.586629, 0.887602, 4.802287, 0.902690], abs=1e-6)
    assert measures(found, 1, 0) == pytest.approx([4.710467, 1.981999, 291.284954, 2], abs=1e-6)


@given(st.integers(0, 1000), st.integers(1, 5))
def test_units_and_rotations_of_the_bands_change_nothing(seed, bands):
    random, codes = np.random.default_rng(seed), np.repeat([1, 2, 3], 60)
    pixels = random.normal(size=(bands, 180)) * codes + codes
    mixing = np.linalg.qr(random.normal(size=(bands, bands)))[0] * 10.0 ** random.integers(-6, 7, (bands, 1))
    plain, mixed = (separability(signatures_of(values, codes), QUIET) for values in (pixels, mixing @ pixels))
    assert mixed.bhattacharyya == pytest.approx(plain.bhattacharyya, rel=1e-6)
    assert mixed.divergence == pytest.approx(plain.divergence, rel=1e-6)


@pytest.mark.parametrize(
    ("pixels", "codes", "apart"),
    [
        ([[1, 9], [2, 7]], [1, 2], True),
        ([[1, 1, 9, 9], [3, 3, 3, 3]], [1, 1, 2, 2], True),
        ([[4, 4, 4], [3, 3, 3]], [1, 1, 2], False),
        ([[4, 5]], [1, 1], False),
    ],
)
def test_singular_classes_are_measured_and_drawn(pixels, codes, apart):
    signatures = signatures_of(np.array(pixels), codes)
    assert separability(signatures, QUIET).jeffries_matusita.max() == pytest.approx(2 * apart)
    assert all(entry.colour in profile_chart(signatures).svg() for entry in signatures.legend)

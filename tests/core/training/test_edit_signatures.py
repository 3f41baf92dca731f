"""Editing signatures gives what extracting them from edited training data would."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from covermap.core.tables import rows_of_cells
from covermap.core.training.signature_edits import merge
from support import signatures_of


def assert_made_from(moments, pixels):
    assert moments.count == pixels.shape[1]
    np.testing.assert_allclose(moments.mean, pixels.mean(axis=1), rtol=1e-12)
    np.testing.assert_allclose(moments.covariance, np.cov(pixels), rtol=1e-6, atol=1e-6)
    assert (moments.minimum == pixels.min(axis=1)).all() and (moments.maximum == pixels.max(axis=1)).all()


@given(st.lists(st.integers(1, 20), min_size=3, max_size=3), st.sampled_from([0, 1e7]))
def test_a_chain_of_merges_equals_the_pooled_pixels(sizes, offset):
    codes = np.repeat([1, 2, 3], sizes)
    pixels = np.random.default_rng(1).normal(size=(4, len(codes))) * codes + 10 * codes + offset
    merged = merge(signatures_of(pixels, codes), rows_of_cells([1, 3, 3, 2], 2, ""), False)
    assert merged.legend.codes == [2]
    assert_made_from(merged.moments[0], pixels)

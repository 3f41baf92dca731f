import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from covermap.core.numeric.beta import beta_cdf, beta_quantile, binomial_cdf

SHAPES = st.floats(-1, 6).map(lambda exponent: 10**exponent)


@given(st.floats(0, 1), SHAPES, SHAPES)
def test_the_distribution_equals_scipys(x, a, b):
    assert beta_cdf(x, a, b) == pytest.approx(stats.beta.cdf(x, a, b), abs=1e-7)


@given(st.sampled_from([1e-9, 0.0005, 0.025, 0.25, 0.975]), SHAPES, SHAPES)
def test_quantiles_equal_scipys(probability, a, b):
    assert beta_quantile(probability, a, b) == pytest.approx(stats.beta.ppf(probability, a, b), rel=1e-5, abs=1e-12)


@given(st.integers(0, 300), st.integers(0, 300), st.floats(0, 1))
def test_binomial_tails_equal_scipys(successes, failures, probability):
    expected = stats.binom.cdf(successes, successes + failures, probability)
    assert binomial_cdf(successes, successes + failures, probability) == pytest.approx(expected, abs=1e-9)

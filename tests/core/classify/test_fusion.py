from collections import defaultdict
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from covermap.core.classify.fusion import agreement, sum_rule, vote
from covermap.core.classify.options import Ties


@given(st.integers(2, 7), st.sampled_from([1, 2, 4, 300]), st.sampled_from(Ties), st.booleans(), st.integers(0, 99))
def test_votes_against_exact_counting(count, classes, ties, weighted, seed):
    generator = np.random.default_rng(seed)
    votes = generator.integers(max(classes - 4, 0), classes + 2, (count, 80)).astype(np.min_scalar_type(classes))
    tenths = generator.integers(0, 4, (count, classes)) if weighted else np.ones((count, classes), int)
    winners, tied = vote(list(votes), classes, ties, list(tenths / 10) if weighted else None)
    shares = agreement(list(votes), winners, classes)
    for pixel, own in enumerate(votes.T.tolist()):
        totals = defaultdict(Fraction)
        for voter, choice in enumerate(own):
            if choice < classes:
                totals[choice] += Fraction(int(tenths[voter, choice]), 10)
        leaders = [choice for choice, total in totals.items() if total == max(totals.values())] or [min(own)]
        expected = classes if len(leaders) > 1 and ties is Ties.UNCLASSIFIED else leaders[0]
        assert (winners[pixel], tied[pixel]) == (expected, len(leaders) > 1)
        present = sum(choice <= classes for choice in own)
        share = own.count(expected) * (expected < classes) / present if present else np.nan
        assert shares[pixel] == pytest.approx(share, nan_ok=True)


def test_pooled_ties_go_to_the_first_map_that_backs_a_tied_class_else_the_lowest_code():
    shares = [
        np.array([[1, 9, 0], [0, 0, 0], [6, 0, 5], [0, 0, 0]]).T,
        np.array([[9, 1, 0], [1, 0, 1], [0, 6, 5], [0] * 3]).T,
    ]
    assert sum_rule(shares, Ties.FIRST)[0].tolist() == [1, 0, 2, 3]
    assert sum_rule(shares, Ties.UNCLASSIFIED)[0].tolist() == [3, 3, 2, 3]
    assert sum_rule(shares, Ties.FIRST)[1].tolist() == [True, True, False, False]
    seconds = [np.array([[6, 0, 5, 5]]).T, np.array([[0, 6, 5, 5]]).T]
    assert sum_rule(seconds, Ties.FIRST)[0].tolist() == [2]

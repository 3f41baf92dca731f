"""Combining classifications. A *vote* is an index of one shared legend; unclassified and nodata abstain."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..numeric.arrays import argmax
from .options import Ties

MAX_MAPS = 50
_TIE_TOLERANCE = 1e-6  # relative to the highest total; above float32 rounding, so that 0.1 + 0.2 ties with 0.3


def vote(
    votes: Sequence[np.ndarray], classes: int, ties: Ties, weights: Sequence[np.ndarray] | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Majority vote, or weighted vote, of several maps. Returns the winning index and a tie mask, each (pixels,).

    `votes` has a (pixels,) array of legend indices for each map, and `weights` a (classes,) array for each. The maps
    are compared in pairs, so that the work does not grow with the number of classes.
    """
    cast = [own < classes for own in votes]
    if weights is None:
        ballots = [own.view(np.uint8) for own in cast]
    else:
        ballots = [np.append(table, [0, 0]).take(own, mode="clip") for table, own in zip(weights, votes)]
    support = [ballot.copy() for ballot in ballots]
    for later in range(len(votes)):
        for earlier in range(later):
            same = votes[earlier] == votes[later]
            support[earlier] += same * ballots[later]  # the first map to vote for a class collects its total
    best = np.maximum.reduce(support)
    threshold = best if weights is None else best * (1 - _TIE_TOLERANCE)
    leading = [voted & (total >= threshold) for voted, total in zip(cast, support)]
    winners = np.minimum.reduce(votes)  # if all abstain: unclassified if any is, else nodata
    for own, leads in zip(votes[::-1], leading[::-1]):
        winners += leads * (own - winners)  # a fast `winners[leads] = own[leads]`; unsigned overflow cancels out
    tied = np.logical_or.reduce([leads & (own != winners) for own, leads in zip(votes, leading)])
    if ties is Ties.UNCLASSIFIED:
        winners[tied] = classes
    return winners, tied


def sum_rule(shares: Sequence[np.ndarray], ties: Ties) -> tuple[np.ndarray, np.ndarray, np.ndarray, list[np.ndarray]]:
    """The sum rule: add each map's (classes, pixels) memberships or counts, and take the largest total.

    Returns the winning indices (pixels,), a tie mask (pixels,), the totals (classes, pixels) and each map's own vote
    (pixels,). A map abstains where all its values are 0. A tie that no map's own vote settles goes to the lowest code.
    """
    classes = len(shares[0])
    totals = sum(shares[1:], shares[0])
    winners = _top_class(totals)
    votes = [_top_class(own) for own in shares]
    best = totals.max(axis=0)
    leading = totals >= (best * (1 - _TIE_TOLERANCE) if totals.dtype.kind == "f" else best)
    tied = (np.add.reduce(leading, axis=0, dtype=np.uint16) > 1) & (winners < classes)
    pixels = np.flatnonzero(tied)
    winners[pixels] = classes if ties is Ties.UNCLASSIFIED else argmax(leading[:, pixels])
    for own in votes[::-1] if ties is Ties.FIRST else ():
        backed = pixels[(own[pixels] < classes) & leading[np.minimum(own[pixels], classes - 1), pixels]]
        winners[backed] = own[backed]
    return winners, tied, totals, votes


def _top_class(shares: np.ndarray) -> np.ndarray:
    """The index of each pixel's largest value; unclassified where all are 0."""
    top = argmax(shares)
    top[shares.max(axis=0) <= 0] = len(shares)
    return top


def agreement(votes: Sequence[np.ndarray], winners: np.ndarray, classes: int) -> np.ndarray:
    """The share of the maps with data that voted for the winner: (pixels,), 0 if unclassified and NaN for nodata."""
    agreeing, present = np.zeros((2, *winners.shape), np.uint8)
    for own in votes:
        agreeing += (own == winners).view(np.uint8)
        present += (own <= classes).view(np.uint8)
    agreeing *= (winners < classes).view(np.uint8)
    shares = np.divide(agreeing, np.maximum(present, 1), dtype=np.float32)
    shares[winners > classes] = np.nan
    return shares


def vote_weights(counts: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """One map's weight for each class, (classes,): its user's accuracy.

    A class that no reference pixel is mapped as gets the overall accuracy. `counts` is (map classes, reference
    classes). `truth` gives the correct row for each column, or -1.
    """
    mapped = counts.sum(axis=1)
    correct = (counts * (truth == np.arange(len(counts))[:, None])).sum(axis=1)
    return np.where(mapped > 0, correct / np.maximum(mapped, 1), correct.sum() / mapped.sum())

"""Combining classifications. A *vote* is an index of one shared legend; unclassified and nodata abstain."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..numeric.arrays import argmax
from .options import Ties

MAX_MAPS = 50
_CLOSE = 1e-6  # totals this near, as a share of the highest, are tied: 0.1 + 0.2 ties with 0.3


def vote(
    votes: Sequence[np.ndarray], classes: int, ties: Ties, weights: Sequence[np.ndarray] | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """The winner of each pixel, and where there was a tie. `weights` gives each map's weight for each class.

    Each map is compared with the others, so that the work does not grow with the number of classes.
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
            support[earlier] += same * ballots[later]  # so a class's first voter has its whole total, and none more
    best = np.maximum.reduce(support)
    least = best if weights is None else best * (1 - _CLOSE)
    leading = [voted & (total >= least) for voted, total in zip(cast, support)]
    winners = np.minimum.reduce(votes)  # if all abstain: unclassified if any is, else nodata
    for own, leads in zip(votes[::-1], leading[::-1]):
        winners += leads * (own - winners)  # unsigned, so it wraps and wraps back; much quicker than a masked copy
    tied = np.logical_or.reduce([leads & (own != winners) for own, leads in zip(votes, leading)])
    if ties is Ties.UNCLASSIFIED:
        winners[tied] = classes
    return winners, tied


def pool(shares: Sequence[np.ndarray], ties: Ties) -> tuple[np.ndarray, np.ndarray, np.ndarray, list[np.ndarray]]:
    """From each map's (classes, n) memberships or counts: the winners, the ties, the totals and each map's own vote.

    A map abstains where all its numbers are 0. If no map voted for a tied class, the lowest code has it.
    """
    totals, classes = sum(shares[1:], shares[0]), len(shares[0])
    winners, votes = _favourites(totals), [_favourites(own) for own in shares]
    best = totals.max(axis=0)
    leading = totals >= (best * (1 - _CLOSE) if totals.dtype.kind == "f" else best)
    tied = (np.add.reduce(leading, axis=0, dtype=np.uint16) > 1) & (winners < classes)
    places = np.flatnonzero(tied)
    winners[places] = classes if ties is Ties.UNCLASSIFIED else argmax(leading[:, places])
    for own in votes[::-1] if ties is Ties.FIRST else ():
        backed = places[(own[places] < classes) & leading[np.minimum(own[places], classes - 1), places]]
        winners[backed] = own[backed]
    return winners, tied, totals, votes


def _favourites(shares: np.ndarray) -> np.ndarray:
    favourites = argmax(shares)
    favourites[shares.max(axis=0) <= 0] = len(shares)
    return favourites


def agreement(votes: Sequence[np.ndarray], winners: np.ndarray, classes: int) -> np.ndarray:
    """The share of the maps with data at a pixel that give it the winning class: 0 if unclassified, NaN for nodata."""
    agreeing, present = np.zeros((2, *winners.shape), np.uint8)
    for own in votes:
        agreeing += (own == winners).view(np.uint8)
        present += (own <= classes).view(np.uint8)
    agreeing *= (winners < classes).view(np.uint8)
    shares = np.divide(agreeing, np.maximum(present, 1), dtype=np.float32)
    shares[winners > classes] = np.nan
    return shares


def vote_weights(counts: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """Each class's user's accuracy, or the map's overall accuracy if no reference pixel is mapped as that class.

    `counts` has a row for each of the map's classes, and `truth` gives the row that is right for each column, or -1.
    """
    mapped, right = counts.sum(axis=1), (counts * (truth == np.arange(len(counts))[:, None])).sum(axis=1)
    return np.where(mapped > 0, right / np.maximum(mapped, 1), right.sum() / mapped.sum())

"""Numbering, grouping and counting in large arrays, without a Python loop over the items."""

from __future__ import annotations

import numpy as np


def number_marked(marked: np.ndarray) -> np.ndarray:
    """Number the true items 0, 1, 2 and so on in row-major order. The others get -1."""
    return np.where(marked, np.cumsum(marked).reshape(marked.shape) - 1, -1)


def relabel(labels: np.ndarray, numbers: np.ndarray) -> np.ndarray:
    """`numbers[labels]`, in which -1 stays -1."""
    return np.append(numbers, -1).take(labels)


def roots(parents: np.ndarray) -> np.ndarray:
    """Replace each node's parent by the root of its tree, in place, by pointer jumping. A root is its own parent."""
    moved = np.flatnonzero(parents != np.arange(len(parents), dtype=parents.dtype))
    while len(moved):
        above = parents.take(parents.take(moved))
        parents[moved] = above
        moved = moved[parents.take(above) != above]
    return parents


def connected_components(count: int, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The component of each of `count` nodes, in the undirected graph whose edges join `first[i]` and `second[i]`.

    Components are numbered from 0 in the order of their lowest nodes. The method is hooking and pointer jumping, as in
    Shiloach and Vishkin (1982). Unlike SciPy's search, it lets other threads run.
    """
    parents = np.arange(count)
    while len(first):
        parents[np.maximum(first, second)] = np.minimum(first, second)
        roots(parents)
        first, second = parents.take(first), parents.take(second)
        apart = np.flatnonzero(first != second)[::-1]  # in a fixed order, a star could lose only one edge a round
        first, second = first.take(apart), second.take(apart)
    return number_marked(parents == np.arange(count)).take(parents)


def group_minimum(groups: np.ndarray, values: np.ndarray, count: int) -> np.ndarray:
    """The lowest of the values in each of `count` groups, none of which is empty."""
    lowest = np.empty(count, values.dtype)
    backward = len(values) > 0 and values[0] < values[-1]  # the last value written stays, so end with the low ones
    while len(values):  # `np.minimum.at` is slow before NumPy 1.25
        order = slice(None, None, -1 if backward else 1)
        lowest[groups[order]] = values[order]
        lower = np.flatnonzero(values < lowest.take(groups))
        groups, values = groups.take(lower), values.take(lower)
        backward = not backward
    return lowest


def starts_of_runs(values: np.ndarray) -> np.ndarray:
    """True at the first of each run of equal values along the last axis."""
    starts = np.ones(values.shape, bool)
    np.not_equal(values[..., 1:], values[..., :-1], out=starts[..., 1:])
    return starts


def sorted_runs(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The order that sorts the keys, and where each distinct key starts in that order."""
    order = np.argsort(keys, kind="stable")
    return order, np.flatnonzero(starts_of_runs(keys.take(order)))


def run_sums(counts: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """The sum of the integer `counts` from each start to the next. Faster than `np.add.reduceat` on short runs."""
    totals = np.concatenate([[0], np.cumsum(counts)])
    return np.diff(totals.take(np.append(starts, len(counts))))


def plurality_vote(voters: np.ndarray, choices: np.ndarray, votes: np.ndarray) -> tuple[np.ndarray, ...]:
    """A weighted plurality vote: the distinct voters, each one's winning choice, and the votes that it won.

    The three arguments are (n,) integers, with choices below 65,536. The lowest choice wins a tie.
    """
    order, starts = sorted_runs(voters.astype(np.int64) << 16 | choices)
    totals = run_sums(votes.take(order), starts)
    pairs = order.take(starts)  # one item for each distinct voter and choice
    firsts = np.flatnonzero(starts_of_runs(voters.take(pairs)))
    # With the votes in the high bits and the inverted choice in the low 16, one maximum finds the winner.
    best = np.maximum.reduceat((totals << 16) | (0xFFFF - choices.take(pairs).astype(np.int64)), firsts)
    return voters.take(pairs.take(firsts)), 0xFFFF - (best & 0xFFFF), best >> 16

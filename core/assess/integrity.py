"""Noticing from a sample's own fields what has happened to it since it was drawn.

Points are numbered in random order. Labelling them in that order and stopping anywhere leaves a smaller random
sample. Any other gap may hide the hard points.
"""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import replace

import numpy as np

from .sample_design import NO_STRATUM, SampleDesign


def draws_by_position(numbers: np.ndarray, positions: Sequence[Hashable]) -> np.ndarray:
    """Which draw each point is from, for samples that have no `sample_id`.

    Where most numbers occur at several places, different samples were merged. Otherwise there is one draw.
    """
    places: dict[float, dict[Hashable, int]] = {}
    draws = np.zeros(len(numbers), int)
    for index, (number, position) in enumerate(zip(numbers.tolist(), positions)):
        seen = places.setdefault(number, {})
        draws[index] = seen.setdefault(position, len(seen))
    repeated = sorted(number for number, seen in places.items() if len(seen) > 1)
    # A second sample repeats the numbers from 1 up to its size, and stray copies repeat a few anywhere.
    return draws if len(repeated) > 2 and len(repeated) > repeated[-1] / 2 else np.zeros_like(draws)


def copies(draws: np.ndarray, numbers: np.ndarray) -> list[list[int]]:
    """The groups of points that are one point of the sample, where it occurs more than once."""
    groups: dict[tuple[int, float], list[int]] = {}
    for index in np.flatnonzero(numbers > 0).tolist():
        groups.setdefault((draws[index], numbers[index]), []).append(index)
    return [group for group in groups.values() if len(group) > 1]


def with_gaps(
    design: SampleDesign,
    draws: np.ndarray,
    numbers: np.ndarray,
    drawn: np.ndarray,
    examined: np.ndarray,
    on_map: np.ndarray,
) -> SampleDesign:
    """The design, with where labelling stopped and with the points that are gone from before there.

    The arrays are (points,): each one's draw and number, how many were drawn from its stratum or at most were, whether
    someone has looked at it, and whether it is on the map. `deleted` is then the most that each stratum can have
    lost before the stop. `clipped` is the best guess at all that it has lost, should those points be off the map.
    """
    in_turn = design.in_turn.copy()
    deleted = np.zeros(len(design.sizes))
    clipped = np.zeros(len(design.sizes))
    numbered = (design.stratum != NO_STRATUM) & (numbers > 0)
    for draw in np.unique(draws[numbered]):
        members = numbered & (draws == draw)
        last_examined = np.zeros(len(design.sizes))
        np.maximum.at(last_examined, design.stratum[members & examined], numbers[members & examined])
        stop = last_examined.max()
        is_skipped = members & on_map & ~examined & (numbers < last_examined[design.stratum])
        # Each stratum is in random order too, so labelling may stop at a different number in each.
        in_turn[members] = numbers[members] <= stop if is_skipped.any() else examined[members]

        stated = np.zeros(len(design.sizes))
        np.maximum.at(stated, design.stratum[members], np.nan_to_num(drawn[members]))
        absent = np.maximum(stated.round() - design.count(members), 0)
        gaps_before_stop = max(stop - np.count_nonzero(members & (numbers <= stop)), 0)
        gaps = max(numbers[members].max() - members.sum(), 0)
        deleted += np.minimum(absent, gaps_before_stop)
        clipped += absent * min(gaps / max(absent.sum(), 1), 1)
    return replace(design, in_turn=in_turn, deleted=deleted, clipped=clipped)

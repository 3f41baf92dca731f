"""The classes of a change map, and the strata for estimating their areas."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import cycle

import numpy as np

from .. import limits
from ..colours import to_hex, to_rgb
from ..errors import listed
from ..legend import CoverClass, Legend, name_key
from ..tables import Row

ANY_CLASS = "*"
BUFFER_SUFFIX = ", beside change"  # ends the name of a buffer stratum
_NO_CHANGE = ("No change", "#e8e8e8")
_OTHER_CHANGE_COLOUR = "#b9a8c9"
_LOSS_COLOURS = ("#d7191c", "#f47c20", "#8c1042", "#e7298a", "#a6500a", "#fb8a7e")  # warm
_GAIN_COLOURS = ("#2166d0", "#00a6b8", "#132f7a", "#62b0f0", "#00695f", "#5b54c7")  # cool
# Going from a cover to one further down this list, or to one that is not on it, reads as a loss.
_VALUED_COVERS = (
    r"forest|forêt|floresta|bosque|wald|wood|tree|mangrove",
    r"wetland|marsh|swamp|peat|glaci|snow|water|lake",
    r"shrub|scrub|heath|savann|grass|meadow|vegetat",
    r"crop|agri|farm|pasture",
)
_NEGATION = r"\b(non|not?\b|de-?forest|clear)"

Pair = tuple[int, int]  # the legend indices before and after


@dataclass(frozen=True, eq=False)
class ChangeClasses:
    """The legend of a change map or of its strata, and the class of each pair of the two dates' classes."""

    legend: Legend
    table: np.ndarray  # (index_count, index_count) of the dates' legend: this legend's index for each pair
    is_mapped_change: np.ndarray  # (index_count,) by this legend's index: whether it is a change that matters
    is_buffered: np.ndarray  # the same: whether it is a stable class in which such change may be missed


def change_classes(
    legend: Legend, areas: np.ndarray, transitions: Sequence[Row] = (), stable_apart: bool = False
) -> ChangeClasses:
    """Stable classes come first, then the listed `transitions` and all other change, or else every change by size.

    `areas` is from (rows) by to (columns). Rows of `transitions` hold a class before, a class after and a name; rows
    with one name are one class. A pixel that is unclassified on either date is unclassified.
    """
    size = len(legend)
    changed = areas[:size, :size] * ~np.eye(size, dtype=bool)
    by_area = np.argsort(-changed, axis=None, kind="stable")[: np.count_nonzero(changed)]
    occurring = [divmod(int(cell), size) for cell in by_area]
    groups: list[tuple[str, str, list[Pair]]] = []  # each class's name, colour and pairs
    if stable_apart:
        groups += [(f"Stable {entry.name}", _paler(entry.colour), [(i, i)]) for i, entry in enumerate(legend)]
    else:
        groups.append((*_NO_CHANGE, [(index, index) for index in range(size)]))
    stable_count = len(groups)

    if transitions:
        chosen = _listed_changes(legend, transitions)
    else:
        chosen = [(_name(legend, *pair), [pair]) for pair in occurring[: max(limits.CLASSES - stable_count - 1, 0)]]
    groups += [(name, colour, pairs) for (name, pairs), colour in zip(chosen, _colours(legend, changed, chosen))]
    chosen_pairs = {pair for _, pairs in chosen for pair in pairs}
    others = [(i, j) for i in range(size) for j in range(size) if i != j and (i, j) not in chosen_pairs]
    if others and (transitions or len(chosen) < len(occurring)):
        groups.append(("Other change" if transitions else "Smaller changes", _OTHER_CHANGE_COLOUR, others))

    changes = Legend(tuple(CoverClass(code, name, colour) for code, (name, colour, _) in enumerate(groups, 1)))
    table: np.ndarray = np.full((legend.index_count,) * 2, changes.unclassified_index, changes.index_type)
    for index, (_, _, pairs) in enumerate(groups):
        table[tuple(np.transpose(pairs))] = index
    table[legend.nodata_index] = changes.nodata_index
    table[:, legend.nodata_index] = changes.nodata_index
    indices = np.arange(changes.index_count)
    involved = [table[index, index] for pair in chosen_pairs for index in pair]
    is_change = (indices >= stable_count) & (indices < stable_count + len(chosen))
    return ChangeClasses(changes, table, is_change, np.isin(indices, involved))


def buffer_strata(classes: ChangeClasses) -> tuple[Legend, np.ndarray]:
    """The change classes with a buffer stratum for each stable class that takes part in a change.

    Returns the legend, and a (2, index_count) table from a change class's index to the stratum's code, away from
    mapped change and beside it. Omitted change gathers beside mapped change, and a small stratum there stops one such
    point from standing for a huge area (Olofsson and others 2020).
    """
    changes = classes.legend
    buffered = np.flatnonzero(classes.is_buffered)
    buffers = [
        CoverClass(code, changes[index].name + BUFFER_SUFFIX, _darker(changes[index].colour))
        for code, index in enumerate(buffered, len(changes) + 1)
    ]
    legend = Legend((*changes, *buffers))
    away = np.array([*changes.codes, legend.unclassified, legend.nodata], legend.values.dtype)
    beside = away.copy()
    beside[buffered] = [entry.code for entry in buffers]
    return legend, np.array([away, beside])


def within_distance(mask: np.ndarray, distance: int) -> np.ndarray:
    """True within that many pixels of a true one, diagonals included."""
    for _ in range(2):  # down the columns, then along the rows
        grown = mask.copy()
        for shift in range(1, distance + 1):
            grown[shift:] |= mask[:-shift]
            grown[:-shift] |= mask[shift:]
        mask = grown.T
    return mask


def _listed_changes(legend: Legend, rows: Sequence[Row]) -> list[tuple[str, list[Pair]]]:
    """The name and the pairs of each class that the rows ask for. The first row to match a pair takes it."""
    groups: dict[str, tuple[str, list[Pair]]] = {}
    taken: set[Pair] = set()
    for row in rows:
        befores, afters = (_matching(legend, row, label) for label in row.cells[:2])
        pairs = [(i, j) for i in befores for j in afters if i != j and (i, j) not in taken]
        if not pairs:
            raise row.error("it names no change, or only changes that the rows above it have taken.")
        taken.update(pairs)
        ends = (legend[indices[0]].name if len(indices) == 1 else "other" for indices in (befores, afters))
        name = row.cells[2] or " → ".join(ends)
        groups.setdefault(name_key(name), (name, []))[1].extend(pairs)
    return list(groups.values())


def _matching(legend: Legend, row: Row, label: str) -> list[int]:
    if label in (ANY_CLASS, ""):
        return list(range(len(legend)))
    index = legend.find(label)
    if index is None:
        raise row.error(f"'{label}' is none of the classes: {listed(legend)}. Use {ANY_CLASS} for any class.")
    return [index]


def _name(legend: Legend, before: int, after: int) -> str:
    return f"{legend[before].name} → {legend[after].name}"


def _colours(legend: Legend, changed: np.ndarray, chosen: Sequence[tuple[str, list[Pair]]]) -> Iterator[str]:
    """Warm colours for losses and cool ones for gains.

    A name may say which it is. Otherwise the covers' names do, and failing those a loss is a change from the class
    that shrank the more.
    """
    net_gains = changed.sum(axis=0) - changed.sum(axis=1)
    ranks = [(_rank(entry.name), net_gains[index], index) for index, entry in enumerate(legend)]
    losses = cycle(_LOSS_COLOURS)
    gains = cycle(_GAIN_COLOURS)
    for name, pairs in chosen:
        before, after = max(pairs, key=changed.__getitem__)
        is_loss = ranks[before] < ranks[after]
        if "→" not in name and (said := re.search(r"(loss|lost|deforest)|\bgain|regrow|(?:re|af)forest", name.lower())):
            is_loss = said[1] is not None
        yield next(losses if is_loss else gains)


def _rank(name: str) -> int:
    words = name.casefold().replace("_", " ")
    found = (rank for rank, pattern in enumerate(_VALUED_COVERS) if re.search(pattern, words))
    return len(_VALUED_COVERS) if re.search(_NEGATION, words) else next(found, len(_VALUED_COVERS))


def _paler(colour: str) -> str:
    """A tint, against which changes stand out."""
    return to_hex(255 - 0.35 * (255 - channel) for channel in to_rgb(colour))


def _darker(colour: str) -> str:
    return to_hex(0.75 * channel for channel in to_rgb(colour))

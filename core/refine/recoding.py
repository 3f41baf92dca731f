"""Giving a map's classes new codes, names and colours."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum
from typing import Union

import numpy as np

from ..colours import is_colour
from ..errors import CovermapError, listed
from ..legend import MAX_CODE, CoverClass, Legend, as_code, find_classes, free_codes, name_key
from ..monitor import Monitor
from ..tables import Row
from .options import Unlisted


class NoClass(Enum):
    """What a recoded class can become other than a class."""

    UNCLASSIFIED = "unclassified"
    NODATA = "nodata"


Destination = Union[CoverClass, NoClass]
_NAME = 2  # columns of the recoding table
_COLOUR = 3


@dataclass(frozen=True, eq=False)
class Recoding:
    """A new legend, and the look-up table from the old legend's indices to it."""

    legend: Legend
    indices: np.ndarray  # the new legend index of each old one, unclassified and nodata included

    @classmethod
    def from_destinations(cls, destinations: Sequence[Destination], also: Sequence[CoverClass] = ()) -> Recoding:
        """A recoding from the destination of each old class, followed by that of unclassified.

        `also` are further classes for the new legend, which no old class becomes.
        """
        legend = Legend(tuple({entry for entry in [*destinations, *also] if isinstance(entry, CoverClass)}))
        indices: dict[Destination, int] = {entry: index for index, entry in enumerate(legend)}
        indices |= {NoClass.UNCLASSIFIED: legend.unclassified_index, NoClass.NODATA: legend.nodata_index}
        return cls(legend, np.array([indices[each] for each in [*destinations, NoClass.NODATA]]))


def no_class(text: str) -> NoClass | None:
    """The `NoClass` that a cell spells, such as 'No data'; None for any other text."""
    word = re.sub(r"[ _-]", "", name_key(text))
    return {"unclassified": NoClass.UNCLASSIFIED, "nodata": NoClass.NODATA}.get(word)


def old_classes(row: Row, legend: Legend) -> list[int]:
    """The legend indices that a row's first cell stands for: a name, a code, a range, or a list of codes and ranges."""
    text = row.cells[0]
    if found := find_classes(legend.classes, text):
        return found
    if no_class(text) is NoClass.UNCLASSIFIED:
        return [legend.unclassified_index]
    if re.fullmatch(r"\d+,0+|\d{1,2},\d{3}", text):
        raise row.error(f"'{text}' may be one number or two. Write one without a comma, or two with a space after it.")
    if re.fullmatch(r"\d{1,2}\s\d{3}", text) and int("".join(text.split())) in legend.codes:
        raise row.error(f"'{text}' may be one number or two. Write one without a space, or two with a comma as well.")
    if not text:
        raise row.error("the old code is empty.")
    ranges = re.sub(r"\s*(?:-|\N{EN DASH}|\.\.|to|thru)\s*", "-", text.casefold())
    indices = []
    for part in filter(None, re.split(r"[,;]|\s+", ranges)):
        ends = [as_code(end) for end in part.split("-")]
        low, high = ends[0], ends[-1]
        if low is None or high is None or len(ends) > 2 or low > high:
            raise row.error(
                f"'{text}' is not a code, a range such as 3-5, or one of the map's classes ({listed(legend.names)})."
            )
        indices += [index for index, entry in enumerate(legend) if low <= entry.code <= high]
    return indices


def assign_rows(rows: Sequence[Row], targets: Sequence[object], legend: Legend) -> dict[int, int]:
    """For each legend index that the table lists, the position of the first row to list it.

    `targets` has each row's destination. Rows that send one class to different targets are refused.
    """
    chosen: dict[int, int] = {}
    for position, row in enumerate(rows):
        for index in old_classes(row, legend):
            first = chosen.setdefault(index, position)
            if targets[first] != targets[position]:
                entry = legend.rows(unclassified=True)[index]
                raise CovermapError(
                    f"Rows {rows[first].number} and {row.number} of the table send {entry} to different classes."
                )
    return chosen


def recode_by_table(
    legend: Legend, present: np.ndarray, rows: Sequence[Row], unlisted: Unlisted, monitor: Monitor
) -> Recoding:
    """The recoding that a table describes. Each row is old code, new code, name and colour.

    `present` says, by legend index, which old classes have pixels. `unlisted` decides those that no row lists.
    """
    targets = _new_codes(rows, legend)
    chosen = assign_rows(rows, targets, legend)
    if not any(present[index] for index in chosen):
        raise CovermapError(f"No row of the table matches a class of the map, which has {listed(legend)}.")
    sources: dict[int, list[CoverClass]] = {}
    for index, position in chosen.items():
        if isinstance(code := targets[position], int):
            sources.setdefault(code, []).extend(legend.classes[index : index + 1])
    names, colours = _new_names(rows, targets, sources)
    new: dict[object, Destination] = {entry.code: entry for entry in Legend.from_names(names, colours)}
    new.update({each: each for each in NoClass})
    rest = [entry for index, entry in enumerate(legend) if index not in chosen and present[index]]
    if rest:
        outcome = "Kept" if unlisted is Unlisted.KEEP else f"Made {unlisted.name.lower()}"
        monitor.warn(f"{outcome}, since the table does not list them: {listed(rest, 30)}.")
    if unlisted is Unlisted.KEEP and (clashes := [entry for entry in rest if entry.code in new]):
        code = clashes[0].code
        raise CovermapError(
            f"The table does not list {listed(clashes)}, and row {rows[targets.index(code)].number} makes a new class "
            f"{code}. "
            f"To merge them, add a row from {code} to {code}; to keep them apart, give one another code."
        )
    fallback = NoClass.NODATA if unlisted is Unlisted.NODATA else NoClass.UNCLASSIFIED
    kept = {entry.code: entry for entry in rest if unlisted is Unlisted.KEEP}
    defaults: list[Destination] = [*(kept.get(code, fallback) for code in legend.codes), NoClass.UNCLASSIFIED]
    return Recoding.from_destinations(
        [new[targets[chosen[index]]] if index in chosen else each for index, each in enumerate(defaults)]
    )


def _new_codes(rows: Sequence[Row], legend: Legend) -> list[int | NoClass]:
    """A row with a name and no new code shares the code of that name, or takes one that nothing else has."""
    given = [as_code(row.cells[1]) for row in rows]
    by_name = {name_key(row.cells[_NAME]): code for row, code in zip(rows, given) if code is not None}
    free = free_codes({*given, *legend.codes})
    targets: list[int | NoClass] = []
    for row, code in zip(rows, given):
        text, name = row.cells[1:3]
        special = no_class(text) or (no_class(name) if not code else None)
        if special is None and code is None and (text or not name):
            raise row.error(f"the new code '{text}' is not a whole number from 0 to {MAX_CODE}, or 'nodata'.")
        if special is None and code is None and name_key(name) not in by_name:
            by_name[name_key(name)] = next(free)
        targets.append(special or (by_name[name_key(name)] if code is None else code))
    return targets


def _new_names(
    rows: Sequence[Row], targets: Sequence[int | NoClass], sources: dict[int, list[CoverClass]]
) -> tuple[dict[int, str], dict[int, str]]:
    """Without a name, a new class takes that of its only source, or of the source with its code."""
    firsts: dict[tuple[int, int], Row] = {}
    for row, code in zip(rows, targets):
        if row.cells[_COLOUR] and not is_colour(row.cells[_COLOUR]):
            raise row.error(
                f"'{row.cells[_COLOUR]}' is not a colour. Write it as #1f7a35, as 31,122,53 or by its English name."
            )
        for column, what in ((_NAME, "names"), (_COLOUR, "colours")):
            if isinstance(code, int) and row.cells[column]:
                first = firsts.setdefault((code, column), row)
                if name_key(first.cells[column]) != name_key(row.cells[column]):
                    raise CovermapError(
                        f"Rows {first.number} and {row.number} of the table give class {code} two {what}: "
                        f"'{first.cells[column]}' and '{row.cells[column]}'."
                    )
    given = {(code, column): row.cells[column] for (code, column), row in firsts.items()}
    names = {}
    colours = {}
    for code, olds in sources.items():
        source = olds[0] if len(olds) == 1 else next((entry for entry in olds if entry.code == code), None)
        names[code] = given.get((code, _NAME), source.name if source and source.is_named else str(code))
        if (code, _COLOUR) in given:
            colours[code] = given[code, _COLOUR].lower()
        elif source and ((code, _NAME) not in given or names[code] == source.name):
            colours[code] = source.colour
    return names, colours


@dataclass(frozen=True)
class ClusterLabel:
    """The class that most of a cluster's labelled pixels have, or None if it has no such pixels."""

    cluster: CoverClass
    label: CoverClass | None
    pixels: int  # labelled ones
    purity: float | None  # the majority class's share of the labelled pixels
    status: str  # 'pure', 'mixed' or 'unmatched'


def label_by_majority(clusters: Legend, classes: Legend, counts: np.ndarray, min_purity: float) -> list[ClusterLabel]:
    """Label each cluster with its majority class, from the (clusters, classes) counts of labelled pixels.

    A cluster is mixed if its purity is below `min_purity`, or if classes tie. A tie goes to the lower code.
    """
    labels = []
    for cluster, row in zip(clusters, counts):
        if not row.any():
            labels.append(ClusterLabel(cluster, None, 0, None, "unmatched"))
            continue
        purity = float(row.max() / row.sum())
        mixed = purity < min_purity or (row == row.max()).sum() > 1
        majority = classes[int(row.argmax())]
        labels.append(ClusterLabel(cluster, majority, int(row.sum()), purity, "mixed" if mixed else "pure"))
    return labels

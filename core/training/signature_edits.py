"""Editing signatures without their pixels. Merging is exact, since means and covariances can be pooled."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from ..colours import is_colour
from ..errors import CovermapError, listed
from ..legend import MAX_CODE, CoverClass, Legend, as_code, free_codes, name_key
from ..matching import matching_classes
from ..moments import pooled
from ..monitor import Monitor
from ..signatures import Signature, Signatures
from ..tables import Row
from .options import SignatureMatch

_UNIT_MISMATCH_RATIO = (
    50  # scenes whose values differ by this factor have other units, such as 0-1 against 0-255 or 0-10,000
)
Sources = list[tuple[str, list[Signature]]]  # what makes up one class: each source's title and signatures


def combine(
    files: Sequence[tuple[str, Signatures]], match: SignatureMatch, subclasses: bool, monitor: Monitor
) -> Signatures:
    """Combine (title, signatures) pairs into one set, on the first one's bands.

    Classes that `match` are pooled, or with `subclasses` kept as subclasses. A class keeps its code if that is free.
    """
    first_title, first = files[0]
    entries = {entry.code: entry for entry in first.legend}
    sources = {code: [(first_title, _members(first, code))] for code in entries}
    free = free_codes({code for _, signatures in files for code in signatures.legend.codes})
    for title, signatures in files[1:]:
        monitor.check()
        signatures = _on_bands_of(first, signatures, title, monitor)
        earlier = list(entries.values())
        for entry in signatures.legend:
            same = _same_class(entry, earlier, match)
            if same is None:
                same = replace(entry, code=next(free)) if entry.code in entries else entry
                entries[same.code] = same
                sources[same.code] = []
            elif not same.is_named:
                if entry.is_named:  # text labels are numbered in sorted order, so their codes may agree by chance
                    monitor.warn(f"The unnamed {same} is taken to be {entry} of {title}. If not, keep them apart.")
                same = entries[same.code] = replace(entry, code=same.code)
            if (same.code, same.name) != (entry.code, entry.name):
                monitor.info(f"{entry} of {title} becomes {same}.")
            sources[same.code].append((title, _members(signatures, entry.code)))
    return _assembled(first, entries, sources, subclasses)


def delete(signatures: Signatures, rows: Sequence[Row]) -> Signatures:
    """Delete classes or subclasses. Each row names a class, and a subclass if only that is to be deleted."""
    deleted: set[int] = set()
    for row in rows:
        entry = _entry(signatures.legend, row, 0)
        subclass = name_key(row.cells[1])
        own = {i: member.subclass for i, member in enumerate(signatures.members) if member.code == entry.code}
        found = {i for i, name in own.items() if not subclass or name_key(name) == subclass}
        if not found:
            known = listed(filter(None, own.values())) or "none"
            raise row.error(f"{entry} has no subclass '{row.cells[1]}'. It has: {known}.")
        deleted |= found
    members = tuple(member for i, member in enumerate(signatures.members) if i not in deleted)
    if not members:
        raise CovermapError("That would delete every class. Keep at least one.")
    codes = {member.code for member in members}
    return Signatures(Legend(tuple(e for e in signatures.legend if e.code in codes)), signatures.bands, members)


def merge(signatures: Signatures, rows: Sequence[Row], subclasses: bool) -> Signatures:
    """Merge classes. Each row names a class and its target, which keeps its code, name and colour.

    The signatures are pooled, or with `subclasses` kept as the target's subclasses.
    """
    legend = signatures.legend
    into: dict[int, int] = {}  # from a class's code to that of the class it is merged into

    def final(code: int) -> int:
        while code in into:
            code = into[code]
        return code

    for row in rows:
        source = _entry(legend, row, 0)
        target = _entry(legend, row, 1)
        if into.get(source.code, target.code) != target.code:
            raise row.error(f"{source} is already merged into another class.")
        if source != target and final(target.code) == source.code:
            raise row.error(f"{source} and {target} would be merged into each other. Keep one direction.")
        if source != target:
            into[source.code] = target.code
    sources: dict[int, Sources] = defaultdict(list)
    for entry in legend:
        sources[final(entry.code)].append((entry.name, _members(signatures, entry.code)))
    return _assembled(signatures, {entry.code: entry for entry in legend}, sources, subclasses)


def relabel(signatures: Signatures, rows: Sequence[Row]) -> Signatures:
    """Relabel classes. Each row has a class, and its new name, colour and code. An empty cell changes nothing."""
    entries = {entry.code: entry for entry in signatures.legend}
    for row in rows:
        old = _entry(signatures.legend, row, 0)
        name, colour, code = row.cells[1:4]
        if colour and not is_colour(colour):
            raise row.error(f"'{colour}' is not a colour. Write one as #1f7a35, or by a name such as darkgreen.")
        entry = entries[old.code]
        number = as_code(code) if code else entry.code
        if number is None:
            raise row.error(f"the new code '{code}' is not a whole number from 0 to {MAX_CODE}.")
        name = name or (entry.name if entry.is_named else str(number))
        entries[old.code] = CoverClass(number, name, colour.lower() or entry.colour)
    owners: dict[int, CoverClass] = {}
    for old, new in zip(signatures.legend, entries.values()):
        if owners.setdefault(new.code, old) != old:
            raise CovermapError(
                f"{owners[new.code]} and {old} would both have the code {new.code}. Merge them, or choose another."
            )
    members = tuple(replace(member, code=entries[member.code].code) for member in signatures.members)
    return Signatures(Legend(tuple(entries.values())), signatures.bands, members)


def _entry(legend: Legend, row: Row, column: int) -> CoverClass:
    index = legend.find(row.cells[column])
    if index is None:
        raise row.error(f"'{row.cells[column]}' is none of the classes at this step: {listed(legend, 20)}.")
    return legend[index]


def _members(signatures: Signatures, code: int) -> list[Signature]:
    return [member for member in signatures.members if member.code == code]


def _same_class(entry: CoverClass, earlier: Sequence[CoverClass], match: SignatureMatch) -> CoverClass | None:
    if match is SignatureMatch.NAME:
        return next((earlier[index] for index in matching_classes(entry, earlier)), None)
    if match is SignatureMatch.CODE:
        return next((other for other in earlier if other.code == entry.code), None)
    return None


def _on_bands_of(first: Signatures, other: Signatures, title: str, monitor: Monitor) -> Signatures:
    indices = first.bands.locate(other.bands)
    if indices is None:
        raise CovermapError(
            f"{title} has {len(other.bands)} bands ({listed(other.bands.titles)}), which do not match the first file's "
            f"{len(first.bands)} ({listed(first.bands.titles)}). Extract both from the same bands."
        )
    other = other.select(indices)
    if any(a and b and name_key(a) != name_key(b) for a, b in zip(first.bands.names, other.bands.names)):
        monitor.warn(f"The bands of {title} are named differently from the first file's, and are matched by position.")
    low, high = sorted(float(np.median(np.abs(signatures.means).max(axis=0))) for signatures in (first, other))
    if (
        high > _UNIT_MISMATCH_RATIO * low > 0 and low < 2
    ):  # only 0-1 values count: a dark class may be as far from a bright one
        raise CovermapError(
            f"The values of {title} and of the first file are around {low:.3g} in one and {high:.3g} in the other, "
            "so their units differ. Rescale one image and extract its signatures again."
        )
    return other


def _assembled(
    like: Signatures, entries: Mapping[int, CoverClass], sources: Mapping[int, Sources], subclasses: bool
) -> Signatures:
    """A class with several sources is pooled into one signature, or has them as its subclasses."""
    members = []
    for code, parts in sources.items():
        if len(parts) > 1 and not subclasses:
            members.append(Signature(code, "", pooled(member.moments for _, part in parts for member in part)))
            continue
        for title, part in parts:
            prefix = title if len(parts) > 1 else ""
            members += [Signature(code, f"{prefix} {member.subclass}".strip(), member.moments) for member in part]
    return Signatures(Legend(tuple(entries[code] for code in sources)), like.bands, tuple(members))

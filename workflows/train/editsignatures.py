"""Editing and combining signature files."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from ...core.colours import parse_colour
from ...core.errors import CovermapError, listed
from ...core.signatures import Signatures
from ...core.tables import Row
from ...core.training.options import SignatureMatch
from ...core.training.signature_edits import combine, delete, merge, relabel
from ..running.job import Job

_COLUMNS = {
    "code": int,
    "name": str,
    "subclass": str,
    "colour": str,
    "pixels": np.int64,
    "band": int,
    "band_name": str,
    "mean": float,
    "deviation": float,
    "minimum": float,
    "maximum": float,
}


def editsignatures(job: Job) -> None:
    """Combine signature files, then delete, merge and rename their classes."""
    output = job.file_output("OUTPUT")
    table = job.feature_output("TABLE")
    keep_subclasses = job.flag("KEEP_SUBCLASSES")
    signatures = combine(_read_files(job), job.choice("MATCH", SignatureMatch), keep_subclasses, job.monitor)
    for name, edit in (
        ("DELETE", delete),
        ("MERGE", lambda found, rows: merge(found, rows, keep_subclasses)),
        ("RENAME", lambda found, rows: relabel(found, [_with_hex_colour(row) for row in rows])),
    ):
        rows = job.table(name)
        try:
            signatures = edit(signatures, rows)
        except CovermapError as error:
            raise CovermapError(f"{job.label(name)}: {error}") from error
    signatures.save(output)
    counts = (f"{signatures.describe(index)} {count:,}" for index, count in enumerate(signatures.counts))
    job.monitor.info(f"Pixels behind each signature: {listed(counts, 50)}")
    table.write_table(_COLUMNS, _statistics(signatures))


def _read_files(job: Job) -> list[tuple[str, Signatures]]:
    paths = [job.file("SIGNATURES"), *job.files("MORE_SIGNATURES")]
    if len({Path(path).resolve() for path in paths}) < len(paths):
        raise CovermapError("A signature file is listed twice, which would count its pixels twice. List it once.")
    return [(Path(path).name, Signatures.load(path)) for path in paths]


def _with_hex_colour(row: Row) -> Row:
    label, name, colour, *rest = row.cells
    return replace(row, cells=(label, name, parse_colour(colour) or colour, *rest))


def _statistics(signatures: Signatures) -> Iterator[list[object]]:
    bands = signatures.bands
    for member, class_index in zip(signatures.members, signatures.class_indices):
        entry = signatures.legend[class_index]
        moments = member.moments
        signature = [entry.code, entry.name, member.subclass, entry.colour, moments.count]
        figures = zip(moments.mean, moments.std, moments.minimum, moments.maximum)
        for number, name, values in zip(bands.numbers, bands.names, figures):
            yield [*signature, number, name, *map(float, values)]

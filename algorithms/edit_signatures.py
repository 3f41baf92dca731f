"""Editing and combining signature files."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from qgis.core import QgsProcessing, QgsProcessingParameterMultipleLayers
from qgis.PyQt.QtGui import QColor

from ..core.errors import CovermapError, listed
from ..core.signatures import Signatures
from ..core.tables import Row
from ..core.training.options import SignatureMatch
from ..core.training.signature_edits import combine, delete, merge, relabel
from . import parameters as p
from .base import Algorithm, Group
from .feature_output import FeatureOutput, make_fields
from .job import Job

_COLUMNS = {
    **{"code": int, "name": str, "subclass": str, "colour": str, "pixels": "long", "band": int, "band_name": str},
    **dict.fromkeys(("mean", "deviation", "minimum", "maximum"), float),
}


class EditSignatures(Algorithm):
    """Combines signature files, then deletes, merges, renames and recolours classes, in that order. Give a class by
    its code or its name. With no edits, it lists the statistics as a table.

    A merged signature is exactly the one that the classes' pixels together would give. Files from several scenes
    need the same bands and units, such as surface reflectance.
    """

    ID, TITLE, GROUP = "editsignatures", "Edit signatures", Group.TRAIN
    TAGS = "merge,delete,rename,recolour,combine,append,signature editor,statistics"

    def define(self) -> Iterator[p.Parameter]:
        yield p.json_file("SIGNATURES", "Signatures", "A file from 'Extract signatures' or from a clustering.")
        more = QgsProcessingParameterMultipleLayers(
            "MORE_SIGNATURES", "More signature files to combine", QgsProcessing.SourceType.TypeFile, optional=True
        )
        more.setHelp("From other scenes or other training layers, with the same bands and units.")
        yield more
        yield p.table(
            "DELETE", "Classes to delete", "Name a subclass as well to delete only that.", ["Class", "Subclass"]
        )
        yield p.table(
            "MERGE",
            "Classes to merge",
            "The class on the right takes in the one on the left, and keeps its own code, name and colour.",
            ["Class", "Into class"],
        )
        yield p.table(
            "RENAME",
            "Classes to rename, recolour or renumber",
            "An empty cell changes nothing. A colour is written as #1f7a35, or by a name such as darkgreen.",
            ["Class", "New name", "New colour", "New code"],
        )
        yield from p.advanced(
            p.choice(
                "MATCH",
                "Classes of several files that are one",
                "By name, classes without names go by their codes. Keep clusters apart: their numbers mean nothing.",
                SignatureMatch,
            ),
            p.flag(
                "KEEP_SUBCLASSES",
                "Keep what is merged as subclasses",
                "Instead of being pooled, the signatures are scored apart and mapped as one class. That suits covers "
                "or scenes that look different.",
            ),
        )
        yield p.json_output("OUTPUT", "Edited signatures", "A new signature file.")
        yield p.features_output("TABLE", "Statistics", "A row for each signature and band.", p.TABLE, optional=True)

    def execute(self, job: Job) -> None:
        output, table, apart = job.file_output("OUTPUT"), FeatureOutput(job, "TABLE"), job.flag("KEEP_SUBCLASSES")
        signatures = combine(_read_files(job), job.choice("MATCH", SignatureMatch), apart, job.monitor)
        for name, edit in (
            ("DELETE", delete),
            ("MERGE", lambda found, rows: merge(found, rows, apart)),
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
        table.write(make_fields(_COLUMNS), ((None, row) for row in _statistics(signatures)))


def _read_files(job: Job) -> list[tuple[str, Signatures]]:
    paths = [job.file("SIGNATURES")]
    if job.has("MORE_SIGNATURES"):
        paths += job.algorithm.parameterAsFileList(job.parameters, "MORE_SIGNATURES", job.context)
    job.staging.protect(paths)
    if len({Path(path).resolve() for path in paths}) < len(paths):
        raise CovermapError("A signature file is listed twice, which would count its pixels twice. List it once.")
    return [(Path(path).name, Signatures.load(path)) for path in paths]


def _with_hex_colour(row: Row) -> Row:
    colour = QColor(row.cells[2])
    return replace(row, cells=(*row.cells[:2], colour.name(), *row.cells[3:])) if colour.isValid() else row


def _statistics(signatures: Signatures) -> Iterator[list[object]]:
    bands = signatures.bands
    for member, owner in zip(signatures.members, signatures.owners):
        entry, moments = signatures.legend[owner], member.moments
        figures = zip(moments.mean, moments.deviation, moments.minimum, moments.maximum)
        for number, name, values in zip(bands.numbers, bands.names, figures):
            yield [
                entry.code,
                entry.name,
                member.subclass,
                entry.colour,
                moments.count,
                number,
                name,
                *map(float, values),
            ]

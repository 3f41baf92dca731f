"""An ordered table of classes and conditions, in which the first match wins."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from .. import limits
from ..errors import CovermapError
from ..labels import number_labels
from ..legend import MAX_CODE, UNCLASSIFIED_NAME, Legend, as_code, name_key
from ..numeric.arrays import chunk_length, chunks
from ..tables import Row
from .conditions import Compiler
from .formulas import Program
from .symbols import Source, SymbolTable

MAX_RULES = 1_000


@dataclass(frozen=True, eq=False)
class DecisionList:
    """A pixel's *outcome* is 2 r where rule r matches it, counting from 0, and `2 * len(rows)` where none does.

    It is 2 r + 1 where, for lack of data, rule r can be neither met nor ruled out: later rules then have no say.
    """

    rows: Sequence[Row]
    legend: Legend
    classes: np.ndarray  # each rule's legend index, which may be that of unclassified
    sources: Mapping[str, Source]  # what each word of the rules stands for
    program: Program
    results: Sequence[int]  # the outcome that each of the program's results stands for

    @classmethod
    def from_rows(
        cls,
        rows: Sequence[Row],
        words: SymbolTable,
        definitions: Sequence[Row] = (),
        existing: Legend | None = None,
        keep: bool = False,
    ) -> DecisionList:
        """With `keep`, the legend has all the existing map's classes."""
        if not rows:
            raise CovermapError("The table of rules is empty. Add a row such as: Water, b4 < 500.")
        limits.require_at_most(
            len(rows) + len(definitions), MAX_RULES, "rules and definitions", "Split them over several runs."
        )
        compiler, steps = Compiler(words, existing), {}
        for row in definitions:
            with _blaming(row, "definitions"):
                compiler.define(*row.cells[:2])
        for place, row in enumerate(rows):
            with _blaming(row, "rules"):
                truth = compiler.condition(row.cells[1])
            steps[2 * place] = truth.surely
            if truth.possibly != truth.surely:
                steps[2 * place + 1] = truth.possibly
        program = compiler.formulas.program(list(steps.values()))
        return cls(rows, *_classes(rows, existing, keep), compiler.sources, program, list(steps))

    def outcomes(self, inputs: Mapping[Any, np.ndarray], count: int) -> np.ndarray:
        """For `count` pixels, from a flat array for each of the program's inputs."""
        none = 2 * len(self.rows)
        ranks = np.zeros(count, np.min_scalar_type(none + 1))  # `none` less the outcome, so the first match is highest
        with np.errstate(all="ignore"):  # 1 / 0 is infinite and 0 / 0 is NaN, as in NumPy
            for span in chunks(count, chunk_length(2 * self.program.most_held)):
                for outcome, met in zip(self.results, self.program.run(inputs, span)):
                    rank = np.multiply(met.view(np.uint8), ranks.dtype.type(none - outcome), dtype=ranks.dtype)
                    np.maximum(ranks[span], rank, out=ranks[span])
        return none - ranks

    def describe(self, place: int) -> str:
        index = self.classes[place]
        return f"Rule {self.rows[place].number}, {self.legend[index] if index < len(self.legend) else 'unclassified'}"


@contextmanager
def _blaming(row: Row, table: str) -> Iterator[None]:
    try:
        if any(row.cells[2:]):
            raise CovermapError(f"it has more than two cells, the third being '{row.cells[2]}'.")
        yield
    except CovermapError as error:
        raise CovermapError(f"Row {row.number} of the {table}: {error}") from error


def _classes(rows: Sequence[Row], existing: Legend | None, keep: bool) -> tuple[Legend, np.ndarray]:
    """Classes of the existing map keep their codes and colours. New names take the free codes."""
    old = list(existing or ())
    names: dict[int, str] = {entry.code: entry.name for entry in old if keep and entry.is_named}
    labels: list[object] = []
    for row in rows:
        with _blaming(row, "rules"):
            labels.append(_label(row.cells[0], names))
    usual = {entry.code: entry.name for entry in old} | names
    named = Legend.from_names(usual)
    for place, (row, label) in enumerate(zip(rows, labels)):
        with _blaming(row, "rules"):
            index = named.find(label) if isinstance(label, str) else None
        labels[place] = label if index is None else named[index].code
    labels += [entry.code for entry in old]
    labelling = number_labels(labels, [usual.get(label) if isinstance(label, int) else None for label in labels])
    used = {labelling.legend[index] for index in labelling.indices[: None if keep else len(rows)] if index >= 0}
    if not used:
        raise CovermapError("Every rule leaves its pixels unclassified. Add one that gives a class.")
    colours = {entry.code: entry.colour for entry in old if entry.name in (usual[entry.code], str(entry.code))}
    legend = Legend.from_names({entry.code: entry.name for entry in used}, colours)
    codes = [labelling.legend[index].code if index >= 0 else np.inf for index in labelling.indices[: len(rows)]]
    return legend, np.searchsorted(legend.codes, codes)


def _label(cell: str, names: dict[int, str]) -> int | str | None:
    """A code, a name, or None for unclassified. From '3: Forest' it is the code, and the name is added to `names`."""
    if not cell:
        raise CovermapError("the class is empty. Give a code, a name, or both as '3: Forest'.")
    both = re.fullmatch(r"([0-9]+)\s*:\s*(\S.*)", cell, re.DOTALL)
    code = as_code(both[1] if both else cell)
    if name_key(both[2] if both else cell) == name_key(UNCLASSIFIED_NAME):
        return None
    if both and code is None:
        raise CovermapError(f"the code {both[1][:20]} is too large. Codes run from 0 to {MAX_CODE}.")
    if both and code is not None and name_key(names.setdefault(code, both[2])) != name_key(both[2]):
        raise CovermapError(f"code {code} is already '{names[code]}', so it cannot be '{both[2]}'. Use another code.")
    return cell if code is None else code

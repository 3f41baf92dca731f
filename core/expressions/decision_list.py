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
    """A decision list (Rivest, 1987): rules of a class and a condition each, of which the first match wins.

    A pixel's *outcome* is 2 r if rule r matches it, counting from 0, and `2 * len(rows)` if none does. It is 2 r + 1 if
    missing data leaves the condition of rule r unknown. Later rules are then not tried.
    """

    rows: Sequence[Row]
    legend: Legend
    classes: np.ndarray  # each rule's legend index, which may be that of unclassified
    sources: Mapping[str, Source]  # the band that each name in the conditions stands for
    program: Program
    results: Sequence[int]  # the outcome that each of the program's results stands for

    @classmethod
    def from_rows(
        cls,
        rows: Sequence[Row],
        symbols: SymbolTable,
        definitions: Sequence[Row] = (),
        existing: Legend | None = None,
        keep: bool = False,
    ) -> DecisionList:
        """Compile rows of a class and a condition, after `definitions`, rows of a name and an expression.

        `existing` is the legend of the existing class map. With `keep`, all its classes are in the new legend.
        """
        if not rows:
            raise CovermapError("The table of rules is empty. Add a row such as: Water, b4 < 500.")
        limits.require_at_most(
            len(rows) + len(definitions), MAX_RULES, "rules and definitions", "Split them over several runs."
        )
        compiler = Compiler(symbols, existing)
        steps = {}
        for row in definitions:
            with _errors_in_row(row, "definitions"):
                compiler.define(*row.cells[:2])
        for place, row in enumerate(rows):
            with _errors_in_row(row, "rules"):
                state = compiler.condition(row.cells[1])
            steps[2 * place] = state.surely
            if state.possibly != state.surely:
                steps[2 * place + 1] = state.possibly
        program = compiler.formulas.program(list(steps.values()))
        return cls(rows, *_classes(rows, existing, keep), compiler.sources, program, list(steps))

    def outcomes(self, inputs: Mapping[Any, np.ndarray], count: int) -> np.ndarray:
        """The outcome of each pixel, (count,), from a (count,) array for each of the program's inputs."""
        no_match = 2 * len(self.rows)
        ranks = np.zeros(count, np.min_scalar_type(no_match + 1))  # the first match ranks highest
        with np.errstate(all="ignore"):  # 1 / 0 is infinite and 0 / 0 is NaN, as in NumPy
            for span in chunks(count, chunk_length(2 * self.program.max_live_arrays)):
                for outcome, met in zip(self.results, self.program.run(inputs, span)):
                    rank = np.multiply(met.view(np.uint8), ranks.dtype.type(no_match - outcome), dtype=ranks.dtype)
                    np.maximum(ranks[span], rank, out=ranks[span])
        return no_match - ranks

    def describe(self, place: int) -> str:
        """The row number and class of the rule at index `place`, for a message."""
        index = self.classes[place]
        label = "unclassified" if index == self.legend.unclassified_index else self.legend[index]
        return f"Rule {self.rows[place].number}, {label}"


@contextmanager
def _errors_in_row(row: Row, table: str) -> Iterator[None]:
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
        with _errors_in_row(row, "rules"):
            labels.append(_label(row.cells[0], names))
    usual = {entry.code: entry.name for entry in old} | names
    named = Legend.from_names(usual)
    for place, (row, label) in enumerate(zip(rows, labels)):
        with _errors_in_row(row, "rules"):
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
    return legend, np.searchsorted(legend.codes, codes)  # infinity sorts to the index of unclassified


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

"""The values of an algorithm's parameters, checked against their definitions."""

from __future__ import annotations

import numbers
import os
import reprlib
from collections.abc import Iterable, Mapping
from dataclasses import is_dataclass
from enum import Enum
from typing import Any, Callable, TypeVar

import numpy as np

from ...core.errors import CovermapError, listed
from ...core.expressions.syntax import split_cells
from ...core.tables import Row, rows_of_cells
from ..definitions.parameters import Kind, Parameter

E = TypeVar("E", bound=Enum)


class Values:
    """Each parameter's given value, or else its default. Asking for a name that is not defined is a KeyError.

    `spell` gives a parameter's name as the caller writes it, for messages.
    """

    def __init__(
        self, parameters: Iterable[Parameter], given: Mapping[str, Any], spell: Callable[[str], str] = str
    ) -> None:
        self._parameters = {parameter.name: parameter for parameter in parameters}
        self._spell = spell
        for name in given:
            if name not in self._parameters:
                known = listed(map(spell, self._parameters), 100)
                raise CovermapError(f"There is no option '{spell(name)}'. The options are: {known}.")
        self._values = {name: self._checked(parameter, given.get(name)) for name, parameter in self._parameters.items()}

    def defines(self, name: str) -> bool:
        """Whether the algorithm has this parameter. For steps that several algorithms share."""
        return name in self._parameters

    def label(self, name: str) -> str:
        """The parameter as messages call it."""
        return f"'{self._parameters[name].label}' ({self._spell(name)})"

    def has(self, name: str) -> bool:
        """Whether the parameter was given or has a default."""
        return self._values[name] is not None

    def value(self, name: str) -> Any:
        """The checked value of a parameter of any kind; None if it is not set."""
        return self._values[name]

    def number(self, name: str) -> float:
        """A number that is set."""
        return self._values[name]

    def optional_number(self, name: str) -> float | None:
        """A number, or None if it is not set."""
        return self._values[name]

    def integer(self, name: str) -> int:
        """A whole number or a band number that is set."""
        return self._values[name]

    def integers(self, name: str) -> list[int]:
        """Band numbers; none if unset."""
        return self._values[name] or []

    def flag(self, name: str) -> bool:
        """Whether a box is ticked."""
        return self._values[name]

    def text(self, name: str) -> str:
        """Text or a field's name; '' if unset."""
        return self._values[name] or ""

    def choice(self, name: str, kind: type[E]) -> E:
        """The chosen member of the enum `kind`."""
        return kind(self._values[name])

    def choices(self, name: str, kind: type[E]) -> list[E]:
        """The chosen members of the enum `kind`."""
        return [kind(member) for member in self._values[name] or ()]

    def table(self, name: str) -> list[Row]:
        """The rows of a table, without the empty ones."""
        return self._values[name] or []

    def _checked(self, parameter: Parameter, value: Any) -> Any:
        if isinstance(value, np.ndarray):
            value = value.tolist()
        if value is None:
            value = parameter.default
        if value is None or (isinstance(value, (str, list, tuple, dict)) and not value):
            if parameter.optional or (value is not None and parameter.kind is Kind.TEXT):
                return None
            need = "needs a file name" if parameter.is_output else "is required"
            raise CovermapError(f"{self.label(parameter.name)} {need}.")
        if parameter.kind is Kind.TABLE:
            return self._rows(parameter, value) or None  # the batch dialog gives an empty table as a blank row
        if parameter.kind in (Kind.RASTERS, Kind.FILES, Kind.BANDS, Kind.CHOICES):
            is_one = isinstance(value, str) or not isinstance(value, Iterable)
            return [self._item(parameter, item) for item in ([value] if is_one else value)]
        return self._item(parameter, value)

    def _item(self, parameter: Parameter, value: Any) -> Any:
        """One value in the type that workflows expect."""
        kind = parameter.kind
        if kind in (Kind.NUMBER, Kind.INTEGER):
            return self._number(parameter, value, parameter.minimum, parameter.maximum)
        if kind in (Kind.BAND, Kind.BANDS):
            return self._number(parameter, value, 1, 65535)
        if kind in (Kind.CHOICE, Kind.CHOICES):
            for option in parameter.options:
                if value is option or (isinstance(value, str) and value.upper() == option.name):
                    return option
            raise self._refusal(parameter, f"one of {listed(parameter.options, 20)}", value)
        if kind is Kind.FLAG:
            if value not in (True, False):
                raise self._refusal(parameter, "True or False", value)
            return bool(value)
        if kind is Kind.TEXT and isinstance(value, (list, tuple)):  # such as band weights
            return ", ".join(map(str, value))
        if kind in (Kind.TEXT, Kind.FIELD):
            return str(value)
        if isinstance(value, (str, os.PathLike)):
            return os.fspath(value)
        if parameter.is_output or not is_dataclass(value):  # a layer, or signatures, may be given ready made
            raise self._refusal(parameter, "the name of a file", value)
        return value

    def _number(self, parameter: Parameter, value: Any, minimum: float, maximum: float) -> float:
        is_whole = parameter.kind is not Kind.NUMBER
        is_number = isinstance(value, numbers.Real) and not isinstance(value, bool)
        if not is_number or not minimum <= value <= maximum or (is_whole and value % 1):
            noun = "a whole number" if is_whole else "a number"
            raise self._refusal(parameter, f"{noun} from {minimum:.10g} to {maximum:.10g}", value)
        return int(value) if is_whole else float(value)

    def _rows(self, parameter: Parameter, value: Any) -> list[Row]:
        """From a list of rows, a dict, or a flat list or text of cells as Processing gives them."""
        if isinstance(value, str):
            value = split_cells(value) if parameter.has_formulas else value.split(",")
        elif isinstance(value, Mapping):
            value = value.items()
        elif not isinstance(value, Iterable):
            raise self._refusal(parameter, "a list of rows", value)
        cells = [list(cell) if isinstance(cell, tuple) else cell for cell in value]
        return rows_of_cells(cells, len(parameter.headers), self.label(parameter.name))

    def _refusal(self, parameter: Parameter, wanted: str, value: object) -> CovermapError:
        return CovermapError(f"{self.label(parameter.name)} must be {wanted}, not {reprlib.repr(value)}.")

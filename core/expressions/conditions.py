"""From a condition's syntax tree to array operations. Only the kinds of node that are listed here are accepted.

Logic has three values, as in SQL: where a raster has no data, a comparison with it is neither true nor false.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any, Callable, Union

import numpy as np

from ..errors import CovermapError, listed
from ..legend import UNCLASSIFIED_NAME, Legend, name_key
from .formulas import Formulas
from .symbols import EXISTING, EXISTING_MAP, Source, SymbolTable, word_key
from .syntax import MAX_NESTING, parse, too_deep

Function = Callable[..., Any]
_ARITHMETIC: dict[type, Function] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.FloorDiv: np.floor_divide,
    ast.Mod: np.mod,
    ast.Pow: np.power,
}
_COMPARISONS: dict[type, Function] = {
    ast.Lt: np.less,
    ast.LtE: np.less_equal,
    ast.Gt: np.greater,
    ast.GtE: np.greater_equal,
    ast.Eq: np.equal,
    ast.NotEq: np.not_equal,
}
_UNARY_FUNCTIONS: dict[str, Function] = {
    name: getattr(np, name) for name in ("abs", "sqrt", "exp", "log", "log10", "floor", "ceil", "sin", "cos", "radians")
} | {"ln": np.log}
_VARIADIC_FUNCTIONS: dict[str, Function] = {"min": np.minimum, "max": np.maximum}


@dataclass(frozen=True)
class Number:
    """A numeric expression: the step of `Formulas` that computes it."""

    step: int
    rasters: frozenset[int] = frozenset()  # the rasters, other than the image, that it is computed from


@dataclass(frozen=True)
class TriState:
    """A condition in three-valued logic: the steps that compute where it is surely true and where possibly true.

    They are the same step unless missing data can make the result unknown.
    """

    surely: int
    possibly: int


@dataclass(frozen=True)
class Missing:
    """The input that is true where a raster has no data."""

    raster: int


Value = Union[Number, TriState]


class Compiler:
    """Compiles conditions into steps of `formulas`.

    The inputs of those steps are a `Source` for each band, and a `Missing` for each raster other than the image.
    """

    def __init__(self, symbols: SymbolTable, existing: Legend | None = None) -> None:
        self.formulas = Formulas()
        self.sources: dict[str, Source] = {}  # the names that the conditions use
        self._symbols = symbols
        self._existing = existing
        self._defined: dict[str, Value] = {}

    def define(self, name: str, text: str) -> None:
        """Give a name to a numeric expression or a condition, for use in later ones."""
        if not name.isidentifier() or not isinstance(parse(name), ast.Name):
            raise CovermapError(f"'{name}' cannot be a name. Use letters, digits and _, and start with a letter.")
        value = self._value(parse(text), 0)
        if word_key(name) in self._defined or word_key(name) == EXISTING or name in self._symbols:
            is_alias = name in self._symbols and value == self._source(self._symbols.find(name))
            if not is_alias:
                raise CovermapError(f"'{name}' already stands for something else. Choose another name.")
        self._defined[word_key(name)] = value

    def condition(self, text: str) -> TriState:
        """Compile the text of a condition, or raise `CovermapError` saying what is wrong with it."""
        return self._condition(parse(text), 0)

    def _condition(self, node: ast.expr, depth: int) -> TriState:
        value = self._value(node, depth)
        if not isinstance(value, TriState):
            raise CovermapError(f"'{_quote(node)}' is a number, where a condition is needed. Compare it, as with > 0.")
        return value

    def _number(self, node: ast.expr, depth: int) -> Number:
        value = self._value(node, depth)
        if not isinstance(value, Number):
            raise CovermapError(f"'{_quote(node)}' is a condition, where a number is needed. Check the brackets.")
        return value

    def _value(self, node: ast.expr, depth: int) -> Value:
        if depth > MAX_NESTING:
            raise too_deep()
        depth += 1
        if isinstance(node, ast.Constant) and isinstance(node.value, float):
            return Number(self.formulas.number(node.value))
        if isinstance(node, ast.Constant) and node.value is True:
            return TriState(self.formulas.true(), self.formulas.true())
        if (word := _word(node)) is not None:
            return self._look_up(word)
        if isinstance(node, ast.BinOp) and type(node.op) in _ARITHMETIC:
            return self._arithmetic(node, depth)
        if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
            return self._negated(self._condition(node.operand, depth))
        if isinstance(node, ast.UnaryOp) and isinstance(node.op, (ast.UAdd, ast.USub)):
            number = self._number(node.operand, depth)
            return self._apply(np.negative, number) if isinstance(node.op, ast.USub) else number
        if isinstance(node, ast.BoolOp):
            join = np.logical_and if isinstance(node.op, ast.And) else np.logical_or
            return self._joined(join, [self._condition(part, depth) for part in node.values])
        if isinstance(node, ast.Compare):
            terms = zip([node.left, *node.comparators], node.ops, node.comparators)
            return self._joined(np.logical_and, [self._comparison(*term, depth) for term in terms])
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and not node.keywords:
            return self._call(node.func.id, node.args, depth)
        hint = " Write decimals with a point, and join conditions with 'and' or 'or'."
        raise CovermapError(f"'{_quote(node)}' is not allowed.{hint if isinstance(node, ast.Tuple) else ''}")

    def _look_up(self, word: str) -> Value:
        if word_key(word) in self._defined:
            return self._defined[word_key(word)]
        self.sources[word] = self._symbols.find(word, list(self._defined))
        return self._source(self.sources[word])

    def _source(self, source: Source) -> Number:
        return Number(self.formulas.input(source), frozenset({source.raster} - {0}))

    def _apply(self, function: Function, *numbers: Number) -> Number:
        rasters = frozenset[int]().union(*(number.rasters for number in numbers))
        return Number(self.formulas.apply(function, *(number.step for number in numbers)), rasters)

    def _arithmetic(self, node: ast.expr, depth: int) -> Number:
        """A run such as a + b - c leans to the left, and does not count as nesting."""
        terms = []
        while isinstance(node, ast.BinOp) and type(node.op) in _ARITHMETIC:
            terms.append((_ARITHMETIC[type(node.op)], node.right))
            node = node.left
        result = self._number(node, depth)
        for function, right in reversed(terms):
            result = self._apply(function, result, self._number(right, depth))
        return result

    def _call(self, name: str, arguments: Sequence[ast.expr], depth: int) -> Value:
        key = name.lower()
        known = [*_UNARY_FUNCTIONS, *_VARIADIC_FUNCTIONS, "nodata"]
        if key not in known:
            raise CovermapError(f"'{name}' is not a function. There are: {listed(sorted(known), 20)}.")
        if key in _VARIADIC_FUNCTIONS and len(arguments) < 2:
            raise CovermapError(f"'{name}' takes two numbers or more.")
        if key not in _VARIADIC_FUNCTIONS and len(arguments) != 1:
            raise CovermapError(f"'{name}' takes one number.")
        numbers = [self._number(argument, depth) for argument in arguments]
        if key in _VARIADIC_FUNCTIONS:
            return reduce(lambda left, right: self._apply(_VARIADIC_FUNCTIONS[key], left, right), numbers)
        if key in _UNARY_FUNCTIONS:
            return self._apply(_UNARY_FUNCTIONS[key], *numbers)
        if not numbers[0].rasters:
            raise CovermapError(f"'{name}' is for the other rasters: where the image has no data, the map has none.")
        missing = self._missing(numbers[0].rasters)
        return TriState(missing, missing)

    def _comparison(self, left: ast.expr, sign: ast.cmpop, right: ast.expr, depth: int) -> TriState:
        if isinstance(sign, (ast.In, ast.NotIn)):
            options = right.elts if isinstance(right, (ast.Tuple, ast.List)) and right.elts else [right]
            found = self._joined(np.logical_or, [self._comparison(left, ast.Eq(), one, depth) for one in options])
            return found if isinstance(sign, ast.In) else self._negated(found)
        if type(sign) not in _COMPARISONS:
            raise CovermapError("'is' is not allowed. Write ==.")
        sides = self._side(left, right, depth), self._side(right, left, depth)
        outcome = self._apply(_COMPARISONS[type(sign)], *sides)
        if not outcome.rasters:
            return TriState(outcome.step, outcome.step)
        missing = self._missing(outcome.rasters)
        apply = self.formulas.apply
        present = apply(np.logical_not, missing)
        return TriState(apply(np.logical_and, outcome.step, present), apply(np.logical_or, outcome.step, missing))

    def _side(self, node: ast.expr, other: ast.expr, depth: int) -> Number:
        """Quoted text that is compared with the existing map is a class's name."""
        legend = self._existing
        if not (legend and _is_text(node) and _word(other) is not None and not _is_text(other)):
            return self._number(node, depth)
        if self._value(other, depth) != self._source(EXISTING_MAP):
            return self._number(node, depth)
        name = str(_word(node))
        index = legend.find(name)
        if index is None and name_key(name) != name_key(UNCLASSIFIED_NAME):
            raise CovermapError(f"'{name}' is none of the existing map's classes: {listed(legend, 30)}.")
        return Number(self.formulas.number(float(legend.unclassified if index is None else legend[index].code)))

    def _missing(self, rasters: Iterable[int]) -> int:
        masks = (self.formulas.input(Missing(raster)) for raster in sorted(rasters))
        return reduce(lambda left, right: self.formulas.apply(np.logical_or, left, right), masks)

    def _negated(self, state: TriState) -> TriState:
        return TriState(*(self.formulas.apply(np.logical_not, step) for step in (state.possibly, state.surely)))

    def _joined(self, join: Function, parts: Sequence[TriState]) -> TriState:
        apply = self.formulas.apply
        return reduce(
            lambda a, b: TriState(apply(join, a.surely, b.surely), apply(join, a.possibly, b.possibly)), parts
        )


def _is_text(node: ast.expr) -> bool:
    return isinstance(node, ast.Constant) and isinstance(node.value, str)


def _word(node: ast.expr) -> str | None:
    """From nir, "near infrared" or later.nir. The dot only joins two words."""
    base, ending = (node.value, f".{node.attr}") if isinstance(node, ast.Attribute) else (node, "")
    if isinstance(base, ast.Name):
        return base.id + ending
    return base.value + ending if isinstance(base, ast.Constant) and isinstance(base.value, str) else None


def _quote(node: ast.expr) -> str:
    """The text of a node, shortened for an error message."""
    text = "…" if sum(1 for _ in ast.walk(node)) > 150 else ast.unparse(node)  # which recurses
    text = re.sub(r"(?<=[0-9])\.0\b", "", text)
    return text if len(text) <= 60 else text[:59] + "…"

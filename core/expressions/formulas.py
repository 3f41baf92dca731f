"""Formulas as a flat list of array operations. One that several formulas share is listed, and computed, once."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Callable, Union

import numpy as np

from .. import limits

MAX_STEPS = 20_000


@dataclass(frozen=True)
class Input:
    """A step that reads the array given under `key`."""

    key: Hashable


@dataclass(frozen=True)
class Constant:
    """A step that gives a fixed number, or true."""

    text: str  # as `float.hex`, which tells 0 from -0, or 'true'

    @property
    def value(self) -> Any:
        """The constant as a NumPy scalar."""
        return np.True_ if self.text == "true" else np.float64(float.fromhex(self.text))


@dataclass(frozen=True)
class Operation:
    """A step that applies a NumPy function to the results of earlier steps."""

    function: Callable[..., Any]
    operands: tuple[int, ...]  # the numbers of earlier steps


Step = Union[Input, Constant, Operation]


class Formulas:
    """Collects steps and numbers them. Adding the same step again returns the same number."""

    def __init__(self) -> None:
        self._numbers: dict[Step, int] = {}

    def input(self, key: Hashable) -> int:
        """Add a step that reads an input."""
        return self._add(Input(key))

    def number(self, value: float) -> int:
        """Add a numeric constant."""
        return self._add(Constant(value.hex()))

    def true(self) -> int:
        """Add the constant true."""
        return self._add(Constant("true"))

    def apply(self, function: Callable[..., Any], *operands: int) -> int:
        """Add a step that applies `function` to the steps numbered `operands`."""
        return self._add(Operation(function, operands))

    def _add(self, step: Step) -> int:
        remedy = "Split them over several runs."
        limits.require_at_most(len(self._numbers), MAX_STEPS, "operations in the rules", remedy)
        return self._numbers.setdefault(step, len(self._numbers))

    def program(self, results: Sequence[int]) -> Program:
        """A program of only the steps that `results` need, each placed just before its first use."""
        steps = list(self._numbers)
        order: list[tuple[int, Step | None]] = []
        placed: set[int] = set()
        for result in results:
            needed: set[int] = set()
            pending = [result]
            while pending:
                number = pending.pop()
                if number not in placed and number not in needed:
                    needed.add(number)
                    pending += getattr(steps[number], "operands", ())
            order += [*((number, steps[number]) for number in sorted(needed)), (result, None)]
            placed |= needed
        last_use = {
            number: place for place, (own, step) in enumerate(order) for number in (own, *getattr(step, "operands", ()))
        }
        freed: list[list[int]] = [[] for _ in order]
        for number, place in last_use.items():
            freed[place].append(number)
        return Program(tuple((*entry, tuple(numbers)) for entry, numbers in zip(order, freed)))


@dataclass(frozen=True)
class Program:
    """Steps in running order.

    Each line holds a step's number, the step (or None to yield its result), and the steps whose arrays can be freed.
    """

    lines: Sequence[tuple[int, Step | None, Sequence[int]]]

    @property
    def inputs(self) -> list[Any]:
        """The keys of the arrays that `run` needs."""
        return [step.key for _, step, _ in self.lines if isinstance(step, Input)]

    @property
    def max_live_arrays(self) -> int:
        """The largest number of arrays in memory at once."""
        return int(np.cumsum([(step is not None) - len(freed) for _, step, freed in self.lines]).max()) + 1

    def run(self, inputs: Mapping[Any, np.ndarray], span: slice) -> Iterator[Any]:
        """The results in order, for a span of the inputs. Numbers are float64, whatever type they come in."""
        values: dict[int, Any] = {}
        for number, step, freed in self.lines:
            if step is None:
                yield values[number]
            elif isinstance(step, Operation):
                values[number] = step.function(*(values[operand] for operand in step.operands))
            elif isinstance(step, Input):
                part = inputs[step.key][span]
                values[number] = part if part.dtype == bool else part.astype(np.float64, copy=False)
            else:
                values[number] = step.value
            for done in freed:
                del values[done]

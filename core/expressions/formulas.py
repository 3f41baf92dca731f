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
    key: Hashable


@dataclass(frozen=True)
class Constant:
    text: str  # as `float.hex`, which tells 0 from -0, or 'true'

    @property
    def value(self) -> Any:
        return np.True_ if self.text == "true" else np.float64(float.fromhex(self.text))


@dataclass(frozen=True)
class Operation:
    function: Callable[..., Any]
    operands: tuple[int, ...]  # the numbers of earlier steps


Step = Union[Input, Constant, Operation]


class Formulas:
    """Each method adds a step, unless it is there already, and gives its number."""

    def __init__(self) -> None:
        self._numbers: dict[Step, int] = {}

    def input(self, key: Hashable) -> int:
        return self._add(Input(key))

    def number(self, value: float) -> int:
        return self._add(Constant(value.hex()))

    def true(self) -> int:
        return self._add(Constant("true"))

    def apply(self, function: Callable[..., Any], *operands: int) -> int:
        return self._add(Operation(function, operands))

    def _add(self, step: Step) -> int:
        limits.require_at_most(
            len(self._numbers), MAX_STEPS, "operations in the rules", "Split them over several runs."
        )
        return self._numbers.setdefault(step, len(self._numbers))

    def program(self, results: Sequence[int]) -> Program:
        """Only the steps that those results need, each placed just before its first use."""
        steps, order, placed = list(self._numbers), [], set[int]()
        for result in results:
            needed, open_steps = set[int](), [result]
            while open_steps:
                number = open_steps.pop()
                if number not in placed and number not in needed:
                    needed.add(number)
                    open_steps += getattr(steps[number], "operands", ())
            order += [*((number, steps[number]) for number in sorted(needed)), (result, None)]
            placed |= needed
        last_use = {
            number: place for place, (own, step) in enumerate(order) for number in (own, *getattr(step, "operands", ()))
        }
        spent: list[list[int]] = [[] for _ in order]
        for number, place in last_use.items():
            spent[place].append(number)
        return Program(tuple((*entry, tuple(numbers)) for entry, numbers in zip(order, spent)))


@dataclass(frozen=True)
class Program:
    lines: Sequence[tuple[int, Step | None, Sequence[int]]]  # a step, or None for a result, and the steps now spent

    @property
    def inputs(self) -> list[Any]:
        return [step.key for _, step, _ in self.lines if isinstance(step, Input)]

    @property
    def most_held(self) -> int:
        """How many arrays are alive at once."""
        return int(np.cumsum([(step is not None) - len(spent) for _, step, spent in self.lines]).max()) + 1

    def run(self, inputs: Mapping[Any, np.ndarray], span: slice) -> Iterator[Any]:
        """The results in order, for a span of the inputs. Numbers are float64, whatever type they come in."""
        values: dict[int, Any] = {}
        for number, step, spent in self.lines:
            if step is None:
                yield values[number]
            elif isinstance(step, Operation):
                values[number] = step.function(*(values[operand] for operand in step.operands))
            elif isinstance(step, Input):
                part = inputs[step.key][span]
                values[number] = part if part.dtype == bool else part.astype(np.float64, copy=False)
            else:
                values[number] = step.value
            for done in spent:
                del values[done]

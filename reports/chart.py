"""Small charts as inline SVG. Marks are given in data coordinates."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape

import numpy as np
from numpy.typing import ArrayLike

_INK, _GRID, _LETTER = "#3c4650", "#e3e7eb", 6.4  # the last is a letter's usual width


@dataclass(frozen=True)
class Axis:
    title: str
    low: float  # at the left or the bottom
    high: float
    labels: Sequence[str] = ()  # names for the positions 0, 1, 2...; otherwise round numbers are marked

    @classmethod
    def around(cls, title: str, values: ArrayLike, margin: float = 0.05) -> Axis:
        finite = np.asarray(values, float)[np.isfinite(values)]
        low, high = (float(finite.min()), float(finite.max())) if finite.size else (0.0, 1.0)
        room = (high - low) * margin or max(abs(low) * 0.05, 1e-9)
        return cls(title, low - room, high + room)

    @classmethod
    def from_labels(cls, labels: Sequence[str], title: str = "", downward: bool = False) -> Axis:
        ends = (-0.5, len(labels) - 0.5)
        return cls(title, ends[downward], ends[not downward], [x if len(x) < 27 else x[:25] + "…" for x in labels])

    def ticks(self, most: int) -> list[tuple[float, str]]:
        if self.labels:
            return [(float(place), text) for place, text in enumerate(self.labels)][
                :: math.ceil(len(self.labels) / most)
            ]
        rough = (self.high - self.low) / min(most, 7)
        step = next(s for s in (f * 10.0 ** math.floor(math.log10(rough)) for f in (1, 2, 5, 10)) if s >= rough)
        places = range(math.ceil(self.low / step), math.floor(self.high / step + 1e-9) + 1)
        return [(place * step, f"{place * step:,.{max(-math.floor(math.log10(step)), 0)}f}") for place in places]


class Chart:
    def __init__(self, x: Axis, y: Axis, width: int = 470, height: int = 300, title: str = "") -> None:
        self._x, self._y, self._size, self._title = x, y, (width, height), title
        self._top, self._bottom = 22 if title else 8, height - (38 if x.title else 22)
        self._y_ticks = y.ticks(max(int(self._bottom - self._top) // (14 if y.labels else 32), 2))
        self._left = 10 + 16 * bool(y.title) + _LETTER * max((len(text) for _, text in self._y_ticks), default=0)
        self._right = width - 18
        self._marks: list[str] = []

    def line(self, x: ArrayLike, y: ArrayLike, colour: str, width: float = 1.8, dashed: bool = False) -> None:
        dashes = ' stroke-dasharray="4 3"' if dashed else ""
        self._path(
            "M" + " ".join(self._places(x, y)), f'fill="none" stroke="{escape(colour)}" stroke-width="{width}"{dashes}'
        )

    def area(self, x: ArrayLike, y: ArrayLike, colour: str, opacity: float = 0.2) -> None:
        """A filled polygon."""
        self._path("M" + " ".join(self._places(x, y)) + "z", f'fill="{escape(colour)}" opacity="{opacity}"')

    def dots(self, x: ArrayLike, y: ArrayLike, colour: str, size: float = 7, opacity: float = 1) -> None:
        paint = f'stroke="{escape(colour)}" stroke-width="{size}" stroke-linecap="round" opacity="{opacity}"'
        self._path("".join(f"M{place}h0" for place in self._places(x, y)), paint)

    def svg(self) -> str:
        (width, height), left, right, top, bottom = self._size, self._left, self._right, self._top, self._bottom
        parts = [f'<svg viewBox="0 0 {width} {height}" width="{width}" role="img" fill="{_INK}">']
        letters = max(map(len, self._x.labels or [f"{self._x.high:,.0f}__"]))
        for value, text in self._x.ticks(max(int((right - left) / (_LETTER * letters + 12)), 2)):
            x = self._across(value)
            parts += [f'<path d="M{x:.1f} {top}V{bottom}" stroke="{_GRID}"/>', _text(x, bottom + 14, text)]
        for value, text in self._y_ticks:
            y = self._down(value)
            parts += [f'<path d="M{left:.1f} {y:.1f}H{right}" stroke="{_GRID}"/>', _text(left - 5, y + 4, text, "end")]
        box = f"{left:.1f} {top} {right - left:.1f} {bottom - top}"
        parts += [
            '<svg x="{}" y="{}" width="{}" height="{}" viewBox="{}">'.format(*box.split(), box),  # it clips the marks
            *self._marks,
            f'</svg><path d="M{left:.1f} {top}V{bottom}H{right}" fill="none" stroke="{_INK}"/>',
            _text((left + right) / 2, height - 6, self._x.title),
            f'<g transform="rotate(-90)">{_text(-(top + bottom) / 2, 12, self._y.title)}</g>',
            f'<g font-weight="600">{_text((left + right) / 2, 13, self._title)}</g></svg>',
        ]
        return "".join(parts)

    def _across(self, x: ArrayLike) -> np.ndarray:
        return self._left + (np.asarray(x, float) - self._x.low) / (self._x.high - self._x.low) * (
            self._right - self._left
        )

    def _down(self, y: ArrayLike) -> np.ndarray:
        return self._bottom - (np.asarray(y, float) - self._y.low) / (self._y.high - self._y.low) * (
            self._bottom - self._top
        )

    def _places(self, x: ArrayLike, y: ArrayLike) -> list[str]:
        across, down = np.broadcast_arrays(np.atleast_1d(self._across(x)), self._down(y))
        return [f"{a:.1f},{b:.1f}" for a, b in zip(across.tolist(), down.tolist()) if math.isfinite(a + b)]

    def _path(self, outline: str, paint: str) -> None:
        if len(outline) > 2:
            self._marks.append(f'<path d="{outline}" {paint}/>')


def _text(x: float | np.ndarray, y: float | np.ndarray, text: str, anchor: str = "middle") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}">{escape(text)}</text>' if text else ""

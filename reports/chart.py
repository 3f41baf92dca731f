"""Small charts as inline SVG. Marks are given in data coordinates."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape

import numpy as np
from numpy.typing import ArrayLike

_INK = "#3c4650"
_GRID = "#e3e7eb"
_LETTER_WIDTH = 6.4  # of a typical letter, in pixels


@dataclass(frozen=True)
class Axis:
    """A linear axis: its title, its range and, for categories, their labels."""

    title: str
    low: float  # at the left or the bottom
    high: float
    labels: Sequence[str] = ()  # names for the positions 0, 1, 2...; otherwise round numbers are marked

    @classmethod
    def around(cls, title: str, values: ArrayLike, margin: float = 0.05) -> Axis:
        """An axis that covers the finite `values`, with `margin` times their range to spare at each end."""
        finite = np.asarray(values, float)[np.isfinite(values)]
        low, high = (float(finite.min()), float(finite.max())) if finite.size else (0.0, 1.0)
        room = (high - low) * margin or max(abs(low) * 0.05, 1e-9)
        return cls(title, low - room, high + room)

    @classmethod
    def from_labels(cls, labels: Sequence[str], title: str = "", downward: bool = False) -> Axis:
        """An axis of categories at 0, 1, 2 and so on. With `downward`, the first is at the top."""
        short = [label if len(label) < 27 else label[:25] + "…" for label in labels]
        end = len(labels) - 0.5
        return cls(title, end, -0.5, short) if downward else cls(title, -0.5, end, short)

    def fraction(self, values: ArrayLike) -> np.ndarray:
        """Where values lie along the axis: 0 at `low` and 1 at `high`."""
        return (np.asarray(values, float) - self.low) / (self.high - self.low)

    def ticks(self, max_count: int) -> list[tuple[float, str]]:
        """The value and text of each tick mark, for about `max_count` marks or fewer."""
        if self.labels:
            stride = math.ceil(len(self.labels) / max_count)
            return [(float(index), self.labels[index]) for index in range(0, len(self.labels), stride)]
        rough = (self.high - self.low) / min(max_count, 7)
        step = next(s for s in (f * 10.0 ** math.floor(math.log10(rough)) for f in (1, 2, 5, 10)) if s >= rough)
        multiples = range(math.ceil(self.low / step), math.floor(self.high / step + 1e-9) + 1)
        decimals = max(-math.floor(math.log10(step)), 0)
        return [(multiple * step, f"{multiple * step:,.{decimals}f}") for multiple in multiples]


class Chart:
    """A plot with two axes, to which marks are added. Sizes are in pixels; points that are not finite are skipped."""

    def __init__(self, x: Axis, y: Axis, width: int = 470, height: int = 300, title: str = "") -> None:
        self._x, self._y = x, y
        self._size = (width, height)
        self._title = title
        self._top = 22 if title else 8
        self._bottom = height - (38 if x.title else 22)
        self._y_ticks = y.ticks(max(int(self._bottom - self._top) // (14 if y.labels else 32), 2))
        self._left = (26 if y.title else 10) + _LETTER_WIDTH * max((len(text) for _, text in self._y_ticks), default=0)
        self._right = width - 18
        self._marks: list[str] = []

    def line(self, x: ArrayLike, y: ArrayLike, colour: str, width: float = 1.8, dashed: bool = False) -> None:
        """Draw a line through the points (x, y)."""
        dashes = ' stroke-dasharray="4 3"' if dashed else ""
        paint = f'fill="none" stroke="{escape(colour)}" stroke-width="{width}"{dashes}'
        self._path("M" + " ".join(self._points(x, y)), paint)

    def area(self, x: ArrayLike, y: ArrayLike, colour: str, opacity: float = 0.2) -> None:
        """Draw a filled polygon with the vertices (x, y)."""
        self._path("M" + " ".join(self._points(x, y)) + "z", f'fill="{escape(colour)}" opacity="{opacity}"')

    def dots(self, x: ArrayLike, y: ArrayLike, colour: str, size: float = 7, opacity: float = 1) -> None:
        """Draw a dot at each point (x, y)."""
        paint = f'stroke="{escape(colour)}" stroke-width="{size}" stroke-linecap="round" opacity="{opacity}"'
        self._path("".join(f"M{point}h0" for point in self._points(x, y)), paint)

    def svg(self) -> str:
        """The chart as an SVG element."""
        width, height = self._size
        left, right, top, bottom = self._left, self._right, self._top, self._bottom
        parts = [f'<svg viewBox="0 0 {width} {height}" width="{width}" role="img" fill="{_INK}">']
        letters = max(map(len, self._x.labels or [f"{self._x.high:,.0f}__"]))
        for value, text in self._x.ticks(max(int((right - left) / (_LETTER_WIDTH * letters + 12)), 2)):
            x = self._pixel_x(value)
            parts += [f'<path d="M{x:.1f} {top}V{bottom}" stroke="{_GRID}"/>', _text(x, bottom + 14, text)]
        for value, text in self._y_ticks:
            y = self._pixel_y(value)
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

    def _pixel_x(self, x: ArrayLike) -> np.ndarray:
        return self._left + self._x.fraction(x) * (self._right - self._left)

    def _pixel_y(self, y: ArrayLike) -> np.ndarray:
        return self._bottom - self._y.fraction(y) * (self._bottom - self._top)

    def _points(self, x: ArrayLike, y: ArrayLike) -> list[str]:
        across, down = np.broadcast_arrays(np.atleast_1d(self._pixel_x(x)), self._pixel_y(y))
        return [f"{a:.1f},{b:.1f}" for a, b in zip(across.tolist(), down.tolist()) if math.isfinite(a + b)]

    def _path(self, outline: str, paint: str) -> None:
        if len(outline) > 2:
            self._marks.append(f'<path d="{outline}" {paint}/>')


def _text(x: float | np.ndarray, y: float | np.ndarray, text: str, anchor: str = "middle") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}">{escape(text)}</text>' if text else ""

"""A shaded matrix of class against class."""

from __future__ import annotations

from typing import Any, Callable

import numpy as np

from ..core.legend import CoverClass, Legend
from .page import Block, Cell, Paragraph, Table

_MAX_CLASSES = 100


def matrix_table(legend: Legend, matrix: np.ndarray, show: Callable[[Any], str], corner: str, caption: str) -> Block:
    """A (classes + 1, classes + 1) matrix as a shaded table with totals. `show` formats a number.

    The last row and column are unclassified, and are shown only if they hold anything.
    """
    if len(legend) > _MAX_CLASSES:
        return Paragraph(
            f"A matrix of more than {_MAX_CLASSES} classes is too large to show. It is in the JSON figures."
        )
    entries = legend.rows(unclassified=True)
    rows = range(len(entries) if matrix[legend.unclassified_index].any() else len(legend))
    columns = range(len(entries) if matrix[:, legend.unclassified_index].any() else len(legend))
    shades = np.sqrt(matrix / np.maximum(matrix.sum(axis=1, keepdims=True), 1e-300))
    body: list[list[str | Cell | CoverClass]] = []
    for i in rows:
        cells = [Cell(show(matrix[i, j]), shades[i, j], "good" if i == j else "bad") for j in columns]
        body.append([entries[i], *cells, show(matrix[i].sum())])
    body.append(["Total", *(show(matrix[:, j].sum()) for j in columns), show(matrix.sum())])
    return Table([corner, *(entries[j] for j in columns), "Total"], body, f"{caption} Shading is by share of the row.")

"""The errors that users see. A message gives the thing, the numbers and the remedy."""

from __future__ import annotations

from collections.abc import Iterable


class CovermapError(Exception):
    """The root of every error that Covermap raises on purpose."""


class Cancelled(CovermapError):
    """The user stopped the run."""


def listed(items: Iterable[object], max_items: int = 10) -> str:
    """Items for a message, cut short when they are many: '1, 2, 3 and 40 more'."""
    words = [str(item) for item in items]
    rest = f" and {len(words) - max_items:,} more" if len(words) > max_items else ""
    return ", ".join(words[:max_items]) + rest

"""The largest inputs that are accepted. Each is far above what real work brings."""

from __future__ import annotations

from .errors import CovermapError

BANDS = 1_000
CLASSES = 1_000
TABLE_ROWS = 100_000
FEATURES = 1_000_000
JSON_BYTES = 1 << 30
HUGE = 1e30  # a float beyond this stands for nodata, whether or not the file declares it to the last digit


def require_at_most(count: int, limit: int, things: str, remedy: str) -> None:
    """Refuse a `count` above `limit`, with a message that names the `things` counted and the `remedy`."""
    if count > limit:
        raise CovermapError(f"There are {count:,} {things}; the limit is {limit:,}. {remedy}")

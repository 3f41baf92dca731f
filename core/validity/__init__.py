"""Which pixels and bands are data. Files, stacks and arrays are all judged here.

- `values`: declared nodata, numbers that are no measurements, and alpha bands that are.
- `fill`: undeclared fill, such as a black border or one date's gap.
- `zero_runs`: which zeros are a missing date, where the bands have no names to tell.
- `collars`: a margin of an extreme value, such as the white one of an orthophoto.
- `coverage`: empty bands, and gaps that would cost most of a map.
- `probes`: the few patches that are looked at to decide all this.
- `arrays`: the same tests on an array in memory.
"""

from .coverage import costs_most, empty_bands, kept_share, require_coverage
from .fill import BandFacts, Fill, find_fill, recorded_fill
from .values import holds_measurements, is_declared, is_measured

__all__ = [
    "BandFacts",
    "Fill",
    "costs_most",
    "empty_bands",
    "find_fill",
    "holds_measurements",
    "is_declared",
    "is_measured",
    "kept_share",
    "recorded_fill",
    "require_coverage",
]

"""Writing a recoded class map."""

from __future__ import annotations

from pathlib import Path

from ...core.numeric.arrays import look_up
from ...core.refine.recoding import Recoding
from ...rasters.blocks.engine import Engine
from ...rasters.maps.class_map import ClassCounts
from ...rasters.writer import Target


def write_recoded(class_counts: ClassCounts, recoding: Recoding, path: Path, engine: Engine) -> None:
    """Write the counted class map with the new codes and legend of `recoding`."""
    class_map = class_counts.map
    table = recoding.legend.values[recoding.indices[class_counts.table]]  # from stored values to new ones
    windows = engine.windows(class_map.image, 6)
    target = Target.class_map(path, recoding.legend)
    engine.write(lambda window: ([look_up(table, class_map.read(window))], 0), windows, class_map.grid, [target])

"""Writing a recoded class map."""

from __future__ import annotations

from pathlib import Path

from ...core.numeric.arrays import look_up
from ...core.refine.recoding import Recoding
from ...rasters.blocks.engine import Engine
from ...rasters.maps.class_map import ClassCounts
from ...rasters.writer import Target


def write_recoded(class_counts: ClassCounts, recoding: Recoding, path: Path, engine: Engine) -> None:
    class_map, table = class_counts.map, recoding.legend.values[recoding.indices[class_counts.table]]
    windows = engine.windows(class_map.image, 6)
    target = Target.class_map(path, recoding.legend)
    engine.write(lambda window: ([look_up(table, class_map.read(window))], 0), windows, class_map.grid, [target])

"""Writing a recoded class map."""

from __future__ import annotations

from pathlib import Path

from ..core.arrays import look_up
from ..core.recoding import Recoding
from .class_map import Census
from .engine import Engine
from .writer import Target


def write_recoded(census: Census, recoding: Recoding, path: Path, engine: Engine) -> None:
    class_map, table = census.map, recoding.legend.values[recoding.indices[census.table]]
    windows, target = engine.windows(class_map.image, 6), Target.class_map(path, recoding.legend)
    engine.write(lambda window: ([look_up(table, class_map.read(window))], 0), windows, class_map.grid, [target])

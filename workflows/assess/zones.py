"""The zones that a run gives its figures for."""

from __future__ import annotations

from ...rasters.grid import Grid
from ...rasters.maps.zones import Zones
from ..running.job import Job


def read_zones(job: Job, grid: Grid) -> Zones | None:
    """ZONES on the map's grid; None if there are none."""
    if not job.has("ZONES"):
        return None
    return Zones.from_features(job.features("ZONES"), job.text("ZONE_FIELD"), grid, job.monitor)

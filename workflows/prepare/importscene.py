"""From a downloaded product to an image of reflectance."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from ...core.dates.options import SceneBand
from ...core.errors import CovermapError, listed
from ...rasters.blocks.engine import Engine
from ...rasters.grid import Grid
from ...rasters.products.finding import open_scene
from ...rasters.products.reflectance import SceneImage
from ...rasters.products.scene import Scene, SensorBand
from ..running.job import Job

# These describe the atmosphere or the hour more than the ground, and not every sensor has them.
_NOT_FOR_LAND_COVER = (SceneBand.COASTAL, SceneBand.WATERVAPOUR, SceneBand.CIRRUS, SceneBand.THERMAL)


def importscene(job: Job) -> None:
    """Write the product's bands as masked reflectance."""
    output = job.raster_output()
    scene = open_scene(job.file("INPUT"))
    image = scene_image(job, scene, job.choices("BANDS", SceneBand), job.flag("MASK_CLOUDS"))
    if image is None:
        raise CovermapError(f"{job.label('AREA')} does not overlap {scene.name}. Check its CRS, or take another scene.")
    job.results["CLEAR_PERCENT"] = write_scene(image, output, job.engine, Path(job.results["OUTPUT"]).resolve().parent)


def scene_image(job: Job, scene: Scene, kinds: list[SceneBand], mask_clouds: bool) -> SceneImage | None:
    """These bands of the scene, or else the usual ones, clipped to the job's AREA. None if that is elsewhere."""
    job.staging.protect([band.path for band in scene.delivered.values()] + [scene.quality_path or ""])
    bands = _choose_bands(job, scene, kinds)
    if mask_clouds and scene.quality_path is None:
        raise CovermapError(
            f"{scene.name} is missing its quality layer, {scene.quality.value}, which tells where the clouds are. "
            "Download that file too, or run 'Import scene' with 'Mask cloud and shadow' (MASK_CLOUDS) off."
        )
    image = SceneImage.open(scene, bands, mask_clouds)
    if not job.has("AREA"):
        return image
    grid = clipped_to_area(job, image.grid)
    return None if grid is None else replace(image, grid=grid, area=job.area("AREA", grid))


def clipped_to_area(job: Job, grid: Grid) -> Grid | None:
    """The part of the grid that holds the job's AREA; None if none does."""
    window = job.area("AREA", grid).window
    return grid.part(window) if window.size else None


def write_scene(image: SceneImage, output: Path, engine: Engine, home: Path) -> float | None:
    """Write the image, log what was done, and return the clear share in per cent if the product tells it."""
    scene = image.scene
    monitor = engine.monitor
    names = listed((f"{band.kind.role} ({band.name})" for band in image.files), len(SceneBand))
    monitor.info(f"Importing {scene.name} of {scene.date} as {scene.metadata['REFLECTANCE']} reflectance: {names}.")
    coverage = image.write(output, engine, home)
    if scene.quality_path is None:
        return None
    percent = 100 * coverage.clear / max(coverage.observed, 1)
    monitor.info(f"{percent:.1f} % of the observed pixels are clear, by {scene.quality.value}.")
    if image.mask_clouds and not coverage.clear:
        monitor.warn(f"{scene.name} has no clear pixel here, so its image is empty. Take another date.")
    return percent


def _choose_bands(job: Job, scene: Scene, kinds: list[SceneBand]) -> list[SensorBand]:
    offered = {band.kind: band for band in scene.sensor_bands}
    unknown = [kind.role for kind in kinds if kind not in offered]
    if unknown:
        raise CovermapError(
            f"A product such as {scene.name} has no {listed(unknown)}. "
            f"Choose from {listed((kind.role for kind in offered), len(offered))}."
        )
    usual = [kind for kind in offered if kind not in _NOT_FOR_LAND_COVER]
    wanted = [offered[kind] for kind in dict.fromkeys(kinds or usual)]
    present = [band for band in wanted if band in scene.delivered]
    missing = listed((f"{band.name} ({band.kind.role})" for band in wanted if band not in present), len(wanted))
    if missing and (kinds or scene.comes_whole or not present):
        raise CovermapError(
            f"{scene.name} is missing the file of {missing}. Download the whole product, or choose only the bands "
            "that you have under 'Bands' (BANDS) in 'Import scene'."
        )
    if missing:
        job.monitor.warn(f"{scene.name} is imported without {missing}: no such file is beside its STAC item.")
    return present

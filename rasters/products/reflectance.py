"""Writing a scene as masked reflectance: a GeoTIFF, or a VRT that refers to the product."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from xml.etree import ElementTree  # nosec B405

import numpy as np

from ..blocks.engine import Engine
from ..grid import Grid, Window
from ..stack_sources import add_band, add_items, add_texts, virtual_raster
from ..vectors.shapes import Area
from ..writer import Target, Writer
from .band_files import BandFile
from .clouds import Coverage, write_mask
from .scene import Scaling, Scene, SensorBand

FILL = 0  # in every product, though the JPEG 2000 files do not declare it


@dataclass(frozen=True)
class SceneImage:
    """The chosen bands of a scene, on the grid that they are to have."""

    scene: Scene
    files: dict[SensorBand, BandFile]
    grid: Grid
    mask_clouds: bool
    area: Area | None = None  # placed on `grid`

    @classmethod
    def open(cls, scene: Scene, bands: Sequence[SensorBand], mask_clouds: bool) -> SceneImage:
        """On the grid of the band with the smallest pixels."""
        files = {band: BandFile.open(scene.delivered[band].path, scene.extent) for band in bands}
        grid = min((file.grid for file in files.values()), key=lambda grid: grid.transform[1])
        for file in files.values():
            file.require_cover(grid)
        return cls(scene, files, grid, mask_clouds)

    def write(self, output: Path, engine: Engine, home: Path) -> Coverage:
        """Write a GeoTIFF, or a VRT with its mask beside it. `home` is the folder that the output will end up in."""
        engine = replace(engine, executor=None)  # a cluster's workers could not see the scratch folder
        with TemporaryDirectory(dir=output.parent) as folder:
            scratch = Path(folder)
            is_vrt = output.suffix.lower() == ".vrt"
            target = None if is_vrt else self._target(output)
            mask = output.with_name(f"{output.name}.mask.tif") if is_vrt else scratch / "mask.tif"
            masking = engine if is_vrt else engine.part(0, 0.05)
            coverage = write_mask(self.scene, self.grid, self.area, self.mask_clouds, mask, scratch, masking)
            if target is None:
                output.write_text(self._vrt(BandFile.open(str(mask)), home), encoding="utf-8")
            else:
                self._write_geotiff(target, BandFile.open(str(mask)), scratch, engine.part(0.05, 1))
        return coverage

    def _target(self, output: Path) -> Target:
        target = Target.measurements(output, [band.kind.role for band in self.files])
        items = [self.scene.band_metadata(band) for band in self.files]
        return replace(target, metadata=self.scene.metadata, band_metadata=items)

    def _write_geotiff(self, target: Target, mask: BandFile, scratch: Path, engine: Engine) -> None:
        """Band by band, since their tiles differ in size: no window of a modest size is whole tiles of them all."""
        files = list(engine.part(0, 0.05).map(partial(BandFile.unpacked, folder=scratch), list(self.files.values())))
        scalings = [self.scene.delivered[band].scaling for band in self.files]
        pieces = [(index, window) for index, file in enumerate(files) for window in file.windows(self.grid)]

        def convert(piece: tuple[int, Window]) -> np.ndarray:
            index, window = piece
            return _reflectance(files[index], scalings[index], mask, window)

        writer = Writer(target, self.grid)
        try:
            for values, (index, window) in zip(engine.part(0.05, 1).map(convert, pieces), pieces):
                writer.write(window, values, band=index + 1)
            writer.finish(engine.monitor)
        finally:
            writer.abandon()

    def _vrt(self, mask: BandFile, home: Path) -> str:
        """Each band is its file, scaled, with NaN painted over it wherever the mask is not 0."""
        root = virtual_raster(self.grid)
        add_items(root, "Metadata", "MDI", self.scene.metadata)
        for band, file in self.files.items():
            element = add_band(root, np.dtype(np.float32), math.nan)
            add_texts(element, Description=band.kind.role)
            add_items(element, "Metadata", "MDI", self.scene.band_metadata(band))
            relative = Path(file.path).relative_to(home).as_posix() if home in Path(file.path).parents else None
            self._add_source(element, file, relative, self.scene.delivered[band].scaling)
            self._add_source(element, mask, Path(mask.path).name, Scaling(1, math.nan))
        return ElementTree.tostring(root, encoding="unicode")

    def _add_source(self, band: ElementTree.Element, file: BandFile, relative: str | None, scaling: Scaling) -> None:
        source = ElementTree.SubElement(band, "ComplexSource")
        name = ElementTree.SubElement(source, "SourceFilename", relativeToVRT="1" if relative else "0")
        name.text = relative or file.path
        add_texts(source, SourceBand=1, ScaleRatio=scaling.scale, ScaleOffset=scaling.offset, NODATA=FILL)
        top, left, bottom, right = file.edges_on(self.grid)
        for tag, box in (("SrcRect", file.grid.window.box), ("DstRect", (left, top, right - left, bottom - top))):
            ElementTree.SubElement(source, tag, dict(zip(("xOff", "yOff", "xSize", "ySize"), map(str, box))))


def _reflectance(file: BandFile, scaling: Scaling, mask: BandFile, window: Window) -> np.ndarray:
    """(rows, columns) of float32, with NaN for fill and for what the mask hides."""
    hidden = mask.read(mask.grid, window)[0].view(bool)
    if hidden.all():
        return np.full(window.shape, np.nan, np.float32)
    (stored,) = file.read(mask.grid, window)
    # The offset is taken off in stored units, where Sentinel-2's is exact: a stored 1000 gives 0, not 1e-9.
    values = np.add(stored, np.float32(scaling.offset / scaling.scale), dtype=np.float32)
    values *= np.float32(scaling.scale)
    np.copyto(values, np.float32(np.nan), where=hidden | (stored == FILL))
    return values

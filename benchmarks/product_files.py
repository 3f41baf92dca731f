"""A Sentinel-2 product and a cloudy series of dates, made from a generated scene."""

from __future__ import annotations

import os
import tempfile
import zipfile
from functools import partial
from pathlib import Path

import headless
import numpy as np
from osgeo import gdal

from harness import Scene

NAME = "S2A_MSIL2A_20230821T221941_N0509_R029_T01KAB_20230822T021825.SAFE"
METADATA = headless.SHARED / "data" / "products" / "sentinel2_l2a_metadata" / NAME
_BANDS = {"B02": 10, "B03": 10, "B04": 10, "B05": 20, "B06": 20, "B07": 20, "B08": 10, "B8A": 20, "B11": 20, "B12": 20}
_TILES = {10: 1024, 20: 640}  # as in ESA's files
_IMAGES = "GRANULE/L2A_T01KAB_A042640_20230821T221944/IMG_DATA"
_VEGETATION = 4  # in SCL
_CLOUD = 9
_CLOUD_SIDE = 50  # pixels


def zipped_safe(scene: Scene) -> str:
    """The ten bands of the scene as a Level-2A product: lossless JPEG 2000, real metadata, a tenth under cloud."""
    return scene.kept(f"{NAME}.zip", partial(_write_safe, scene))


def cloudy_dates(scene: Scene, count: int = 12) -> list[str]:
    """The scene as imported on several dates: float32, with NaN for the 30 % that is under cloud."""

    def write(seed: int, path: str) -> None:
        dataset = gdal.Translate(
            path,
            scene.image,
            outputType=gdal.GDT_Float32,
            noData="nan",
            creationOptions=["TILED=YES", "INTERLEAVE=BAND"],
        )
        random = np.random.default_rng(seed)
        cloudy = _clouds(dataset.RasterXSize, 0.3, seed)
        for band in map(dataset.GetRasterBand, range(1, dataset.RasterCount + 1)):
            values = band.ReadAsArray() / 10_000 + 0.01 * random.standard_normal(cloudy.shape, np.float32)
            band.WriteArray(np.where(cloudy, np.nan, values))

    return [scene.kept(f"date{seed}.tif", partial(write, seed)) for seed in range(count)]


def _clouds(side: int, share: float, seed: int) -> np.ndarray:
    cells = np.arange(side) // _CLOUD_SIDE
    return (np.random.default_rng(seed).random((cells.max() + 1,) * 2) < share)[np.ix_(cells, cells)]


def _write_safe(scene: Scene, path: str) -> None:
    if not METADATA.exists():
        raise SystemExit("This case needs the real Sentinel-2 metadata in ../shared/data/products.")
    image = gdal.Open(scene.image)
    with tempfile.TemporaryDirectory(dir=scene.folder) as folder:
        with zipfile.ZipFile(Path(folder, "draft.zip"), "w") as archive:
            for file in METADATA.rglob("*.xml"):
                archive.write(file, file.relative_to(METADATA.parent))
            for number, (band, metres) in enumerate([*_BANDS.items(), ("SCL", 20)], 1):
                side = image.RasterXSize * 10 // metres
                size = {"format": "MEM", "width": side, "height": side, "noData": "none"}
                if band == "SCL":
                    plane = gdal.Translate("", image, bandList=[1], outputType=gdal.GDT_Byte, **size)
                    plane.WriteArray(np.where(_clouds(side, 0.1, 0), np.uint8(_CLOUD), np.uint8(_VEGETATION)))
                else:
                    plane = gdal.Translate("", image, bandList=[number], **size)
                tile = _TILES[metres]
                options = ["REVERSIBLE=YES", "QUALITY=100", f"BLOCKXSIZE={tile}", f"BLOCKYSIZE={tile}"]
                jp2 = os.path.join(folder, "band.jp2")
                gdal.GetDriverByName("JP2OpenJPEG").CreateCopy(jp2, plane, options=options)
                archive.write(jp2, f"{NAME}/{_IMAGES}/R{metres}m/T01KAB_20230821T221941_{band}_{metres}m.jp2")
        os.replace(Path(folder, "draft.zip"), path)

"""From a zipped Sentinel-2 product to a maximum-likelihood map, by one of several programs: WHO ZIP SCENE_FOLDER."""

from __future__ import annotations

import importlib
import os
import resource
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Callable

import numpy as np
from common import open_image, stopwatch, training_pixels, write_map
from osgeo import gdal

UNUSABLE = [0, 1, 3, 8, 9, 10]  # in SCL
Work = Callable[[str, Path], None]


def rasters(archive: str) -> list[str]:
    """The ten bands, and then SCL."""
    with zipfile.ZipFile(archive) as opened:
        return [f"/vsizip/{archive}/{name}" for name in opened.namelist() if name.endswith(".jp2")]


def covermap() -> Work:
    """'Import scene' to a GeoTIFF, then 'Supervised classification'."""
    import headless

    headless.import_checkout()
    api = importlib.import_module("covermap.api")  # its functions are made as it loads

    def work(archive: str, scene: Path) -> None:
        api.importscene(archive, output="image.tif")
        api.supervised("image.tif", training=scene / "training.gpkg", class_field="class_id", output="out.tif")

    return work


def decoding() -> Work:
    """The limit: every tile decoded once, on all cores, and thrown away."""

    def decode(path: str) -> None:
        dataset = gdal.Open(path)
        rows = dataset.GetRasterBand(1).GetBlockSize()[1]
        for top in range(0, dataset.RasterYSize, rows):
            dataset.ReadRaster(0, top, dataset.RasterXSize, min(rows, dataset.RasterYSize - top))
            dataset.FlushCache()

    def work(archive: str, scene: Path) -> None:
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            list(pool.map(decode, rasters(archive)))

    return work


def gdal_script() -> Work:
    """GDAL decodes each band once, on all cores, and Spectral Python classifies the clear pixels."""
    import spectral

    spectral.settings.show_progress = False

    def work(archive: str, scene: Path) -> None:
        files = [f"band{number}.tif" for number in range(len(rasters(archive)))]
        for file, source in zip(files, rasters(archive)):
            gdal.Translate(file, source, outputType=gdal.GDT_UInt16)
        gdal.BuildVRT("image.tif", files, separate=True, resolution="highest").FlushCache()
        os.symlink(scene / "training.gpkg", "training.gpkg")
        pixels, labels = training_pixels(".")
        clear, values = reflectance(pixels)
        classifier = spectral.GaussianClassifier(spectral.create_training_classes(values[None], labels[clear][None]))

        def predict(block: np.ndarray) -> np.ndarray:
            clear, values = reflectance(block)
            classes = np.zeros(len(block), np.uint8)
            classes[clear] = classifier.classify_image(values[None]).ravel()
            return classes

        write_map(open_image("."), predict)

    def reflectance(pixels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        clear = ~np.isin(pixels[:, -1], UNUSABLE)
        return clear, (pixels[clear, :-1].astype(np.float32) - 1000) / 10_000

    return work


def remotior() -> Work:
    """Remotior Sensus converts the unpacked bands and classifies them. It is spared the cloud mask.

    Its training is slow, and is kept from the first run for later ones.
    """
    import remotior_sensus

    session = remotior_sensus.Session(n_processes=os.cpu_count(), available_ram=2048, temporary_directory=os.getcwd())

    def work(archive: str, scene: Path) -> None:
        os.mkdir("bands")
        with zipfile.ZipFile(archive) as opened:
            for name in opened.namelist():
                if "_B" in Path(name).name or "MTD_MSIL2A" in name:  # it expects names that end with the band's
                    Path("bands", Path(name).name.replace("_10m", "").replace("_20m", "")).write_bytes(
                        opened.read(name)
                    )
        converted = session.preprocess_products.preprocess(os.path.abspath("bands"), os.path.abspath("reflectance"))
        band_sets = session.bandset_catalog()
        band_sets.create_bandset(sorted(converted.paths))
        signatures = scene / "remotior-safe.scpx"
        if not signatures.exists():
            query = "SELECT class_id, name, ST_Collect(geom) AS geom FROM training GROUP BY class_id"
            options = ["-sql", query, "-nlt", "MULTIPOLYGON"]
            gdal.VectorTranslate("merged.gpkg", str(scene / "training.gpkg"), options=options)
            catalog = session.spectral_signatures_catalog(bandset=band_sets.get(1))
            codes = dict.fromkeys(["class_field", "macroclass_field"], "class_id")
            names = dict.fromkeys(["class_name_field", "macroclass_name_field"], "name")
            catalog.import_vector(os.path.abspath("merged.gpkg"), calculate_signature=True, **codes, **names)
            catalog.save(str(signatures))
        session.band_classification(
            input_bands=band_sets.get(1),
            output_path=os.path.abspath("out.tif"),
            spectral_signatures=str(signatures),
            algorithm_name="maximum likelihood",
        )
        gdal.Open("out.tif")  # it only logs a failure
        session.close()

    return work


def processor_seconds() -> float:
    """The time used so far on all cores, by this process and those of its children that have ended."""
    times = os.times()
    return times.user + times.system + times.children_user + times.children_system


if __name__ == "__main__":
    chosen = {"covermap": covermap, "decoding": decoding, "gdal": gdal_script, "remotior": remotior}[sys.argv[1]]()
    before = processor_seconds()
    with stopwatch():
        chosen(sys.argv[2], Path(sys.argv[3]))
    print(f"processor seconds: {processor_seconds() - before:.1f}")
    print(f"peak megabytes: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f}")

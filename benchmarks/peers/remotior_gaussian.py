"""Maximum likelihood with Remotior Sensus, the engine of the Semi-Automatic Classification Plugin: SCENE_FOLDER.

Its training takes seconds an area, and is left out of its work.
"""

import os
import sys
from pathlib import Path

import remotior_sensus
from common import stopwatch
from osgeo import gdal

if __name__ == "__main__":
    scene = Path(sys.argv[1])
    session = remotior_sensus.Session(n_processes=os.cpu_count(), available_ram=2048, temporary_directory=os.getcwd())
    band_sets = session.bandset_catalog()
    band_sets.create_bandset([str(scene / "image.tif")])
    signatures = scene / "remotior.scpx"
    if not signatures.exists():
        # It makes a signature of each feature, so each class becomes one feature.
        query = "SELECT class_id, name, ST_Collect(geom) AS geom FROM training GROUP BY class_id"
        gdal.VectorTranslate(
            "merged.gpkg", str(scene / "training.gpkg"), options=["-sql", query, "-nlt", "MULTIPOLYGON"]
        )
        catalog = session.spectral_signatures_catalog(bandset=band_sets.get(1))
        codes = dict.fromkeys(["class_field", "macroclass_field"], "class_id")
        names = dict.fromkeys(["class_name_field", "macroclass_name_field"], "name")
        catalog.import_vector(os.path.abspath("merged.gpkg"), calculate_signature=True, **codes, **names)
        catalog.save(str(signatures))
    with stopwatch():
        output = os.path.abspath("out.tif")
        session.band_classification(
            input_bands=band_sets.get(1),
            output_path=output,
            spectral_signatures=str(signatures),
            algorithm_name="maximum likelihood",
        )
    gdal.Open(output)  # it only logs a failure
    session.close()

"""A file stored as one huge strip is read without QGIS loading it, which would decode it whole."""

import numpy as np
import processing
import pytest
from qgis.core import QgsProcessingContext, QgsProcessingException

from covermap import api
from covermap.rasters.strips import unpacking
from support import read, stripes, write_raster


def test_the_file_is_not_loaded_as_a_layer(tmp_path, monkeypatch):
    path = write_raster(tmp_path / "one.tif", stripes()[0], options=["COMPRESS=DEFLATE", "BLOCKYSIZE=30"])
    expected = read(api.pca(path, output=tmp_path / "expected.tif")["OUTPUT"])
    monkeypatch.setattr(unpacking, "_MAX_STRIP_BYTES", 5000)
    context = QgsProcessingContext()
    given = {"INPUT": path, "OUTPUT": str(tmp_path / "components.tif")}
    np.testing.assert_allclose(
        read(processing.run("covermap:pca", given, context=context)["OUTPUT"]), expected, atol=1e-3
    )
    assert not context.temporaryLayerStore().mapLayers()
    with pytest.raises(QgsProcessingException, match="AREA"):
        processing.run("covermap:pca", given | {"AREA": str(tmp_path / "absent.gpkg")})

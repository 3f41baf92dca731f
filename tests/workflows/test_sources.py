"""Layer sources as the library takes them."""

from covermap import api
from support import box, read, stripes, write_layer, write_raster


def test_a_subset_in_the_library(tmp_path):
    image = write_raster(tmp_path / "image.tif", stripes()[0])
    areas = write_layer(tmp_path / "t.gpkg", [(box(10, 5 + 20 * n, 9, 9), n + 1) for n in range(3)], {"class": int})
    made = api.supervised(image, training=f"{areas}|layername=t|subset=class < 3", output=tmp_path / "map.tif")
    assert read(made["OUTPUT"]).max() == 2

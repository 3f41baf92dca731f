"""A class that was renamed from a text label still answers to that label."""

from covermap import api
from support import box, legend_of, point, stripes, write_layer, write_raster

NAMES = {"w": "Water", "f": "Forest", "Town": "Town"}


def test_reference_points_may_hold_the_training_datas_labels(tmp_path):
    image = write_raster(tmp_path / "image.tif", stripes()[0])
    areas = [(box(10, 5 + 20 * index, 10, 10), *names) for index, names in enumerate(NAMES.items())]
    training = write_layer(tmp_path / "training.gpkg", areas, {"class": str, "name": str})
    stored = api.signatures(
        image, training=training, class_field="class", name_field="name", output=tmp_path / "s.json"
    )
    first = api.classify_file(image, stored["OUTPUT"], tmp_path / "first.tif")["OUTPUT"]
    cleaned = api.cleanup(first, output=tmp_path / "cleaned.tif")["OUTPUT"]
    assert sorted(legend_of(cleaned).values()) == sorted(NAMES.values())
    rows = [(point(row, 5 + 20 * index), label) for row in (1, 2) for index, label in enumerate(["W", "f", "town"])]
    points = write_layer(tmp_path / "points.gpkg", rows, {"reference": str})
    assert api.assess(cleaned, reference=points)["OVERALL_ACCURACY"] == 1

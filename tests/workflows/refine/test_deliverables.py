"""Polygons, corrections and areas by zone, through the library."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from osgeo import ogr
from scipy import ndimage

from covermap import api
from covermap.core.errors import Cancelled
from covermap.core.monitor import Monitor
from covermap.rasters.blocks.engine import Engine
from covermap.workflows.running.job import run
from support import box, legend_of, point, read, read_layer, write_layer, write_map

NAMES = {1: "Water", 2: "Forest", 3: "Town"}


def speckled(seed, shape=(40, 50)):
    codes = np.random.default_rng(seed).choice([0, 1, 2, 3, 255], shape, p=[0.05, 0.1, 0.65, 0.1, 0.1])
    return codes.astype(np.uint8)


@settings(max_examples=8)
@given(st.integers(0, 99))
def test_polygons_are_the_patches_with_their_names_and_hectares(tmp_path_factory, seed):
    folder, codes = tmp_path_factory.mktemp("polygons"), speckled(seed, (300, 20))
    made = api.polygons(write_map(folder / "map.tif", codes, NAMES), output=folder / "patches.gpkg")["OUTPUT"]
    rows = read_layer(made)
    for code, name in {0: "Unclassified", **NAMES}.items():
        sizes = np.bincount(ndimage.label(codes == code)[0].ravel())[1:]
        own = [row for row in rows if row["code"] == code]
        assert sorted(row["hectares"] for row in own) == pytest.approx(np.sort(sizes) * 0.01)
        assert {row["name"] for row in own} == {name}
    source = ogr.Open(made)
    assert all(
        feature.geometry().GetArea() == pytest.approx(feature["hectares"] * 1e4) for feature in source.GetLayer(0)
    )


@pytest.mark.parametrize(
    "crs, transform",
    [
        ("EPSG:4326", (-20, 1, 0, 70, 0, -1)),
        ("EPSG:3857", (0, 5e4, 0, 8e6, 0, -5e4)),
        ("EPSG:3413", (0, 5e4, 0, 1e6, 0, -5e4)),
    ],
)
def test_polygons_add_up_to_the_true_ground_areas(tmp_path, crs, transform):
    path = write_map(tmp_path / "map.tif", speckled(0), NAMES, crs=crs, transform=transform)
    rows = read_layer(api.polygons(path, output=tmp_path / "patches.gpkg")["OUTPUT"])
    for entry in read_layer(api.areas(path, output=tmp_path / "areas.gpkg")["OUTPUT"]):
        assert sum(row["hectares"] for row in rows if row["code"] == entry["code"]) == pytest.approx(
            entry["hectares"], rel=1e-3
        )


def test_cancelling_polygons_stops_the_tracing_and_leaves_nothing(tmp_path):
    path, progress = write_map(tmp_path / "map.tif", speckled(0, (400, 400)), NAMES), [0]
    before = set(tmp_path.iterdir())
    monitor = Monitor(show_progress=progress.append, is_cancelled=lambda: progress[-1] > 0.3)
    with pytest.raises(Cancelled):
        run("polygons", {"INPUT": path, "OUTPUT": tmp_path / "patches.gpkg"}, Engine(monitor))
    assert set(tmp_path.iterdir()) == before and progress[-1] < 0.5


def corrected(folder, codes, rows, **more):
    layer = write_layer(folder / "corrections.gpkg", rows, {"new": str, "old": str})
    path = write_map(folder / "map.tif", codes, NAMES)
    return api.editmap(path, corrections=layer, class_field="new", output=folder / "corrected.tif", **more)["OUTPUT"]


def test_corrections_change_only_their_pixels_and_the_later_wins(tmp_path):
    codes = speckled(1, (600, 700))
    rows = [(box(5, 5, 400, 600), "water", None), (box(10, 10, 5, 5), "3", None), (box(500, 0, 9, 9), "Quarry", None)]
    rows += [
        (box(550, 0, 3, 3), "nodata", None),
        (box(560, 0, 3, 3), "Unclassified", None),
        (box(0, 0, 2, 2), None, None),
    ]
    wanted = codes.copy()
    wanted[5:405, 5:605] = 1
    wanted[10:15, 10:15] = 3
    wanted[500:509, :9] = 4
    wanted[550:553, :3] = 255
    wanted[560:563, :3] = 0
    wanted[codes == 255] = 255
    made = corrected(tmp_path, codes, rows)
    assert np.array_equal(read(made), wanted) and legend_of(made) == {**NAMES, 4: "Quarry"}


def test_the_class_to_change_is_that_of_the_map_before_any_correction(tmp_path):
    codes, everywhere = speckled(2), box(0, 0, 40, 50)
    rows = [(everywhere, "Town", "Water"), (everywhere, "Water", "3"), (box(0, 0, 10, 50), "Forest", "nodata")]
    wanted = np.where(codes == 1, 3, np.where(codes == 3, 1, codes))
    wanted[:10][codes[:10] == 255] = 2
    assert np.array_equal(read(corrected(tmp_path, codes, rows, from_field="old")), wanted)


def test_a_new_code_that_needs_a_wider_map_keeps_nodata(tmp_path):
    codes = speckled(3)
    codes[4, 4] = 2
    made = read(corrected(tmp_path, codes, [(point(4, 4), "300", None)]))
    assert made[4, 4] == 300 and np.array_equal(made == 65535, codes == 255)


@pytest.mark.parametrize(
    "row, words", [((box(0, 0, 5, 5), "1", "Lake"), "'Lake'"), ((box(900, 0, 5, 5), "1", None), "lies on the map")]
)
def test_corrections_that_cannot_be_meant(tmp_path, row, words):
    with pytest.raises(api.CovermapError, match=words):
        corrected(tmp_path, speckled(0), [row], from_field="old")


def test_areas_by_zone_with_overlapping_joined_and_empty_zones(tmp_path):
    codes = speckled(4, (1100, 1200))
    masks = {name: np.zeros(codes.shape, bool) for name in ("north", "middle", "away")}
    masks["north"][:100, :1100] = masks["north"][50:150, 1000:] = masks["middle"][80:1090, 20:1150] = True
    outlines = [
        (box(0, 0, 100, 1100), "north"),
        (box(80, 20, 1010, 1130), "middle"),
        (box(50, 1000, 100, 900), "north"),
    ]
    zones = write_layer(tmp_path / "zones.gpkg", [*outlines, (box(5000, 0, 9, 9), "away")], {"district": str})
    path = write_map(tmp_path / "map.tif", codes, NAMES)
    made = api.areas(
        path, zones=zones, zone_field="district", output=tmp_path / "areas.gpkg", report=tmp_path / "r.html"
    )
    rows = read_layer(made["OUTPUT"])
    assert len(rows) == 12 and "middle" in (tmp_path / "r.html").read_text(encoding="utf-8")
    for row in rows:
        inside = codes[masks[row["zone"]]]
        assert row["pixels"] == (inside == row["code"]).sum() and row["hectares"] == pytest.approx(row["pixels"] / 100)
        assert row["share"] == (pytest.approx(row["pixels"] / (inside != 255).sum()) if len(inside) else None)

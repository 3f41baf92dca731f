"""Sampling, assessment, areas and comparison. Reading the map with GDAL is the yardstick where there is no peer."""

from __future__ import annotations

from typing import Any

from harness import Case, Scene, grass_peer, script_peer, shell_peer

REPORT = {"REPORT": ".html"}
READ = {"read only": script_peer("read_or_copy.py", lambda scene: [scene.class_map()])}
RASTER_PEERS = {
    "grass": grass_peer(
        lambda scene: (
            f"r.external -o input={scene.class_map()} output=m --q\nr.external -o input={scene.truth} output=t --q\n"
            "r.kappa classification=m reference=t output=kappa.txt --q"
        )
    ),
    "otb": shell_peer(
        lambda scene: (
            f"otbcli_ComputeConfusionMatrix -in {scene.class_map()} -ref raster -ref.raster.in {scene.truth} -out m.csv"
        )
    ),
}


def labelled_points(scene: Scene) -> dict[str, Any]:
    """A sample of the true map, whose classes then serve as the reference for the classified one."""
    points = scene.made("points.gpkg", "sample", INPUT=scene.truth, SIZE=1000)
    return {"INPUT": scene.class_map(), "REFERENCE": points, "REFERENCE_FIELD": "map_class"}


CASES = [
    Case(
        "sample", "sample", lambda scene: {"INPUT": scene.class_map(), "SIZE": 1000}, READ, "tile", {"OUTPUT": ".gpkg"}
    ),
    Case("areas", "areas", lambda scene: {"INPUT": scene.class_map()}, READ, "tile", {"OUTPUT": ".csv"} | REPORT),
    Case("assess, points", "assess", labelled_points, READ, "tile", REPORT),
    Case(
        "assess, raster",
        "assess",
        lambda scene: {"INPUT": scene.class_map(), "REFERENCE_RASTER": scene.truth},
        RASTER_PEERS,
        "tile",
        REPORT,
    ),
    Case(
        "compare",
        "compare",
        lambda scene: {"INPUT": scene.class_map(), "OTHER": scene.truth},
        {},
        "tile",
        {"OUTPUT": ".csv", "CHANGE": ".tif"} | REPORT,
    ),
]

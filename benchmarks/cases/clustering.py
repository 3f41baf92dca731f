"""Clustering and recoding."""

from __future__ import annotations

from typing import Any

from harness import Case, Scene, grass_export, grass_peer, script_peer

PEERS = {
    "sklearn": script_peer("sklearn_kmeans.py", lambda scene: [str(scene.folder), "12"]),
    "grass": grass_peer(
        lambda scene: (
            "i.cluster group=g subgroup=g signaturefile=s classes=12 iterations=20 --q\n"
            "i.maxlik group=g subgroup=g signaturefile=s output=map --q\n" + grass_export("map")
        )
    ),
}
FUZZY = {"scikit-fuzzy": script_peer("fuzzy_clusters.py", lambda scene: [scene.image])}
COPY = {"copy only": script_peer("read_or_copy.py", lambda scene: [scene.class_map(), "copy.tif"])}


def twelve(scene: Scene) -> dict[str, Any]:
    return {"INPUT": scene.image, "CLUSTERS": 12}


CASES = [
    Case("k-means", "kmeans", twelve, PEERS, headline=True),
    Case("ISODATA", "isodata", twelve, PEERS),
    Case(
        "fuzzy c-means, 50 iterations",
        "fuzzycmeans",
        lambda scene: twelve(scene) | {"ITERATIONS": 50},
        FUZZY,
        outputs={"OUTPUT": ".tif", "MEMBERSHIP": ".tif"},
    ),
    Case("labelclusters", "labelclusters", lambda scene: {"INPUT": scene.class_map(2), **scene.training}, COPY),
    Case(
        "recode", "recode", lambda scene: {"INPUT": scene.class_map(), "TABLE": ["1-3", 21, "a", "4-5", 22, "b"]}, COPY
    ),
    Case(
        "anderson",
        "anderson",
        lambda scene: {"INPUT": scene.class_map(), "SOURCE": 1, "TABLE": ["1-3", 41, "-", "4-12", 5, "-"]},
        COPY,
    ),
]

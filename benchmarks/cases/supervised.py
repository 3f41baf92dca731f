"""Stacking, signatures and the decision rules."""

from __future__ import annotations

from itertools import product
from typing import Any

from osgeo import gdal

from harness import Case, Scene, shared_peers, shell_peer

QUICK_PEERS = shared_peers("maxlik", "grass", "sklearn", "spectral")
ALL_PEERS = QUICK_PEERS | shared_peers("maxlik", "otb", "saga", "scp")


def trained(scene: Scene, **more: Any) -> dict[str, Any]:
    return {"INPUT": scene.image, **scene.training, **more}


def band_files(scene: Scene) -> list[str]:
    def one(number: int) -> str:
        return scene.kept(f"band{number}.tif", lambda path: gdal.Translate(path, scene.image, bandList=[number]))

    return [one(number + 1) for number in range(gdal.Open(scene.image).RasterCount)]


def with_signatures(scene: Scene) -> dict[str, Any]:
    return {"INPUT": scene.image, "SIGNATURES": scene.made("signatures.json", "signatures", **trained(scene))}


def mosaic(scene: Scene) -> dict[str, Any]:
    """The scene six times across and six times down: 1.085 billion pixels for the default one."""

    def make(path: str) -> None:
        west, size, _, north, _, _ = gdal.Open(scene.image).GetGeoTransform()
        side, tiles = gdal.Open(scene.image).RasterXSize * size, []
        for row, column in product(range(6), repeat=2):
            x, y = west + column * side, north - row * side
            tiles.append(str(scene.folder / f"tile{row}{column}.vrt"))
            gdal.Translate(tiles[-1], scene.image, outputBounds=[x, y, x + side, y - side])
        gdal.BuildVRT(path, tiles)

    return with_signatures(scene) | {"INPUT": scene.kept("mosaic.vrt", make)}


GDAL_STACK = shell_peer(
    lambda scene: (
        f"gdalbuildvrt -separate s.vrt {' '.join(band_files(scene))}; gdal_translate -co TILED=YES s.vrt s.tif"
    )
)
CASES = [
    Case("maximum likelihood", "supervised", trained, ALL_PEERS),
    Case("Mahalanobis", "supervised", lambda scene: trained(scene, RULE=1), sweep=()),
    Case(
        "minimum distance",
        "supervised",
        lambda scene: trained(scene, RULE=2),
        shared_peers("mindist", "sklearn"),
        sweep=(),
    ),
    Case("parallelepiped", "supervised", lambda scene: trained(scene, RULE=3), sweep=()),
    Case("spectral angle", "supervised", lambda scene: trained(scene, RULE=4), sweep=()),
    *(
        Case("maximum likelihood", "supervised", trained, QUICK_PEERS | shared_peers("maxlik", "otb"), scene, sweep=())
        for scene in ("bands4", "classes50", "striped", "compressed", "bands200")
    ),
    Case("signatures", "signatures", trained, outputs={"OUTPUT": ".json"}),
    Case("classify", "classify", with_signatures),
    Case("mosaic", "classify", mosaic, sweep=()),
    Case("stack", "stack", lambda scene: {"INPUTS": band_files(scene)}, {"gdal": GDAL_STACK}),
]

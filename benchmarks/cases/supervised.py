"""Stacking, signatures and the decision rules."""

from __future__ import annotations

from itertools import product
from typing import Any

from osgeo import gdal

from harness import Case, Peer, Scene, grass_export, grass_peer, grass_training, script_peer, shell_peer


def scikit_learn(model: str) -> Peer:
    """One of the models of peers/sklearn_model.py."""
    return script_peer("sklearn_model.py", lambda scene: [model, str(scene.folder)])


def grass_likelihood(scene: Scene) -> str:
    """Maximum likelihood in GRASS."""
    steps = "i.gensig trainingmap=t group=g subgroup=g signaturefile=s --q\n"
    steps += "i.maxlik group=g subgroup=g signaturefile=s output=map --q\n"
    return grass_training(scene) + steps + grass_export("map")


def otb_likelihood(scene: Scene) -> str:
    """Orfeo ToolBox's normal Bayes classifier, trained on every training pixel."""
    every_pixel = "-sample.vtr 0 -sample.mt -1 -sample.bm 0"
    return (
        f"otbcli_TrainImagesClassifier -classifier bayes -io.il {scene.image} -io.vd {scene.training['TRAINING']} "
        f"-sample.vfn class_id {every_pixel} -io.out bayes.txt\n"
        f"otbcli_ImageClassifier -model bayes.txt -in {scene.image} -out out.tif uint8"
    )


def saga_likelihood(scene: Scene) -> str:
    """Maximum likelihood in SAGA, which takes a file a band."""
    return (
        f"saga_cmd imagery_classification 0 -METHOD 4 -GRIDS '{';'.join(band_files(scene))}' "
        f"-TRAINING {scene.training['TRAINING']} -TRAINING_CLASS class_id -CLASSES out.tif"
    )


QUICK_PEERS = {
    "spectral": script_peer("spectral_gaussian.py", lambda scene: [str(scene.folder)]),
    "sklearn": scikit_learn("quadratic"),
    "grass": grass_peer(grass_likelihood),
}
SLOW_PEERS = {
    "otb": shell_peer(otb_likelihood),
    "saga": shell_peer(saga_likelihood),
    "scp": script_peer("remotior_gaussian.py", lambda scene: [str(scene.folder)]),
}
READ_ONLY = {"read only": script_peer("read_or_copy.py", lambda scene: [scene.image])}


def trained(scene: Scene, **more: Any) -> dict[str, Any]:
    return {"INPUT": scene.image, **scene.training, **more}


def band_files(scene: Scene) -> list[str]:
    def one(number: int) -> str:
        return scene.kept(f"band{number}.tif", lambda path: gdal.Translate(path, scene.image, bandList=[number]))

    return [one(number + 1) for number in range(gdal.Open(scene.image).RasterCount)]


def with_signatures(scene: Scene) -> dict[str, Any]:
    return {"INPUT": scene.image, "SIGNATURES": scene.made("signatures.json", "signatures", **trained(scene))}


def mosaic(scene: Scene) -> dict[str, Any]:
    """The scene six times across and six times down: 762 million pixels for the default one."""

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
        f"gdalbuildvrt -separate s.vrt {' '.join(band_files(scene))}\ngdal_translate -co TILED=YES s.vrt s.tif"
    )
)
CASES = [
    Case("maximum likelihood", "supervised", trained, QUICK_PEERS | SLOW_PEERS, headline=True),
    Case("Mahalanobis", "supervised", lambda scene: trained(scene, RULE=1), sweep=()),
    Case(
        "minimum distance",
        "supervised",
        lambda scene: trained(scene, RULE=2),
        {"sklearn": scikit_learn("centroid")} | READ_ONLY,
        sweep=(),
        headline=True,
    ),
    Case("parallelepiped", "supervised", lambda scene: trained(scene, RULE=3), sweep=()),
    Case("spectral angle", "supervised", lambda scene: trained(scene, RULE=4), sweep=()),
    *(
        Case(f"maximum likelihood, {scene}", "supervised", trained, QUICK_PEERS, scene, sweep=())
        for scene in ("bands4", "classes50", "striped", "compressed", "bands200")
    ),
    Case("signatures", "signatures", trained, outputs={"OUTPUT": ".json"}),
    Case("classify", "classify", with_signatures),
    Case("mosaic", "classify", mosaic, sweep=()),
    Case("stack", "stack", lambda scene: {"INPUTS": band_files(scene)}, {"gdal": GDAL_STACK}, headline=True),
]

"""Evaluating and editing training data, indices and principal components."""

from __future__ import annotations

from typing import Any

from osgeo import gdal

from cases.supervised import trained, with_signatures
from harness import Case, Scene, grass_peer, shell_peer

# The scenes' bands have no meaning, so roles are dealt out in order. Every scene has four bands or more.
ROLES = {"GREEN": 1, "RED": 2, "NIR": 3, "SWIR1": 4}
PAIRS = {"ndvi": (3, 2), "ndwi": (1, 3), "ndbi": (4, 3)}
EXPORT = "r.out.gdal -c -f input=o output=out.tif type=Float32 createopt=TILED=YES,BIGTIFF=IF_SAFER --q\n"
TILED = "'out.tif?&gdal:co:TILED=YES' float"


def band_numbers(scene: Scene) -> range:
    return range(1, gdal.Open(scene.image).RasterCount + 1)


def grass_indices(scene: Scene) -> str:
    formulas = "; ".join(f"{name} = float(b.{a} - b.{b}) / (b.{a} + b.{b})" for name, (a, b) in PAIRS.items())
    layers = ",".join([*(f"b.{number}" for number in band_numbers(scene)), *PAIRS])
    return f"r.mapcalc '{formulas}' --q\ni.group group=o input={layers} --q\n{EXPORT}"


def otb_indices(scene: Scene) -> str:
    """NDWI2 is McFeeters's. Its NDWI is Gao's, which is NDBI but for the sign."""
    return (
        f"otbcli_RadiometricIndices -in {scene.image} -channels.green 1 -channels.red 2 -channels.nir 3 "
        "-channels.mir 4 -list Vegetation:NDVI Water:NDWI2 Water:NDWI -out indices.tif float\n"
        f"otbcli_ConcatenateImages -il {scene.image} indices.tif -out {TILED}"
    )


def otb_band_math(scene: Scene) -> str:
    """The same job in one pass."""
    formulas = [f"(im1b{a} - im1b{b}) / (im1b{a} + im1b{b})" for a, b in PAIRS.values()]
    return f"otbcli_BandMathX -il {scene.image} -exp '{'; '.join(['im1', *formulas])}' -out {TILED}"


def grass_pca(scene: Scene) -> str:
    layers = ",".join(f"pc.{number}" for number in band_numbers(scene))
    return f"i.pca input=g output=pc rescale=0,0 --q\ni.group group=o input={layers} --q\n{EXPORT}"


def otb_pca(scene: Scene) -> str:
    return f"otbcli_DimensionalityReduction -in {scene.image} -method pca -method.pca.whiten 0 -out {TILED}"


def edits(scene: Scene) -> dict[str, Any]:
    return {"SIGNATURES": with_signatures(scene)["SIGNATURES"], "MERGE": "2,1", "DELETE": "3,"}


EVALUATION = {"REPORT": ".html", "RESULTS": ".json", "FIELDS": ".gpkg"}
CASES = [
    Case("evaluate", "evaluate", trained, outputs=EVALUATION, sweep=("small", "large", "classes50", "bands200")),
    Case(
        "grow, 500 points",
        "grow",
        lambda scene: {"INPUT": scene.image, "SEEDS": scene.made("seeds.gpkg", "sample", INPUT=scene.truth, SIZE=500)},
        outputs={"OUTPUT": ".gpkg"},
    ),
    Case("suggest", "suggest", trained, outputs={"OUTPUT": ".gpkg"}),
    Case("edit signatures", "editsignatures", edits, outputs={"OUTPUT": ".json", "TABLE": ".csv"}),
    Case(
        "indices",
        "indices",
        lambda scene: {"INPUT": scene.image, "INDICES": [0, 1, 2], **ROLES},
        {
            "otb": shell_peer(otb_indices),
            "grass": grass_peer(grass_indices),
            "otb band math": shell_peer(otb_band_math),
        },
    ),
    Case(
        "principal components",
        "pca",
        lambda scene: {"INPUT": scene.image},
        {"otb": shell_peer(otb_pca), "grass": grass_peer(grass_pca)},
        headline=True,
    ),
]

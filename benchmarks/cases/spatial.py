"""Context, texture, tidying and objects."""

from __future__ import annotations

from typing import Any

import numpy as np
from osgeo import gdal

from cases.supervised import trained
from harness import Case, Scene, grass_export, grass_peer, grass_training, shell_peer

WHITE = 4000  # the top of the 32 grey levels. They start at 0, since Orfeo ToolBox refuses a start above 255


def with_objects(scene: Scene) -> dict[str, Any]:
    return trained(scene, SEGMENTS=scene.made("objects.tif", "segment", INPUT=scene.image))


def co_occurrence(scene: Scene) -> dict[str, Any]:
    """Six measures of one band in a 5 x 5 window, as the mean of four directions. Orfeo ToolBox does one direction."""
    options = {"BANDS": [1], "MEASURES": [3, 4, 5, 6, 7, 8], "APPEND": False, "MINIMUM": 0, "MAXIMUM": WHITE}
    return {"INPUT": scene.image, **options}


def noisy_map(scene: Scene) -> str:
    """The scene's map with 30 % of its pixels given a random class."""

    def make(path: str) -> None:
        noisy = gdal.GetDriverByName("GTiff").CreateCopy(path, gdal.Open(scene.class_map()), options=["TILED=YES"])
        codes = noisy.ReadAsArray()
        random = np.random.default_rng(0)
        wrong = random.random(codes.shape, np.float32) < 0.3
        codes[wrong] = random.choice(np.unique(codes), np.count_nonzero(wrong))
        noisy.WriteArray(codes)

    return scene.kept("noisy.tif", make)


SMAP = grass_peer(
    lambda scene: (
        grass_training(scene) + "i.gensigset trainingmap=t group=g subgroup=g signaturefile=s maxsig=1 --q\n"
        "i.smap group=g subgroup=g signaturefile=s output=map --q\n" + grass_export("map", "Byte")
    )
)
GRASS_TEXTURE = grass_peer(
    lambda scene: (
        f"r.mapcalc 'grey = min(31, b.1 * 32 / {WHITE})' --q\n"
        "r.texture input=grey output=x size=5 method=contrast,idm,asm,entr,corr --q\n"
        "i.group group=x input=$(g.list raster pattern='x_*' sep=,) --q\n" + grass_export("x", "Float32")
    )
)
OTB_TEXTURE = shell_peer(
    lambda scene: (
        f"otbcli_HaralickTextureExtraction -in {scene.image} -channel 1 -parameters.max {WHITE} "
        "-parameters.min 0 -parameters.nbbin 32 -texture simple -out out.tif"
    )
)
GRASS_SEGMENT = grass_peer(
    lambda scene: (
        "i.segment group=g output=objects threshold=0.05 minsize=20 memory=4000 --q\n"
        + grass_export("objects", "Int32")
    )
)
OTB_MAJORITY = shell_peer(
    lambda scene: f"otbcli_ClassificationMapRegularization -io.in {scene.class_map()} -io.out out.tif -ip.radius 1"
)
GDAL_SIEVE = shell_peer(lambda scene: f"gdal_sieve.py -q -st 25 -of GTiff {scene.class_map()} out.tif")
CASES = [
    Case("context", "supervised", lambda scene: trained(scene, CONTEXT=1), {"grass": SMAP}),
    Case("texture", "texture", co_occurrence, {"grass": GRASS_TEXTURE, "otb": OTB_TEXTURE}, "medium", headline=True),
    Case("texture, window 51", "texture", lambda scene: co_occurrence(scene) | {"WINDOW": 51}, scene="medium"),
    Case("majority filter", "cleanup", lambda scene: {"INPUT": scene.class_map()}, {"otb": OTB_MAJORITY}),
    Case(
        "mapping unit",
        "cleanup",
        lambda scene: {"INPUT": scene.class_map(), "WINDOW": 1, "MIN_SIZE": 25},
        {"gdal": GDAL_SIEVE},
        headline=True,
    ),
    Case(
        "mapping unit, noisy map",
        "cleanup",
        lambda scene: {"INPUT": noisy_map(scene), "WINDOW": 1, "MIN_SIZE": 25},
        {"gdal": shell_peer(lambda scene: f"gdal_sieve.py -q -st 25 -of GTiff {noisy_map(scene)} out.tif")},
    ),
    # At this scale both give about as many objects.
    Case(
        "segment",
        "segment",
        lambda scene: {"INPUT": scene.image, "SCALE": 120},
        {"grass": GRASS_SEGMENT},
        "scene800",
        headline=True,
    ),
    Case("classify objects", "classifyobjects", with_objects, scene="medium"),
]

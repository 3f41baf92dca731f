"""Context, texture, tidying and objects."""

from __future__ import annotations

from typing import Any

from cases.supervised import trained
from harness import Case, Scene, grass_peer, shared_peers, shell_peer

EXPORT = "r.out.gdal -fc input={} output=out.tif type={} --q"
WHITE = 4000  # the top of the 32 grey levels. They start at 0, since Orfeo ToolBox refuses a start above 255


def with_objects(scene: Scene) -> dict[str, Any]:
    return trained(scene, SEGMENTS=scene.made("objects.tif", "segment", INPUT=scene.image))


def co_occurrence(scene: Scene) -> dict[str, Any]:
    """Six measures of one band in a 5 x 5 window, as the mean of four directions. Orfeo ToolBox does one direction."""
    options = {"BANDS": [1], "MEASURES": [3, 4, 5, 6, 7, 8], "APPEND": False, "MINIMUM": 0, "MAXIMUM": WHITE}
    return {"INPUT": scene.image, **options}


SMAP = grass_peer(
    lambda scene: (
        f"v.in.ogr -o input={scene.training['TRAINING']} output=t --q\n"
        "v.to.rast input=t output=t use=attr attribute_column=class_id --q\n"
        "i.gensigset trainingmap=t group=g subgroup=g signaturefile=s maxsig=1 --q\n"
        "i.smap group=g subgroup=g signaturefile=s output=map --q\n" + EXPORT.format("map", "Byte")
    )
)
GRASS_TEXTURE = grass_peer(
    lambda scene: (
        f"r.mapcalc 'grey = min(31, b.1 * 32 / {WHITE})' --q\n"
        "r.texture input=grey output=x size=5 method=contrast,idm,asm,entr,corr --q\n"
        "i.group group=x input=$(g.list raster pattern='x_*' sep=,) --q\n" + EXPORT.format("x", "Float32")
    )
)
OTB_TEXTURE = shell_peer(
    lambda scene: (
        f"otbcli_HaralickTextureExtraction -in {scene.image} -channel 1 -parameters.max {WHITE} "
        "-parameters.min 0 -parameters.nbbin 32 -texture simple -out out.tif"
    )
)
OTB_MAJORITY = shell_peer(
    lambda scene: f"otbcli_ClassificationMapRegularization -io.in {scene.class_map()} -io.out out.tif -ip.radius 1"
)
GDAL_SIEVE = shell_peer(lambda scene: f"gdal_sieve.py -q -st 25 -of GTiff {scene.class_map()} out.tif")
CASES = [
    Case("context", "supervised", lambda scene: trained(scene, CONTEXT=1), {"grass": SMAP}),
    Case("texture", "texture", co_occurrence, {"grass": GRASS_TEXTURE, "otb": OTB_TEXTURE}, "medium"),
    Case("majority filter", "cleanup", lambda scene: {"INPUT": scene.class_map()}, {"otb": OTB_MAJORITY}),
    Case(
        "mapping unit",
        "cleanup",
        lambda scene: {"INPUT": scene.class_map(), "WINDOW": 1, "MIN_SIZE": 25},
        {"gdal": GDAL_SIEVE},
    ),
    # At this scale both give about 3,700 objects.
    Case(
        "segment",
        "segment",
        lambda scene: {"INPUT": scene.image, "SCALE": 120},
        shared_peers("segment", "grass"),
        "medium",
    ),
    Case("classify objects", "classifyobjects", with_objects, scene="medium"),
]

"""The neural network, boosting, the SVM, rules and fusion."""

from __future__ import annotations

import re
from functools import partial
from typing import Any

from cases.supervised import trained
from harness import Case, Peer, Scene, grass_peer, script_peer, shell_peer

TREES = 20  # on all sides: the peers would take many minutes over the usual 100
NDVI = "(b4 - b3) / (b4 + b3)"
RULES = [f"{NDVI} > 0.03 and b1 < 2500", f"{NDVI} < -0.03", "b2 > 2600 or b1 > 2700", "b4 - b1 > 100"]


def scikit_learn(model: str) -> dict[str, Peer]:
    return {"sklearn": script_peer("sklearn_model.py", lambda scene: [model, str(scene.folder), str(TREES)])}


def nested(choose: str, band: str, both: str, either: str) -> str:
    """The rules as one expression, in another program's spelling."""
    expression = "0"
    for code, rule in reversed(list(enumerate(RULES, 1))):
        rule = re.sub(r"b(\d)", band, rule).replace(" and ", f") {both} (").replace(" or ", f") {either} (")
        expression = choose.format(f"(({rule}))", code, expression)
    return expression


def rules(scene: Scene) -> dict[str, Any]:
    return {"INPUT": scene.image, "RULES": ",".join(f"{code},{rule}" for code, rule in enumerate(RULES, 1))}


RULE_PEERS = {
    "qgis": script_peer("qgis_calculator.py", lambda s: [s.image, nested("if({}, {}, {})", r'"b@\1"', "AND", "OR")]),
    "otb": shell_peer(
        lambda scene: (
            f"otbcli_BandMath -il {scene.image} -out out.tif uint8 "
            + "-exp '{}'".format(nested("({} ? {} : {})", r"im1b\1", "&&", "||"))
        )
    ),
    "grass": grass_peer(
        lambda scene: (
            "r.mapcalc 'm = {}' --q\n".format(nested("if({}, {}, {})", r"double(b.\1)", "&&", "||"))
            + "r.out.gdal -fc input=m output=out.tif type=Byte --q"
        )
    ),
}


def members(scene: Scene) -> list[str]:
    return [scene.class_map(rule) for rule in (0, 2, 4)]


def soft_members(scene: Scene) -> list[str]:
    def make(rule: int, path: str) -> None:
        scene.made(f"hard{rule}.tif", "supervised", **trained(scene, RULE=rule, MEMBERSHIP=path))

    return [scene.kept(f"memberships{rule}.tif", partial(make, rule)) for rule in (0, 2, 4)]


OTB_FUSION = shell_peer(
    lambda scene: f"otbcli_FusionOfClassifications -il {' '.join(members(scene))} -nodatalabel 255 -out out.tif uint8"
)
CASES = [
    Case("neural network", "neuralnetwork", trained, scikit_learn("network")),
    Case(
        f"gradient boosting, {TREES} rounds",
        "machinelearning",
        lambda scene: trained(scene, MODEL=1, TREES=TREES),
        scikit_learn("boosting"),
        sweep=(),
    ),
    Case("SVM", "machinelearning", lambda scene: trained(scene, MODEL=2), scikit_learn("svm"), "small", sweep=()),
    Case("rules", "rules", rules, RULE_PEERS),
    Case("fuse by majority", "fuse", lambda scene: {"INPUTS": members(scene)}, {"otb": OTB_FUSION}),
    Case(
        "fuse by weighted votes",
        "fuse",
        lambda scene: {
            "INPUTS": members(scene),
            "METHOD": 1,
            "REFERENCE": scene.training["TRAINING"],
            "REFERENCE_FIELD": "class_id",
        },
        sweep=(),
    ),
    Case("fuse memberships", "fuse", lambda s: {"INPUTS": soft_members(s), "METHOD": 2}, scene="medium", sweep=()),
]

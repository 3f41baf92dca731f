"""The automatic classifier, beside a scikit-learn script with a forest of 100 trees."""

from __future__ import annotations

from scenes import Recipe

from cases.supervised import trained
from harness import SCENES, Case, script_peer

SCENES["scene1000"] = Recipe(1000, seed=11)
FOREST_SCRIPT = script_peer("sklearn_model.py", lambda scene: ["forest", str(scene.folder), "100"])
CASES = [
    Case("automatic", "automatic", trained, {"sklearn": FOREST_SCRIPT}),
    Case("automatic, 1,000 x 1,000", "automatic", trained, scene="scene1000", sweep=(), headline=True),
]

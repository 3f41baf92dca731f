"""The classifiers that a model file can hold.

To join, a class needs `to_json(self)`, the class method `from_json(stored, legend, bands)`, and a line in `KINDS`.
`from_json` raises ValueError or KeyError for anything that it cannot use. A classifier that is made of others stores
them with the functions here, which is why classes are imported only when they are needed.
"""

from __future__ import annotations

import importlib
from collections.abc import Mapping
from typing import Any

from ...legend import Legend
from ..classifier import Classifier

# By the name in the file: the module under `core.classify`, and the class. A file can name nothing else.
KINDS = {
    "forest": ("trees.forest", "Forest"),
    "boosting": ("trees.boosting", "BoostedTrees"),
    "svm": ("support_vectors", "SupportVectorMachine"),
    "network": ("network", "Network"),
    "automatic": ("automatic.classifier", "AutomaticClassifier"),
}


def classifier_to_json(classifier: Any) -> dict[str, Any]:
    """A classifier as JSON values and arrays, with its kind and without its legend."""
    kinds = {class_name: kind for kind, (_, class_name) in KINDS.items()}
    return {"kind": kinds[type(classifier).__name__], **classifier.to_json()}


def classifier_from_json(stored: Mapping[str, Any], legend: Legend, bands: int) -> Classifier:
    """Read and check what `classifier_to_json` gave, for pixels of this many bands."""
    if stored["kind"] not in KINDS:
        raise ValueError(f"its kind, '{stored['kind']}', is none of {', '.join(KINDS)}")
    module, class_name = KINDS[stored["kind"]]
    return getattr(importlib.import_module(f"..{module}", __package__), class_name).from_json(stored, legend, bands)

"""A trained classifier with all that is needed to apply it to another image, and its file."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ... import documents, signatures
from ...bands import Bands
from ...signatures import Signatures
from .. import network
from ..classifier import Classifier
from .kinds import classifier_from_json, classifier_to_json

FORMAT_VERSION = 1


@dataclass(frozen=True, eq=False)
class Model:
    """A classifier, and the signatures of its training pixels. Those name its bands, and tell which images suit it."""

    classifier: Classifier
    training: Signatures

    @classmethod
    def from_training(cls, classifier: Classifier, bands: Bands, pixels: np.ndarray, classes: np.ndarray) -> Model:
        """The model of a classifier that learned from `pixels`, (bands, n), whose legend indices are `classes`."""
        return cls(classifier, Signatures.from_pixels(classifier.legend, bands, pixels, classes))

    def save(self, path: str | Path) -> None:
        """Write a model file, which is JSON."""
        content = {**self.training.to_json(), "classifier": classifier_to_json(self.classifier)}
        documents.save(path, "model", FORMAT_VERSION, content)


def load_model(path: str | Path) -> Model | Signatures:
    """Read and check a model, network or signature file."""
    readers: dict[str, documents.Reader[Model | Signatures]] = {
        "model": (FORMAT_VERSION, _model_from_json),
        "network": (network.FORMAT_VERSION, _model_from_network),
        "signature": (signatures.FORMAT_VERSION, Signatures.from_json),
    }
    return documents.load_any(path, readers)


def _model_from_json(stored: Mapping[str, Any]) -> Model:
    training = Signatures.from_json(stored)
    if training.legend.codes != [entry["code"] for entry in stored["classes"]]:
        raise ValueError("the classes should be in order of code, as the classifier counts them")
    return Model(classifier_from_json(stored["classifier"], training.legend, len(training.bands)), training)


def _model_from_network(stored: Mapping[str, Any]) -> Model:
    loaded = network.Network.from_file_json(stored)
    return Model(loaded, loaded.training)

"""A trained multilayer perceptron: scoring pixels with it, and its file."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from .. import documents
from ..bands import Bands
from ..legend import Legend
from ..numeric.arrays import argmax, chunk_length, chunks, matmul
from .classifier import Classifier

FORMAT_VERSION = 1
_ROUNDING = 2.0**-24  # of one float32 operation


@dataclass(frozen=True, eq=False)
class Network(Classifier):
    """The input is (pixel - centre) / scale. Every layer but the last is rectified; the last gives the scores."""

    legend: Legend
    bands: Bands
    centre: np.ndarray
    scale: np.ndarray
    layers: Sequence[np.ndarray]  # each (units, inputs + 1): a unit's weights, then its bias
    class_means: np.ndarray  # (classes, bands), to tell whether another image has the same units

    @property
    def sizes(self) -> list[int]:
        """The number of inputs, then of each layer's units."""
        return [len(self.bands), *map(len, self.layers)]

    def decision_function(self, pixels: np.ndarray, dtype: type = np.float64) -> np.ndarray:
        scores: np.ndarray = np.empty((len(self.legend), pixels.shape[1]), dtype)
        for span, _, outputs in self._forward(pixels, dtype):
            scores[:, span] = outputs
        return scores

    def predict(self, pixels: np.ndarray) -> np.ndarray:
        """Found in float32. Pixels whose winner leads by less than the rounding error are redone in float64."""
        labels: np.ndarray = np.empty(pixels.shape[1], self.index_type)
        rivals = np.empty_like(labels)
        indices: np.ndarray = np.arange(len(self.legend), dtype=self.index_type)[:, None]
        gain, base = self._error_bound()
        with np.errstate(all="ignore"):  # an overflow leaves no single winner, and so goes to float64
            for span, inputs, scores in self._forward(pixels, np.float32):
                margin = np.float32(2 * (gain * max(inputs.max(), -inputs.min()) + base))
                near = (scores > scores.max(axis=0) - margin).view(np.uint8)
                np.add.reduce(near, axis=0, dtype=rivals.dtype, out=rivals[span])
                np.add.reduce(near * indices, axis=0, dtype=labels.dtype, out=labels[span])
        doubtful = np.flatnonzero(rivals != 1)
        for span, _, scores in self._forward(pixels.take(doubtful, axis=1), np.float64):
            labels[doubtful[span]] = argmax(scores)
        return labels

    def _forward(self, pixels: np.ndarray, dtype: type) -> Iterator[tuple[slice, np.ndarray, np.ndarray]]:
        """Chunks of inputs and their scores, in reused buffers. A row of ones under each layer carries the bias."""
        length = chunk_length(2 * sum(self.sizes))
        buffers: list[np.ndarray] = [np.ones((size + 1, min(length, pixels.shape[1])), dtype) for size in self.sizes]
        layers: list[np.ndarray] = [layer.astype(dtype) for layer in self.layers]
        zeros = np.zeros_like(buffers[0][0])  # NumPy vectorises `maximum` with an array, and not with a scalar
        working = np.result_type(pixels.dtype, dtype)
        if not np.array_equal(self.centre.astype(working), self.centre):
            working = np.dtype(np.float64)
        centre, factor = self.centre.astype(working)[:, None], (1 / self.scale).astype(working)[:, None]
        for span in chunks(pixels.shape[1], length):
            values = [buffer[:, : span.stop - span.start] for buffer in buffers]
            np.multiply(pixels[:, span] - centre, factor, out=values[0][:-1], casting="same_kind")
            for layer, inputs, outputs in zip(layers, values, values[1:]):
                units = matmul(layer, inputs, outputs[:-1])
                if layer is not layers[-1]:
                    np.maximum(units, zeros[: units.shape[1]], out=units)
            yield span, values[0][:-1], values[-1][:-1]

    def _error_bound(self) -> tuple[float, float]:
        """A float32 score is off by at most gain * (the largest input) + base.

        A sum of t terms is off by at most t roundings of the sum of their sizes, and rectifying enlarges neither a
        size nor an error. So the sizes pass through the absolute weights, and the roundings of the layers add up.
        """
        gain, base = np.ones(len(self.bands)), np.zeros(len(self.bands))
        for layer in map(np.abs, self.layers):
            gain, base = layer[:, :-1] @ gain, layer[:, :-1] @ base + layer[:, -1]
        slip = 1.01 * _ROUNDING * (4 + sum(size + 2 for size in self.sizes[:-1]))
        return slip * gain.max(), slip * base.max()

    def save(self, path: str | Path) -> None:
        content = {
            "bands": self.bands.to_json(),
            "classes": self.legend.to_json(),
            "class_means": self.class_means,
            "centre": self.centre,
            "scale": self.scale,
            "layers": [{"weights": layer[:, :-1], "biases": layer[:, -1]} for layer in self.layers],
        }
        documents.save(path, "network", FORMAT_VERSION, content)

    @classmethod
    def load(cls, path: str | Path) -> Network:
        return documents.load(path, "network", FORMAT_VERSION, cls._from_json)

    @classmethod
    def _from_json(cls, stored: Mapping[str, Any]) -> Network:
        bands, legend = Bands.from_json(stored["bands"]), Legend.from_json(stored["classes"])
        if legend.codes != [entry["code"] for entry in stored["classes"]]:
            raise ValueError("the classes should be in order of code, as the last layer's units are")
        centre, scale = (documents.numbers(stored, key, len(bands)) for key in ("centre", "scale"))
        if (scale <= 0).any():
            raise ValueError("every 'scale' should be above 0")
        layers, inputs = [], len(bands)
        for layer in stored["layers"]:
            units = len(layer["biases"])
            weights, biases = (
                documents.numbers(layer, "weights", units, inputs),
                documents.numbers(layer, "biases", units),
            )
            layers.append(np.column_stack([weights, biases]))
            inputs = units
        if not layers or inputs != len(legend):
            raise ValueError(f"the last layer should have a unit for each of the {len(legend)} classes")
        means = documents.numbers(stored, "class_means", len(legend), len(bands))
        return cls(legend, bands, centre, scale, tuple(layers), means)

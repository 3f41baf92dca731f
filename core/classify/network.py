"""A trained multilayer perceptron: scoring pixels with it, and its file."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Callable

import numpy as np
from numpy.typing import DTypeLike

from .. import documents
from ..bands import Bands
from ..legend import Legend
from ..moments import Moments
from ..numeric.arrays import argmax, chunk_length, chunks, matmul
from ..signatures import Signature, Signatures
from .classifier import Classifier

FORMAT_VERSION = 1
_MIN_SHARE_WITHIN = 0.02  # of a band's variance, where the classes' own has to be estimated
_ROUNDING = 2.0**-24  # of one float32 operation


def activation_buffers(layers: Sequence[np.ndarray], pixels: int, dtype: DTypeLike) -> list[np.ndarray]:
    """An array (units + 1, pixels) for the inputs and for each layer. Its last row is ones, to multiply the biases."""
    heights = [layers[0].shape[1], *(len(layer) + 1 for layer in layers)]
    buffers = [np.empty((height, pixels), dtype) for height in heights]
    for buffer in buffers:
        buffer[-1] = 1
    return buffers


def forward_pass(
    layers: Sequence[np.ndarray], activations: Sequence[np.ndarray], multiply: Callable[..., np.ndarray] = matmul
) -> None:
    """Fill `activations` (see `activation_buffers`) from the inputs in the first. The last gets the scores."""
    zeros = np.zeros_like(activations[0][0])  # NumPy vectorises `maximum` with an array, and not with a scalar
    for layer, inputs, outputs in zip(layers, activations, activations[1:]):
        units = multiply(layer, inputs, outputs[:-1])
        if layer is not layers[-1]:
            np.maximum(units, zeros, out=units)


@dataclass(frozen=True, eq=False)
class Network(Classifier):
    """A multilayer perceptron with ReLU hidden layers. Its input is (pixel - centre) / scale."""

    legend: Legend
    bands: Bands
    centre: np.ndarray
    scale: np.ndarray
    layers: Sequence[np.ndarray]  # each (units, inputs + 1): a unit's weights, then its bias
    class_means: np.ndarray  # (classes, bands)
    signatures: Signatures | None = None  # of the training pixels

    @property
    def training(self) -> Signatures:
        """The signatures of the training pixels. For a file without them, an estimate from the means and scales."""
        if self.signatures:
            return self.signatures
        # The centre is a weighted mean of the class means. The weights give the variance between the classes, and
        # the rest of each band's variance is within them.
        offsets = ((self.class_means - self.centre) / self.scale).T
        system = np.vstack([offsets, np.ones(len(self.legend))])
        weights = np.linalg.lstsq(system, np.append(np.zeros(len(offsets)), 1), rcond=None)[0]
        share_within = np.maximum(1 - offsets**2 @ np.maximum(weights, 0), _MIN_SHARE_WITHIN)
        within = share_within * self.scale**2 * (np.ptp(self.class_means, axis=0) > 0)
        members = (
            Signature(code, "", Moments(100 * len(self.bands), mean, np.diag(within), mean, mean))
            for code, mean in zip(self.legend.codes, self.class_means)
        )
        return Signatures(self.legend, self.bands, tuple(members))

    @property
    def sizes(self) -> list[int]:
        """The number of inputs, then of each layer's units."""
        return [len(self.bands), *map(len, self.layers)]

    def decision_function(self, pixels: np.ndarray, dtype: type = np.float64) -> np.ndarray:
        """The last layer's outputs before the softmax, (classes, n)."""
        scores: np.ndarray = np.empty((len(self.legend), pixels.shape[1]), dtype)
        for span, _, outputs in self._score_chunks(pixels, dtype):
            scores[:, span] = outputs
        return scores

    def predict(self, pixels: np.ndarray) -> np.ndarray:
        """Each pixel's legend index, (n,).

        Scores are computed in float32, and again in float64 where the winner leads by less than the rounding error.
        """
        labels: np.ndarray = np.empty(pixels.shape[1], self.legend.index_type)
        candidates = np.empty_like(labels)
        indices: np.ndarray = np.arange(len(self.legend), dtype=self.legend.index_type)[:, None]
        gain, base = self._error_bound()
        with np.errstate(all="ignore"):  # an overflow leaves no single winner, and so goes to float64
            for span, inputs, scores in self._score_chunks(pixels, np.float32):
                margin = np.float32(2 * (gain * max(inputs.max(), -inputs.min()) + base))
                near = (scores > scores.max(axis=0) - margin).view(np.uint8)
                # With a single candidate, the sum of the candidates' indices is its index.
                np.add.reduce(near, axis=0, dtype=candidates.dtype, out=candidates[span])
                np.add.reduce(near * indices, axis=0, dtype=labels.dtype, out=labels[span])
        uncertain = np.flatnonzero(candidates != 1)
        for span, _, scores in self._score_chunks(pixels.take(uncertain, axis=1), np.float64):
            labels[uncertain[span]] = argmax(scores)
        return labels

    def _score_chunks(self, pixels: np.ndarray, dtype: type) -> Iterator[tuple[slice, np.ndarray, np.ndarray]]:
        """For each chunk of pixels: its slice, its standardised inputs and its scores. The arrays are reused."""
        length = chunk_length(2 * sum(self.sizes))
        buffers = activation_buffers(self.layers, min(length, pixels.shape[1]), dtype)
        layers: list[np.ndarray] = [layer.astype(dtype) for layer in self.layers]
        working = np.result_type(pixels.dtype, dtype)
        if not np.array_equal(self.centre.astype(working), self.centre):
            working = np.dtype(np.float64)
        centre = self.centre.astype(working)[:, None]
        factor = (1 / self.scale).astype(working)[:, None]
        for span in chunks(pixels.shape[1], length):
            values = [buffer[:, : span.stop - span.start] for buffer in buffers]
            np.multiply(pixels[:, span] - centre, factor, out=values[0][:-1], casting="same_kind")
            forward_pass(layers, values)
            yield span, values[0][:-1], values[-1][:-1]

    def _error_bound(self) -> tuple[float, float]:
        """A float32 score is off by at most gain * (the largest input) + base.

        A sum of t terms is off by at most t roundings of their absolute sum, and ReLU enlarges neither a value nor an
        error. So magnitudes pass through the absolute weights, and the roundings of the layers add up.
        """
        gain, base = np.ones(len(self.bands)), np.zeros(len(self.bands))
        for layer in map(np.abs, self.layers):
            gain, base = layer[:, :-1] @ gain, layer[:, :-1] @ base + layer[:, -1]
        rounding = 1.01 * _ROUNDING * (4 + sum(size + 2 for size in self.sizes[:-1]))
        return rounding * gain.max(), rounding * base.max()

    def save(self, path: str | Path) -> None:
        """Write the network as a JSON file."""
        content = {"bands": self.bands.to_json(), "classes": self.legend.to_json(), **self.to_json()}
        if self.signatures:
            content["signatures"] = self.signatures.to_json()["signatures"]
        documents.save(path, "network", FORMAT_VERSION, content)

    def to_json(self) -> dict[str, Any]:
        """The network as JSON values and arrays, without its bands and legend."""
        return {
            "class_means": self.class_means,
            "centre": self.centre,
            "scale": self.scale,
            "layers": [{"weights": layer[:, :-1], "biases": layer[:, -1]} for layer in self.layers],
        }

    @classmethod
    def load(cls, path: str | Path) -> Network:
        """Read and check a file that `save` wrote."""
        return documents.load(path, "network", FORMAT_VERSION, cls.from_file_json)

    @classmethod
    def from_file_json(cls, stored: Mapping[str, Any]) -> Network:
        """The network in the whole content of a network file."""
        bands = Bands.from_json(stored["bands"])
        legend = Legend.from_json(stored["classes"])
        if legend.codes != [entry["code"] for entry in stored["classes"]]:
            raise ValueError("the classes should be in order of code, as the last layer's units are")
        signatures = Signatures.from_json(stored) if "signatures" in stored else None
        return replace(cls.from_json(stored, legend, len(bands)), bands=bands, signatures=signatures)

    @classmethod
    def from_json(cls, stored: Mapping[str, Any], legend: Legend, bands: int) -> Network:
        """Read and check what `to_json` gave."""
        centre, scale = (documents.numbers(stored, key, bands) for key in ("centre", "scale"))
        if (scale <= 0).any():
            raise ValueError("every 'scale' should be above 0")
        layers = []
        inputs = bands
        for layer in stored["layers"]:
            units = len(layer["biases"])
            weights = documents.numbers(layer, "weights", units, inputs)
            biases = documents.numbers(layer, "biases", units)
            layers.append(np.column_stack([weights, biases]))
            inputs = units
        if not layers or inputs != len(legend):
            raise ValueError(f"the last layer should have a unit for each of the {len(legend)} classes")
        means = documents.numbers(stored, "class_means", len(legend), bands)
        return cls(legend, Bands.unnamed(bands), centre, scale, tuple(layers), means)

"""Training a multilayer perceptron: cross-entropy, back-propagation, Adam and early stopping."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ..bands import Bands
from ..errors import CovermapError
from ..legend import Legend
from ..monitor import Monitor
from ..numeric.arrays import SINGLE_THREAD_WORK, argmax, chunk_length, chunks, matmul, small_matmul
from .classifier import memberships
from .network import Network
from .options import NetworkOptions

MAX_LAYERS = 8
MAX_UNITS = 1024
_BATCH = 128
_MIN_STEPS = 32  # in an epoch: a small training set is passed through several times
_MIN_SHARE = 0.1  # of the largest class: a rarer one's pixels are repeated, or ignoring it would cost too little
_MIN_GAIN = 1e-3  # a fall in the loss smaller than this does not count as progress
_AVERAGING = 0.99  # the network that is kept is this running average of the weights, which evens out the steps' noise


@dataclass(frozen=True)
class Epoch:
    """The held-out figures are None if no pixel was held out.

    The loss is Brier's score, the mean squared error of the memberships. In cross-entropy, a few mislabelled pixels
    would outweigh all the rest and stop the training too soon.
    """

    training_loss: float
    training_accuracy: float
    held_out_loss: float | None = None
    held_out_accuracy: float | None = None


@dataclass(frozen=True, eq=False)
class TrainingHistory:
    """A trained network, and how it came about."""

    network: Network
    curve: Sequence[Epoch]
    kept: int  # the number of the epoch whose weights the network has, from 1
    stopped_early: bool
    trained: np.ndarray  # pixels of each class
    held_out: np.ndarray
    recognised: np.ndarray  # of the held-out pixels of each class


def layer_sizes(text: str) -> tuple[int, ...]:
    """From text such as '64, 32'."""
    words = re.findall(r"[^\s,;()\[\]]+", text)
    sizes = tuple(int(word) if re.fullmatch("[0-9]{1,9}", word) else 0 for word in words)
    if not 1 <= len(sizes) <= MAX_LAYERS or not all(1 <= size <= MAX_UNITS for size in sizes):
        raise CovermapError(
            f"The hidden layers are given as '{text[:60]}'. Give 1 to {MAX_LAYERS} whole numbers of units, each "
            f"from 1 to {MAX_UNITS:,}, such as: 64, 32."
        )
    return sizes


def train_network(
    pixels: np.ndarray, classes: np.ndarray, legend: Legend, bands: Bands, options: NetworkOptions, monitor: Monitor
) -> TrainingHistory:
    """From (bands, n) pixels and their legend indices. Every class has a pixel."""
    generator = np.random.default_rng(options.seed)
    centre, scale = standardisation(pixels)
    inputs = ((pixels - centre[:, None]) / scale[:, None]).astype(np.float32)
    held = _hold_out(classes, options.held_out, generator)
    parts = [(inputs.compress(chosen, axis=1), classes[chosen]) for chosen in (~held, held) if chosen.any()]
    layers = _first_layers([len(bands), *options.hidden, len(legend)], generator)
    layers[0][:, :-1] *= inputs.any(axis=1)  # nothing is learnt about a constant band, so it must have no say

    curve: list[Epoch] = []
    best, kept, progressed, mark, lowest = layers, 0, 0, math.inf, math.inf
    with np.errstate(under="ignore"):
        for number, averaged in enumerate(_epochs(layers, *parts[0], options, generator, monitor), 1):
            figures = [_loss_and_accuracy(averaged, *part, monitor) for part in parts]
            curve.append(Epoch(*(figure for pair in figures for figure in pair)))
            loss = figures[-1][0]
            if loss < lowest:
                best, kept, lowest = averaged, number, loss
            if loss < mark - _MIN_GAIN:
                progressed, mark = number, loss
            if number - progressed >= options.patience:
                break
    means = np.array([pixels[:, classes == index].mean(axis=1, dtype=np.float64) for index in range(len(legend))])
    network = Network(legend, bands, centre, scale, tuple(layer.astype(np.float64) for layer in best), means)
    right = network.predict(pixels[:, held]) == classes[held]
    counts = (np.bincount(x, minlength=len(legend)) for x in (classes[~held], classes[held], classes[held][right]))
    return TrainingHistory(network, curve, kept, len(curve) - progressed >= options.patience, *counts)


def standardisation(pixels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each band's centre and scale: its mean and deviation, or its value and 1 if it is constant."""
    varies = pixels.min(axis=1) < pixels.max(axis=1)
    mean = np.where(varies, pixels.mean(axis=1, dtype=np.float64), pixels[:, 0])
    deviation = pixels.std(axis=1, dtype=np.float64) * varies
    rounded = mean.astype(np.float32)  # where it is near enough, pixels can be centred in float32 without error
    return np.where(abs(rounded - mean) <= deviation / 100, rounded, mean), np.where(deviation > 0, deviation, 1)


def activations(layers: Sequence[np.ndarray], inputs: np.ndarray) -> list[np.ndarray]:
    """The inputs, each hidden layer's outputs and the scores, with a column a pixel."""
    values = [inputs]
    for layer in layers:
        sums = _times(layer[:, :-1], values[-1])
        sums += layer[:, -1:]
        values.append(sums if layer is layers[-1] else sums * (sums > 0))
    return values


def gradients(
    layers: Sequence[np.ndarray], inputs: np.ndarray, classes: np.ndarray, penalty: float
) -> list[np.ndarray]:
    """Of the mean cross-entropy plus penalty / 2 times the sum of the squared weights, for each layer."""
    *values, scores = activations(layers, inputs)
    slope = memberships(np.maximum(scores, scores.max(axis=0) - 30))  # smaller shares would breed slow denormals
    slope[classes, np.arange(len(classes))] -= 1  # the slope of -ln(softmax) is the shares less the truth
    slope /= len(classes)
    found = []
    for layer, below in zip(layers[::-1], values[::-1]):
        weights = layer[:, :-1]
        found.append(np.column_stack([_times(slope, below.T) + penalty * weights, slope.sum(axis=1)]))
        if below is not inputs:
            slope = _times(weights.T, slope) * (below > 0)
    return found[::-1]


def _times(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    return small_matmul(left, right) if left.size * right.shape[1] <= SINGLE_THREAD_WORK else matmul(left, right)


def _hold_out(classes: np.ndarray, share: float, generator: np.random.Generator) -> np.ndarray:
    """That share of each class, rounded down."""
    held = np.zeros(len(classes), bool)
    for index in np.unique(classes):
        members = generator.permutation(np.flatnonzero(classes == index))
        held[members[: int(len(members) * share + 1e-9)]] = True
    return held


def _first_layers(sizes: Sequence[int], generator: np.random.Generator) -> list[np.ndarray]:
    """Glorot's uniform weights."""
    return [
        (generator.uniform(-1, 1, (units, inputs + 1)) * math.sqrt(6 / (inputs + units))).astype(np.float32)
        for inputs, units in zip(sizes, sizes[1:])
    ]


def _epochs(
    layers: Sequence[np.ndarray],
    inputs: np.ndarray,
    classes: np.ndarray,
    options: NetworkOptions,
    generator: np.random.Generator,
    monitor: Monitor,
) -> Iterator[list[np.ndarray]]:
    """Adam's descent, which gives the averaged layers after each epoch."""

    def as_layers(flat: np.ndarray) -> list[np.ndarray]:
        pieces = np.split(flat, np.cumsum([layer.size for layer in layers[:-1]]))
        return [piece.reshape(layer.shape) for piece, layer in zip(pieces, layers)]

    weights = np.concatenate([layer.ravel() for layer in layers])
    current, (mean, square, average) = as_layers(weights), np.zeros((3, len(weights)), np.float32)
    counts, step = np.bincount(classes), 0
    shown = np.repeat(np.arange(len(classes)), np.ceil(_MIN_SHARE * counts.max() / counts).astype(int)[classes])
    size = min(_BATCH, len(shown))
    passes = math.ceil(_MIN_STEPS * size / len(shown))
    for epoch in range(options.epochs):
        monitor.progress(epoch / options.epochs)
        order = np.concatenate([generator.permutation(shown) for _ in range(passes)])
        for batch in np.array_split(order, math.ceil(len(order) / size)):
            monitor.check()
            found = gradients(current, inputs.take(batch, axis=1), classes[batch], options.penalty)
            slope, step = np.concatenate([gradient.ravel() for gradient in found]), step + 1
            slope *= abs(slope) > 1e-15  # an idle unit's weights would otherwise decay into slow denormals
            mean += 0.1 * (slope - mean)
            square += 0.001 * (slope * slope - square)
            rate = options.learning_rate * math.sqrt(1 - 0.999**step) / (1 - 0.9**step)
            weights -= rate * mean / (np.sqrt(square) + 1e-8)
            average += (1 - _AVERAGING) * (weights - average)
        for state in (weights, mean, average):
            state *= abs(state) > 1e-12
        yield as_layers(average / (1 - _AVERAGING**step))


def _loss_and_accuracy(
    layers: Sequence[np.ndarray], inputs: np.ndarray, classes: np.ndarray, monitor: Monitor
) -> tuple[float, float]:
    loss, right = 0.0, 0
    for span in chunks(len(classes), chunk_length(2 * sum(map(len, layers)))):
        monitor.check()
        scores = activations(layers, inputs[:, span])[-1]
        misses = memberships(scores).astype(np.float64)
        misses[classes[span], np.arange(scores.shape[1])] -= 1
        loss += float(np.square(misses).sum())
        right += int(np.count_nonzero(argmax(scores) == classes[span]))
    return loss / len(classes), right / len(classes)

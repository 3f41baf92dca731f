"""Training a multilayer perceptron: cross-entropy, back-propagation, Adam and early stopping."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from ..bands import Bands
from ..errors import CovermapError
from ..legend import Legend
from ..monitor import Monitor
from ..numeric.arrays import SINGLE_THREAD_WORK, argmax, chunk_length, chunks, matmul, small_matmul
from .classifier import memberships
from .network import Network, activation_buffers, forward_pass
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
    """The loss and accuracy after one epoch. The held-out figures are None if no pixel was held out.

    The loss is the Brier score, the mean squared error of the memberships. In cross-entropy, a few mislabelled pixels
    would outweigh all the rest and stop the training too soon.
    """

    training_loss: float
    training_accuracy: float
    held_out_loss: float | None = None
    held_out_accuracy: float | None = None


@dataclass(frozen=True, eq=False)
class TrainingHistory:
    """A trained network, with its learning curve and pixel counts."""

    network: Network
    curve: Sequence[Epoch]
    best_epoch: int  # the number of the epoch whose weights the network has, from 1
    stopped_early: bool
    training_counts: np.ndarray  # (classes,): the number of training pixels
    held_out: np.ndarray  # (classes,): the number of held-out pixels
    correct_counts: np.ndarray  # (classes,): how many of those the network classifies correctly


def layer_sizes(text: str) -> tuple[int, ...]:
    """The number of units in each hidden layer, from text such as '64, 32'."""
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
    """Train a network on `pixels` (bands, n) and their legend indices `classes` (n,). Every class needs a pixel."""
    generator = np.random.default_rng(options.seed)
    centre, scale = standardisation(pixels)
    inputs = ((pixels - centre[:, None]) / scale[:, None]).astype(np.float32)
    held = _hold_out(classes, options.held_out, generator)
    parts = [(inputs.compress(chosen, axis=1), classes[chosen]) for chosen in (~held, held) if chosen.any()]
    layers = _initial_layers([len(bands), *options.hidden, len(legend)], generator)
    layers[0][:, :-1] *= inputs.any(axis=1)  # nothing is learnt about a constant band, so its weights are 0

    curve: list[Epoch] = []
    best_layers = layers
    best_epoch = progress_epoch = 0
    best_loss = progress_loss = math.inf
    with np.errstate(under="ignore"):
        for number, averaged in enumerate(_epochs(layers, *parts[0], options, generator, monitor), 1):
            figures = [_loss_and_accuracy(averaged, *part, monitor) for part in parts]
            curve.append(Epoch(*chain.from_iterable(figures)))
            loss, _ = figures[-1]  # of the held-out pixels, if there are any
            if loss < best_loss:
                best_layers, best_epoch, best_loss = averaged, number, loss
            if loss < progress_loss - _MIN_GAIN:
                progress_epoch, progress_loss = number, loss
            if number - progress_epoch >= options.patience:
                break
    stopped_early = len(curve) - progress_epoch >= options.patience
    means = np.array([pixels[:, classes == index].mean(axis=1, dtype=np.float64) for index in range(len(legend))])
    network = Network(legend, bands, centre, scale, tuple(layer.astype(np.float64) for layer in best_layers), means)
    correct = network.predict(pixels[:, held]) == classes[held]
    counts = (np.bincount(x, minlength=len(legend)) for x in (classes[~held], classes[held], classes[held][correct]))
    return TrainingHistory(network, curve, best_epoch, stopped_early, *counts)


def standardisation(pixels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean and standard deviation of each band of `pixels` (bands, n). A constant band gets its value and 1."""
    varies = pixels.min(axis=1) < pixels.max(axis=1)
    mean = np.where(varies, pixels.mean(axis=1, dtype=np.float64), pixels[:, 0])
    std = pixels.std(axis=1, dtype=np.float64) * varies
    rounded = mean.astype(np.float32)  # where it is near enough, pixels can be centred in float32 without error
    return np.where(abs(rounded - mean) <= std / 100, rounded, mean), np.where(std > 0, std, 1)


def activations(layers: Sequence[np.ndarray], inputs: np.ndarray) -> list[np.ndarray]:
    """The inputs (bands, n), each hidden layer's outputs (units, n) and the scores (classes, n)."""
    buffers = activation_buffers(layers, inputs.shape[1], np.result_type(inputs, layers[0]))
    buffers[0][:-1] = inputs
    forward_pass(layers, buffers, _weighted_sums)
    return [buffer[:-1] for buffer in buffers]


def gradients(
    layers: Sequence[np.ndarray], inputs: np.ndarray, classes: np.ndarray, penalty: float
) -> list[np.ndarray]:
    """The gradient for each layer, in the layer's shape, by back-propagation.

    The objective is the mean cross-entropy of `inputs` (bands, n) with `classes` (n,), plus `penalty` / 2 times the sum
    of the squared weights.
    """
    *values, scores = activations(layers, inputs)
    delta = memberships(np.maximum(scores, scores.max(axis=0) - 30))  # smaller shares would give slow denormals
    delta[classes, np.arange(len(classes))] -= 1  # the gradient of -ln(softmax) is the softmax minus the one-hot class
    delta /= len(classes)
    by_layer = []
    for layer, below in zip(layers[::-1], values[::-1]):
        weights = layer[:, :-1]
        by_layer.append(np.column_stack([_multiply(delta, below.T) + penalty * weights, delta.sum(axis=1)]))
        if layer is not layers[0]:
            delta = _multiply(weights.T, delta) * (below > 0)
    return by_layer[::-1]


def _weighted_sums(layer: np.ndarray, inputs: np.ndarray, out: np.ndarray) -> np.ndarray:
    """`layer @ inputs` with the biases added last. Another order rounds differently, which changes a seed's network."""
    return np.add(_multiply(layer[:, :-1], inputs[:-1]), layer[:, -1:], out=out)


def _multiply(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    return small_matmul(left, right) if left.size * right.shape[1] <= SINGLE_THREAD_WORK else matmul(left, right)


def _hold_out(classes: np.ndarray, share: float, generator: np.random.Generator) -> np.ndarray:
    """A mask, (n,), of a random `share` of each class, rounded down."""
    held = np.zeros(len(classes), bool)
    for index in np.unique(classes):
        members = generator.permutation(np.flatnonzero(classes == index))
        held[members[: int(len(members) * share + 1e-9)]] = True
    return held


def _initial_layers(sizes: Sequence[int], generator: np.random.Generator) -> list[np.ndarray]:
    """Uniform random weights (Glorot and Bengio, 2010)."""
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
    """Optimise with Adam (Kingma and Ba, 2015), and yield the averaged layers after each epoch."""

    def as_layers(flat: np.ndarray) -> list[np.ndarray]:
        pieces = np.split(flat, np.cumsum([layer.size for layer in layers[:-1]]))
        return [piece.reshape(layer.shape) for piece, layer in zip(pieces, layers)]

    weights = np.concatenate([layer.ravel() for layer in layers])
    current = as_layers(weights)
    first_moment, second_moment, average = np.zeros((3, len(weights)), np.float32)
    step = 0
    counts = np.bincount(classes)
    oversampled = np.repeat(np.arange(len(classes)), np.ceil(_MIN_SHARE * counts.max() / counts).astype(int)[classes])
    size = min(_BATCH, len(oversampled))
    passes = math.ceil(_MIN_STEPS * size / len(oversampled))
    for epoch in range(options.epochs):
        monitor.progress(epoch / options.epochs)
        order = np.concatenate([generator.permutation(oversampled) for _ in range(passes)])
        for batch in np.array_split(order, math.ceil(len(order) / size)):
            monitor.check()
            by_layer = gradients(current, inputs.take(batch, axis=1), classes[batch], options.penalty)
            gradient = np.concatenate([part.ravel() for part in by_layer])
            step += 1
            gradient *= abs(gradient) > 1e-15  # an idle unit's weights would otherwise decay into slow denormals
            first_moment += 0.1 * (gradient - first_moment)
            second_moment += 0.001 * (gradient * gradient - second_moment)
            rate = options.learning_rate * math.sqrt(1 - 0.999**step) / (1 - 0.9**step)
            weights -= rate * first_moment / (np.sqrt(second_moment) + 1e-8)
            average += (1 - _AVERAGING) * (weights - average)
        for state in (weights, first_moment, average):
            state *= abs(state) > 1e-12
        yield as_layers(average / (1 - _AVERAGING**step))


def _loss_and_accuracy(
    layers: Sequence[np.ndarray], inputs: np.ndarray, classes: np.ndarray, monitor: Monitor
) -> tuple[float, float]:
    loss = 0.0
    correct = 0
    for span in chunks(len(classes), chunk_length(2 * sum(map(len, layers)))):
        monitor.check()
        scores = activations(layers, inputs[:, span])[-1]
        errors = memberships(scores).astype(np.float64)
        errors[classes[span], np.arange(scores.shape[1])] -= 1
        loss += float(np.square(errors).sum())
        correct += int(np.count_nonzero(argmax(scores) == classes[span]))
    return loss / len(classes), correct / len(classes)

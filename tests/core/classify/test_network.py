import json

import headless
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from covermap.core.bands import Bands
from covermap.core.classify.network import Network
from covermap.core.classify.network_training import gradients, layer_sizes, train_network
from covermap.core.classify.options import NetworkOptions
from covermap.core.errors import Cancelled, CovermapError
from covermap.core.legend import Legend
from covermap.core.monitor import Monitor
from support import QUIET, statlog, stripes

STORED = headless.ROOT / "tests" / "stored"


def numbered(count):
    return Legend.from_names({code: str(code) for code in range(1, count + 1)})


def train(pixels, classes, monitor=QUIET, **options):
    legend, bands = numbered(classes.max() + 1), Bands.unnamed(len(pixels))
    return train_network(pixels, classes, legend, bands, NetworkOptions(**options), monitor)


def network_of(layers, centre=0.0, scale=1.0):
    bands, classes = layers[0].shape[1] - 1, len(layers[-1])
    centre, scale = np.full(bands, centre), np.full(bands, scale)
    return Network(numbered(classes), Bands.unnamed(bands), centre, scale, layers, np.ones((classes, bands)))


def random_layers(sizes, random):
    return [random.normal(size=(units, inputs + 1)) for inputs, units in zip(sizes, sizes[1:])]


def plain_scores(layers, inputs):
    for layer in layers:
        sums = layer[:, :-1] @ inputs + layer[:, -1:]
        inputs = np.maximum(sums, 0)
    return sums


def test_scores_worked_on_paper():
    # (14, 6) standardises to (2, -2). The hidden sums are 5 and -1, so 5 and 0 go on: 2 * 5 + 1, and -5 + 20.
    network = network_of([np.array([[1.0, -1, 1], [1, 2, 1]]), np.array([[2.0, 7, 1], [-1, 3, 20]])], 10, 2)
    assert network.decision_function(np.array([[14], [6]], np.uint8)).tolist() == [[11], [15]]
    assert network.predict(np.array([[14], [6]], np.uint8)).tolist() == [1]


@pytest.mark.parametrize("sizes", [(3, 5, 2), (4, 6, 5, 3), (2, 3, 3, 3, 4)])
def test_gradients_match_numerical_ones(sizes):
    from scipy.special import log_softmax

    random = np.random.default_rng(1)
    layers = [layer / 2 for layer in random_layers(sizes, random)]
    inputs, classes, penalty = random.normal(size=(sizes[0], 17)), random.integers(sizes[-1], size=17), 0.03

    def loss():
        own = log_softmax(plain_scores(layers, inputs), axis=0)[classes, np.arange(17)]
        return -own.mean() + penalty / 2 * sum((layer[:, :-1] ** 2).sum() for layer in layers)

    for layer, gradient in zip(layers, gradients(layers, inputs, classes, penalty)):
        for place in np.ndindex(layer.shape):
            layer[place] += 1e-6
            above = loss()
            layer[place] -= 2e-6
            below = loss()
            layer[place] += 1e-6
            assert gradient[place] == pytest.approx((above - below) / 2e-6, abs=1e-7)


@given(
    st.lists(st.integers(1, 40), min_size=3, max_size=5),
    st.sampled_from([np.uint8, np.int16, np.int32, np.float32, np.float64]),
    st.sampled_from([0, 1e-9, 1e-6, 1]),
    st.integers(0, 99),
)
def test_labels_are_those_of_float64_even_between_near_twins(sizes, dtype, difference, seed):
    random = np.random.default_rng(seed)
    layers = random_layers(sizes, random)
    layers[-1] = np.vstack([layers[-1], layers[-1] + difference * random.normal(size=layers[-1].shape)])
    pixels = random.uniform(0, 250, (sizes[0], 700)).astype(dtype)
    network = network_of(layers, 120.1 if seed % 2 else 120, 60)
    scores = network.decision_function(pixels)
    np.testing.assert_allclose(scores, plain_scores(layers, (pixels - network.centre[:, None]) / 60), atol=1e-8)
    assert np.array_equal(network.predict(pixels), scores.argmax(axis=0))


def test_values_that_overflow_float32_and_hundreds_of_classes():
    random = np.random.default_rng(0)
    network, pixels = network_of(random_layers((2, 9, 300), random), scale=1e-12), random.normal(size=(2, 50)) * 1e29
    assert np.array_equal(network.predict(pixels.astype(np.float32)), network.decision_function(pixels).argmax(axis=0))
    assert network.predict(pixels[:, :0]).size == 0


@pytest.mark.parametrize("seed", range(3))
def test_statlog_reaches_ninety_percent(seed):
    (pixels, codes), (others, truth) = statlog("train"), statlog("test")
    known = np.unique(codes)
    network = train(pixels, np.searchsorted(known, codes), seed=seed).network
    assert (known[network.predict(others)] == truth).mean() >= 0.9


def test_it_learns_what_no_straight_boundary_can_in_any_units():
    pixels = np.random.default_rng(0).uniform(-1, 1, (2, 1200))
    classes = (pixels[0] * pixels[1] > 0).astype(int)
    pixels = pixels * [[1e-6], [3]] + [[0], [1e9]]
    network = train(pixels[:, :800], classes[:800]).network
    assert (network.predict(pixels[:, 800:]) == classes[800:]).mean() > 0.96


def test_early_stopping_keeps_the_best_epoch():
    random = np.random.default_rng(0)
    learning = train(random.normal(size=(8, 200)), np.arange(200) % 2, patience=5, held_out=0.25)  # nothing to learn
    losses = [epoch.held_out_loss for epoch in learning.curve]
    assert learning.stopped_early and len(losses) <= learning.best_epoch + 5
    assert (
        learning.best_epoch == np.argmin(losses) + 1
        and learning.curve[-1].training_loss < learning.curve[0].training_loss
    )
    assert learning.held_out.tolist() == [25, 25] and learning.training_counts.tolist() == [75, 75]
    assert learning.correct_counts.sum() / 50 == learning.curve[learning.best_epoch - 1].held_out_accuracy


@pytest.mark.parametrize("rare", [3, 9])
def test_a_class_with_a_few_pixels_among_thousands_is_still_mapped(rare):
    generator, means = np.random.default_rng(0), np.array([[0, 1, 0], [0, 0, 7], [0, 0, 0]])
    classes = np.repeat([0, 1, 2], [2000, 2000, rare])
    network = train(means[:, classes] + generator.normal(size=(3, len(classes))), classes).network
    assert (network.predict(means[:, 2:] + generator.normal(size=(3, 200))) == 2).mean() > 0.9


def test_the_seed_decides_the_weights():
    values, truth = stripes()
    first, again, other = (train(values.reshape(3, -1), truth.ravel() - 1, epochs=2, seed=s) for s in (0, 0, 1))
    assert all(map(np.array_equal, first.network.layers, again.network.layers))
    assert not np.array_equal(first.network.layers[0], other.network.layers[0])


def test_a_band_that_was_constant_in_training_has_no_say():
    pixels = np.array([[0.0, 1, 2, 8, 9, 10], [0.1] * 6])
    network = train(pixels, np.array([0, 0, 0, 1, 1, 1])).network
    assert network.predict(np.array([[1, 9, 1, 9], [1e6, 1e6, -1e6, -1e6]])).tolist() == [0, 1, 0, 1]


def test_training_can_be_cancelled():
    seen = []
    monitor = Monitor(show_progress=seen.append, is_cancelled=lambda: len(seen) == 2)
    with pytest.raises(Cancelled):
        train(np.eye(2), np.arange(2), monitor)


@pytest.mark.parametrize("text", ["", "0", "64, x", "-3", "2.5", "1025", "1," * 9, "9" * 5000, "²"])
def test_bad_layer_sizes(text):
    with pytest.raises(CovermapError, match="such as: 64, 32"):
        layer_sizes(text)


def test_layer_sizes_in_several_spellings():
    assert layer_sizes("64, 32") == layer_sizes("(64,32,)") == layer_sizes(" 64 32") == (64, 32)


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda stored: stored["layers"].pop(), "a unit for each of the 3 classes"),
        (lambda stored: stored["layers"].clear(), "a unit for each"),
        (lambda stored: stored["layers"][0]["weights"][0].pop(), "damaged"),
        (lambda stored: stored["layers"][1]["biases"].__setitem__(0, float("nan")), "finite"),
        (lambda stored: stored["classes"].reverse(), "in order of code"),
        (lambda stored: stored.update(scale=[1, 0, 1]), "above 0"),
        (lambda stored: stored.pop("centre"), "'centre' is missing"),
        (lambda stored: stored.update(version=2), "Update the plugin"),
        (lambda stored: stored.update(format="covermap-signature"), "not a Covermap network"),
    ],
)
def test_damaged_files_are_refused(damage, words, tmp_path):
    stored = json.loads((STORED / "network-1.json").read_text())
    damage(stored)
    (tmp_path / "n.json").write_text(json.dumps(stored))
    with pytest.raises(CovermapError, match=words):
        Network.load(tmp_path / "n.json")

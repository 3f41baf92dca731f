"""Classifiers that learn from the training pixels themselves: a neural network, and scikit-learn's models."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ..core import limits
from ..core.bands import match_bands
from ..core.classify.learners import fit_model, require_scikit_learn
from ..core.classify.network import Network
from ..core.classify.network_training import layer_sizes, train_network
from ..core.classify.options import ModelOptions, ModelType, NetworkOptions
from ..core.errors import CovermapError, listed
from ..core.legend import Legend
from ..rasters.image import Image
from ..rasters.training import Samples
from ..reports import learning as reports
from ..workflows.classify.mapping import require_same_units
from . import parameters as p
from .base import Algorithm, Group
from .job import Job
from .mapping import Mapping, mapping_parameters
from .training_input import read_training, training_parameters

_MAX_VALUES = 100_000_000  # pixels times bands, which are all held while learning


def _sample_parameters() -> tuple[p.Parameter, ...]:
    return p.advanced(
        p.integer(
            "MAX_PIXELS",
            "Most training pixels of a class",
            "A class with more gives a random choice of this many, which keeps training quick and the classes even.",
            5000,
            least=1,
            most=1_000_000,
        ),
        p.seed(),
    )


def _read_samples(job: Job, image: Image) -> tuple[Legend, Samples]:
    training = read_training(job, image.grid)
    if len(training.legend) < 2:
        raise CovermapError(
            f"There is one class only, {training.legend[0]}, and this method learns what tells classes apart. Add "
            "examples of another class, such as 'everything else'."
        )
    samples = training.sample(image, job.engine.part(0, 0.05), job.integer("MAX_PIXELS"), job.integer("SEED"))
    remedy = f"Choose fewer bands, or lower {job.label('MAX_PIXELS')}."
    limits.require_at_most(samples.pixels.size, _MAX_VALUES, "training values (pixels times bands)", remedy)
    if (samples.pixels.min(axis=1) == samples.pixels.max(axis=1)).all():
        raise CovermapError("All the training pixels have the same values, so nothing tells the classes apart.")
    return training.legend, samples


class NeuralNetwork(Algorithm):
    """Trains a multilayer perceptron on the training pixels and maps the image with it. It assumes no distribution,
    so it suits classes that mix several covers, and stacks that mix reflectance with elevation or texture.

    The bands are standardised. Some pixels are held out, and training stops when the loss on them no longer falls.
    The report shows the learning curve.

    Save the network to map another image with the same bands and units: give it as 'Saved network', without training
    input.
    """

    ID, TITLE, GROUP = "neuralnetwork", "Neural network", Group.CLASSIFY
    TAGS = "supervised,mlp,multilayer perceptron,ann,back-propagation,soft"

    def define(self) -> Iterator[p.Parameter]:
        usual = NetworkOptions()
        yield from (p.image_input(), *training_parameters())
        yield p.json_file("NETWORK", "Saved network, instead of training", "A file that this algorithm wrote.", True)
        yield from p.advanced(
            p.string(
                "LAYERS", "Hidden layers", "The number of units in each layer.", ", ".join(map(str, usual.hidden))
            ),
            p.integer("EPOCHS", "Most epochs", "Passes through the training pixels.", usual.epochs, 1, 10_000),
            p.integer(
                "PATIENCE", "Patience", "Stop after this many epochs without a lower loss.", usual.patience, 1, 10_000
            ),
            p.number(
                "HELD_OUT",
                "Pixels to hold out, percent",
                "Of each class, to tell when to stop. At 0, training stops when its own loss no longer falls.",
                100 * usual.held_out,
                most=50,
            ),
            p.number("LEARNING_RATE", "Learning rate", "The size of Adam's steps.", usual.learning_rate, 1e-6, 0.5),
            p.number("PENALTY", "Weight penalty", "Higher gives smoother class boundaries.", usual.penalty, most=1),
        )
        yield from (*_sample_parameters(), *p.pixel_selection(), *mapping_parameters())
        yield p.json_output("OUTPUT_NETWORK", "Trained network", "To map other images with.", True, create=False)
        yield from (p.report_output(), p.results_output())

    def execute(self, job: Job) -> None:
        mapping, saved, image = Mapping(job), job.optional_file_output("OUTPUT_NETWORK"), job.image()
        if job.has("NETWORK") == (job.has("TRAINING") or job.has("TRAINING_RASTER")):
            raise CovermapError(
                f"Give either {job.label('TRAINING')} or a training raster, to train a network, or a saved network "
                "(NETWORK), and not both."
            )
        if job.has("NETWORK"):
            network, done = Network.load(job.file("NETWORK")), 0.0
            image = image.select(match_bands(network.bands, image.bands, job.monitor))
            require_same_units(image, network.class_means, job.monitor)
            job.monitor.info("The network is a saved one, so there is no training to report.")
        else:
            network, done = self._train(job, image), 0.4
        if saved:
            network.save(saved)
        mapping.make(image, network, job.engine.part(done, 1))

    def _train(self, job: Job, image: Image) -> Network:
        report = job.reporter()
        options = NetworkOptions(
            hidden=layer_sizes(job.text("LAYERS")),
            epochs=job.integer("EPOCHS"),
            patience=job.integer("PATIENCE"),
            held_out=job.number("HELD_OUT") / 100,
            learning_rate=job.number("LEARNING_RATE"),
            penalty=job.number("PENALTY"),
            seed=job.integer("SEED"),
        )
        legend, samples = _read_samples(job, image)
        monitor = job.monitor.part(0.05, 0.4)
        learning = train_network(samples.pixels, samples.classes, legend, image.bands, options, monitor)
        monitor.info(reports.network_summary(learning))
        if not learning.stopped_early:
            monitor.warn(f"The loss may still have been falling. Raise {job.label('EPOCHS')} to train for longer.")
        report(lambda: reports.network_page(learning, image.name), reports.network_figures(learning))
        return learning.network


class MachineLearning(Algorithm):
    """Trains a random forest, gradient-boosted trees or a support vector machine on the training pixels, and maps the
    image with it. The forest needs no tuning. The support vector machine often does best with many bands and few
    pixels. The report gives the importance of each band to the trees.

    This algorithm needs scikit-learn in QGIS's Python, and says how to install it if it is missing. 'Neural network'
    needs nothing.
    """

    ID, TITLE, GROUP = "machinelearning", "Random forest, boosting or SVM", Group.CLASSIFY
    TAGS = "supervised,machine learning,random forest,gradient boosting,support vector machine,svm,scikit-learn"

    def define(self) -> Iterator[p.Parameter]:
        usual = ModelOptions()
        yield from (p.image_input(), *training_parameters())
        yield p.choice("MODEL", "Model", "The random forest suits most work.", ModelType)
        yield from p.advanced(
            p.integer("TREES", "Trees", "In the forest, or for each class in boosting.", usual.trees, 1, 2000),
            p.integer(
                "MAX_DEPTH", "Greatest depth of a tree", "Unset: no limit in a forest, and 3 in boosting.", None, 1, 100
            ),
            p.number(
                "LEARNING_RATE", "Boosting: learning rate", "The weight of each tree.", usual.learning_rate, 1e-4, 1
            ),
            p.number("COST", "SVM: cost", "C. Higher follows the training pixels more closely.", usual.cost, 1e-4, 1e5),
            p.number(
                "GAMMA",
                "SVM: gamma",
                "Of the Gaussian kernel, on standardised bands. Unset: one over the number of bands.",
                None,
                1e-9,
                1e3,
            ),
        )
        yield from (*_sample_parameters(), *p.pixel_selection(), *mapping_parameters())
        yield from (p.report_output(), p.results_output())

    def execute(self, job: Job) -> None:
        require_scikit_learn()
        mapping, report, image = Mapping(job), job.reporter(), job.image()
        options = ModelOptions(
            model=job.choice("MODEL", ModelType),
            trees=job.integer("TREES"),
            depth=job.integer("MAX_DEPTH") if job.has("MAX_DEPTH") else None,
            learning_rate=job.number("LEARNING_RATE"),
            cost=job.number("COST"),
            gamma=job.optional_number("GAMMA"),
            seed=job.integer("SEED"),
        )
        legend, samples = _read_samples(job, image)
        fitting = job.engine.part(0.05, 0.25)
        classifier, importance = fit_model(
            samples.pixels, samples.classes, legend, options, fitting.map, fitting.monitor
        )
        if importance is not None:
            ranked = (f"{image.bands.describe(i)} {importance[i]:.1%}" for i in np.argsort(-importance, kind="stable"))
            job.monitor.info(f"Band importance: {listed(ranked, 20)}.")
        facts = legend, np.bincount(samples.classes), image.bands, importance
        report(lambda: reports.model_page(options.model.value, image.name, *facts), reports.model_figures(*facts))
        # These models take microseconds a pixel. Smaller windows keep the progress bar moving.
        mapping.make(image, classifier, replace(job.engine.part(0.25, 1), block_bytes=job.engine.block_bytes // 2))

"""Classification by a neural network."""

from __future__ import annotations

from dataclasses import replace

from ...core.classify.models.model import Model
from ...core.classify.network import Network
from ...core.classify.network_training import layer_sizes, train_network
from ...core.classify.options import NetworkOptions
from ...core.errors import CovermapError
from ...core.signatures import Signatures
from ...rasters.image import Image
from ...reports.learning import network_figures, network_page, network_summary
from ..running.job import Job
from ..train.inputs import read_samples
from .mapping import MapMaker
from .stored import match_model


def neuralnetwork(job: Job) -> None:
    """Train a multilayer perceptron or load a saved one, and map the image with it."""
    mapping = MapMaker(job)
    saved = job.optional_file_output("OUTPUT_NETWORK")
    if job.has("NETWORK") == (job.has("TRAINING") or job.has("TRAINING_RASTER")):
        raise CovermapError(
            f"Give either {job.label('TRAINING')} or a training raster, to train a network, or a saved network "
            "(NETWORK), and not both."
        )
    if job.has("NETWORK"):
        network = Network.load(job.file("NETWORK"))
        done = 0.0
        image = match_model(job, Model(network, network.training))
        job.monitor.info("The network is a saved one, so there is no training to report.")
    else:
        image = job.image()
        network = _train(job, image)
        done = 0.4
    if saved:
        network.save(saved)
    mapping.make(image, network, job.engine.part(done, 1), network.training)


def _train(job: Job, image: Image) -> Network:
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
    legend, samples = read_samples(job, image)
    monitor = job.monitor.part(0.05, 0.4)
    learning = train_network(samples.pixels, samples.classes, legend, image.bands, options, monitor)
    monitor.info(network_summary(learning))
    if not learning.stopped_early:
        monitor.warn(f"The loss may still have been falling. Raise {job.label('EPOCHS')} to train for longer.")
    report(lambda: network_page(learning, image.name), network_figures(learning))
    training = Signatures.from_pixels(legend, image.bands, samples.pixels, samples.classes)
    return replace(learning.network, signatures=training)

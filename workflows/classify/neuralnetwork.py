"""Classification by a neural network."""

from __future__ import annotations

from ...core.bands import match_bands
from ...core.classify.network import Network
from ...core.classify.network_training import layer_sizes, train_network
from ...core.classify.options import NetworkOptions
from ...core.errors import CovermapError
from ...rasters.image import Image
from ...reports.learning import network_figures, network_page, network_summary
from ..running.job import Job
from ..train.inputs import read_samples
from .mapping import MapMaker
from .stored import require_same_units


def neuralnetwork(job: Job) -> None:
    """Train a multilayer perceptron or load a saved one, and map the image with it."""
    mapping = MapMaker(job)
    saved = job.optional_file_output("OUTPUT_NETWORK")
    image = job.image()
    if job.has("NETWORK") == (job.has("TRAINING") or job.has("TRAINING_RASTER")):
        raise CovermapError(
            f"Give either {job.label('TRAINING')} or a training raster, to train a network, or a saved network "
            "(NETWORK), and not both."
        )
    if job.has("NETWORK"):
        network = Network.load(job.file("NETWORK"))
        done = 0.0
        image = image.select(match_bands(network.bands, image.bands, job.monitor))
        require_same_units(image, network.class_means, job.monitor)
        job.monitor.info("The network is a saved one, so there is no training to report.")
    else:
        network = _train(job, image)
        done = 0.4
    if saved:
        network.save(saved)
    mapping.make(image, network, job.engine.part(done, 1))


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
    return learning.network

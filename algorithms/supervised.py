"""Signatures, and classification by them."""

from __future__ import annotations

from collections.abc import Iterator

from ..core.classify.decision_rules import build_rule
from ..core.signatures import Signatures
from ..workflows.train.extraction import match_signatures
from . import parameters as p
from .base import Algorithm, Group
from .job import Job
from .mapping import Mapping, mapping_parameters
from .rule_input import read_rule, rule_parameters
from .training_input import read_signatures, subclass_parameters, training_parameters


class ExtractSignatures(Algorithm):
    """Measures each class under the training features: pixel count, mean, deviation, minimum, maximum and covariance.

    The signature file classifies this image, or another with the same bands and units, in 'Classify with signatures'.
    Pixels that two classes claim are left out.
    """

    ID, TITLE, GROUP = "signatures", "Extract signatures", Group.TRAIN
    TAGS = "training,spectral,statistics,covariance"

    def define(self) -> Iterator[p.Parameter]:
        yield p.image_input()
        yield from (
            *training_parameters(),
            *subclass_parameters(),
            *p.pixel_selection(area=False),
            *p.advanced(p.seed()),
        )
        yield p.json_output("OUTPUT", "Signatures", "The statistics, names and colours of the classes, as JSON.")

    def execute(self, job: Job) -> None:
        output = job.file_output("OUTPUT")
        read_signatures(job, job.image(), job.engine).save(output)


class Classify(Algorithm):
    """Gives each pixel the class whose signature it fits best, by maximum likelihood, Mahalanobis distance, minimum
    distance, parallelepiped or spectral angle.

    The signatures' bands are found in the image by name, else by number. Choose fewer under 'Bands' to classify with
    a subset. The log says what was done about any class with too few pixels or a singular covariance.
    """

    ID, TITLE, GROUP = "classify", "Classify with signatures", Group.CLASSIFY
    TAGS = "supervised,maximum likelihood,mahalanobis,minimum distance,parallelepiped,spectral angle,sam,soft,fuzzy"

    def define(self) -> Iterator[p.Parameter]:
        yield p.image_input()
        yield p.json_file("SIGNATURES", "Signatures", "A file from 'Extract signatures' or from a clustering.")
        yield from (*rule_parameters(), *p.pixel_selection(), *mapping_parameters())

    def execute(self, job: Job) -> None:
        mapping, options = Mapping(job), read_rule(job)
        image, signatures = match_signatures(job.image(), Signatures.load(job.file("SIGNATURES")), job.monitor)
        mapping.make(image, build_rule(signatures, options, job.monitor), job.engine)


class Supervised(Algorithm):
    """Makes a land-cover map from an image and examples of each class: 'Extract signatures' and 'Classify with
    signatures' in one step.

    Draw five to ten polygons a class, spread over the image, with at least ten pixels a band in all. If the map
    disappoints, 'Evaluate training data' says why.
    """

    ID, TITLE, GROUP = "supervised", "Supervised classification", Group.CLASSIFY
    TAGS = Classify.TAGS

    def define(self) -> Iterator[p.Parameter]:
        yield p.image_input()
        yield from (*training_parameters(), *rule_parameters(), *subclass_parameters(), *p.pixel_selection())
        yield from (*p.advanced(p.seed()), *mapping_parameters())
        yield p.json_output("OUTPUT_SIGNATURES", "Signatures", "To classify other images with.", True, create=False)

    def execute(self, job: Job) -> None:
        mapping, saved = Mapping(job), job.optional_file_output("OUTPUT_SIGNATURES")
        image, options = job.image(), read_rule(job)
        signatures = read_signatures(job, image, job.engine.part(0, 0.1))
        if saved:
            signatures.save(saved)
        mapping.make(image, build_rule(signatures, options, job.monitor), job.engine.part(0.1, 1))

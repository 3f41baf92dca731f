"""Giving each object a class: from its features, or by the vote of its pixels."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Callable

import numpy as np

from ...core import limits
from ...core.bands import Bands
from ...core.classify.applicability import require_choice
from ...core.classify.classifier import Classifier, confidence, memberships
from ...core.classify.decision_rules import build_rule
from ...core.classify.options import Rule, RuleOptions
from ...core.errors import CovermapError
from ...core.legend import NODATA, Legend
from ...core.moments import Moments, accumulate, by_group
from ...core.numeric.arrays import chunk_length, chunks
from ...core.numeric.grouping import plurality_vote, relabel, run_sums, sorted_runs
from ...core.objects.object_features import extra_features, regularise
from ...core.objects.options import ObjectFeature
from ...core.signatures import Signature, Signatures
from ...rasters.blocks.engine import Engine
from ...rasters.grid import Window
from ...rasters.image import Block, Image
from ...rasters.labelled_pixels import Samples
from ...rasters.maps.class_map import ClassCounts
from ...rasters.maps.objects import MAX_VALUES, Objects, number_ids, read_ids, read_objects, require_objects
from ...rasters.training import Training
from ...rasters.writer import Target

Voter = Callable[[Block, Window], np.ndarray]  # the legend index of each valid pixel of a block


@dataclass(frozen=True, eq=False)
class ObjectClasses:
    """The class of each object and the confidence in it, from 0 to 1. All arrays are (objects,)."""

    legend: Legend
    ids: np.ndarray  # ascending
    labels: np.ndarray  # legend indices
    confidence: np.ndarray


def classify_by_features(
    image: Image,
    segments: Image,
    objects: Objects,
    training: Training,
    options: RuleOptions,
    extras: Collection[ObjectFeature],
    engine: Engine,
) -> ObjectClasses:
    """Classify each object by its band means and any `extras`, with signatures from the training pixels.

    Signatures from the few training objects would have covariances far too narrow for the rest of the image.
    """
    if extras and options.rule is Rule.SPECTRAL_ANGLE:
        raise CovermapError("The spectral angle compares spectra only. Choose another rule, or no further features.")
    names, extra_values = extra_features(objects.regions, extras)
    signatures, object_counts = _object_signatures(image, segments, objects, training, names, extra_values, engine)
    features = objects.regions.mean.T
    if extras:
        signatures, scales = regularise(signatures, len(image.used), object_counts)
        features = np.vstack([features, extra_values]) * scales[:, None]
    classifier = build_rule(signatures, options, engine.monitor)
    require_choice(classifier)
    labels: np.ndarray = np.empty(len(objects.ids), training.legend.index_type)
    confidences = np.empty(len(objects.ids))
    for span in chunks(len(labels), chunk_length(len(features))):
        engine.monitor.check()
        chunk = np.ascontiguousarray(features[:, span])
        labels[span] = classifier.predict(chunk)
        confidences[span] = confidence(memberships(classifier.decision_function(chunk)), labels[span])
    return ObjectClasses(training.legend, objects.ids, labels, confidences)


def _object_signatures(
    image: Image,
    segments: Image,
    objects: Objects,
    training: Training,
    extra_names: Sequence[str],
    extra_values: np.ndarray,
    engine: Engine,
) -> tuple[Signatures, np.ndarray]:
    """Signatures of the training pixels, with the `extra_values`, (features, objects), of their objects as more bands.

    Where there are such features, it also counts the objects that each class was trained on.
    """
    totals: dict[int, Moments] = {}
    trained_on = np.zeros((len(training.legend), len(objects.ids) if extra_names else 0), bool)
    for batch in training.batches(image, engine):
        pixels = batch.pixels
        classes = batch.classes
        if extra_names:
            places = positions_of(objects.ids, _ids_under(batch, segments))
            inside = places >= 0
            classes = classes[inside]
            pixels = np.vstack([pixels[:, inside], extra_values[:, places[inside]]])
            trained_on[classes, places[inside]] = True
        accumulate(totals, by_group(pixels, classes))
    for index, entry in enumerate(training.legend):
        if index not in totals:
            raise CovermapError(f"No training pixel of {entry} lies in an object. Add some inside the segmented area.")
    total = image.bands.total + len(extra_names)
    extra_numbers = range(image.bands.total + 1, total + 1)
    bands = Bands((*image.bands.numbers, *extra_numbers), (*image.bands.names, *extra_names), total)
    members = tuple(Signature(training.legend[index].code, "", totals[index]) for index in sorted(totals))
    return Signatures(training.legend, bands, members), trained_on.sum(axis=1)


def rule_voter(classifier: Classifier) -> Voter:
    """A voter that classifies each pixel with the classifier."""
    require_choice(classifier)
    return lambda block, window: classifier.predict(block.pixels())


def map_voter(class_counts: ClassCounts) -> Voter:
    """A voter that reads each pixel's class from a class map on the image's grid."""
    return lambda block, window: class_counts.read(window)[block.valid]


def classify_by_vote(image: Image, segments: Image, legend: Legend, voter: Voter, engine: Engine) -> ObjectClasses:
    """Give each object the majority class of its pixels, or the first such class on a tie.

    Unclassified pixels vote and nodata pixels do not. The confidence is the winner's share of the votes.
    """

    def count(window: Window) -> np.ndarray:
        block, ids = read_objects(image, segments, window)
        labels = voter(block, window) if block.valid.any() else np.empty(0, legend.index_type)
        # Each key packs an object id and a label. Runs along the rows are counted first, so there is less to sort.
        keys = (ids[block.valid].astype(np.int64) << 16 | labels)[labels != legend.nodata_index]
        starts = np.flatnonzero(np.diff(keys, prepend=-1))
        lengths = np.diff(starts, append=len(keys))
        keys = keys.take(starts)
        order, starts = sorted_runs(keys)
        return np.stack([keys.take(order.take(starts)), run_sums(lengths.take(order), starts)])

    parts = []
    held = 0
    for part in engine.map(count, engine.windows(image, 32, square=True)):
        parts.append(part)
        held += part.size
        limits.require_at_most(held, MAX_VALUES, "values to hold for the objects", "Use larger objects.")
    keys, votes = np.concatenate(parts, axis=1)
    require_objects(image, segments, len(keys))
    ids, labels, won = plurality_vote(keys >> 16, keys & 0xFFFF, votes)
    shares = won / np.bincount(np.searchsorted(ids, keys >> 16), votes)
    return ObjectClasses(legend, ids, labels, np.where(labels != legend.unclassified_index, shares, 0))


def write_object_classes(image: Image, segments: Image, classes: ObjectClasses, path: Path, engine: Engine) -> None:
    """Write a class map in which each pixel has the class of its object."""
    values = classes.legend.values
    codes = np.append(values[classes.labels], values[NODATA])

    def paint(window: Window) -> tuple[list[np.ndarray], int]:
        found, labels = number_ids(read_objects(image, segments, window)[1])
        return [codes.take(relabel(labels, positions_of(classes.ids, found)))], len(found)

    object_count = engine.write(paint, engine.windows(image, 32), image.grid, [Target.class_map(path, classes.legend)])
    require_objects(image, segments, object_count)


def positions_of(known: np.ndarray, ids: np.ndarray) -> np.ndarray:
    """The position of each id in the sorted array `known`, or -1 if it is absent."""
    places = np.searchsorted(known, ids.astype(known.dtype))
    return np.where(known.take(places, mode="clip") == ids, places, -1)


def _ids_under(samples: Samples, segments: Image) -> np.ndarray:
    rows, columns = np.divmod(samples.positions, segments.grid.columns)
    window = Window.between(rows.min(), columns.min(), rows.max() + 1, columns.max() + 1)
    return read_ids(segments, window)[rows - window.top, columns - window.left]

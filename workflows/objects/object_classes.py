"""Giving each object a class: from its features, or by the vote of its pixels."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Callable

import numpy as np

from ...core import limits
from ...core.bands import Bands
from ...core.classify.classifier import Classifier, confidence, memberships
from ...core.classify.decision_rules import build_rule
from ...core.classify.options import Rule, RuleOptions
from ...core.errors import CovermapError
from ...core.legend import Legend
from ...core.moments import Moments, accumulate, by_group
from ...core.numeric.arrays import chunk_length, chunks
from ...core.numeric.grouping import most_voted, relabel, run_sums, sorted_runs
from ...core.objects.object_features import extra_features, regularise
from ...core.objects.options import ObjectFeature
from ...core.signatures import Signature, Signatures
from ...rasters.blocks.engine import Engine
from ...rasters.grid import Window
from ...rasters.image import Block, Image
from ...rasters.maps.class_map import ClassCounts
from ...rasters.maps.objects import MAX_VALUES, Objects, number_ids, read_ids, read_objects, require_objects
from ...rasters.training import Samples, Training
from ...rasters.writer import Target
from ..classify.mapping import require_choice

Voter = Callable[[Block, Window], np.ndarray]  # the legend index of each valid pixel of a block


@dataclass(frozen=True, eq=False)
class ObjectClasses:
    legend: Legend
    ids: np.ndarray  # rising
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
    """An object's band means meet the signatures of the training *pixels*.

    The few objects under training polygons would give covariances far too narrow for the rest of the image.
    """
    if extras and options.rule is Rule.SPECTRAL_ANGLE:
        raise CovermapError("The spectral angle compares spectra only. Choose another rule, or no further features.")
    names, further = extra_features(objects.regions, extras)
    totals: dict[int, Moments] = {}
    met = np.zeros((len(training.legend), len(objects.ids) if extras else 0), bool)
    for batch in training.batches(image, engine):
        pixels, classes = batch.pixels, batch.classes
        if extras:
            places = places_of(objects.ids, _ids_under(batch, segments))
            classes, pixels, places = classes[places >= 0], pixels[:, places >= 0], places[places >= 0]
            pixels, met[classes, places] = np.vstack([pixels, further[:, places]]), True
        accumulate(totals, by_group(pixels, classes))
    for index, entry in enumerate(training.legend):
        if index not in totals:
            raise CovermapError(f"No training pixel of {entry} lies in an object. Add some inside the segmented area.")
    bands, last = image.bands, image.bands.total
    bands = Bands((*bands.numbers, *range(last + 1, last + 1 + len(names))), (*bands.names, *names), last + len(names))
    members = tuple(Signature(training.legend[index].code, "", totals[index]) for index in sorted(totals))
    signatures, features = Signatures(training.legend, bands, members), objects.regions.mean.T
    if extras:
        signatures, scales = regularise(signatures, len(image.used), met.sum(axis=1))
        features = np.vstack([features, further]) * scales[:, None]
    classifier = build_rule(signatures, options, engine.monitor)
    require_choice(classifier)
    labels, sure = np.empty(len(objects.ids), np.uint16), np.empty(len(objects.ids))
    for span in chunks(len(labels), chunk_length(len(features))):
        engine.monitor.check()
        chunk = np.ascontiguousarray(features[:, span])
        labels[span] = classifier.predict(chunk)
        sure[span] = confidence(memberships(classifier.decision_function(chunk)), labels[span])
    return ObjectClasses(training.legend, objects.ids, labels, sure)


def rule_voter(classifier: Classifier) -> Voter:
    require_choice(classifier)
    return lambda block, window: classifier.predict(block.pixels())


def map_voter(class_counts: ClassCounts) -> Voter:
    """The census must be on the image's grid."""
    return lambda block, window: class_counts.read(window)[block.valid]


def classify_by_vote(image: Image, segments: Image, legend: Legend, voter: Voter, engine: Engine) -> ObjectClasses:
    """The commonest label wins, the first on a tie. Unclassified is a label like the others; nodata has no vote."""

    def count(window: Window) -> np.ndarray:
        block, ids = read_objects(image, segments, window)
        labels = voter(block, window) if block.valid.any() else np.empty(0, np.uint8)
        keys = (ids[block.valid].astype(np.int64) << 16 | labels)[labels <= len(legend)]
        starts = np.flatnonzero(np.diff(keys, prepend=-1))
        keys, lengths = keys.take(starts), np.diff(starts, append=len(keys))
        order, starts = sorted_runs(keys)
        return np.stack([keys.take(order.take(starts)), run_sums(lengths.take(order), starts)])

    parts, held = [], 0
    for part in engine.map(count, engine.windows(image, 32, square=True)):
        parts.append(part)
        held += part.size
        limits.require_at_most(held, MAX_VALUES, "values to hold for the objects", "Use larger objects.")
    keys, votes = np.concatenate(parts, axis=1)
    require_objects(image, segments, len(keys))
    ids, labels, won = most_voted(keys >> 16, keys & 0xFFFF, votes)
    shares = won / np.bincount(np.searchsorted(ids, keys >> 16), votes)
    return ObjectClasses(legend, ids, labels, np.where(labels < len(legend), shares, 0))


def write_object_classes(image: Image, segments: Image, classes: ObjectClasses, path: Path, engine: Engine) -> None:
    values = classes.legend.values
    known, codes = classes.ids, np.append(values[classes.labels], values[-1])

    def paint(window: Window) -> tuple[list[np.ndarray], int]:
        found, labels = number_ids(read_objects(image, segments, window)[1])
        return [codes.take(relabel(labels, places_of(known, found)))], len(found)

    met = engine.write(paint, engine.windows(image, 32), image.grid, [Target.class_map(path, classes.legend)])
    require_objects(image, segments, met)


def places_of(known: np.ndarray, ids: np.ndarray) -> np.ndarray:
    """Where each id is among the known ones; -1 if it is not."""
    places = np.searchsorted(known, ids.astype(known.dtype))
    return np.where(known.take(places, mode="clip") == ids, places, -1)


def _ids_under(samples: Samples, segments: Image) -> np.ndarray:
    rows, columns = np.divmod(samples.positions, segments.grid.columns)
    window = Window.between(rows.min(), columns.min(), rows.max() + 1, columns.max() + 1)
    return read_ids(segments, window)[rows - window.top, columns - window.left]

"""Classifying the objects of a segmentation."""

from __future__ import annotations

from dataclasses import replace

from ...core.classify.decision_rules import build_rule
from ...core.errors import CovermapError
from ...core.objects.options import ObjectFeature
from ...rasters.blocks.engine import Engine
from ...rasters.image import Image
from ...rasters.maps.objects import measure_objects, segments_on
from ..classify.rule_input import read_rule
from ..definitions.objects.classifyobjects import ObjectMethod
from ..running.job import Job
from ..train.extraction import extract_signatures
from ..train.inputs import read_training
from .object_classes import (
    ObjectClasses,
    classify_by_features,
    classify_by_vote,
    map_voter,
    rule_voter,
    write_object_classes,
)
from .polygons import class_columns, write_polygons


def classifyobjects(job: Job) -> None:
    """Give each object one class, by the vote of its pixels or from its features."""
    output = job.raster_output()
    polygons = job.feature_output("POLYGONS")
    image = job.image()
    segments = segments_on(image, job.open_image(job.raster("SEGMENTS")))
    extras = job.choices("FEATURES", ObjectFeature)
    engine = job.engine.part(0, 0.4 if polygons.wanted else 1)
    by_features = job.choice("METHOD", ObjectMethod) is ObjectMethod.FEATURES or bool(extras)
    objects = None
    if by_features and job.has("CLASS_MAP"):
        raise CovermapError(
            f"A pixel classification can only vote. Set {job.label('METHOD')} to the vote and clear "
            f"{job.label('FEATURES')}, or give training instead."
        )
    if not by_features:
        classes = _vote(job, image, segments, engine.part(0, 0.7))
    else:
        options = read_rule(job)
        training = read_training(job, image.grid)
        # The area limits the map. It must neither hide the training's objects nor cut the others' shapes.
        whole = replace(image, area=None) if extras and image.area is not None else image
        measured = measure_objects(whole, segments, engine.part(0, 0.6))
        classes = classify_by_features(whole, segments, measured, training, options, extras, engine.part(0.6, 0.7))
        objects = measured if whole is image else None
    write_object_classes(image, segments, classes, output, engine.part(0.7, 1))
    if polygons.wanted:
        objects = objects or measure_objects(image, segments, job.engine.part(0.4, 0.5))
        columns = class_columns(classes, objects)
        write_polygons(polygons, image, segments, objects, columns, output.parent, job.engine.part(0.5, 1))


def _vote(job: Job, image: Image, segments: Image, engine: Engine) -> ObjectClasses:
    if not job.has("CLASS_MAP"):
        options = read_rule(job)
        signatures = extract_signatures(image, read_training(job, image.grid), engine.part(0, 0.1))
        legend = signatures.legend
        voter = rule_voter(build_rule(signatures, options, job.monitor))
    elif job.has("TRAINING") or job.has("TRAINING_RASTER"):
        raise CovermapError(f"Give either training or {job.label('CLASS_MAP')}, and not both.")
    else:
        class_counts = job.class_map("CLASS_MAP").on(image.grid).count_classes(engine.part(0, 0.1))
        legend = class_counts.legend
        voter = map_voter(class_counts)
    return classify_by_vote(image, segments, legend, voter, engine.part(0.1, 1))

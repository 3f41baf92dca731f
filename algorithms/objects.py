"""Segmenting an image into objects, and classifying those."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

from ..core.classify.decision_rules import build_rule
from ..core.errors import CovermapError
from ..core.legend import as_number
from ..core.objects.options import ObjectFeature
from ..rasters.blocks.engine import Engine
from ..rasters.image import Image
from ..rasters.maps.objects import measure_objects, segments_on
from ..workflows.objects import object_classes as oc
from ..workflows.objects.segment import SegmentOptions, segment_image
from ..workflows.train.extraction import extract_signatures
from . import parameters as p
from .base import Algorithm, Group
from .feature_output import FeatureOutput
from .job import Job
from .neighbourhood import neighbours_parameter, read_diagonal
from .object_polygons import class_columns, polygons_output, write_polygons
from .rule_input import read_rule, rule_parameters
from .training_input import read_training, training_parameters


class Segment(Algorithm):
    """Divides the image into connected objects that are each nearly uniform, such as fields, stands and lakes, by
    multiresolution region merging. Neighbours that fit each other best merge, from single pixels up, for as long as
    that adds less heterogeneity than the square of the scale.

    Run it once without a scale, read the one that it picked in the log, and go up or down from there. For nested
    levels, give the result as the finer segmentation of a run at a larger scale.
    """

    ID, TITLE, GROUP = "segment", "Segment into objects", Group.OBJECTS
    TAGS = "segmentation,multiresolution,region merging,obia,geobia,baatz,superpixels"

    def define(self) -> Iterator[p.Parameter]:
        yield p.image_input()
        yield p.number(
            "SCALE", "Scale", "Larger gives larger objects. Unset, it is picked from the image.", None, 1e-9, 1e15
        )
        yield p.number("SHAPE", "Shape", "The weight of shape against colour, from 0 to 1.", 0.1, most=1)
        yield p.number(
            "COMPACTNESS", "Compactness", "Within shape: 1 favours round objects, and 0 smooth outlines.", 0.5, most=1
        )
        yield from p.advanced(
            p.string(
                "WEIGHTS",
                "Band weights",
                "One for each band in use, such as 1, 1, 1, 2. Unset, each is 1, or a power of ten for reflectances "
                "from 0 to 1.",
            ),
            neighbours_parameter("an object"),
            p.raster("FINER", "Finer segmentation", "Its objects are merged whole, which gives nested levels.", True),
        )
        yield from p.pixel_selection()
        yield p.raster_output("OUTPUT", "Objects", "A GeoTIFF of object ids from 1, with 0 for nodata.")
        yield polygons_output("id")

    def execute(self, job: Job) -> None:
        output, polygons, image = job.raster_output(), FeatureOutput(job, "POLYGONS"), job.image()
        finer = segments_on(image, job.open_image(job.raster_layer("FINER"))) if job.has("FINER") else None
        numbers = job.optional_number("SCALE"), job.number("SHAPE"), job.number("COMPACTNESS")
        options = SegmentOptions(*numbers, _read_weights(job), read_diagonal(job))
        segment_image(image, output, options, job.engine.part(0, 0.6 if polygons.wanted else 1), finer)
        if polygons.wanted:
            segments = Image.open(output)
            objects = measure_objects(image, segments, job.engine.part(0.6, 0.65))
            write_polygons(polygons, image, segments, objects, {}, output.parent, job.engine.part(0.65, 1))


class ClassifyObjects(Algorithm):
    """Gives one class to each object of a segmentation, so that the map follows the objects' outlines and has no
    speckle.

    Each pixel is classified by the decision rule, and the commonest class in the object wins. Or the rule is applied
    to the object's band means, and if you wish its texture and shape. To pool a map that you already have, from any
    classifier, give it as the pixel classification and leave the training empty.
    """

    ID, TITLE, GROUP = "classifyobjects", "Classify objects", Group.OBJECTS
    TAGS = "obia,geobia,object based,segments,per field,majority,zonal"

    def define(self) -> Iterator[p.Parameter]:
        yield p.image_input()
        yield p.raster("SEGMENTS", "Objects", "A raster of object ids, as from 'Segment into objects'.")
        yield from (*training_parameters(), *rule_parameters())
        yield p.choice(
            "METHOD",
            "Method",
            "The rule is applied to an object's pixels, which then vote, or once to its features.",
            ["By the vote of its pixels", "By the object's features"],
        )
        yield from p.advanced(
            p.choices(
                "FEATURES",
                "Further features",
                "Used besides the band means, so choosing any sets the method to the object's features. They need "
                "training in many objects: ten a class for each feature.",
                ObjectFeature,
            ),
            p.raster("CLASS_MAP", "Pixel classification, instead of training", "Its pixels vote in each object.", True),
        )
        yield from (*p.pixel_selection(), p.map_output())
        yield polygons_output("id, class, name, confidence")

    def execute(self, job: Job) -> None:
        output, polygons, image = job.raster_output(), FeatureOutput(job, "POLYGONS"), job.image()
        segments = segments_on(image, job.open_image(job.raster_layer("SEGMENTS")))
        extras = job.choices("FEATURES", ObjectFeature)
        engine = job.engine.part(0, 0.4 if polygons.wanted else 1)
        by_features, objects = job.choice("METHOD", (False, True)) or bool(extras), None
        if by_features and job.has("CLASS_MAP"):
            raise CovermapError(
                f"A pixel classification can only vote. Set {job.label('METHOD')} to the vote and clear "
                f"{job.label('FEATURES')}, or give training instead."
            )
        if not by_features:
            classes = _vote(job, image, segments, engine.part(0, 0.7))
        else:
            options, training = read_rule(job), read_training(job, image.grid)
            # The area limits the map. It must neither hide the training's objects nor cut the others' shapes.
            whole = replace(image, area=None) if extras and image.area is not None else image
            measured = measure_objects(whole, segments, engine.part(0, 0.6))
            classes = oc.classify_by_features(
                whole, segments, measured, training, options, extras, engine.part(0.6, 0.7)
            )
            objects = measured if whole is image else None
        oc.write_object_classes(image, segments, classes, output, engine.part(0.7, 1))
        if polygons.wanted:
            objects = objects or measure_objects(image, segments, job.engine.part(0.4, 0.5))
            columns = class_columns(classes, objects)
            write_polygons(polygons, image, segments, objects, columns, output.parent, job.engine.part(0.5, 1))


def _vote(job: Job, image: Image, segments: Image, engine: Engine) -> oc.ObjectClasses:
    if not job.has("CLASS_MAP"):
        options = read_rule(job)
        signatures = extract_signatures(image, read_training(job, image.grid), engine.part(0, 0.1))
        legend, voter = signatures.legend, oc.rule_voter(build_rule(signatures, options, job.monitor))
    elif job.has("TRAINING") or job.has("TRAINING_RASTER"):
        raise CovermapError(f"Give either training or {job.label('CLASS_MAP')}, and not both.")
    else:
        class_counts = job.class_map("CLASS_MAP").on(image.grid).count_classes(engine.part(0, 0.1))
        legend, voter = class_counts.legend, oc.map_voter(class_counts)
    return oc.classify_by_vote(image, segments, legend, voter, engine.part(0.1, 1))


def _read_weights(job: Job) -> list[float]:
    words = re.findall(r"[^\s,;]+", job.text("WEIGHTS"))
    weights = [number for number in map(as_number, words) if number is not None]
    if len(weights) < len(words):
        raise CovermapError(f"{job.label('WEIGHTS')} must be numbers with commas between them, such as 1, 0.5, 2.")
    return weights

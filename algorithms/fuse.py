"""Combining several classifications into one."""

from __future__ import annotations

from collections.abc import Iterator
from enum import Enum

from ..core import limits
from ..core.classify.fusion import MAX_MAPS
from ..core.classify.options import Ties
from ..core.errors import CovermapError
from ..rasters.maps.class_map import ClassMap
from ..rasters.training import FeatureTraining, LabelledFeature, RasterTraining, Training
from ..workflows.classify.fusion import FusionOutputs, fuse_by_cluster, fuse_by_vote, fuse_memberships
from . import parameters as p
from .base import Algorithm, Group
from .job import Job
from .layers import field_index, plain, wkb_of
from .reference_input import match_parameter, reference_field


class Method(Enum):
    MAJORITY = "Majority"
    WEIGHTED = "Votes weighted by accuracy"
    MEMBERSHIPS = "Mean of memberships"
    CLUSTERS = "Majority within each cluster"


_OWNERS = {
    "REFERENCE": Method.WEIGHTED,
    "REFERENCE_RASTER": Method.WEIGHTED,
    "MEMBERSHIP": Method.MEMBERSHIPS,
    "CLUSTERS": Method.CLUSTERS,
}


class Fuse(Algorithm):
    """Combines class maps of one place, so that each method covers the others' mistakes. Classes are matched by name
    where the maps have names, so their codes may differ.

    'Majority' gives every map one vote a pixel. 'Votes weighted by accuracy' trusts each map most for the classes that
    it gets right on reference data. 'Mean of memberships' takes the classifiers' membership rasters instead of their
    maps. 'Majority within each cluster' joins a supervised and an unsupervised result: each cluster takes the class
    that the maps give to most of its pixels.

    A map has no say where it is unclassified or nodata. The agreement raster shows where to check the result.
    """

    ID, TITLE, GROUP = "fuse", "Fuse classifications", Group.CLASSIFY
    TAGS = "fusion,ensemble,combine,majority vote,multiple classifiers,hybrid,agreement"

    def define(self) -> Iterator[p.Parameter]:
        yield p.rasters(
            "INPUTS",
            "Class maps or membership rasters",
            "On any grids. List the best first: it gives the grid, and decides ties.",
        )
        yield p.choice("METHOD", "Method", "A majority needs three maps or more to improve on the first.", Method)
        yield p.features(
            "REFERENCE",
            "Reference polygons or points, for weights",
            "True classes, to measure each map by. Use neither the training data nor the final accuracy sample.",
            [p.POLYGONS, p.POINTS],
        )
        yield reference_field()
        yield p.raster("CLUSTERS", "Cluster map", "For 'Majority within each cluster'. It gives the grid.", True)
        yield from p.advanced(
            p.raster(
                "REFERENCE_RASTER",
                "Reference raster, instead of features",
                "True classes on any grid. Unlabelled cells are nodata, or 0 if the raster has no nodata cells.",
                True,
            ),
            p.choice("TIES", "Ties", "What a pixel gets where two classes have equal support.", Ties),
            match_parameter(),
        )
        yield p.map_output()
        text = "The share of the maps with data at a pixel that give it the fused class, 0 to 1."
        yield p.raster_output("AGREEMENT", "Agreement", text, optional=True, create=True)
        yield p.raster_output("MEMBERSHIP", "Mean memberships", "From 'Mean of memberships': a band a class.", True)

    def execute(self, job: Job) -> None:
        method, ties, layers = job.choice("METHOD", Method), job.choice("TIES", Ties), job.raster_layers("INPUTS")
        for name, owner in _OWNERS.items():
            if job.has(name) and method is not owner:
                raise CovermapError(f"{job.label(name)} is for the method '{owner.value}'. Choose that, or clear it.")
        limits.require_at_most(len(layers), MAX_MAPS, "maps", "Fuse them in groups.")
        if len(layers) < (1 if method is Method.CLUSTERS else 2):
            raise CovermapError(f"{job.label('INPUTS')} has {len(layers)}, which is too few to fuse. Add another.")
        outputs = FusionOutputs(job.raster_output(), *map(job.optional_raster_output, ("AGREEMENT", "MEMBERSHIP")))
        by_code = job.choice("MATCH", (False, True))
        if method is Method.MEMBERSHIPS:
            fuse_memberships([job.open_image(layer) for layer in layers], by_code, ties, outputs, job.engine)
            return
        maps = [job.open_class_map(layer) for layer in layers]
        maps = [own.named_like(maps[0]) for own in maps] if by_code else maps
        if method is not Method.CLUSTERS:
            reference = _read_reference(job, maps[0], by_code) if method is Method.WEIGHTED else None
            fuse_by_vote(maps, reference, ties, outputs, job.engine)
        elif job.has("CLUSTERS"):
            fuse_by_cluster(maps, job.class_map("CLUSTERS"), ties, outputs, job.engine)
        else:
            raise CovermapError(f"Choose the {job.label('CLUSTERS')}, and list only the supervised maps as inputs.")


def _read_reference(job: Job, first: ClassMap, by_code: bool) -> Training:
    grid = first.grid
    if job.has("REFERENCE") == job.has("REFERENCE_RASTER"):
        raise CovermapError(f"Give either {job.label('REFERENCE')} or a reference raster, and not both.")
    if job.has("REFERENCE_RASTER"):
        labels = job.class_map("REFERENCE_RASTER")
        return RasterTraining(labels.named_like(first) if by_code else labels, grid, job.engine.part(0, 0))
    source = job.source("REFERENCE")
    column = field_index(source, job.text("REFERENCE_FIELD"))
    placed = job.placed(source, grid)
    features = [LabelledFeature(own.id(), wkb_of(geometry), plain(own.attribute(column))) for own, geometry in placed]
    return FeatureTraining(features, grid, job.monitor, role="reference")

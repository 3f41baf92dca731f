"""Combining several classifications into one."""

from __future__ import annotations

from ...core import limits
from ...core.classify.fusion import MAX_MAPS
from ...core.classify.options import Ties
from ...core.errors import CovermapError
from ...rasters.maps.class_map import ClassMap
from ...rasters.training import FeatureTraining, RasterTraining, Training
from ..definitions.classify.fuse import FusionMethod
from ..definitions.shared.reference import ClassMatch
from ..running.job import Job
from ..train.inputs import labelled_features
from .fusion import FusionOutputs, fuse_by_cluster, fuse_by_vote, fuse_memberships

_METHOD_OF_PARAMETER = {  # the parameters that only one method takes
    "REFERENCE": FusionMethod.WEIGHTED,
    "REFERENCE_RASTER": FusionMethod.WEIGHTED,
    "MEMBERSHIP": FusionMethod.MEMBERSHIPS,
    "CLUSTERS": FusionMethod.CLUSTERS,
}


def fuse(job: Job) -> None:
    """Fuse class maps by a vote or within clusters, or average their memberships."""
    method = job.choice("METHOD", FusionMethod)
    ties = job.choice("TIES", Ties)
    layers = job.rasters("INPUTS")
    for name, needed in _METHOD_OF_PARAMETER.items():
        if job.has(name) and method is not needed:
            raise CovermapError(f"{job.label(name)} is for the method '{needed.value}'. Choose that, or clear it.")
    limits.require_at_most(len(layers), MAX_MAPS, "maps", "Fuse them in groups.")
    min_maps = 1 if method is FusionMethod.CLUSTERS else 2
    if len(layers) < min_maps:
        raise CovermapError(f"{job.label('INPUTS')} has {len(layers)}, which is too few to fuse. Add another.")
    outputs = FusionOutputs(
        job.raster_output(),
        agreement=job.optional_raster_output("AGREEMENT"),
        membership=job.optional_raster_output("MEMBERSHIP"),
    )
    by_code = job.choice("MATCH", ClassMatch) is ClassMatch.CODE
    if method is FusionMethod.MEMBERSHIPS:
        fuse_memberships([job.open_image(layer) for layer in layers], by_code, ties, outputs, job.engine)
        return
    maps = [job.open_class_map(layer) for layer in layers]
    if by_code:
        maps = [own.named_like(maps[0]) for own in maps]
    if method is not FusionMethod.CLUSTERS:
        reference = _read_reference(job, maps[0], by_code) if method is FusionMethod.WEIGHTED else None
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
    features = labelled_features(job.features("REFERENCE"), grid, job.monitor, job.text("REFERENCE_FIELD"))
    return FeatureTraining(features, grid, job.monitor, role="reference")

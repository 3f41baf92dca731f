"""Assessing a map against reference polygons or a reference raster, which give plain proportions."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ...core.assess.accuracy import MappedAreas, assess_counts
from ...core.assess.label_table import LabelTable
from ...core.errors import CovermapError
from ...core.legend import CLASSES, NODATA, UNCLASSIFIED, WITH_DATA, Legend
from ...core.matching import match_labels, match_legends, regroup
from ...rasters.blocks.engine import Engine
from ...rasters.grid import Window
from ...rasters.maps.class_map import ClassCounts, ClassMap
from ...rasters.maps.crosstab import CrossTable, cross_tabulate, measure_areas
from ...rasters.maps.zones import Zones
from ...rasters.pixel_area import PixelArea
from ...rasters.training import FeatureTraining
from ...reports.assessment.findings import MapFindings, ZoneFindings
from ..definitions.shared.reference import ClassMatch
from ..running.job import Job
from ..running.provenance import trained_on
from ..train.inputs import labelled_features
from .own_training import is_trained, trained_pixels, trained_share_of_pixels
from .reference import in_legend, refuse_unexplained_zeros, report_unmatched

# A reference raster's zeros may be a class if the map has no class on this much more of them than of its other labels.
_ZEROS_AGREE = 0.3


@dataclass(frozen=True, eq=False)
class _Comparison:
    """A map and its reference in one legend."""

    class_counts: ClassCounts
    pixel_area: PixelArea
    areas: np.ndarray  # by the map's own legend indices
    legend: Legend
    moved: np.ndarray  # from those to the indices of `legend`

    def findings(self, job: Job, reference: str, counts: np.ndarray, trained_share: float) -> MapFindings:
        result = assess_counts(self._mapped(self.areas), counts, job.monitor)
        name = self.class_counts.map.image.name
        return MapFindings(name, reference, "pixels", self.pixel_area.method, result, {}, trained_share)

    def by_zone(self, job: Job, zones: Zones, counts: np.ndarray) -> list[ZoneFindings]:
        """`counts` holds each zone's error matrix."""
        size = self.class_counts.legend.index_count
        _, areas = zones.tabulate(self.class_counts.read, size, self.pixel_area, job.engine.part(1, 1))
        found = []
        for zone, matrix in enumerate(counts):
            mapped = self._mapped(areas[zone])
            result = assess_counts(mapped, matrix, job.monitor) if matrix.any() else None
            found.append(ZoneFindings(zones.names[zone], zones.title(zone), mapped.areas, result))
        return found

    def _mapped(self, areas: np.ndarray) -> MappedAreas:
        return MappedAreas(self.legend, in_legend(areas, self.moved, self.legend), self.pixel_area.unit)


def against_polygons(job: Job, class_map: ClassMap, zones: Zones | None, engine: Engine) -> MapFindings:
    """Count the pixels under the polygons of REFERENCE."""
    source = job.features("REFERENCE")
    grid = class_map.grid
    surveyed = measure_areas(class_map, engine.part(0, 0.5))
    class_counts = surveyed.class_counts
    own = class_counts.legend
    placed = labelled_features(source, grid, job.monitor, job.text("REFERENCE_FIELD"))
    table = LabelTable.from_rows(job.table("LABEL_TABLE"))
    labels = [feature.label for feature in placed]
    refuse_unexplained_zeros(job, table, labels, own)
    legend, moved, columns = match_labels(own, [table.translate(label, own) for label in labels], job.monitor)
    report_unmatched(own, legend, moved, columns, job.monitor)
    features = [
        replace(feature, label=None)
        if index < 0
        else replace(feature, label=legend[index].code, name=legend[index].name)
        for feature, index in zip(placed, columns)
    ]
    reference = FeatureTraining(features, grid, job.monitor, role="reference")
    column_of_class = np.searchsorted(legend.codes, reference.legend.codes)
    footprints = trained_on(class_map.image.path, job.monitor)

    size = legend.nodata_index
    counts = np.zeros(size * size, np.int64)
    zone_counts = np.zeros((len(zones or ()), size * size), np.int64)
    trained = 0
    for batch in reference.batches(class_map.image, engine.part(0.5, 1), every_class=False):
        cells = moved[class_counts.table[batch.pixels[0].astype(np.intp)]] * size + column_of_class[batch.classes]
        counts += np.bincount(cells, minlength=len(counts))
        pixels = np.divmod(batch.positions, grid.columns)
        trained += int(is_trained(footprints, grid, *pixels).sum())
        for zone, members in enumerate(zones.members(*pixels, job.monitor) if zones else ()):
            np.add.at(zone_counts[zone], cells[members], 1)

    comparison = _Comparison(class_counts, surveyed.pixel_area, surveyed.areas, legend, moved)
    trained_share = trained_share_of_pixels(footprints, trained / counts.sum(), class_counts, engine.part(1, 1))
    findings = comparison.findings(job, source.name, counts.reshape(size, size), trained_share)
    return replace(findings, zones=comparison.by_zone(job, zones, zone_counts.reshape(-1, size, size)) if zones else [])


def against_raster(job: Job, class_map: ClassMap, zones: Zones | None, engine: Engine) -> MapFindings:
    """Count every pixel that REFERENCE_RASTER labels."""
    reference = job.class_map("REFERENCE_RASTER")
    if job.choice("MATCH", ClassMatch) is ClassMatch.CODE:
        reference = reference.named_like(class_map)
    pixel_area = PixelArea.from_grid(class_map.grid)
    crossed = cross_tabulate(class_map, reference, engine, pixel_area)
    legend, moved, columns = _match_raster(job, crossed)

    def error_matrix(pairs: np.ndarray) -> np.ndarray:
        """From counts by the two rasters' own indices. It still has the map's nodata as its last row."""
        return regroup(pairs, moved, columns, legend.index_count)[:, WITH_DATA]

    counts = error_matrix(crossed.counts)
    if not counts[WITH_DATA].any():
        raise CovermapError(f"{reference.image.name} has no labelled cell on {class_map.image.name}.")
    report_unmatched(crossed.first.legend, legend, moved, np.flatnonzero(counts.any(axis=0)), job.monitor)

    footprints = trained_on(class_map.image.path, job.monitor)
    trained = trained_pixels(footprints, crossed.second, engine.part(1, 1))[columns != legend.nodata_index].sum()
    share = min(float(trained / counts[WITH_DATA].sum()), 1)
    trained_share = trained_share_of_pixels(footprints, share, crossed.first, engine.part(1, 1))
    comparison = _Comparison(crossed.first, pixel_area, crossed.areas.sum(axis=1), legend, moved)
    findings = comparison.findings(job, reference.image.name, counts[WITH_DATA], trained_share)
    findings = replace(findings, left_out={"on nodata": int(counts[NODATA].sum())})
    if not zones:
        return findings
    pairs, _ = zones.tabulate(_pair_reader(crossed), crossed.counts.size, pixel_area, engine.part(1, 1))
    matrices = np.array([error_matrix(each.reshape(crossed.counts.shape))[WITH_DATA] for each in pairs])
    return replace(findings, zones=comparison.by_zone(job, zones, matrices))


def _pair_reader(crossed: CrossTable) -> Callable[[Window], np.ndarray]:
    first = crossed.first
    second = crossed.second
    return lambda window: first.read(window).astype(np.intp) * second.legend.index_count + second.read(window)


def _match_raster(job: Job, crossed: CrossTable) -> tuple[Legend, np.ndarray, np.ndarray]:
    """The merged legend, and the new index of each of the two rasters' own. Unlabelled cells go to nodata."""
    own = crossed.first.legend
    theirs = crossed.second.legend
    table = LabelTable.from_rows(job.table("LABEL_TABLE")).with_synonyms(dict(zip(theirs.names, theirs.codes)))
    listed = [index for index, entry in enumerate(theirs) if table.lists(entry.code)]
    background = [0] if _zero_is_background(job, crossed, table) else []
    unlisted = [index for index in range(len(theirs)) if index not in (*listed, *background)]

    names = [each.map.image.name for each in (crossed.first, crossed.second)]
    rest = Legend(tuple(theirs[index] for index in unlisted))
    merged, (moved, rest_moved) = match_legends([own, rest], names, job.monitor)
    legend, moved_again, targets = match_labels(merged, [table.translate(theirs[i].code, merged) for i in listed])
    columns = np.full(theirs.index_count, legend.nodata_index)
    columns[unlisted] = moved_again[rest_moved[CLASSES]]
    columns[listed] = np.where(targets < 0, legend.nodata_index, targets)
    return legend, moved_again[moved], columns


def _zero_is_background(job: Job, crossed: CrossTable, table: LabelTable) -> bool:
    """Whether the reference's zeros are unlabelled cells. If they could as well be a class, the user must say."""
    own = crossed.first.legend
    theirs = crossed.second.legend
    if theirs.codes[:1] != [0] or theirs[0].is_named or not table.is_unexplained_zero(0, own):
        return False
    on_map = crossed.counts[WITH_DATA]
    labelled = crossed.counts[:, CLASSES]
    without_class = labelled[[UNCLASSIFIED, NODATA]].sum(axis=0)
    of_zeros = without_class[0] / labelled[:, 0].sum()
    of_others = without_class[1:].sum() / max(labelled[:, 1:].sum(), 1)
    is_binary = len(theirs) == 2
    has_other_background = on_map[:, NODATA].sum() > on_map[:, 0].sum() and bool(
        crossed.second.map.image.used[0].nodata
    )
    if on_map[:, 0].any() and (is_binary or of_zeros - of_others > _ZEROS_AGREE or has_other_background):
        refuse_unexplained_zeros(job, table, [0], own)
    job.monitor.warn("The map has no class 0, so the reference's zeros count as unlabelled.")
    return True

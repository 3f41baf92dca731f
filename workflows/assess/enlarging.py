"""Adding points to a sample that may already have labels.

More pixels drawn at random from what is left of a stratum make a larger random sample of it, so nothing is redrawn.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...core.assess.label_table import is_unlabelled
from ...core.assess.labelling import FIRST_INTERPRETER
from ...core.assess.options import Design
from ...core.assess.sample_design import FIELDS, NO_STRATUM
from ...core.errors import CovermapError
from ...core.labels import label_key
from ...core.legend import CoverClass
from ...rasters.blocks.engine import Engine
from ...rasters.maps.crosstab import ClassAreas, measure_areas
from ...rasters.vectors.features import Fields
from ...rasters.vectors.shapes import pixels_at
from ..running.job import Job
from .sample_layer import Record, sample_records
from .sample_points import SamplePoints
from .sampling import CountedFrame, Points


@dataclass(frozen=True, eq=False)
class ExistingSample:
    """A sample that was drawn from this frame. Arrays by stratum follow `CountedFrame.values`."""

    layer: SamplePoints
    points: Points
    deleted: np.ndarray

    @classmethod
    def read(cls, job: Job, counted: CountedFrame, design: Design) -> ExistingSample:
        """EXISTING, which must have been drawn with the same map, strata, training areas and design."""
        class_map = counted.frame.map
        layer = SamplePoints.read(job.features("EXISTING"), FIRST_INTERPRETER.reference, class_map.grid, job.monitor)

        def refusal(cause: str) -> CovermapError:
            return CovermapError(f"'{layer.source.name}' cannot be enlarged: {cause}.")

        pixels, on_grid = pixels_at(class_map.grid, *layer.places)
        recorded = layer.design(np.ones(len(on_grid)), on_grid)
        if recorded is None or not layer.is_numbered_sample or (recorded.stratum == NO_STRATUM).any():
            raise refusal("not all its points are from 'Draw accuracy sample'. Select those that are")
        if layer.draws.min() != layer.draws.max():
            raise refusal("it is several samples merged. Select the points of one")
        if design not in (Design.STRATIFIED, Design.SIMPLE) or recorded.title != design.value:
            raise refusal(f"its design is '{recorded.title}'. Only the two random designs can grow, each as itself")
        engine = job.engine.part(0.5, 0.5)
        classes, values = (
            _values_at(measure_areas(each, engine, pixels)) for each in (class_map, counted.frame.strata)
        )
        if not on_grid.all() or not _is_from_frame(layer, counted, values, design):
            raise refusal("it was drawn with another map, other strata or other training areas. Give the same ones")
        strata = np.searchsorted(counted.values, values)
        own_index = np.zeros(len(recorded.sizes), int)
        own_index[recorded.stratum] = strata
        deleted = np.bincount(own_index, recorded.deleted, len(counted.values)).astype(int)
        return cls(layer, Points(pixels[0], pixels[1], classes, strata), deleted)

    def counts(self) -> np.ndarray:
        """Its points in each stratum."""
        return np.bincount(self.points.strata, minlength=len(self.deleted))

    def observed_shares(self, entry: CoverClass, prior: np.ndarray) -> np.ndarray:
        """A class's share of each stratum by the labels, kept off 0 and 1 by Jeffreys's prior; `prior` with none."""
        labels = self.layer.labels
        labelled = np.bincount(self.points.strata, [not is_unlabelled(label) for label in labels], len(prior))
        hits = np.bincount(self.points.strata, [label_key(x) in (entry.code, entry.key) for x in labels], len(prior))
        return np.where(labelled > 0, (hits + 0.5) / (labelled + 1), prior)

    def enlarged(self, counted: CountedFrame, counts: np.ndarray, rng: np.random.Generator, engine: Engine) -> Points:
        """Its points, then new ones in random order, so that each stratum has that many."""
        columns = counted.frame.map.grid.columns
        drawn = counted.draw_at_random(counts, rng, engine)  # at most the old ones among these are no use
        is_new = ~np.isin(drawn.rows * columns + drawn.columns, self.points.rows * columns + self.points.columns)
        for stratum, wanted in enumerate(counts - self.counts()):
            is_new[np.flatnonzero(is_new & (drawn.strata == stratum))[wanted:]] = False
        return Points(*(np.append(old, new[is_new]) for old, new in zip(self.points, drawn)))

    def records(self, counted: CountedFrame, points: Points, design: Design) -> tuple[Fields, list[Record]]:
        """The enlarged sample's fields and attributes. The old points keep their numbers and all that was added."""
        layer = self.layer
        records = sample_records(counted, points, design, self.deleted)
        kept = {
            name.casefold() if name.casefold() in FIELDS else name: kind
            for name, kind in layer.source.columns.items()
            if name.casefold() in FIRST_INTERPRETER or name.casefold() not in (*FIELDS, "fid")
        }
        for name in kept:
            for record, value in zip(
                records, layer.labels if name == FIRST_INTERPRETER.reference else layer.values(name)
            ):
                record[name] = value
        numbers = layer.numbers("point").astype(int).tolist()
        numbers += range(max(numbers) + 1, max(numbers) + 1 + len(records) - len(numbers))
        sample_id = next(filter(None, layer.values("sample_id")), records[0]["sample_id"])
        for record, number in zip(records, numbers):
            record.update(point=number, sample_id=sample_id)
        return FIELDS | {name: kind for name, kind in kept.items() if name not in FIELDS}, records


def _is_from_frame(layer: SamplePoints, counted: CountedFrame, values: np.ndarray, design: Design) -> bool:
    """Whether each point records the stratum and the sizes that the frame has. `values` are its strata there."""
    if not np.isin(values, counted.values).all():
        return False
    if design is Design.SIMPLE:
        sizes = counted.sizes.sum()
        available = counted.available.sum()
    elif (layer.numbers("stratum") == values).all():
        strata = np.searchsorted(counted.values, values)
        sizes = counted.sizes[strata]
        available = counted.available[strata]
    else:
        return False
    stated = layer.numbers("avail_px")
    drawn = available / layer.numbers("weight")  # the first format shows the available pixels only by this being whole
    is_same = np.where(stated > 0, stated == available, np.isclose(drawn, drawn.round()))
    return bool((is_same & (layer.numbers("stratum_px") == sizes)).all())


def _values_at(found: ClassAreas) -> np.ndarray:
    """What a map stores at the pixels that were looked up."""
    class_map = found.class_counts.map
    values = np.array([*found.class_counts.legend.codes, class_map.stored.unclassified or 0, class_map.nodata])
    return values[found.sampled_indices]

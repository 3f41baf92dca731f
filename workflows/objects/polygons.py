"""The optional polygons of objects, with their measures."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from pathlib import Path

import numpy as np

from ...core.legend import UNCLASSIFIED_NAME
from ...core.numeric.arrays import chunks
from ...rasters.blocks.engine import Engine
from ...rasters.image import Image
from ...rasters.maps.objects import Objects
from ...rasters.maps.outlines import outlines
from ...rasters.pixel_area import PixelArea
from ...rasters.vectors import styles
from ...rasters.vectors.features import MULTIPOLYGON
from ..running.feature_output import FeatureOutput
from .object_classes import ObjectClasses, positions_of

_OUTLINE = styles.fill(style="no", outline_color="#ffe14d", outline_width=0.15)  # so that the image shows through


def class_columns(classes: ObjectClasses, objects: Objects) -> dict[str, tuple[type, Sequence[object]]]:
    """They are NULL for an object none of whose pixels had a vote."""
    legend = classes.legend
    places = positions_of(classes.ids, objects.ids)
    labels = np.append(classes.labels, len(legend) + 1)[places]
    return {
        "class": (int, np.array([*legend.codes, legend.unclassified, None], object)[labels].tolist()),
        "name": (str, np.array([*legend.names, UNCLASSIFIED_NAME, None], object)[labels].tolist()),
        "confidence": (float, np.array([*classes.confidence.tolist(), None], object)[places].tolist()),
    }


def write_polygons(
    output: FeatureOutput,
    image: Image,
    segments: Image,
    objects: Objects,
    more: Mapping[str, tuple[type, Sequence[object]]],
    folder: Path,
    engine: Engine,
) -> None:
    """Write each object's outline, with the columns of `more` and its measures. `folder` takes scratch files."""
    regions, numbers = objects.regions, image.bands.numbers
    pixel_area = PixelArea.from_grid(image.grid)
    middle = (regions.box[:, :2] - regions.box[:, 2:] - 1).T / 2
    hectares = (
        np.concatenate([pixel_area.at(*middle[:, span]) for span in chunks(len(regions), 1 << 16)]) * regions.count
    )
    figures = np.column_stack(
        [hectares, regions.perimeter, regions.compactness, regions.smoothness, regions.mean, regions.std]
    )
    names = ["area_ha", "perimeter", "compact", "smooth", *(f"{kind}_{n}" for kind in ("mean", "sd") for n in numbers)]
    kinds = {"id": int, **{name: kind for name, (kind, _) in more.items()}, "pixels": np.int64}

    def rows(shapes: Iterator[bytes]) -> Iterator[tuple[bytes, list[object]]]:
        for place, wkb in enumerate(shapes):
            area, *rest = figures[place].tolist()
            first = [int(objects.ids[place]), *(values[place] for _, values in more.values())]
            yield wkb, [*first, int(regions.count[place]), area if pixel_area.unit == "ha" else None, *rest]

    fields = {**kinds, **dict.fromkeys(names, float)}
    with closing(outlines(image, segments, objects, folder, engine)) as shapes:
        output.write(
            fields, rows(shapes), MULTIPOLYGON, image.grid.crs, styles.layer_style(styles.single_symbol(_OUTLINE))
        )

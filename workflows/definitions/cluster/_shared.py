"""What the clustering methods have in common."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from enum import Enum

from ....core import limits
from .. import parameters as p
from ..shared.images import image_input, pixel_selection
from ..shared.maps import report_output, results_output, seed
from ..shared.stored import mismatch_override


class Start(Enum):
    """Where the centres start."""

    KMEANS_PLUS_PLUS = "k-means++"
    DIAGONAL = "Along the diagonal, from mean - deviation to mean + deviation"


def clustering_parameters(
    own: Iterable[p.Parameter] = (),
    outputs: Iterable[p.Parameter] = (),
    starts: Iterable[Start] = Start,
    count_label: str = "Number of clusters",
    iterations: int = 50,
) -> Iterator[p.Parameter]:
    """All the parameters of a clustering method, with its `own` inputs and further `outputs` in their places."""
    yield image_input()
    yield p.integer("CLUSTERS", count_label, "Two or three for each cover that you want to map.", 10, 2, limits.CLASSES)
    yield p.number(
        "CONVERGENCE",
        "Stop when this percentage is unchanged",
        "The share of pixels that an iteration leaves as they were.",
        99,
        maximum=100,
    )
    yield p.integer(
        "ITERATIONS",
        "Maximum iterations",
        "It stops here even if it has not converged.",
        iterations,
        1,
        10_000,
    )
    yield from own
    yield from p.advanced(
        p.json_file(
            "SIGNATURES",
            "Start from signatures",
            "The hybrid method: the trained means are refined on the image and keep their classes.",
            True,
        ),
        p.choice("START", "Starting centres", "Used when there are no signatures to start from.", starts),
        p.integer("RESTARTS", "Restarts of k-means++", "The best of this many starts is refined.", 8, 1, 1000),
        p.flag(
            "STANDARDISE",
            "Standardise the bands",
            "Divides each band by its standard deviation. Use it when the bands' units differ.",
        ),
        p.integer(
            "SAMPLE_SIZE",
            "Pixels to fit to",
            "A seeded sample spread over the image. Every pixel is then labelled.",
            100_000,
            100,
            10_000_000,
        ),
        p.flag("ALL_PIXELS", "Fit to all pixels", "Reads the image in every iteration: slower, and seldom different."),
        p.flag(
            "CURVE",
            "Plot fit against the number of clusters",
            "Adds a curve to the report that helps to choose the number.",
        ),
    )
    yield from mismatch_override()
    yield from pixel_selection()
    yield from p.advanced(seed())
    yield p.raster_output("OUTPUT", "Cluster map", "Clusters numbered from dark to bright, or the signatures' classes.")
    yield from outputs
    yield p.json_output(
        "OUTPUT_SIGNATURES",
        "Signatures",
        "The clusters' statistics, for 'Classify with signatures'.",
        True,
        create=False,
    )
    yield report_output()
    yield results_output()

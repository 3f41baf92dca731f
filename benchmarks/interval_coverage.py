"""How often the confidence intervals hold the truth, on simulated maps whose truth is known.

Run it with: python benchmarks/interval_coverage.py [--samples 2000]. It needs only NumPy, and is seeded.
"""

# ruff: noqa: E402

from __future__ import annotations

import argparse
import sys
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "scripts"))
import headless

headless.import_checkout()

from covermap.core.assess.options import Estimator
from covermap.core.assess.reference_points import MapAtPoints, assess_points, fit_design
from covermap.core.assess.sample_design import SampleDesign
from covermap.core.legend import Legend

PIXELS = 10_000_000


@dataclass(frozen=True)
class Population:
    """A map, its truth, and how it is sampled."""

    shares: np.ndarray  # (strata, map classes, true classes), of the area
    points: list[int]  # drawn from each stratum
    area_spread: float = 0  # how far a pixel's area lies from 1, at most


def by_class(mapped: list[float], rows: list[list[float]]) -> np.ndarray:
    """Strata that are the map's classes, from their shares and each one's shares of the true classes."""
    matrix = np.array(mapped)[:, None] * np.array(rows)
    return np.eye(len(mapped))[:, :, None] * matrix


def even_errors(mapped: list[float], accuracy: float) -> np.ndarray:
    """The same, with one user's accuracy, and each class's errors shared among the others by their size."""
    others = np.array(mapped) * (1 - np.eye(len(mapped)))
    rows = accuracy * np.eye(len(mapped)) + (1 - accuracy) * others / others.sum(axis=1, keepdims=True)
    return by_class(mapped, rows.tolist())


def restratified(shares: np.ndarray, chances: list[list[float]]) -> np.ndarray:
    """The same map under other strata, from each map class's shares in them."""
    return np.array(chances).T[:, :, None] * shares.sum(axis=0)


def with_buffer(shares: np.ndarray) -> np.ndarray:
    """A fourth stratum: 3 % of the second class, which holds 80 % of the first class's omissions there."""
    buffer = shares[1] * [0.8, 0.03, 0.03]
    return np.array([shares[0], shares[1] - buffer, shares[2], buffer])


LOSS = by_class([0.005, 0.595, 0.4], [[0.8, 0.2, 0], [0.0025, 0.9675, 0.03], [0.001, 0.02, 0.979]])
OLOFSSON = np.array([[66, 0, 5, 4], [0, 55, 8, 12], [1, 0, 153, 11], [2, 1, 9, 313]])
COMMON = even_errors([0.4, 0.3, 0.2, 0.1], 0.85)
POPULATIONS = {
    "Common classes, 85 % accurate": Population(COMMON, [160, 120, 80, 50]),
    "A 0.5 % class, a third of it omitted": Population(LOSS, [50, 238, 160]),
    "The same, with a buffer stratum": Population(with_buffer(LOSS), [50, 230, 160, 50]),
    "The same, with unequal pixels": Population(LOSS, [50, 238, 160], 0.3),
    "Olofsson and others (2014)": Population(
        by_class([0.02, 0.015, 0.32, 0.645], (OLOFSSON / OLOFSSON.sum(axis=1, keepdims=True)).tolist()),
        [75, 75, 165, 325],
    ),
    "99 % accurate classes": Population(even_errors([0.5, 0.3, 0.15, 0.05], 0.99), [200, 120, 60, 50]),
    "20 points a class": Population(COMMON, [20] * 4),
    "Strata from an earlier map": Population(
        restratified(COMMON, (0.8 * np.eye(4) + 0.05).tolist()), [150, 120, 80, 50]
    ),
    "The 0.5 % class, strata from another map": Population(
        restratified(LOSS, [[0.7, 0.25, 0.05], [0.002, 0.948, 0.05], [0.001, 0.049, 0.95]]), [50, 238, 160]
    ),
    "Regions as strata": Population(restratified(COMMON, [[0.7, 0.3], [0.5, 0.5], [0.2, 0.8], [0.1, 0.9]]), [200, 200]),
}


@dataclass(frozen=True)
class Coverage:
    """The outcome for one population."""

    covering: float  # the share of samples whose interval holds the truth, for the figure where that is lowest
    normal: float  # the same for the estimate ± 1.96 standard errors
    widening: float  # the median ratio of the two area intervals' widths, over samples and classes


def simulate(population: Population, samples: int, seed: int = 0) -> Coverage:
    """Draw samples, and check overall accuracy and each class's user's and producer's accuracy and area."""
    rng = np.random.default_rng(seed)
    cells = (population.shares * PIXELS).round()
    matrix = cells.sum(axis=0)
    classes = len(matrix)
    right = np.diag(matrix)
    mapped = matrix.sum(axis=1)
    truth = np.array([right.sum() / matrix.sum(), *right / mapped, *right / matrix.sum(axis=0), *matrix.sum(axis=0)])
    legend = Legend.from_names({code: str(code) for code in range(1, classes + 1)})
    sizes = cells.sum(axis=(1, 2))
    strata = np.repeat(np.arange(len(sizes)), population.points)
    codes = list(range(1, len(sizes) + 1))
    by_index = np.append(mapped, 0)
    covering = np.full((samples, len(truth)), np.nan)
    normal = covering.copy()
    ratios = []
    for sample in range(samples):
        drawn = [rng.choice(classes**2, n, p=each.ravel() / each.sum()) for each, n in zip(cells, population.points)]
        rows, columns = np.divmod(np.concatenate(drawn), classes)
        areas = 1 + population.area_spread * rng.uniform(-1, 1, len(rows))
        found = MapAtPoints(legend, by_index, "ha", by_index, rows, rows + 1, areas)
        design = SampleDesign.from_strata(Estimator.OTHER_STRATA, list(map(str, codes)), sizes, strata, areas)
        result = assess_points(found, columns, fit_design(replace(design, codes=codes), found, columns))
        by_kind = (getattr(each, kind) for kind in ("users", "producers", "area") for each in result.classes)
        for index, estimate in enumerate([result.overall, *by_kind]):
            if estimate.interval is None:
                continue
            low, high = estimate.interval
            margin = estimate.normal_margin(result.level)
            covering[sample, index] = low <= truth[index] <= high
            if margin:
                normal[sample, index] = abs(estimate.value - truth[index]) <= margin
                if index > 2 * classes:
                    ratios.append((high - low) / (2 * margin))
    lowest, lowest_normal = (float(np.nanmean(hits, axis=0).min()) for hits in (covering, normal))
    return Coverage(lowest, lowest_normal, float(np.median(ratios)))


def main() -> None:
    """Print a row for each population, as Markdown."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=int, default=2000, help="samples drawn from each population")
    samples = parser.parse_args().samples
    print(
        "| Population | Lowest coverage | Lowest with ± 1.96 SE | Median width of area intervals |\n|---|---|---|---|"
    )
    for name, population in POPULATIONS.items():
        found = simulate(population, samples)
        print(f"| {name} | {100 * found.covering:.1f} % | {100 * found.normal:.1f} % | {found.widening:.2f} x |")


if __name__ == "__main__":
    main()

"""The report on a training input: what to fix, and then the evidence."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Union

import numpy as np

from ..core.errors import listed
from ..core.legend import CoverClass
from ..core.training.area_scores import Verdict
from ..core.training.class_checks import INNER_OUTLIERS, MAX_EDGE_OUTLIERS, MIN_AREAS, MIN_ZONES
from ..core.training.evaluation import Evaluation
from ..core.training.separability import GOOD, POOR
from ..core.training.survey import ZONES
from ..core.training.validation import CANDIDATES
from .feature_space import histograms, scatters
from .findings import Finding, name_of
from .page import Block, Cell, Figures, Heading, Headline, Items, Page, Paragraph, Table, amount, percent, render
from .profiles import profile_chart

_MAX_SUSPECTS = 30
_MAX_PAIRS = 1_225  # every pair of 50 classes
_MATRIX_CLASSES = range(6, 31)  # with fewer, the list of pairs is as easy to read
_DASH = "\N{EN DASH}"
_Row = list[Union[str, Cell, CoverClass]]
_SEARCHES = {True: "exhaustive", False: "sequential"}


def evaluation_page(evaluation: Evaluation, findings: Sequence[Finding], image: str, left_out: Sequence[str]) -> Page:
    """The training report. `image` is the image's name, and `left_out` the warnings from reading."""
    survey = evaluation.survey
    counts = (
        (len(evaluation.checks), "class", "classes"),
        (len(survey.areas), "training area", "training areas"),
        (survey.signatures.counts.sum(), "pixel", "pixels"),
        (len(survey.pixels), "band", "bands"),
    )
    subtitle = f"{image}: " + ", ".join(f"{count:,} {one if count == 1 else many}" for count, one, many in counts)
    blocks = list(_summary(evaluation, findings))
    for section in (_checks, _suspects, _rules, _plots, _separability, _subsets):
        blocks += section(evaluation)
    if left_out:
        blocks += [Heading("Notes on the input"), Items(left_out)]
    return render("Training data report", subtitle, blocks)


def _summary(evaluation: Evaluation, findings: Sequence[Finding]) -> Iterator[Block]:
    serious, lesser = ([finding.text for finding in findings if finding.serious is wanted] for wanted in (True, False))
    yield Heading("What to fix")
    yield Items(serious, numbered=True) if serious else Paragraph("Nothing was found that is likely to spoil the map.")
    if lesser:
        yield from (Heading("Worth a look"), Items(lesser))
    best = evaluation.validation.best
    legend = evaluation.survey.signatures.legend
    figures = []
    if best:
        figures.append((percent(best.mean), "correct on held-out training areas", f"{best.title}, mean of the classes"))
    for a, b in evaluation.closest_pairs()[:1]:
        distance = evaluation.separability.jeffries_matusita[a, b]
        pair = f"{name_of(legend[a])} and {name_of(legend[b])}"
        figures.append((f"{distance:.2f}", "JM of the closest pair, out of 2", pair))
    suspects = f"{len(evaluation.scores.suspects):,} of {len(evaluation.survey.areas):,}"
    yield Headline([*figures, (suspects, "training areas are suspect", "mislabelled, unusual or mixed")])


def _checks(evaluation: Evaluation) -> Iterator[Block]:
    signatures = evaluation.survey.signatures
    rows: list[_Row] = []
    for entry, check in zip(signatures.legend, evaluation.checks):
        split = listed((signatures.bands.titles[band] for band in check.split_bands), 1)
        texts = {
            "pixels": f"{check.pixels:,}",
            "fields": f"{check.areas:,}",
            "spread": f"{check.zones} of {ZONES**2}",
            "homogeneity": f"{check.mixed_areas:,}",
            "edges": percent(check.edge_outliers, 0),
            "modes": f"{check.modes} in {split}" if split else "1",
        }
        cells = (_check_cell(text, test in check.failed, left=test == "modes") for test, text in texts.items())
        rows.append([entry, str(entry.code), *cells])
    yield Heading("Checks on each class")
    yield Table(
        ["Class", "Code", "Pixels", "Training areas", "Spread", "Mixed areas", "Edge outliers", "Peaks"],
        rows,
        f"A class should have {evaluation.checks[0].pixels_wanted:,} pixels and at least {MIN_AREAS} training areas, "
        f"in {MIN_ZONES} or more of the image's nine parts. No area should be mixed, and each band should have one "
        f"peak. Edge outliers lie further from the class than {percent(1 - INNER_OUTLIERS, 0)} of its inner pixels, "
        f"and should be under {percent(MAX_EDGE_OUTLIERS, 0)}. A failed check is marked '!'.",
    )


def _check_cell(text: str, failed: bool, left: bool) -> Cell:
    return Cell(f"{text}\N{NO-BREAK SPACE}!" if failed else text, 0.6 if failed else 0, "fair", left=left)


def _suspects(evaluation: Evaluation) -> Iterator[Block]:
    survey = evaluation.survey
    scores = evaluation.scores
    legend = evaluation.survey.signatures.legend
    if not scores.suspects:
        return
    rows: list[_Row] = [
        [
            survey.describe(area),
            legend[survey.areas.classes[area]],
            f"{survey.areas.sizes[area]:,}",
            percent(scores.fit[area], 0),
            legend[scores.other[area]] if scores.other[area] >= 0 else _DASH,
            percent(scores.other_fit[area], 0),
            Cell(verdict.value, 0.5, "bad" if verdict is Verdict.MISLABELLED else "fair", left=True),
        ]
        for area in scores.suspects[:_MAX_SUSPECTS]
        for verdict in [scores.verdicts[area]]
    ]
    caption = (
        "The worst first. Each training area is scored against signatures made without it. Its fit is the share of "
        "its pixels that are most likely in its own class. A feature's number is its $id in QGIS."
    )
    yield Heading("Suspect training areas")
    header = ["Training area", "Labelled", "Pixels", "Fit", "Most likely other", "Its share", "Verdict"]
    yield Table(header, rows, caption)


def _rules(evaluation: Evaluation) -> Iterator[Block]:
    validation = evaluation.validation
    legend = evaluation.survey.signatures.legend
    best = validation.best
    yield Heading("Which decision rule")
    if best is None:
        yield Paragraph("The rules cannot be compared: that takes two classes, and a class with two training areas.")
        return
    is_default = best is validation.scores[0]
    reason = "No other rule is clearly better" if is_default else "It does better than the default rule"
    yield Paragraph(
        f"Recommended: {best.title}. {reason} on training areas that were held out. {_settings(best.title)}"
    )
    rows: list[_Row] = [
        [entry, *(_accuracy(score.by_class[index]) for score in validation.scores)]
        for index, entry in enumerate(legend)
    ]
    rows.append(["Mean of the classes", *(Cell(percent(s.mean), 0.6 if s is best else 0) for s in validation.scores)])
    rows.append(["All pixels", *(percent(score.overall) for score in validation.scores)])
    caption = (
        f"The share of each class's pixels that is classified correctly, by {validation.folds}-fold cross-validation "
        "with whole training areas held out. An unclassified pixel counts as wrong. Training areas are purer than the "
        "image, so these figures compare the rules and are not the map's accuracy."
    )
    if np.isnan(best.by_class).any():
        caption += " A class with a single training area cannot be tested."
    if np.median(evaluation.survey.areas.sizes) <= 2:
        caption += " Most training areas are single pixels. If they lie close together, the figures are too high."
    yield Table(["Class", *(score.title for score in validation.scores)], rows, caption)


def _settings(title: str) -> str:
    """How to choose one of the candidate rules, in the words of the dialog."""
    options = CANDIDATES[title]
    pooled = " and, under 'Advanced Parameters', 'Covariance' to 'Pooled over the classes'" if options.pooled else ""
    return f"In 'Supervised classification', set 'Decision rule' to '{options.rule.value}'{pooled}."


def _accuracy(share: float) -> Cell:
    return Cell(percent(share), 0.4 if share < 0.8 else 0, "bad" if share < 0.5 else "fair")


def _plots(evaluation: Evaluation) -> Iterator[Block]:
    signatures = evaluation.survey.signatures
    key = signatures.legend.classes
    yield Heading("Spectral profiles")
    yield Figures([profile_chart(signatures)], "Each class's mean, with one standard deviation on each side.", key)
    if charts := scatters(evaluation):
        caption = (
            "The two bands that best separate all the classes, and then each of the closest pairs. An ellipse is the "
            "line of equal probability that holds 95 % of a class. A dashed box runs from its minimum to its maximum."
        )
        yield from (Heading("Feature space"), Figures(charts, caption, key))
    charts = histograms(evaluation)
    caption = "Each class is smoothed, and scaled to its own peak. Two peaks in one class call for subclasses."
    if len(charts) < len(signatures.bands) - len(evaluation.redundant):
        caption += " Shown are bands with several peaks, and those that separate best."
    yield from (Heading("Histograms"), Figures(charts, caption, key))


def _graded(distance: float, digits: int = 3) -> Cell:
    return Cell(f"{distance:.{digits}f}", 0.5 if distance < GOOD else 0, "bad" if distance < POOR else "fair")


def _separability(evaluation: Evaluation) -> Iterator[Block]:
    apart = evaluation.separability
    legend = evaluation.survey.signatures.legend
    pairs = evaluation.closest_pairs()
    if not pairs:
        return
    yield Heading("Separability")
    yield Paragraph(
        f"Jeffries-Matusita (JM) and transformed divergence run from 0 to 2: above {GOOD} is good, and below {POOR} "
        "poor. Bhattacharyya distance and divergence have no upper limit. Euclidean distance is between the means, in "
        "the image's units. With many bands or few training areas, all of them are too high."
    )
    if any(check.pixels < check.pixels_wanted for check in evaluation.checks):
        yield Paragraph("A class with under ten pixels per band is shrunk toward the pooled covariance.", "note")
    if len(legend) in _MATRIX_CLASSES:
        matrix: list[_Row] = [
            [entry, str(entry.code), *(_graded(value, 2) if b != a else "" for b, value in enumerate(row))]
            for a, (entry, row) in enumerate(zip(legend, apart.jeffries_matusita))
        ]
        yield Table(["JM", "Code", *map(str, legend.codes)], matrix)
    rows: list[_Row] = [
        [
            legend[a],
            legend[b],
            amount(apart.euclidean[a, b]),
            amount(apart.bhattacharyya[a, b]),
            _graded(apart.jeffries_matusita[a, b]),
            amount(apart.divergence[a, b]),
            _graded(apart.transformed_divergence[a, b]),
        ]
        for a, b in pairs[:_MAX_PAIRS]
    ]
    caption = "Every pair, the closest first." if len(rows) == len(pairs) else "The closest pairs. The JSON has all."
    yield Table(["Class", "Against", "Euclidean", "Bhattacharyya", "JM", "Divergence", "Transformed"], rows, caption)


def _subsets(evaluation: Evaluation) -> Iterator[Block]:
    bands = evaluation.survey.signatures.bands
    subsets = evaluation.subsets
    if len(subsets) < 2:
        return
    whole = subsets[-1]
    redundant = listed(bands.numbers[band] for band in evaluation.redundant)
    every = f"all but {redundant}" if redundant else "all"
    enough = next(s for s in subsets if s.mean >= whole.mean - 0.01 and s.minimum >= whole.minimum - 0.05)
    yield Heading("Best bands")
    if enough is not whole:
        numbers = ", ".join(str(bands.numbers[band]) for band in enough.bands)
        yield Paragraph(f"The fewest bands that separate the classes nearly as well as all do: {numbers}.")
    rows: list[_Row] = [
        [
            str(len(subset.bands)),
            Cell(every if subset is whole else ", ".join(str(bands.numbers[band]) for band in subset.bands), left=True),
            _graded(subset.mean),
            _graded(subset.minimum),
            Cell("" if subset is whole else _SEARCHES[subset.exhaustive], left=True),
        ]
        for subset in subsets
    ]
    caption = (
        "The subset of each size with the highest mean JM. An exhaustive search tries them all. A sequential one adds "
        "the best band to the row above."
    )
    yield Table(["Size", "Band numbers", "Mean JM", "Minimum JM", "Search"], rows, caption)

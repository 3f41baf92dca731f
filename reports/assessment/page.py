"""The accuracy report."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from ...core.assess.accuracy import Assessment
from ...core.assess.estimators import Estimate
from ...core.assess.intervals import z_score
from ...core.assess.label_table import Agreement
from ...core.assess.options import Estimator
from ...core.errors import listed
from ...core.legend import CoverClass
from ..chart import Axis
from ..matrix import matrix_table
from ..page import Block, Figures, Heading, Headline, Items, Page, Paragraph, Table, percent, render
from .area_blocks import area_blocks, interval_chart, zone_blocks
from .comparison import points_text
from .findings import MapFindings
from .wording import ESTIMATORS, estimate_cells, estimate_headers, interval_title, methods, range_text, value_text

_THREE_DECIMALS = "{:.3f}".format
_CORNER = "Map \\ reference"
_CONFUSIONS = 5


def accuracy_page(findings: Sequence[MapFindings], notes: Sequence[str]) -> Page:
    """The report on the first map, with a table of all the maps if there are several. `notes` are the warnings."""
    first = findings[0]
    return render("Accuracy assessment", f"{first.map} against {first.reference}", _blocks(findings, notes))


def _blocks(all_findings: Sequence[MapFindings], notes: Sequence[str]) -> Iterator[Block]:
    findings = all_findings[0]
    result = findings.result
    yield _headline(findings)
    if result.estimator in (Estimator.POST_STRATIFIED, Estimator.PLAIN) and not findings.trained_share:
        yield Paragraph(ESTIMATORS[result.estimator], "warning")
    yield from (Paragraph(note, "warning") for note in notes)
    if len(all_findings) > 1:
        yield from _maps(all_findings)
    yield from _class_accuracies(result)
    yield from _confusions(result)
    if any(each.area.value is not None for each in result.classes):
        yield from area_blocks(findings)
    if findings.zones:
        yield from zone_blocks(findings)
    if findings.agreement:
        yield from _agreement(findings.agreement)
    yield from _matrices(result, findings.things)
    yield Heading("Methods")
    yield Paragraph(methods(findings), "quote")


def _headline(findings: MapFindings) -> Headline:
    result = findings.result
    overall = result.overall
    meaning = "overall accuracy"
    remark = f"No interval: {overall.reason}"
    if findings.trained_share:
        meaning = "agreement with the map's own training data"
        remark = "This is not the map's accuracy, and has no interval"
    elif overall.interval:
        remark = f"{interval_title(result.level)} {range_text(overall, percent)}"
        if margin := overall.normal_margin(result.level):
            errors = f"{z_score(result.level):.3g}"
            remark += f". Standard error {percent(overall.se, 2)}, and {errors} of them {percent(margin, 2)}"
    if findings.excluded_share or findings.is_part:
        meaning += f" of {findings.describes}"
    kappa = result.kappa
    quantity, allocation = result.disagreement
    return Headline(
        [
            (value_text(overall, percent), meaning, remark),
            (f"{result.counts.sum():,}", f"reference {findings.things}", f"Estimator: {result.estimator.value}"),
            (value_text(kappa, _THREE_DECIMALS), "kappa", f"Variance {kappa.se**2:.6f}" if kappa.se else ""),
            (percent(quantity), "quantity disagreement", f"Allocation: {percent(allocation)}"),
        ]
    )


def _maps(findings: Sequence[MapFindings]) -> Iterator[Block]:
    title = interval_title(findings[0].result.level)
    rows = []
    for each in findings:
        result = each.result
        interval = range_text(result.overall, percent) if result.overall.interval else ""
        test = each.difference
        difference = test.difference if test else Estimate()
        rows.append(
            [
                each.map,
                f"{result.counts.sum():,}",
                value_text(result.overall, percent),
                "own training data" if each.trained_share else interval,
                value_text(result.kappa, _THREE_DECIMALS),
                value_text(difference, points_text) if test else "",
                range_text(difference, points_text) if difference.interval else "",
                f"{test.p_value:.3g}" if test else "",
            ]
        )
    yield Heading("The maps compared")
    yield Table(
        ["Map", f"Reference {findings[0].things}", "Overall accuracy", title, "Kappa", "Difference", title, "p"],
        rows,
        "Differences are from the first map, in percentage points, where both maps have data. The p-values are not "
        "adjusted for making several comparisons. The rest of this report is on the first map.",
    )


def _class_accuracies(result: Assessment) -> Iterator[Block]:
    def cells(estimate: Estimate) -> list[str]:
        return estimate_cells(estimate, percent, result.level) if result.is_sampled else [value_text(estimate, percent)]

    more = estimate_headers(result.level) if result.is_sampled else []
    rows: list[list[str | CoverClass]] = [
        [each.entry, *cells(each.users), *cells(each.producers), value_text(each.f1, _THREE_DECIMALS)]
        for each in result.classes
    ]
    yield Heading("Accuracy by class")
    yield Table(
        ["Class", "User's", *more, "Producer's", *more, "F1"],
        rows,
        "User's accuracy: how much of what is mapped as the class truly is. Producer's: how much of the class was "
        "found.",
    )
    yield from _reasons(result)
    estimates = {
        "User's accuracy, %": [each.users.scaled(100) for each in result.classes],
        "Producer's accuracy, %": [each.producers.scaled(100) for each in result.classes],
    }
    charts = [interval_chart(list(result.legend), found, Axis(title, 0, 102)) for title, found in estimates.items()]
    yield Figures(charts, f"Estimates with their {interval_title(result.level)}s." if result.is_sampled else "")


def _reasons(result: Assessment) -> Iterator[Block]:
    """Why some figures or standard errors are missing."""
    names: dict[str, list[str]] = {}
    for each in result.classes:
        estimates = [each.users, each.producers, each.area] if result.is_sampled else [each.users, each.producers]
        for estimate in estimates:
            if estimate.reason and (result.is_sampled or estimate.value is None):
                names.setdefault(estimate.reason, []).append(each.entry.name)
    for reason, classes in names.items():
        yield Paragraph(f"Not all is estimable for {', '.join(dict.fromkeys(classes))}: {reason}.", "note")


def _confusions(result: Assessment) -> Iterator[Block]:
    matrix = result.counts / result.counts.sum() if result.shares is None else result.shares
    errors = matrix * ~np.eye(len(matrix), dtype=bool)
    whole = "the map" if result.is_sampled and result.shares is not None else "the reference"
    legend = result.legend
    worst = np.argsort(-errors, axis=None, kind="stable")[: min(_CONFUSIONS, np.count_nonzero(errors))]
    texts = []
    for row, column in zip(*np.unravel_index(worst, errors.shape)):
        given = "left unclassified" if row == legend.unclassified_index else f"mapped as {legend[row].name}"
        texts.append(
            f"{percent(errors[row, column] / matrix[:, column].sum(), 0)} of the true {legend[column].name} is "
            f"{given}: {percent(errors[row, column])} of {whole}, from {result.counts[row, column]:,} in the reference."
        )
    yield Heading("The worst confusions")
    yield Items(texts, numbered=True) if texts else Paragraph("The map and the reference agree everywhere.")


def _agreement(agreement: Agreement) -> Iterator[Block]:
    kappa = "" if agreement.kappa is None else f" (kappa {agreement.kappa:.2f})"
    differ = f" They differ at points {listed(agreement.disagreements, 50)}." if agreement.disagreements else ""
    yield Heading("Agreement between interpreters")
    yield Paragraph(
        f"Two interpreters labelled {agreement.points:,} points, and agree on {percent(agreement.share)} of them"
        f"{kappa}.{differ} The figures in this report use the first interpreter's labels, and take them to be right."
    )


def _matrices(result: Assessment, things: str) -> Iterator[Block]:
    yield Heading(f"Error matrix in counts of {things}")
    caption = f"Rows are the map and columns the reference. Each cell is a number of {things}."
    yield matrix_table(result.legend, result.counts, "{:,}".format, _CORNER, caption)
    if result.shares is not None:
        if result.is_sampled:
            yield Heading("Error matrix in area proportions")
            caption = "Each cell is the estimated share of the map's area. The accuracies come from this matrix."
        else:
            yield Heading(f"Error matrix in proportions of the reference {things}")
            caption = ""
        yield matrix_table(result.legend, result.shares, "{:.4f}".format, _CORNER, caption)
    unweighted = result.kappa_of_counts
    if unweighted.se:
        yield Paragraph(
            f"Kappa of the unweighted counts, as older work reports it, is {unweighted.value:.4f} with variance "
            f"{unweighted.se**2:.6f}.",
            "note",
        )

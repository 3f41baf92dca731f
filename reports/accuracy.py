"""The accuracy report, as a page and as figures."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Callable

import numpy as np

from ..core.assess.accuracy import Assessment, Estimator
from ..core.assess.estimators import Estimate
from .chart import Axis, Chart
from .matrix import matrix_table
from .page import Block, Figures, Heading, Headline, Items, Paragraph, Table, amounts_up_to, percent, render

_ESTIMATORS = {
    Estimator.STRATIFIED: "The strata were the map's classes, and accuracies and areas were estimated with the "
    "stratified estimators of Olofsson et al. (2014).",
    Estimator.OTHER_STRATA: "The strata differed from the map's classes, so accuracies and areas were estimated with "
    "the ratio estimators of Stehman (2014), with the finite-population correction.",
    Estimator.SIMPLE: "Every pixel had the same chance of selection. Variances are those of simple random sampling, "
    "which for a systematic design usually overstates them.",
    Estimator.POST_STRATIFIED: "The points carried no record of their design. They were post-stratified by map class "
    "with the estimators of Olofsson et al. (2014), which assumes that within each map class every pixel had the "
    "same chance of selection.",
    Estimator.PLAIN: "These are not a probability sample, so the figures are plain proportions that describe the "
    "reference only, and no standard errors or adjusted areas are given.",
}


@dataclass(frozen=True)
class Sources:
    map: str
    reference: str
    things: str  # 'points' or 'pixels'
    design: str  # '' if it is not known
    areas: str  # how they were measured
    left_out: dict[str, int]


def accuracy_page(result: Assessment, sources: Sources) -> str:
    return render("Accuracy assessment", f"{sources.map} against {sources.reference}", _blocks(result, sources))


def accuracy_figures(result: Assessment, sources: Sources) -> dict[str, Any]:
    def parts(estimate: Estimate, value: str, prefix: str, suffix: str = "") -> dict[str, Any]:
        found = {
            value: estimate.value,
            f"{prefix}_se{suffix}": estimate.se,
            f"{prefix}_interval{suffix}": estimate.interval,
        }
        return found | ({f"{prefix}_not_estimable": estimate.reason} if estimate.reason else {})

    classes = [
        {"code": each.entry.code, "name": each.entry.name, "area_ha": None, "area_se_ha": None}
        | parts(each.users, "users_accuracy", "users")
        | parts(each.producers, "producers_accuracy", "producers")
        | parts(each.f1, "f1", "f1")
        | parts(each.area, f"area_{result.unit}", "area", f"_{result.unit}")
        | {f"mapped_{result.unit}": each.mapped_area}
        for each in result.classes
    ]
    kappas = {"kappa": result.kappa, "kappa_of_counts": result.kappa_of_counts}
    rows = len(result.legend) + bool(result.counts[-1].any())
    return {
        "estimator": result.estimator.value,
        "used": int(result.counts.sum()),
        "left_out": sources.left_out,
        **parts(result.overall, "overall_accuracy", "overall"),
        **{name: each.value for name, each in kappas.items()},
        **{f"{name}_variance": each.se and each.se**2 for name, each in kappas.items()},
        **dict(zip(("quantity_disagreement", "allocation_disagreement"), result.disagreement)),
        "classes": classes,
        "matrix_rows_map": [*result.legend.names, "Unclassified"][:rows],
        "matrix_columns_reference": result.legend.names,
        "matrix_counts": result.counts[:rows, :-1],
        "matrix_proportions": None if result.shares is None else result.shares[:rows, :-1],
        "notes": list(result.notes),
        "methods": methods(result, sources),
    }


def methods(result: Assessment, sources: Sources) -> str:
    design = f" from a {sources.design.lower()} sample" if sources.design else ""
    text = [f"The map was assessed against {result.counts.sum():,} reference {sources.things}{design}."]
    text += [_ESTIMATORS[result.estimator]]
    if left := [f"{count:,} {cause}" for cause, count in sources.left_out.items() if count]:
        allowed = "" if result.estimator is Estimator.PLAIN else ", and the weights allow for them"
        text += [f"Further {sources.things} were left out ({', '.join(left)}){allowed}."]
    if result.counts[-1].any():
        text += ["Unclassified pixels were counted as errors."]
    if result.estimator is not Estimator.PLAIN:
        text += [
            sources.areas,
            "Intervals are 1.96 standard errors, or exact binomial bounds where the sample showed no variation.",
        ]
    if result.overall.value is not None:
        interval = f" (95 % interval {_range(result.overall, percent)})" if result.overall.interval else ""
        text += [f"Overall accuracy was {percent(result.overall.value)}{interval}."]
    return " ".join(text)


def _blocks(result: Assessment, sources: Sources) -> Iterator[Block]:
    sampled, (quantity, allocation) = result.estimator is not Estimator.PLAIN, result.disagreement
    overall, kappa = result.overall, result.kappa
    yield Headline(
        [
            (
                _value(overall, percent),
                "overall accuracy",
                f"95 % interval {_range(overall, percent)}; standard error {percent(overall.se, 2)}"
                if overall.interval
                else f"No interval: {overall.reason}",
            ),
            (f"{result.counts.sum():,}", f"reference {sources.things}", f"Estimator: {result.estimator.value}"),
            (_value(kappa, "{:.3f}".format), "kappa", f"Variance {kappa.se**2:.6f}" if kappa.se else ""),
            (percent(quantity), "quantity disagreement", f"Allocation: {percent(allocation)}"),
        ]
    )
    if result.estimator in (Estimator.POST_STRATIFIED, Estimator.PLAIN):
        yield Paragraph(_ESTIMATORS[result.estimator], "warning")
    yield from (Paragraph(note, "warning") for note in result.notes)

    yield Heading("Accuracy by class")
    yield Table(
        [
            "Class",
            *(text for kind in ("User's", "Producer's") for text in [kind, *["SE", "95 % interval"] * sampled]),
            "F1",
        ],
        [
            [
                c.entry,
                *_cells(c.users, percent, sampled),
                *_cells(c.producers, percent, sampled),
                _value(c.f1, "{:.3f}".format),
            ]
            for c in result.classes
        ],
        "User's accuracy: how much of what is mapped as the class truly is. Producer's: how much of the class was "
        "found.",
    )
    yield from _reasons(result, sampled)
    titles = {
        "User's accuracy, %": [c.users for c in result.classes],
        "Producer's accuracy, %": [c.producers for c in result.classes],
    }
    charts = [
        _interval_chart(result, [e.scaled(100) for e in found], Axis(title, 0, 102)) for title, found in titles.items()
    ]
    yield Figures(charts, "Estimates with their 95 % intervals." if sampled else "")
    yield from _confusions(result)
    if sampled and any(c.area.value is not None for c in result.classes):
        yield from _areas(result)

    yield Heading(f"Error matrix in counts of {sources.things}")
    yield matrix_table(
        result.legend,
        result.counts,
        "{:,}".format,
        "Map \\ reference",
        f"Rows are the map and columns the reference. Each cell is a number of {sources.things}.",
    )
    if result.shares is not None:
        yield Heading(
            "Error matrix in area proportions"
            if sampled
            else f"Error matrix in proportions of the reference {sources.things}"
        )
        caption = (
            "Each cell is the estimated share of the map's area. The accuracies come from this matrix."
            if sampled
            else ""
        )
        yield matrix_table(result.legend, result.shares, "{:.4f}".format, "Map \\ reference", caption)
    if sampled and (raw := result.kappa_of_counts).se:
        yield Paragraph(
            f"Kappa of the unweighted counts, as older work reports it, is {raw.value:.4f} with variance "
            f"{raw.se**2:.6f}.",
            "note",
        )
    yield Heading("Methods")
    yield Paragraph(methods(result, sources), "quote")


def _value(estimate: Estimate, show: Callable[[float], str]) -> str:
    return "not estimable" if estimate.value is None else show(estimate.value)


def _range(estimate: Estimate, show: Callable[[float], str]) -> str:
    return " to ".join(map(show, estimate.interval)).replace(" % to", " to") if estimate.interval else "not estimable"


def _cells(estimate: Estimate, show: Callable[[float], str], sampled: bool) -> list[str]:
    if estimate.value is None:
        return ["not estimable", *[""] * 2 * sampled]
    return [show(estimate.value), *["" if estimate.se is None else show(estimate.se), _range(estimate, show)] * sampled]


def _reasons(result: Assessment, sampled: bool) -> Iterator[Block]:
    found: dict[str, list[str]] = {}
    for each in result.classes:
        for estimate in (each.users, each.producers, *[each.area] * sampled):
            if estimate.reason and (sampled or estimate.value is None):
                found.setdefault(estimate.reason, []).append(each.entry.name)
    for reason, names in found.items():
        yield Paragraph(f"Not estimable for {', '.join(dict.fromkeys(names))}: {reason}.", "note")


def _interval_chart(result: Assessment, estimates: Sequence[Estimate], axis: Axis, width: int = 470) -> Chart:
    chart = Chart(axis, Axis.from_labels(result.legend.names, downward=True), width, 56 + 20 * len(estimates))
    for place, (entry, estimate) in enumerate(zip(result.legend, estimates)):
        if estimate.interval:
            chart.line(estimate.interval, place, "#3c4650")
        if estimate.value is not None:
            chart.dots(estimate.value, place, "#3c4650", 10)
            chart.dots(estimate.value, place, entry.colour, 8)
    return chart


def _areas(result: Assessment) -> Iterator[Block]:
    unit, largest = (
        result.unit,
        max(max(c.mapped_area, (c.area.interval or (0, c.area.value or 0))[1]) for c in result.classes),
    )
    show = amounts_up_to(largest)
    yield Heading("Area by class")
    yield Table(
        ["Class", f"Mapped, {unit}", f"Error-adjusted, {unit}", "SE", "95 % interval"],
        [[c.entry, show(c.mapped_area), *_cells(c.area, show, True)] for c in result.classes],
        "Report the adjusted area: counting the map's pixels is biased by its errors.",
    )
    chart = _interval_chart(result, [c.area for c in result.classes], Axis(f"Area, {unit}", 0, 1.04 * largest), 700)
    for place, each in enumerate(result.classes):
        chart.line([each.mapped_area] * 2, [place - 0.4, place + 0.4], "#d7493b", 1.4)
    yield Figures([chart], "Error-adjusted areas with their 95 % intervals. The red ticks are the mapped areas.")


def _confusions(result: Assessment) -> Iterator[Block]:
    matrix = result.counts / result.counts.sum() if result.shares is None else result.shares
    errors = matrix * ~np.eye(len(matrix), dtype=bool)
    whole = "the reference" if result.shares is None or result.estimator is Estimator.PLAIN else "the map"
    texts = []
    for row, column in zip(*np.unravel_index(np.argsort(-errors, axis=None, kind="stable")[:5], errors.shape)):
        if errors[row, column]:
            given = f"mapped as {result.legend[row].name}" if row < len(result.legend) else "left unclassified"
            texts.append(
                f"{percent(errors[row, column] / matrix[:, column].sum(), 0)} of the true "
                f"{result.legend[column].name} is "
                f"{given}: {percent(errors[row, column])} of {whole}, from {result.counts[row, column]:,} in the "
                "reference."
            )
    yield Heading("The worst confusions")
    yield Items(texts, numbered=True) if texts else Paragraph("The map and the reference agree everywhere.")

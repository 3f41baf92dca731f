"""The parts of the accuracy report that give areas: by class and by zone."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ...core.assess.accuracy import Assessment, ClassAccuracy
from ...core.assess.estimators import Estimate
from ...core.legend import CoverClass
from ..chart import Axis, Chart
from ..page import Block, Figures, Heading, Items, Paragraph, Table, amounts_up_to, percent
from .findings import MapFindings
from .wording import NOT_ESTIMABLE, Format, estimate_cells, estimate_headers, interval_title, range_text, value_text

_INK = "#3c4650"
_WORTH_SAYING = 0.1  # of a class's estimated area, for an area that could be hidden
_MAX_HIDDEN = 8


def interval_chart(entries: Sequence[CoverClass], estimates: Sequence[Estimate], axis: Axis, width: int = 470) -> Chart:
    """A dot and a line for each class's estimate and interval."""
    names = Axis.from_labels([entry.name for entry in entries], downward=True)
    chart = Chart(axis, names, width, 56 + 20 * len(estimates))
    for place, (entry, estimate) in enumerate(zip(entries, estimates)):
        if estimate.interval:
            chart.line(estimate.interval, place, _INK)
        if estimate.value is not None:
            chart.dots(estimate.value, place, _INK, 10)
            chart.dots(estimate.value, place, entry.colour, 8)
    return chart


def area_blocks(findings: MapFindings) -> Iterator[Block]:
    """The error-adjusted areas, and what the sample may have missed."""
    result = findings.result
    unit = result.unit
    largest = max(max(each.mapped_area, each.area.value or 0, *(each.area.interval or ())) for each in result.classes)
    show = amounts_up_to(largest)
    yield Heading("Area by class")
    caption = "Report the adjusted area and its interval: counting the map's pixels is biased by its errors."
    if findings.excluded_share or findings.is_part:
        caption += f" Adjusted areas are of {findings.describes}, and mapped areas of all of it."
    yield Table(
        ["Class", f"Mapped, {unit}", f"Error-adjusted, {unit}", *estimate_headers(result.level), "Relative margin"],
        [
            [
                each.entry,
                show(each.mapped_area),
                *estimate_cells(each.area, show, result.level),
                percent(each.area.relative_margin, 0),
            ]
            for each in result.classes
        ],
        f"{caption} The relative margin is half the interval's width, as a share of the area.",
    )
    axis = Axis(f"Area, {unit}", 0, 1.04 * largest)
    chart = interval_chart(list(result.legend), [each.area for each in result.classes], axis, 700)
    for place, each in enumerate(result.classes):
        chart.line([each.mapped_area] * 2, [place - 0.4, place + 0.4], "#d7493b", 1.4)
    title = interval_title(result.level)
    yield Figures([chart], f"Error-adjusted areas with their {title}s. The red ticks are the mapped areas.")
    yield from _hidden_areas(result, show)


def zone_blocks(findings: MapFindings) -> Iterator[Block]:
    """Overall accuracy, and each class's accuracy and area, in every zone."""
    whole = findings.result
    title = interval_title(whole.level)
    show = amounts_up_to(max(zone.mapped.max() for zone in findings.zones))
    summaries = []
    rows = []
    for zone in findings.zones:
        result = zone.result
        overall = result.overall if result else Estimate()
        count = result.counts.sum() if result else 0
        summaries.append([zone.title, show(zone.mapped.sum()), f"{count:,}", *_with_range(overall, percent, whole)])
        for each in result.classes if result else ():
            row = [zone.title, each.entry, *_with_range(each.users, percent, whole)]
            row += [*_with_range(each.producers, percent, whole), show(each.mapped_area)]
            rows.append(row + _with_range(each.area, show, whole) if whole.is_sampled else row)
    ranges = [title] if whole.is_sampled else []
    yield Heading("Accuracy by zone")
    yield Table(
        ["Zone", f"Mapped, {whole.unit}", f"Reference {findings.things}", "Overall accuracy", *ranges], summaries
    )
    yield Heading("Classes by zone")
    adjusted = [f"Error-adjusted, {whole.unit}", title] if whole.is_sampled else []
    yield Table(
        ["Zone", "Class", "User's", *ranges, "Producer's", *ranges, f"Mapped, {whole.unit}", *adjusted],
        rows,
        "Each zone is estimated from the reference in it, so the zones need not add up to the whole map.",
    )


def _with_range(estimate: Estimate, show: Format, whole: Assessment) -> list[str | CoverClass]:
    if not whole.is_sampled:
        return [value_text(estimate, show)]
    return [NOT_ESTIMABLE, ""] if estimate.value is None else [show(estimate.value), range_text(estimate, show)]


def _hidden_areas(result: Assessment, show: Format) -> Iterator[Block]:
    def share(each: ClassAccuracy) -> float:
        return each.hidden.area / max(each.area.value or 0, each.mapped_area, 1e-9) if each.hidden else 0

    texts = [
        f"Up to {show(hidden.area)} {result.unit} of {each.entry.name} could lie unseen in {hidden.stratum}. None of "
        f"the {hidden.points:,} points there is of this class."
        for each in sorted(result.classes, key=share, reverse=True)[:_MAX_HIDDEN]
        if (hidden := each.hidden) and share(each) > _WORTH_SAYING
    ]
    if texts:
        yield Heading("What the sample may have missed")
        yield Items(texts)
        yield Paragraph(
            "The intervals allow for this, and the standard errors do not. Twice the points in such a stratum would "
            "halve what it can hide. To add points, give this sample and the class whose area matters to 'Draw "
            "accuracy sample'. In a new sample of change, a buffer stratum also helps."
        )

"""The sentences and cells that the accuracy report, its figures and the log share."""

from __future__ import annotations

from typing import Callable

from ...core.assess.estimators import Estimate
from ...core.assess.intervals import z_score
from ...core.assess.options import Estimator
from ..page import percent
from .findings import MapFindings

Format = Callable[[float], str]
NOT_ESTIMABLE = "not estimable"
ESTIMATORS = {
    Estimator.STRATIFIED: "The strata were the map's classes, and accuracies and areas were estimated with the "
    "stratified estimators of Olofsson et al. (2014).",
    Estimator.OTHER_STRATA: "The strata differed from the map's classes, so accuracies and areas were estimated with "
    "the ratio estimators of Stehman (2014), with the finite-population correction.",
    Estimator.SIMPLE: "Every pixel had the same chance of selection. Variances are those of simple random sampling, "
    "which for a systematic design usually overstates them.",
    Estimator.POST_STRATIFIED: "The points' design was not used or not recorded. They were post-stratified by map "
    "class with the estimators of Olofsson et al. (2014), which assumes that within each map class every pixel had "
    "the same chance of selection.",
    Estimator.PLAIN: "These are not a probability sample, so the figures are plain proportions that describe the "
    "reference only, and no standard errors or adjusted areas are given.",
}


def interval_title(level: float) -> str:
    """Such as '95 % interval'."""
    return f"{100 * level:.4g} % interval"


def value_text(estimate: Estimate, show: Format) -> str:
    """An estimate's value."""
    return NOT_ESTIMABLE if estimate.value is None else show(estimate.value)


def range_text(estimate: Estimate, show: Format) -> str:
    """An estimate's interval. One too narrow for the format gets more digits, so that it never looks like a point."""
    if not estimate.interval:
        return NOT_ESTIMABLE
    low, high = map(show, estimate.interval)
    if low == high:
        factor, unit = (100, " %") if high.endswith("%") else (1, "")
        low, high = (f"{factor * limit:,.10g}{unit}" for limit in estimate.interval)
    return f"{low.removesuffix(' %')} to {high}"


def estimate_headers(level: float) -> list[str]:
    """The headings of the cells that follow the value in `estimate_cells`."""
    return [interval_title(level), "SE", f"± {z_score(level):.3g} SE"]


def estimate_cells(estimate: Estimate, show: Format, level: float) -> list[str]:
    """The value, its interval, its standard error and its normal margin. A margin that would read as 0 is left out."""
    if estimate.value is None:
        return [NOT_ESTIMABLE, "", "", ""]
    se, margin = (
        show(number) if number and show(number) != show(0) else "\N{EN DASH}"
        for number in (estimate.se, estimate.normal_margin(level))
    )
    return [show(estimate.value), range_text(estimate, show), se, margin]


def left_out_text(findings: MapFindings) -> str:
    """Such as '3 unlabelled, 1 on nodata'; '' if nothing was left out."""
    return ", ".join(f"{count:,} {cause}" for cause, count in findings.left_out.items() if count)


def own_training_warning(findings: MapFindings) -> str:
    """For a reference that trained the map."""
    return (
        f"{findings.trained_share:.0%} of the reference is the map's own training data, so these figures flatter the "
        "map and have no interval. For its accuracy, label the points of 'Draw accuracy sample'."
    )


def methods(findings: MapFindings) -> str:
    """A paragraph for the methods section of a paper."""
    result = findings.result
    design = f" from a {findings.design.lower()} sample" if findings.design else ""
    text = [f"The map was assessed against {result.counts.sum():,} reference {findings.things}{design}."]
    if findings.trained_share:
        text.append(f"Of these, {findings.trained_share:.0%} had been used to train it.")
    text.append(ESTIMATORS[result.estimator])
    if findings.excluded_share:
        text.append(
            f"Training areas, {percent(findings.excluded_share)} of the sampled map, were left out of the sample. All "
            "figures describe the map outside them."
        )
    if left_out := left_out_text(findings):
        allowed = ", and the weights allow for them" if result.is_sampled else ""
        text.append(f"Further {findings.things} were left out ({left_out}){allowed}.")
    if result.counts[result.legend.unclassified_index].any():
        text.append("Unclassified pixels were counted as errors.")
    if result.is_sampled:
        text.append(findings.area_method)
        text.append(
            "Intervals are the outer limits of Korn and Graubard's (1998) interval and of MOVER (Zou and Donner 2008) "
            "on each stratum's Jeffreys limits."
        )
    if findings.missing:
        text.append(f"They were widened to the worst case of up to {findings.missing:,} missing labels.")
    if result.overall.value is not None:
        interval = f" ({interval_title(result.level)} {range_text(result.overall, percent)})"
        text.append(
            f"Overall accuracy was {percent(result.overall.value)}{interval if result.overall.interval else ''}."
        )
    return " ".join(text)

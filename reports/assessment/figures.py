"""The figures of an accuracy assessment, for scripts."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from ...core.assess.accuracy import Assessment
from ...core.assess.estimators import Estimate
from ...core.legend import UNCLASSIFIED_NAME
from .findings import MapFindings, ZoneFindings
from .wording import methods

Record = dict[str, Any]


def accuracy_figures(findings: Sequence[MapFindings], notes: Sequence[str]) -> Record:
    """The first map's figures, then a row for each map. With zones, `classes` has the whole map's rows first."""
    first = findings[0]
    result = first.result
    legend = result.legend
    kappas = {"kappa": result.kappa, "kappa_of_counts": result.kappa_of_counts}
    rows = len(legend) + bool(result.counts[legend.unclassified_index].any())
    classes = list(_classes(result))
    if first.zones:
        classes = [{"zone": None} | row for row in classes]
        classes += [{"zone": zone.name} | row for zone in first.zones if zone.result for row in _classes(zone.result)]
    quantity, allocation = result.disagreement
    return {
        **_summary(result),
        "describes": first.describes,
        "confidence_level": result.level,
        "left_out": dict(first.left_out),
        "missing_labels": first.missing,
        "damage": dict(first.damage),
        "own_training_share": first.trained_share,
        "excluded_share": first.excluded_share,
        **{name: each.value for name, each in kappas.items()},
        **{f"{name}_variance": each.se and each.se**2 for name, each in kappas.items()},
        "quantity_disagreement": quantity,
        "allocation_disagreement": allocation,
        "classes": classes,
        "zones": list(map(_zone, first.zones)),
        "maps": list(map(_map, findings)),
        "interpreters": first.agreement and first.agreement._asdict(),
        "matrix_rows_map": [*legend.names, UNCLASSIFIED_NAME][:rows],
        "matrix_columns_reference": legend.names,
        "matrix_counts": result.counts[:rows, : len(legend)],
        "matrix_proportions": None if result.shares is None else result.shares[:rows, : len(legend)],
        "notes": list(notes),
        "methods": methods(first),
    }


def _summary(result: Assessment) -> Record:
    return {
        "estimator": result.estimator.value,
        "used": int(result.counts.sum()),
        **_parts(result.overall, result.level, "overall_accuracy", "overall"),
    }


def _zone(zone: ZoneFindings) -> Record:
    if zone.result is None:
        reason = "no labelled reference lies in the zone"
        return {"zone": zone.name, "used": 0, "overall_accuracy": None, "overall_not_estimable": reason}
    return {"zone": zone.name, **_summary(zone.result), "kappa": zone.result.kappa.value, "notes": zone.result.notes}


def _map(findings: MapFindings) -> Record:
    result = findings.result
    test = findings.difference
    return {
        "map": findings.map,
        "describes": findings.describes,
        **_summary(result),
        "kappa": result.kappa.value,
        "difference": test and test.difference.value,
        "difference_interval": test and test.difference.interval,
        "p_value": test and test.p_value,
        "classes": list(_classes(result)),
    }


def _classes(result: Assessment) -> Iterator[Record]:
    unit = result.unit
    for each in result.classes:
        yield {
            "code": each.entry.code,
            "name": each.entry.name,
            "area_ha": None,
            "area_se_ha": None,
            **_parts(each.users, result.level, "users_accuracy", "users"),
            **_parts(each.producers, result.level, "producers_accuracy", "producers"),
            **_parts(each.f1, result.level, "f1", "f1"),
            **_parts(each.area, result.level, f"area_{unit}", "area", f"_{unit}"),
            "area_relative_margin": each.area.relative_margin,
            f"area_hidden_{unit}": each.hidden and each.hidden.area,
            f"mapped_{unit}": each.mapped_area,
        }


def _parts(estimate: Estimate, level: float, key: str, prefix: str, suffix: str = "") -> Record:
    parts = {
        key: estimate.value,
        f"{prefix}_se{suffix}": estimate.se,
        f"{prefix}_interval{suffix}": estimate.interval,
        f"{prefix}_normal_margin{suffix}": estimate.normal_margin(level),
    }
    return parts | {f"{prefix}_not_estimable": estimate.reason} if estimate.reason else parts

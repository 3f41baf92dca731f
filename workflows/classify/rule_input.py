"""The decision rule that the parameters describe."""

from __future__ import annotations

from ...core.classify.options import Overlap, Priors, Rule, RuleOptions
from ...core.errors import CovermapError
from ...core.tables import numbers_by_label
from ..definitions.shared.decision_rules import Covariance, Gaps
from ..running.values import Values


def read_rule(values: Values) -> RuleOptions:
    """The decision rule and its options."""
    priors = values.choice("PRIORS", Priors)
    table = numbers_by_label(values.table("PRIOR_TABLE"))
    if table and priors is not Priors.TABLE:
        raise CovermapError(
            f"There is a {values.label('PRIOR_TABLE')}, so set {values.label('PRIORS')} to use it, or clear the table."
        )
    return RuleOptions(
        rule=values.choice("RULE", Rule),
        priors=priors,
        prior_table=table,
        pooled=values.choice("COVARIANCE", Covariance) is Covariance.POOLED,
        shrink=values.flag("SHRINKAGE"),
        reject_probability=values.optional_number("REJECT_PROBABILITY"),
        max_distance=values.optional_number("MAX_DISTANCE"),
        max_angle=values.optional_number("MAX_ANGLE"),
        box_deviations=values.optional_number("BOX_DEVIATIONS"),
        overlap=values.choice("OVERLAP", Overlap),
        fill_gaps=values.choice("GAPS", Gaps) is Gaps.MAXIMUM_LIKELIHOOD,
    )

"""The choice of decision rule, and its options."""

from __future__ import annotations

from ..core.classify.options import Overlap, Priors, Rule, RuleOptions
from ..core.errors import CovermapError
from ..core.tables import numbers_by_label
from . import parameters as p
from .job import Job


def rule_parameters() -> tuple[p.Parameter, ...]:
    return (
        p.choice(
            "RULE",
            "Decision rule",
            "Maximum likelihood suits most work. Minimum distance needs the fewest pixels. The spectral angle ignores "
            "brightness, which helps on shaded slopes.",
            Rule,
        ),
        *p.advanced(
            p.choice(
                "PRIORS", "Prior probabilities", "How likely each class is beforehand, for maximum likelihood.", Priors
            ),
            p.table(
                "PRIOR_TABLE",
                "Table of priors",
                "A code or name and a weight for every class. The weights are scaled to sum to 1.",
                ["Class", "Prior"],
            ),
            p.choice(
                "COVARIANCE",
                "Covariance",
                "For maximum likelihood and Mahalanobis. The pooled covariance gives straight class boundaries.",
                ["Each class's own", "Pooled over the classes"],
            ),
            p.flag(
                "SHRINKAGE",
                "Shrink unsound covariances",
                "A class with under ten pixels a band, or a singular covariance, borrows from the pooled covariance.",
                True,
            ),
            p.number(
                "REJECT_PROBABILITY",
                "Reject below this chi-square probability",
                "For maximum likelihood and Mahalanobis. At 0.01, a pixel further from its class than 99 % of that "
                "class's members would be stays unclassified.",
                most=0.999999,
            ),
            p.number(
                "MAX_DISTANCE",
                "Greatest distance",
                "Pixels further from their class stay unclassified. In the image's units for minimum distance, and in "
                "standard deviations for Mahalanobis.",
                most=1e30,
            ),
            p.number(
                "MAX_ANGLE",
                "Greatest spectral angle, in degrees",
                "Pixels at a wider angle stay unclassified.",
                most=180,
            ),
            p.number(
                "BOX_DEVIATIONS",
                "Parallelepiped: standard deviations",
                "Boxes reach this many deviations from the mean. Unset, they run from the minimum to the maximum.",
                most=1e6,
            ),
            p.choice(
                "OVERLAP",
                "Parallelepiped: where boxes overlap",
                "What a pixel in several classes' boxes gets.",
                Overlap,
            ),
            p.choice(
                "GAPS",
                "Parallelepiped: outside every box",
                "What a pixel in no box gets.",
                ["Unclassified", "Maximum likelihood"],
            ),
        ),
    )


def read_rule(job: Job) -> RuleOptions:
    priors, table = job.choice("PRIORS", Priors), numbers_by_label(job.table("PRIOR_TABLE"))
    if table and priors is not Priors.TABLE:
        raise CovermapError(f"There is a table of priors, so set {job.label('PRIORS')} to use it, or clear the table.")
    return RuleOptions(
        rule=job.choice("RULE", Rule),
        priors=priors,
        prior_table=table,
        pooled=job.choice("COVARIANCE", (False, True)),
        shrink=job.flag("SHRINKAGE"),
        reject_probability=job.optional_number("REJECT_PROBABILITY"),
        max_distance=job.optional_number("MAX_DISTANCE"),
        max_angle=job.optional_number("MAX_ANGLE"),
        box_deviations=job.optional_number("BOX_DEVIATIONS"),
        overlap=job.choice("OVERLAP", Overlap),
        fill_gaps=job.choice("GAPS", (False, True)),
    )

"""The decision rule and its options."""

from __future__ import annotations

from enum import Enum

from ....core.classify.options import Overlap, Priors, Rule
from .. import parameters as p


class Covariance(Enum):
    """Which covariance matrix describes a class."""

    OWN = "Each class's own"
    POOLED = "Pooled over the classes"


class Gaps(Enum):
    """What the parallelepiped rule gives a pixel that is in no box."""

    UNCLASSIFIED = "Unclassified"
    MAXIMUM_LIKELIHOOD = "Maximum likelihood"


def rule_parameters() -> tuple[p.Parameter, ...]:
    """The parameters that `read_rule` follows."""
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
                Covariance,
            ),
            p.flag(
                "SHRINKAGE",
                "Shrink unreliable covariances",
                "A class with under ten pixels a band, or a singular covariance, borrows from the pooled covariance.",
                True,
            ),
            p.number(
                "REJECT_PROBABILITY",
                "Reject below this chi-square probability",
                "For maximum likelihood and Mahalanobis. At 0.01, a pixel further from its class than 99 % of that "
                "class's members would be stays unclassified.",
                maximum=0.999999,
            ),
            p.number(
                "MAX_DISTANCE",
                "Maximum distance",
                "Pixels further from their class stay unclassified. In the image's units for minimum distance, and in "
                "standard deviations for Mahalanobis.",
                maximum=1e30,
            ),
            p.number(
                "MAX_ANGLE",
                "Maximum spectral angle, in degrees",
                "Pixels at a wider angle stay unclassified.",
                maximum=180,
            ),
            p.number(
                "BOX_DEVIATIONS",
                "Parallelepiped: standard deviations",
                "Boxes reach this many standard deviations from the mean. Unset, they span the minimum to maximum.",
                maximum=1e6,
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
                Gaps,
            ),
        ),
    )

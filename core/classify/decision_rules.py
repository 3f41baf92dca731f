"""From signatures and a choice of rule to a classifier."""

from __future__ import annotations

from ..monitor import Monitor
from ..signatures import Signatures
from .classifier import Classifier
from .distance_rules import Gaussian, MinimumDistance, SpectralAngle
from .options import Priors, Rule, RuleOptions
from .parallelepiped import Parallelepiped


def build_rule(signatures: Signatures, options: RuleOptions, monitor: Monitor) -> Classifier:
    """The classifier for `options.rule`. Warns of any option that is set but has no effect on that rule."""
    rule = options.rule
    for value, name, applies_to in (
        (options.reject_probability, "rejection probability", (Rule.MAXIMUM_LIKELIHOOD, Rule.MAHALANOBIS)),
        (options.max_distance, "maximum distance", (Rule.MAHALANOBIS, Rule.MINIMUM_DISTANCE)),
        (options.max_angle, "maximum angle", (Rule.SPECTRAL_ANGLE,)),
        (options.priors is not Priors.EQUAL, "choice of priors", (Rule.MAXIMUM_LIKELIHOOD, Rule.PARALLELEPIPED)),
    ):
        if value and rule not in applies_to:
            monitor.warn(f"The {name} has no effect on the {rule.value.lower()} rule.")
    if rule is Rule.MINIMUM_DISTANCE:
        return MinimumDistance(signatures, options.max_distance)
    if rule is Rule.SPECTRAL_ANGLE:
        return SpectralAngle(signatures, options.max_angle)
    if rule is Rule.PARALLELEPIPED:
        return Parallelepiped(signatures, options, monitor)
    return Gaussian(signatures, options, monitor)

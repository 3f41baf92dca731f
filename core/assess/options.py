"""The choices of sampling and estimation."""

from __future__ import annotations

from enum import Enum


class Design(Enum):
    """How the points are drawn. The value is also stored in the sample's field `design`."""

    STRATIFIED = "Stratified random"
    SIMPLE = "Simple random"
    SYSTEMATIC = "Systematic"
    UNALIGNED = "Stratified systematic unaligned"


class Allocation(Enum):
    """How a stratified sample's points are shared among the strata."""

    WITH_MINIMUM = "Proportional, with a minimum per class"
    PROPORTIONAL = "Proportional"
    EQUAL = "Equal"
    NEYMAN = "Neyman (optimal for overall accuracy)"
    TABLE = "From the table"


class Estimator(Enum):
    """How the figures were worked out from the reference."""

    STRATIFIED = "stratified"
    OTHER_STRATA = "stratified, with strata that differ from the map's classes"
    SIMPLE = "equal-probability"
    POST_STRATIFIED = "post-stratified"
    PLAIN = "plain proportions"

    @property
    def is_by_class(self) -> bool:
        """Whether each stratum is one class of the map."""
        return self in (Estimator.STRATIFIED, Estimator.POST_STRATIFIED)

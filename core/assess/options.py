"""The choices of sampling."""

from __future__ import annotations

from enum import Enum


class Design(Enum):
    STRATIFIED = "Stratified random"
    SIMPLE = "Simple random"
    SYSTEMATIC = "Systematic"
    UNALIGNED = "Stratified systematic unaligned"


class Allocation(Enum):
    WITH_MINIMUM = "Proportional, with a minimum per class"
    PROPORTIONAL = "Proportional"
    EQUAL = "Equal"
    NEYMAN = "Neyman (optimal for overall accuracy)"
    TABLE = "From the table"

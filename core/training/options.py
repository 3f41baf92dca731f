"""The choices of signature editing."""

from __future__ import annotations

from enum import Enum


class SignatureMatch(Enum):
    """Which classes of several signature files are the same class."""

    NAME = "Those with the same name"
    CODE = "Those with the same code"
    NONE = "None: keep them all apart"

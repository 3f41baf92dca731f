"""The choices of signature editing."""

from __future__ import annotations

from enum import Enum


class SignatureMatch(Enum):
    NAME = "Those with the same name"
    CODE = "Those with the same code"
    NONE = "None: keep them all apart"

"""Spectral signatures: the statistics of each class or subclass, with their legend and bands."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from . import documents, limits
from .bands import Bands
from .errors import CovermapError
from .legend import Legend
from .moments import Moments, by_group, pooled

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Signature:
    """The statistics of the training pixels of one class or subclass."""

    code: int
    subclass: str  # '' for a whole class
    moments: Moments


@dataclass(frozen=True)
class Signatures:
    """A set of signatures in order of code. Every class of the legend has at least one."""

    legend: Legend
    bands: Bands
    members: tuple[Signature, ...]

    def __post_init__(self) -> None:
        limits.require_at_most(
            len(self.members), limits.CLASSES, "subclasses", "Choose a subclass field with fewer values."
        )
        object.__setattr__(self, "members", tuple(sorted(self.members, key=lambda member: member.code)))
        if not self.members or {member.code for member in self.members} != set(self.legend.codes):
            raise CovermapError("Each class needs a signature, and each signature a class.")

    @classmethod
    def from_pixels(cls, legend: Legend, bands: Bands, pixels: np.ndarray, classes: np.ndarray) -> Signatures:
        """A signature for each class, from `pixels`, (bands, n), whose legend indices are `classes`, (n,)."""
        groups = by_group(pixels, classes)
        return cls(legend, bands, tuple(Signature(legend[index].code, "", own) for index, own in groups.items()))

    @property
    def class_indices(self) -> np.ndarray:
        """The legend index of each signature."""
        return np.searchsorted(self.legend.codes, [member.code for member in self.members])

    @property
    def moments(self) -> list[Moments]:
        """The moments of each signature."""
        return [member.moments for member in self.members]

    @property
    def means(self) -> np.ndarray:
        """The mean spectra, as (signatures, bands)."""
        return np.array([moments.mean for moments in self.moments])

    @property
    def counts(self) -> np.ndarray:
        """The number of training pixels of each signature."""
        return np.array([moments.count for moments in self.moments])

    def describe(self, index: int) -> str:
        """How messages name the signature at this index."""
        member = self.members[index]
        entry = self.legend[self.legend.codes.index(member.code)]
        return f"subclass {member.subclass} of {entry}" if member.subclass else str(entry)

    def whole_classes(self) -> Signatures:
        """One signature for each class, made by pooling its subclasses."""
        members = (
            Signature(code, "", pooled(member.moments for member in self.members if member.code == code))
            for code in self.legend.codes
        )
        return replace(self, members=tuple(members))

    def select(self, bands: Sequence[int]) -> Signatures:
        """The signatures restricted to the bands with these indices."""
        members = tuple(replace(member, moments=member.moments.select(bands)) for member in self.members)
        return Signatures(self.legend, self.bands.select(bands), members)

    def save(self, path: str | Path) -> None:
        """Write a signature file, which is JSON."""
        documents.save(path, "signature", FORMAT_VERSION, self.to_json())

    def to_json(self) -> dict[str, Any]:
        """The bands, classes and signatures as JSON values and arrays."""
        members = [
            {"code": member.code, "subclass": member.subclass, "deviation": member.moments.std} | vars(member.moments)
            for member in self.members
        ]
        return {"bands": self.bands.to_json(), "classes": self.legend.to_json(), "signatures": members}

    @classmethod
    def load(cls, path: str | Path) -> Signatures:
        """Read and check a signature file."""
        return documents.load(path, "signature", FORMAT_VERSION, cls.from_json)

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Signatures:
        """Read and check what `to_json` gave."""
        bands = Bands.from_json(stored["bands"])
        members = tuple(_signature_from_json(member, len(bands)) for member in stored["signatures"])
        return cls(Legend.from_json(stored["classes"]), bands, members)


def _signature_from_json(stored: Mapping[str, Any], bands: int) -> Signature:
    mean, minimum, maximum = (documents.numbers(stored, key, bands) for key in ("mean", "minimum", "maximum"))
    covariance = documents.numbers(stored, "covariance", bands, bands)
    deviation = np.sqrt(np.abs(np.diag(covariance)))
    unit = np.where(deviation > 0, deviation, 1)
    scaled = covariance / np.outer(unit, unit)
    if not np.allclose(scaled, scaled.T, atol=1e-6) or np.linalg.eigvalsh(scaled)[0] < -1e-6:
        raise ValueError(f"the covariance of class {stored['code']} is not one that pixels could have")
    if int(stored["count"]) < 1 or (minimum > maximum).any():
        raise ValueError(f"class {stored['code']} has a count below 1, or a minimum above its maximum")
    moments = Moments(int(stored["count"]), mean, covariance, minimum, maximum)
    return Signature(stored["code"], str(stored["subclass"]), moments)

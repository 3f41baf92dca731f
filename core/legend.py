"""The legend: code, name and colour of each class. One value travels through every step."""

from __future__ import annotations

import math
import unicodedata
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from itertools import count
from typing import Any

import numpy as np

from . import limits
from .colours import colours_for, is_colour
from .errors import CovermapError, listed
from .numeric.arrays import index_type

MAX_CODE = 65533
UNCLASSIFIED_NAME = "Unclassified"
UNCLASSIFIED_COLOUR = "#000000"

# Places in any array that has an entry for each legend index, such as a map's pixel counts.
CLASSES = slice(-2)
WITH_DATA = slice(-1)  # the classes and unclassified
UNCLASSIFIED = -2
NODATA = -1


@dataclass(frozen=True)
class CoverClass:
    """One land-cover class: the code that maps store for it, its name and its colour."""

    code: int
    name: str
    colour: str  # '#rrggbb'
    label: str = ""  # the text that stood for it in the training data, if that was not its name

    def to_json(self) -> dict[str, Any]:
        """The class as plain values."""
        return {key: value for key, value in asdict(self).items() if key != "label" or value}

    @cached_property
    def key(self) -> str:
        """The name in the form used for comparing names. See `name_key`."""
        return name_key(self.name)

    @property
    def is_named(self) -> bool:
        """Whether the class has a name. A class without one has its code as its name."""
        return self.name != str(self.code)

    def __str__(self) -> str:
        return f"'{self.name}' (class {self.code})" if self.is_named else f"class {self.code}"


@dataclass(frozen=True)
class Legend:
    """Classes in order of code. A class's position is its *index*: its row in an array of scores.

    Two more indices follow the classes: `unclassified_index`, then `nodata_index`.
    """

    classes: tuple[CoverClass, ...]

    def __post_init__(self) -> None:
        limits.require_at_most(
            len(self), limits.CLASSES, "classes", "Check that the input holds classes, not measurements."
        )
        object.__setattr__(self, "classes", tuple(sorted(self.classes, key=lambda entry: entry.code)))
        for entry in self:
            if not isinstance(entry.code, int) or not 0 <= entry.code <= MAX_CODE:
                raise CovermapError(f"Class code {entry.code} is not a whole number from 0 to {MAX_CODE}.")
            if not isinstance(entry.name, str) or not is_colour(entry.colour):
                raise CovermapError(f"Class {entry.code} needs a name, and a colour such as #1f7a35.")
        if len(set(self.codes)) < len(self):
            raise CovermapError("Two classes have the same code.")

    @classmethod
    def from_names(
        cls, names: Mapping[int, str], colours: Mapping[int, str] | None = None, labels: Mapping[int, str] | None = None
    ) -> Legend:
        """A legend from each code's name. Colours that are not given follow the names."""
        codes = sorted(names)
        chosen = {**dict(zip(codes, colours_for([names[code] for code in codes]))), **(colours or {})}
        return cls(
            tuple(CoverClass(int(code), names[code], chosen[code], (labels or {}).get(code, "")) for code in codes)
        )

    @classmethod
    def from_json(cls, entries: Iterable[Mapping[str, Any]]) -> Legend:
        """The legend that `to_json` stored."""
        return cls(
            tuple(
                CoverClass(entry["code"], entry["name"], entry["colour"], str(entry.get("label", "")))
                for entry in entries
            )
        )

    def to_json(self) -> list[dict[str, Any]]:
        """The code, name and colour of each class, as plain values."""
        return [entry.to_json() for entry in self]

    @property
    def labels(self) -> dict[int, str]:
        """By code, the training data's text for each class that has another name."""
        return {entry.code: entry.label for entry in self if entry.label}

    def __len__(self) -> int:
        return len(self.classes)

    def __iter__(self) -> Iterator[CoverClass]:
        return iter(self.classes)

    def __getitem__(self, index: int) -> CoverClass:
        return self.classes[index]

    @property
    def codes(self) -> list[int]:
        """The class codes, in ascending order."""
        return [entry.code for entry in self]

    @property
    def names(self) -> list[str]:
        """The class names, in order of code."""
        return [entry.name for entry in self]

    @property
    def unclassified_index(self) -> int:
        """The index that stands for unclassified."""
        return len(self)

    @property
    def nodata_index(self) -> int:
        """The index that stands for nodata."""
        return len(self) + 1

    @property
    def index_count(self) -> int:
        """How many indices there are: one for each class, unclassified and nodata."""
        return len(self) + 2

    @property
    def index_type(self) -> type:
        """The smallest type that holds every index."""
        return index_type(len(self))

    def rows(self, unclassified: bool) -> list[CoverClass]:
        """The classes, and on request unclassified after them."""
        return (
            [*self, CoverClass(self.unclassified, UNCLASSIFIED_NAME, UNCLASSIFIED_COLOUR)] if unclassified else [*self]
        )

    def find(self, label: object) -> int | None:
        """The index of the class with this code or else this name; None if there is none."""
        return find_class(self.classes, label)

    def per_class(self, table: Mapping[object, float], title: str, default: float | None = None) -> np.ndarray:
        """A (classes,) array from a table keyed by code or name. See the function `per_class`."""
        return per_class(self.classes, table, title, default)

    @property
    def nodata(self) -> int:
        """The nodata value of a class map with this legend."""
        max_byte_code = 253 if 0 in self.codes else 254  # if 0 is a class, unclassified needs 254
        return 255 if max(self.codes, default=0) <= max_byte_code else 65535

    @property
    def unclassified(self) -> int:
        """The value that a class map stores for unclassified: 0, or nodata minus 1 if 0 is a class."""
        return self.nodata - 1 if 0 in self.codes else 0

    @property
    def values(self) -> np.ndarray:
        """What a class map stores for each index: the codes, then unclassified, then nodata."""
        return np.array([*self.codes, self.unclassified, self.nodata], np.uint8 if self.nodata == 255 else np.uint16)


def find_classes(classes: Sequence[CoverClass], label: object) -> list[int]:
    """The indices of the classes that a label stands for: those with this code, else this name, else this label."""
    code = as_code(label)
    key = name_key(label)
    found = [index for index, entry in enumerate(classes) if entry.code == code]
    found = found or [index for index, entry in enumerate(classes) if entry.key == key]
    return found or [index for index, entry in enumerate(classes) if entry.label and name_key(entry.label) == key]


def find_class(classes: Sequence[CoverClass], label: object) -> int | None:
    """The index of the class with this code or else this name, or None. An ambiguous name is an error."""
    found = find_classes(classes, label)
    if len(found) > 1:
        raise CovermapError(f"Several classes are named '{label}'. Give the code instead of the name.")
    return found[0] if found else None


def per_class(
    classes: Sequence[CoverClass], table: Mapping[object, float], title: str, default: float | None
) -> np.ndarray:
    """A (classes,) array from a table keyed by code or name.

    Classes that the table omits get `default`, or are an error if that is None. `title` names the table in errors.
    """
    numbers: dict[int, float] = {}
    for label, number in table.items():
        index = find_class(classes, label)
        if index is None:
            raise CovermapError(f"The {title} lists '{label}', which is none of the classes: {listed(classes)}.")
        if numbers.setdefault(index, number) != number:
            raise CovermapError(f"The {title} gives two values for {classes[index]}.")
    missing = [entry for index, entry in enumerate(classes) if index not in numbers]
    if missing and default is None:
        raise CovermapError(f"The {title} has no row for {listed(missing)}. Add one for every class.")
    return np.array([numbers.get(index, default) for index in range(len(classes))], np.float64)


def free_codes(taken: Collection[object]) -> Iterator[int]:
    """The codes from 1 upwards that are not in `taken`."""
    return (code for code in count(1) if code not in taken)


def as_number(label: object) -> float | None:
    """The finite number that a label holds, as a number or as text; None for any other label."""
    try:
        number = float(str(label))
    except ValueError:
        return None
    return number if math.isfinite(number) and "_" not in str(label) else None  # Python reads '1_2' as 12


def as_code(label: object) -> int | None:
    """The class code that 3, 3.0 or ' 3 ' stands for; None for any other label."""
    number = as_number(label)
    return int(number) if number is not None and number.is_integer() and 0 <= number <= MAX_CODE else None


def name_key(name: object) -> str:
    """A name normalised for comparison, ignoring case, spacing and how accents are encoded."""
    return unicodedata.normalize("NFC", " ".join(str(name).split()).casefold())


def is_blank(label: object) -> bool:
    """Whether a label is missing: None, NaN, or only white space."""
    return label is None or name_key(label) == "" or (isinstance(label, float) and math.isnan(label))

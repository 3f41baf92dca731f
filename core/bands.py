"""The bands that a model was made from, and how to find them in another image."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from .errors import CovermapError, listed
from .legend import name_key
from .monitor import Monitor


@dataclass(frozen=True)
class Bands:
    """A selection of an image's bands, with their numbers and names."""

    numbers: tuple[int, ...]  # in the image, from 1
    names: tuple[str, ...]  # '' where the image gives none
    total: int  # how many the image had to choose from

    @classmethod
    def unnamed(cls, count: int) -> Bands:
        """All the bands of an image that has `count` of them and no band names."""
        return cls(tuple(range(1, count + 1)), ("",) * count, count)

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Bands:
        """The bands that `to_json` stored."""
        numbers, names = zip(*((int(band["number"]), str(band["name"])) for band in stored["used"]))
        return cls(numbers, names, int(stored["in_image"]))

    def to_json(self) -> dict[str, Any]:
        """The bands' numbers and names and the image's band count, as plain values."""
        used = [{"number": number, "name": name} for number, name in zip(self.numbers, self.names)]
        return {"in_image": self.total, "used": used}

    def __len__(self) -> int:
        return len(self.numbers)

    @property
    def titles(self) -> list[str]:
        """Each band's name, or 'band 3' for one without a name."""
        return [name or f"band {number}" for number, name in zip(self.numbers, self.names)]

    def describe(self, index: int) -> str:
        """The band at this index (from 0) as messages name it, such as 'band 4 (red)'."""
        name = self.names[index]
        return f"band {self.numbers[index]}" + (f" ({name})" if name else "")

    def select(self, indices: Sequence[int]) -> Bands:
        """The bands at these indices (from 0), in that order."""
        return Bands(tuple(self.numbers[i] for i in indices), tuple(self.names[i] for i in indices), self.total)

    def locate(self, others: Bands) -> list[int] | None:
        """The index in `others` of each of these bands: by name, else by number or position.

        None if they do not match.
        """
        mine = [name_key(name) for name in self.names]
        theirs = [name_key(name) for name in others.names]
        if all(name and mine.count(name) == theirs.count(name) == 1 for name in mine):
            return [theirs.index(name) for name in mine]
        if self.total == others.total and set(self.numbers) <= set(others.numbers):
            found = [others.numbers.index(number) for number in self.numbers]
        elif len(self) == len(others):
            found = list(range(len(self)))
        else:
            return None
        # Names often differ between scenes, but the same name at another position means that the bands differ.
        moved = any(
            name != theirs[index] and ((name and name in theirs) or (theirs[index] and theirs[index] in mine))
            for name, index in zip(mine, found)
        )
        return None if moved else found


def match_bands(trained: Bands, image: Bands, monitor: Monitor) -> list[int]:
    """The image's band numbers that stand for the bands a model was trained on, in the model's order."""
    found = trained.locate(image)
    if found is None:
        raise CovermapError(
            f"The bands do not match: the training used {len(trained)} ({listed(trained.titles)}) and the image has "
            f"{len(image)} ({listed(image.titles)}). Choose the image's matching bands under 'Bands', or train on "
            "this image."
        )
    chosen = image.select(found)
    renamed = [
        f"{new} for {old}"
        for old, new in zip(trained.names, chosen.names)
        if old and new and name_key(old) != name_key(new)
    ]
    if renamed:
        monitor.warn(
            f"The bands are named differently from the training's, and matched by position: {listed(renamed)}."
        )
    elif chosen.numbers != image.numbers:
        monitor.info(f"Using bands {listed(chosen.numbers, 20)} of the image, which match those of the training.")
    return list(chosen.numbers)

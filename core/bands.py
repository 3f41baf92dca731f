"""The bands that a model was made from, and how to find them in another image."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from .band_identity import Identity, identify
from .band_matching import described, differ, made_differently, pair_bands
from .errors import CovermapError, listed
from .legend import name_key
from .monitor import Monitor


@dataclass(frozen=True)
class Bands:
    """A selection of an image's bands, with their numbers, their names and what they are."""

    numbers: tuple[int, ...]  # in the image, from 1
    names: tuple[str, ...]  # '' where the image gives none
    total: int  # how many the image had to choose from
    identities: tuple[Identity, ...] = field(default=(), compare=False)  # completed from the names
    is_chosen: bool = field(default=False, compare=False)  # whether the user picked these bands
    # Other selections that a model may have been trained on, such as one with the bands that are left out by default.
    alternatives: tuple[Bands, ...] = field(default=(), compare=False, repr=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "identities", identify(self.names, self.identities))

    @classmethod
    def unnamed(cls, count: int) -> Bands:
        """All the bands of an image that has `count` of them and no band names."""
        return cls(tuple(range(1, count + 1)), ("",) * count, count)

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Bands:
        """The bands that `to_json` stored."""
        numbers, names = zip(*((int(band["number"]), str(band["name"])) for band in stored["used"]))
        return cls(numbers, names, int(stored["in_image"]), tuple(map(Identity.from_metadata, stored["used"])))

    def to_json(self) -> dict[str, Any]:
        """The bands' numbers, names and identities and the image's band count, as plain values."""
        used = [
            {"number": number, "name": name, **{key.lower(): text for key, text in identity.to_metadata().items()}}
            for number, name, identity in zip(self.numbers, self.names, self.identities)
        ]
        return {"in_image": self.total, "used": used}

    def __len__(self) -> int:
        return len(self.numbers)

    @property
    def titles(self) -> list[str]:
        """Each band's name, or 'band 3' for one without a name."""
        return [name or f"band {number}" for number, name in zip(self.numbers, self.names)]

    @property
    def dates(self) -> list[str]:
        """The different dates of the bands, in order of time."""
        return sorted({identity.date for identity in self.identities} - {""})

    @property
    def metadata(self) -> list[dict[str, str]]:
        """Each band's identity as GDAL band metadata, for an output that copies the bands."""
        return [identity.to_metadata() for identity in self.identities]

    def describe(self, index: int) -> str:
        """The band at this index (from 0) as messages name it, such as 'band 4 (red)'."""
        name = self.names[index]
        return f"band {self.numbers[index]}" + (f" ({name})" if name else "")

    def select(self, indices: Sequence[int]) -> Bands:
        """The bands at these indices (from 0), in that order."""
        numbers = tuple(self.numbers[index] for index in indices)
        names = tuple(self.names[index] for index in indices)
        return Bands(numbers, names, self.total, tuple(self.identities[index] for index in indices))

    def locate(self, others: Bands) -> list[int] | None:
        """The index in `others` of each of these bands; None if they do not match.

        Bands are paired by what they are. Those that do not say keep their place, if nothing is against it.
        """
        found = self._recognised(others)
        if None not in found and not self._made_differently(others, found):
            return [index for index in found if index is not None]
        by_place = self._by_place(others)
        if by_place is None or None not in found:
            return None
        places = [place if index is None else index for index, place in zip(found, by_place)]
        if len(set(places)) < len(places) or self._contradicted(others, places, found):
            # The user's own choice settles what only the names speak against, as between two sensors' B2.
            pairs = [(self.identities[mine], others.identities[theirs]) for mine, theirs in enumerate(by_place)]
            if not others.is_chosen or any(a.role and b.role and differ(a, b) for a, b in pairs):
                return None
            places = by_place
        return None if self._made_differently(others, places) else places

    def _recognised(self, others: Bands) -> list[int | None]:
        """The index in `others` of each band that is known to be there."""
        mine = [name_key(name) for name in self.names]
        theirs = [name_key(name) for name in others.names]
        if all(name and mine.count(name) == theirs.count(name) == 1 for name in mine):
            found = [theirs.index(name) for name in mine]
            pairs = [(identity, others.identities[index]) for identity, index in zip(self.identities, found)]
            # Names such as 'stack_1' may be the same while the bands, or the order of their dates, are not.
            dates = [b.date for _, b in sorted(pairs, key=lambda pair: (pair[0].date, pair[1].date)) if b.date]
            if not any(differ(*pair) for pair in pairs) and dates == sorted(dates):
                return list(found)
        return pair_bands(described(self.names, self.identities), described(others.names, others.identities))

    def _by_place(self, others: Bands) -> list[int] | None:
        if self.total == others.total and set(self.numbers) <= set(others.numbers):
            return [others.numbers.index(number) for number in self.numbers]
        if self.total == others.total and not others.is_chosen:
            return None  # the same kind of image, of which other bands are in use
        return list(range(len(self))) if len(self) == len(others) else None

    def _contradicted(self, others: Bands, places: list[int], found: list[int | None]) -> bool:
        """Whether a band that is matched only by its place is known to be something else."""
        mine = [name_key(name) for name in self.names]
        theirs = [name_key(name) for name in others.names]
        for index, place in enumerate(places):
            if found[index] is not None:
                continue
            # Names often differ between scenes, but the same name at another position means that the bands differ.
            is_elsewhere = (mine[index] and mine[index] in theirs) or (theirs[place] and theirs[place] in mine)
            if differ(self.identities[index], others.identities[place]):
                return True
            if mine[index] != theirs[place] and is_elsewhere:
                return True
        return False

    def _made_differently(self, others: Bands, places: Sequence[int | None]) -> list[tuple[Identity, Identity]]:
        """The pairs of derived bands whose values do not compare."""
        pairs = ((mine, others.identities[place]) for mine, place in zip(self.identities, places) if place is not None)
        return [pair for pair in pairs if made_differently(*pair)]


def match_bands(trained: Bands, image: Bands, monitor: Monitor) -> list[int]:
    """The image's band numbers that stand for the bands a model was trained on, in the model's order."""
    for offered in (image, *image.alternatives):
        found = trained.locate(offered)
        if found is not None:
            break
    else:
        raise _mismatch(trained, image)
    chosen = offered.select(found)
    guessed = [
        f"{new} for {old}"
        for old, new, place, recognised in zip(trained.names, chosen.names, found, trained._recognised(offered))
        if old and new and name_key(old) != name_key(new) and place != recognised
    ]
    if guessed:
        monitor.warn(
            f"The bands are named differently from the training's, and matched by position: {listed(guessed)}."
        )
    elif chosen.numbers != image.numbers:
        monitor.info(f"Using bands {listed(chosen.numbers, 20)} of the image, which match those of the training.")
    return list(chosen.numbers)


def _mismatch(trained: Bands, image: Bands) -> CovermapError:
    """Why the bands do not match, and what to do."""
    recognised = trained._recognised(image)
    unlike = trained._made_differently(image, recognised) or trained._made_differently(
        image, trained._by_place(image) or []
    )
    if unlike:
        was, now = map(_how_made, unlike[0])
        return CovermapError(
            f"The bands were made differently: the training used {was}, and the image has {now}. Make them again with "
            "the same settings, and the training's components or texture under 'Make as in' (LIKE). Or train on this "
            "image."
        )
    missing = [title for title, index in zip(trained.titles, recognised) if index is None]
    cause = f" It has no one band that is {listed(missing)}." if len(missing) < len(trained) else ""
    if len(trained.dates) != len(image.dates) and trained.dates and image.dates:
        cause = f" The training has {len(trained.dates)} date(s) and the image {len(image.dates)}."
    return CovermapError(
        f"The bands do not match: the training used {len(trained)} ({listed(trained.titles)}) and the image has "
        f"{len(image)} ({listed(image.titles)}).{cause} Choose the image's matching bands under 'Bands', or train on "
        "this image."
    )


def _how_made(identity: Identity) -> str:
    span = " from {:.6g} to {:.6g}".format(*identity.grey_range) if identity.grey_range else ""
    return f"'{identity.recipe}{span}'"

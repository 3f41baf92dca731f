"""The names by which conditions refer to bands, other rasters and the existing class map."""

from __future__ import annotations

import difflib
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from ..band_identity import SPECTRAL_ROLES
from ..bands import Bands
from ..errors import CovermapError, listed
from ..legend import name_key

EXISTING = "existing"


@dataclass(frozen=True)
class Source:
    """One band of one input raster."""

    raster: int  # 0 is the image, the other rasters count from 1, and -1 is the existing class map
    band: int  # its number in the raster


EXISTING_MAP = Source(-1, 1)


def word_key(word: str) -> str:
    """The form in which names are compared, ignoring case, spacing and Unicode variants."""
    return name_key(_as_python_reads(word))


def _as_python_reads(word: str) -> str:
    return unicodedata.normalize("NFKC", word).strip()


class SymbolTable:
    """Finds the band that a name stands for. An exact spelling is preferred; otherwise case does not matter.

    In a stack whose third band is named B4, B4 is that band and b4 is refused, since it may be meant as the fourth.
    A band also goes by what it is, such as red, B8A or in a stack of dates red_2, where the word means nothing else.
    """

    def __init__(self, image: Bands, rasters: Sequence[tuple[str, Bands]] = (), has_existing: bool = False) -> None:
        self._exact: dict[str, set[Source]] = defaultdict(set)
        self._loose: dict[str, set[Source]] = defaultdict(set)
        self._identified: dict[str, set[Source]] = defaultdict(set)
        self._titles: dict[Source, str] = {}
        self._spellings: dict[Source, list[str]] = defaultdict(list)
        self._add_bands(0, "", image, "the image")
        for raster, (name, bands) in enumerate(rasters, 1):
            for word, is_name in ((name, True), (f"r{raster}", False)):
                if len(bands) == 1:
                    self._add(word, Source(raster, bands.numbers[0]), is_name)
                self._add_bands(raster, word, bands, f"'{name}'")
        if has_existing:
            self._add(EXISTING, EXISTING_MAP, False)
            self._titles[EXISTING_MAP] = "the existing class map"

    def _add_bands(self, raster: int, prefix: str, bands: Bands, title: str) -> None:
        start = f"{prefix}." if raster else ""
        for index, (number, name) in enumerate(zip(bands.numbers, bands.names)):
            source = Source(raster, number)
            self._titles[source] = f"{bands.describe(index)} of {title}"
            if name:
                self._add(start + name, source, True)
            for word in (f"{start}b{number}", f"{start}band{number}", f"{prefix}@{number}"):
                self._add(word, source, False)
        dates = bands.dates
        for number, name, identity in zip(bands.numbers, bands.names, bands.identities):
            source = Source(raster, number)
            words = [identity.band, identity.sensor_band, identity.role if identity.role in SPECTRAL_ROLES else ""]
            for word in filter(None, words):
                self._identified[word_key(start + word)].add(source)
                if identity.date:
                    for date in (dates.index(identity.date) + 1, identity.date.replace("-", "_")):
                        self._identified[word_key(f"{start}{word}_{date}")].add(source)
                        self._spellings[source].append(f"{start}{word}_{date}")
            if identity.sensor_band and identity.role and name.startswith(identity.role):
                # An imported scene's B4 is the agency's band 4, which is seldom the fourth in the file.
                self._exact[start + identity.sensor_band].add(source)

    def _add(self, word: str, source: Source, is_name: bool) -> None:
        self._loose[word_key(word)].add(source)
        self._spellings[source].append(word)
        if is_name:
            self._exact[_as_python_reads(word)].add(source)

    def _meanings(self, word: str) -> set[Source]:
        key = word_key(word)
        return self._exact.get(_as_python_reads(word)) or self._loose.get(key) or self._identified.get(key, set())

    def __contains__(self, word: str) -> bool:
        return bool(self._meanings(word))

    def describe(self, source: Source) -> str:
        """The band and its raster, in words for a message."""
        return self._titles[source]

    def find(self, word: str, defined: Sequence[str] = ()) -> Source:
        """The band that `word` stands for. If there is none, the error also suggests the user's `defined` names."""
        found = sorted(self._meanings(word), key=lambda source: (source.raster, source.band))
        if len(found) == 1:
            return found[0]
        if found:
            ways = (f"{self._plain_word(source)} for {self.describe(source)}" for source in found)
            raise CovermapError(f"'{word}' could mean more than one thing. Write {listed(ways)}.")
        if word_key(word) == EXISTING:
            raise CovermapError(f"'{word}' needs an existing class map. Choose one.")
        near = difflib.get_close_matches(word_key(word), [*defined, *self._loose], 1, 0.75)
        usual = [*defined, *map(self._plain_word, self._titles)]
        raise CovermapError(
            f"'{word}' is not a band, a raster or a defined name. "
            + (f"Did you mean {_quoted(near[0])}? " if near else "")
            + f"There are: {listed(usual, 30)}. Bands also go by number: b1, b2 and so on."
        )

    def _plain_word(self, source: Source) -> str:
        return _quoted(next((word for word in self._spellings[source] if self._meanings(word) == {source}), "?"))


def _quoted(word: str) -> str:
    return word if all(part.isidentifier() for part in word.split(".")) else f'"{word}"'

"""What to fix in the training data, in plain words, the most harmful first."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from ..core.covariance import PIXELS_PER_BAND
from ..core.errors import listed
from ..core.legend import CoverClass
from ..core.training.area_scores import Verdict
from ..core.training.class_checks import MIN_AREAS, ClassCheck
from ..core.training.evaluation import Evaluation
from ..core.training.separability import GOOD, POOR

_MAX_LINES = 3  # findings of one kind that get a line each; the rest share one
_MAX_NAMES = 5  # things named in one line
_CONFUSED = 0.2  # the share of a class that another must take for a finding
_SERIOUSLY_CONFUSED = 0.5


@dataclass(frozen=True)
class Finding:
    """One problem with the training data, and what to do about it."""

    kind: str
    text: str
    classes: tuple[int, ...] = ()  # codes
    features: tuple[int, ...] = ()  # ids, or the numbers of patches
    serious: bool = False  # likely to spoil the map, rather than short of good practice


def list_findings(evaluation: Evaluation) -> list[Finding]:
    """Every finding of an evaluation, the serious ones first."""
    serious = (_misnamed, _mislabelled, _missing_classes, _overlaps, _few_pixels, _redundant_bands)
    lesser = (_confusions, _doubtful_areas, _empty_features, _near_pairs, _few_areas, _modes, _edges, _poor_spread)
    found = [replace(finding, serious=True) for find in serious for finding in find(evaluation)]
    found += [finding for find in lesser for finding in find(evaluation)]
    return sorted(found, key=lambda finding: not finding.serious)


def name_of(entry: CoverClass) -> str:
    """The class's name, or 'class 3' if it has none."""
    return entry.name if entry.is_named else str(entry)


def _name(evaluation: Evaluation, index: int) -> str:
    legend = evaluation.survey.signatures.legend
    return str(legend[index]) if legend.names.count(legend[index].name) > 1 else name_of(legend[index])


def _codes(evaluation: Evaluation, indices: ArrayLike) -> tuple[int, ...]:
    return tuple(evaluation.survey.signatures.legend[index].code for index in np.unique(indices))


def _about_areas(evaluation: Evaluation, kind: str, areas: Sequence[int], text: str) -> Finding:
    survey = evaluation.survey
    codes = _codes(evaluation, survey.areas.classes[areas])
    return Finding(kind, text[0].upper() + text[1:], codes, tuple(dict.fromkeys(map(survey.number, areas))))


def _list_areas(evaluation: Evaluation, areas: Sequence[int]) -> str:
    survey = evaluation.survey
    scores = evaluation.scores

    def describe(area: int) -> str:
        nearer = f", nearer {_name(evaluation, scores.other[area])}" if scores.other_fit[area] > 0.5 else ""
        return f"{survey.describe(area)} ({_name(evaluation, survey.areas.classes[area])}{nearer})"

    return listed([*map(describe, areas[:_MAX_LINES]), *areas[_MAX_LINES:]], _MAX_LINES)


def _about_classes(evaluation: Evaluation, test: str, text: str, detail: str = "") -> Iterator[Finding]:
    """One finding for all the classes that fail a test. `detail` is formatted with each one's check."""
    failing = _failing(evaluation, test)
    if failing:
        names = (_name(evaluation, index) + detail.format(check) for index, check in failing.items())
        codes = evaluation.survey.signatures.legend.codes
        yield Finding(test, text.format(listed(names, _MAX_NAMES)), tuple(codes[index] for index in failing))


def _failing(evaluation: Evaluation, test: str) -> dict[int, ClassCheck]:
    failing = [(index, check) for index, check in enumerate(evaluation.checks) if test in check.failed]
    return dict(sorted(failing, key=lambda entry: entry[1].pixels) if test == "pixels" else failing)


def _misnamed(evaluation: Evaluation) -> Iterator[Finding]:
    survey = evaluation.survey
    cases = [
        f"feature {survey.ids[position]} is named {name} but has the code of {name_of(entry)} ({entry.code})"
        for position, (name, entry) in survey.misnamed.items()
    ]
    if cases:
        yield Finding(
            "misnamed",
            f"Code and name disagree: {listed(cases, _MAX_NAMES)}. The code is used, so correct whichever is wrong.",
            tuple(sorted({entry.code for _, entry in survey.misnamed.values()})),
            tuple(survey.ids[position] for position in survey.misnamed),
        )


def _mislabelled(evaluation: Evaluation) -> Iterator[Finding]:
    survey = evaluation.survey
    scores = evaluation.scores
    areas = evaluation.suspects(Verdict.MISLABELLED)
    for area in areas[:_MAX_LINES]:
        own = _name(evaluation, survey.areas.classes[area])
        other = _name(evaluation, scores.other[area])
        size = survey.areas.sizes[area]
        evidence = f" in {100 * scores.other_fit[area]:.0f} % of its {size:,} pixels" if size > 1 else ""
        text = f"{survey.describe(area)} is labelled {own} but looks like {other}{evidence}: check its label."
        yield _about_areas(evaluation, "mislabelled", [area], text)
    if rest := areas[_MAX_LINES:]:
        text = f"Also more like another class than their own: {_list_areas(evaluation, rest)}."
        yield _about_areas(evaluation, "mislabelled", rest, text)


def _missing_classes(evaluation: Evaluation) -> Iterator[Finding]:
    if empty := evaluation.survey.empty:
        text = (
            f"No pixels for {listed(map(name_of, empty), _MAX_NAMES)}, so a classification would be refused. Draw "
            "training areas on valid pixels, at least a pixel wide and clear of other classes', or leave the class out."
        )
        yield Finding("empty", text, tuple(entry.code for entry in empty))
    if len(evaluation.checks) == 1:
        yield Finding("one class", f"Only {_name(evaluation, 0)} has pixels. Add a class for each other cover.")


def _overlaps(evaluation: Evaluation) -> Iterator[Finding]:
    distances = evaluation.separability.jeffries_matusita
    pairs = [pair for pair in evaluation.closest_pairs() if distances[pair] < POOR]
    titles = [f"{_name(evaluation, a)} and {_name(evaluation, b)}" for a, b in pairs]
    for (a, b), title in zip(pairs[:_MAX_LINES], titles):
        text = f"{title} overlap, JM {distances[a, b]:.2f} of 2: add a band that tells them apart, or merge them."
        yield Finding("overlap", text, _codes(evaluation, [a, b]))
    if rest := pairs[_MAX_LINES:]:
        text = f"Other pairs that overlap, with JM under {POOR}: {listed(titles[_MAX_LINES:], _MAX_NAMES)}."
        yield Finding("overlap", text, _codes(evaluation, rest))


def _few_pixels(evaluation: Evaluation) -> Iterator[Finding]:
    wanted = evaluation.checks[0].pixels_wanted
    remedy = "add training areas, or choose fewer under 'Bands'" if wanted > 300 else "add training areas"
    text = f"Too few pixels: {{}}. A class needs {wanted:,} here (at least 100, and ten per band): {remedy}."
    return _about_classes(evaluation, "pixels", text, " has {0.pixels:,}")


def _redundant_bands(evaluation: Evaluation) -> Iterator[Finding]:
    if evaluation.redundant:
        bands = evaluation.survey.signatures.bands
        cases = listed((f"{bands.describe(band)} {why}" for band, why in evaluation.redundant.items()), _MAX_NAMES)
        pronoun = "it" if len(evaluation.redundant) == 1 else "them"
        yield Finding("band", f"Over the training pixels, {cases}: leave {pronoun} out under 'Bands'.")


def _confusions(evaluation: Evaluation) -> Iterator[Finding]:
    """Pairs that look separable but are confused in cross-validation, as with many bands or few areas."""
    best = evaluation.validation.best
    if best is None:
        return
    shares = np.nan_to_num(best.shares[: len(evaluation.checks)]) * (evaluation.separability.jeffries_matusita >= POOR)
    scores = evaluation.scores
    for area in evaluation.suspects(Verdict.MISLABELLED):  # which explains that confusion already
        shares[scores.other[area], evaluation.survey.areas.classes[area]] = 0
    pairs = sorted(zip(*np.nonzero(shares >= _CONFUSED)), key=lambda pair: -shares[pair])
    if pairs:
        cases = (f"{100 * shares[a, b]:.0f} % of {_name(evaluation, b)} as {_name(evaluation, a)}" for a, b in pairs)
        remedy = "Add more, or merge the classes."
        text = f"Held-out training areas are often misclassified: {listed(cases, _MAX_NAMES)}. {remedy}"
        serious = bool(shares.max() >= _SERIOUSLY_CONFUSED)
        yield Finding("confusion", text, _codes(evaluation, pairs), serious=serious)


def _doubtful_areas(evaluation: Evaluation) -> Iterator[Finding]:
    for verdict, text in (
        (Verdict.UNUSUAL, "Unlike the rest of the class: {}. If the label is right, add more such training areas."),
        (Verdict.MIXED, "More than one cover seems to be in {}. Redraw each around a single cover."),
    ):
        if areas := evaluation.suspects(verdict):
            yield _about_areas(evaluation, verdict.name.lower(), areas, text.format(_list_areas(evaluation, areas)))


def _empty_features(evaluation: Evaluation) -> Iterator[Finding]:
    survey = evaluation.survey
    empty = [survey.ids[position] for position in np.setdiff1d(np.arange(len(survey.ids)), survey.areas.features)]
    if empty:
        noun = "feature" if len(empty) == 1 else "features"
        text = (
            f"No pixels come from {noun} {listed(empty)}. Look for an empty label, a place off "
            "the image or on nodata, a shape thinner than a pixel, or another feature in the same place."
        )
        yield Finding("no pixels", text, features=tuple(empty))


def _near_pairs(evaluation: Evaluation) -> Iterator[Finding]:
    distances = evaluation.separability.jeffries_matusita
    if pairs := [pair for pair in evaluation.closest_pairs() if POOR <= distances[pair] < GOOD]:
        cases = (f"{_name(evaluation, a)} and {_name(evaluation, b)} (JM {distances[a, b]:.2f})" for a, b in pairs)
        text = f"Only fairly well separated: {listed(cases, _MAX_LINES)}. Expect some confusion."
        yield Finding("near", text, _codes(evaluation, pairs))


def _few_areas(evaluation: Evaluation) -> Iterator[Finding]:
    text = f"Too few training areas: {{}}. Draw {MIN_AREAS} to 10 per class, to cover its variation."
    return _about_classes(evaluation, "fields", text, " has {0.areas}")


def _modes(evaluation: Evaluation) -> Iterator[Finding]:
    max_modes = max(check.modes for check in evaluation.checks)
    min_pixels = 2 * PIXELS_PER_BAND * len(evaluation.shared.bands)
    text = (
        "More than one peak in a band: {}. Split into subclasses when classifying, with a 'Subclass field' or by "
        f"setting 'Maximum subclasses to find in a class' to {max_modes}"
    )
    small = any(check.pixels < min_pixels for check in _failing(evaluation, "modes").values())
    text += f", which takes {min_pixels:,} pixels per class or more." if small else "."
    return _about_classes(evaluation, "modes", text, " has {0.modes}")


def _edges(evaluation: Evaluation) -> Iterator[Finding]:
    text = "Edge pixels differ from inner ones in {}. Draw further inside, or set 'Edge pixels to trim' to 1."
    return _about_classes(evaluation, "edges", text)


def _poor_spread(evaluation: Evaluation) -> Iterator[Finding]:
    text = "Drawn in only a small part of the image: {}. Add training areas elsewhere, if the cover occurs there."
    return _about_classes(evaluation, "spread", text)

"""What to fix in the training data, in plain words, the most harmful first."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..core.covariance import PIXELS_PER_BAND
from ..core.errors import listed
from ..core.legend import CoverClass
from ..core.training.area_scores import Verdict
from ..core.training.class_checks import MIN_AREAS, ClassCheck
from ..core.training.evaluation import Evaluation
from ..core.training.separability import GOOD, POOR

_SINGLY = 3  # findings of one kind that get a line each; the rest share one
_NAMED = 5  # things named in one line
_CONFUSED, _LOST = 0.2, 0.5  # the share of a class that another must take to be worth a line, and to be serious


@dataclass(frozen=True)
class Finding:
    kind: str
    text: str
    classes: tuple[int, ...] = ()  # codes
    features: tuple[int, ...] = ()  # ids, or the numbers of patches
    serious: bool = False  # likely to spoil the map, rather than short of good practice


def list_findings(evaluation: Evaluation) -> list[Finding]:
    serious = (_misnamed, _mislabelled, _missing_classes, _overlaps, _few_pixels, _redundant_bands)
    lesser = (_confusions, _doubtful_fields, _idle_features, _near_pairs, _few_fields, _modes, _edges, _bunched)
    found = [replace(finding, serious=True) for find in serious for finding in find(evaluation)]
    found += [finding for find in lesser for finding in find(evaluation)]
    return sorted(found, key=lambda finding: not finding.serious)


def name_of(entry: CoverClass) -> str:
    return entry.name if entry.is_named else str(entry)


def _name(evaluation: Evaluation, index: int) -> str:
    legend = evaluation.survey.signatures.legend
    return str(legend[index]) if legend.names.count(legend[index].name) > 1 else name_of(legend[index])


def _about_fields(evaluation: Evaluation, kind: str, fields: Sequence[int], text: str) -> Finding:
    survey = evaluation.survey
    codes = (survey.signatures.legend[index].code for index in np.unique(survey.fields.classes[fields]))
    return Finding(kind, text[0].upper() + text[1:], tuple(codes), tuple(dict.fromkeys(map(survey.number, fields))))


def _fields(evaluation: Evaluation, fields: Sequence[int]) -> str:
    survey, scores = evaluation.survey, evaluation.scores

    def describe(field: int) -> str:
        nearer = f", nearer {_name(evaluation, scores.other[field])}" if scores.other_fit[field] > 0.5 else ""
        return f"{survey.describe(field)} ({_name(evaluation, survey.fields.classes[field])}{nearer})"

    return listed([*map(describe, fields[:_SINGLY]), *fields[_SINGLY:]], _SINGLY)


def _about_classes(evaluation: Evaluation, test: str, text: str, detail: str = "") -> Iterator[Finding]:
    """One finding for all the classes that fail a test. `detail` is formatted with each one's check."""
    failing = _failing(evaluation, test)
    if failing:
        names = (_name(evaluation, index) + detail.format(check) for index, check in failing.items())
        codes = evaluation.survey.signatures.legend.codes
        yield Finding(test, text.format(listed(names, _NAMED)), tuple(codes[index] for index in failing))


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
            f"Code and name disagree: {listed(cases, _NAMED)}. The code is what counts, so correct whichever is wrong.",
            tuple(sorted({entry.code for _, entry in survey.misnamed.values()})),
            tuple(survey.ids[position] for position in survey.misnamed),
        )


def _mislabelled(evaluation: Evaluation) -> Iterator[Finding]:
    survey, scores, fields = evaluation.survey, evaluation.scores, evaluation.suspects(Verdict.MISLABELLED)
    for field in fields[:_SINGLY]:
        own, other = _name(evaluation, survey.fields.classes[field]), _name(evaluation, scores.other[field])
        size = survey.fields.sizes[field]
        evidence = f" in {100 * scores.other_fit[field]:.0f} % of its {size:,} pixels" if size > 1 else ""
        text = f"{survey.describe(field)} is labelled {own} but looks like {other}{evidence}: check its label."
        yield _about_fields(evaluation, "mislabelled", [field], text)
    if rest := fields[_SINGLY:]:
        text = f"Also more like another class than their own: {_fields(evaluation, rest)}."
        yield _about_fields(evaluation, "mislabelled", rest, text)


def _missing_classes(evaluation: Evaluation) -> Iterator[Finding]:
    if empty := evaluation.survey.empty:
        text = (
            f"No pixels for {listed(map(name_of, empty), _NAMED)}, so a classification would be refused. Draw fields "
            "on valid pixels, at least a pixel wide and clear of other classes', or leave the class out."
        )
        yield Finding("empty", text, tuple(entry.code for entry in empty))
    if len(evaluation.checks) == 1:
        yield Finding("one class", f"Only {_name(evaluation, 0)} has pixels. Add a class for each other cover.")


def _overlaps(evaluation: Evaluation) -> Iterator[Finding]:
    distances, codes = evaluation.separability.jeffries_matusita, evaluation.survey.signatures.legend.codes
    pairs = [pair for pair in evaluation.closest_pairs() if distances[pair] < POOR]
    titles = [f"{_name(evaluation, a)} and {_name(evaluation, b)}" for a, b in pairs]
    for (a, b), title in zip(pairs[:_SINGLY], titles):
        text = f"{title} overlap, JM {distances[a, b]:.2f} of 2: add a band that tells them apart, or merge them."
        yield Finding("overlap", text, (codes[a], codes[b]))
    if rest := pairs[_SINGLY:]:
        text = f"Other pairs that overlap, with JM under {POOR}: {listed(titles[_SINGLY:], _NAMED)}."
        yield Finding("overlap", text, tuple(codes[index] for index in np.unique(rest)))


def _few_pixels(evaluation: Evaluation) -> Iterator[Finding]:
    wanted = evaluation.checks[0].pixels_wanted
    remedy = "add fields, or use fewer bands or principal components" if wanted > 300 else "add fields"
    text = f"Too few pixels: {{}}. A class needs {wanted:,} here (at least 100, and ten a band): {remedy}."
    return _about_classes(evaluation, "pixels", text, " has {0.pixels:,}")


def _redundant_bands(evaluation: Evaluation) -> Iterator[Finding]:
    if evaluation.redundant:
        bands = evaluation.survey.signatures.bands
        cases = listed((f"{bands.describe(band)} {why}" for band, why in evaluation.redundant.items()), _NAMED)
        pronoun = "it" if len(evaluation.redundant) == 1 else "them"
        yield Finding("band", f"Over the training pixels, {cases}: leave {pronoun} out under 'Bands'.")


def _confusions(evaluation: Evaluation) -> Iterator[Finding]:
    """Pairs that the distances pass and held-out fields do not, as happens with many bands or few fields."""
    best, codes = evaluation.validation.best, evaluation.survey.signatures.legend.codes
    if best is None:
        return
    shares = np.nan_to_num(best.shares[:-1]) * (evaluation.separability.jeffries_matusita >= POOR)
    scores = evaluation.scores
    for field in evaluation.suspects(Verdict.MISLABELLED):  # which explains that confusion already
        shares[scores.other[field], evaluation.survey.fields.classes[field]] = 0
    pairs = sorted(zip(*np.nonzero(shares >= _CONFUSED)), key=lambda pair: -shares[pair])
    if pairs:
        cases = (f"{100 * shares[a, b]:.0f} % of {_name(evaluation, b)} as {_name(evaluation, a)}" for a, b in pairs)
        text = f"Held-out fields are often mapped wrongly: {listed(cases, _NAMED)}. Add fields, or merge the classes."
        yield Finding(
            "confusion", text, tuple(codes[index] for index in np.unique(pairs)), (), bool(shares.max() >= _LOST)
        )


def _doubtful_fields(evaluation: Evaluation) -> Iterator[Finding]:
    for verdict, text in (
        (Verdict.UNUSUAL, "Unlike the rest of the class: {}. If the label is right, add more fields of that kind."),
        (Verdict.MIXED, "More than one cover seems to be in {}. Redraw to hold one."),
    ):
        if fields := evaluation.suspects(verdict):
            yield _about_fields(evaluation, verdict.name.lower(), fields, text.format(_fields(evaluation, fields)))


def _idle_features(evaluation: Evaluation) -> Iterator[Finding]:
    survey = evaluation.survey
    idle = [survey.ids[position] for position in np.setdiff1d(np.arange(len(survey.ids)), survey.fields.features)]
    if idle:
        text = (
            f"No pixels come from feature{'s' * (len(idle) > 1)} {listed(idle)}. Look for an empty label, a place off "
            "the image or on nodata, a shape thinner than a pixel, or another feature in the same place."
        )
        yield Finding("no pixels", text, features=tuple(idle))


def _near_pairs(evaluation: Evaluation) -> Iterator[Finding]:
    distances, codes = evaluation.separability.jeffries_matusita, evaluation.survey.signatures.legend.codes
    if pairs := [pair for pair in evaluation.closest_pairs() if POOR <= distances[pair] < GOOD]:
        cases = (f"{_name(evaluation, a)} and {_name(evaluation, b)} (JM {distances[a, b]:.2f})" for a, b in pairs)
        text = f"Only fairly well separated: {listed(cases, _SINGLY)}. Expect some confusion."
        yield Finding("near", text, tuple(codes[index] for index in np.unique(pairs)))


def _few_fields(evaluation: Evaluation) -> Iterator[Finding]:
    text = f"Too few fields: {{}}. Draw {MIN_AREAS} to 10 a class, to catch how it varies."
    return _about_classes(evaluation, "fields", text, " has {0.fields}")


def _modes(evaluation: Evaluation) -> Iterator[Finding]:
    most, least = max(check.modes for check in evaluation.checks), 2 * PIXELS_PER_BAND * len(evaluation.shared.bands)
    text = (
        "More than one peak in a band: {}. Split into subclasses when classifying, with a subclass field or by "
        f"setting 'Most subclasses to find in a class' to {most}"
    )
    small = any(check.pixels < least for check in _failing(evaluation, "modes").values())
    text += f", which takes {least:,} pixels a class or more." if small else "."
    return _about_classes(evaluation, "modes", text, " has {0.modes}")


def _edges(evaluation: Evaluation) -> Iterator[Finding]:
    text = "Edge pixels differ from inner ones in {}. Draw further inside, or set 'Edge pixels to trim' to 1."
    return _about_classes(evaluation, "edges", text)


def _bunched(evaluation: Evaluation) -> Iterator[Finding]:
    text = "Drawn in only a small part of the image: {}. Add fields elsewhere, if the cover occurs there."
    return _about_classes(evaluation, "spread", text)

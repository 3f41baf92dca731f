"""The report of the automatic classifier: what it chose, how accurate that was, and which areas look wrong."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

import numpy as np

from ..core.classify.automatic.tuning import DEFAULT_CONTEXT
from ..core.classify.automatic.validation import AutomaticFit, HeldOut, SuspectArea, Validation
from ..core.errors import listed
from ..core.legend import CoverClass
from .learning import importance_blocks
from .matrix import matrix_table
from .page import Block, Cell, Heading, Headline, Page, Paragraph, Table, percent, render

_Row = list["str | Cell | CoverClass"]
_MAX_SUSPECTS = 25  # in the page; the JSON figures have all
_FEW_AREAS = 3
_UNTESTED = (
    "No training area could be held out, as each class has only one of any size. The blend and the context are the "
    "defaults, the memberships are not calibrated, and the accuracy is unknown. "
    "Draw at least three separate areas for each class."
)
_NOT_THE_MAP = (
    "This is not the map's accuracy. It may be too high, as training areas are purer than the rest of the image, and "
    "these same ones tuned the blend. With few areas a class it may be too low, as each one that is held out is "
    "missed. To publish a figure, assess an independent sample."
)


def automatic_page(fit: AutomaticFit, image: str) -> Page:
    """The HTML report of a run on the image of that name."""
    return render("Automatic classification", image, _blocks(fit))


def automatic_summary(fit: AutomaticFit) -> list[str]:
    """The main findings, for the log."""
    if fit.validation is None:
        return [_UNTESTED]
    final = fit.validation.final
    blend = fit.classifier.blend
    weights = (f"{m.learner.value.lower()} {percent(weight, 0)}" for m, weight in zip(blend.members, blend.weights))
    sentences = [
        f"The blend: {listed(weights)}.",
        f"On {final.area_count:,} held-out training areas, overall accuracy is {percent(final.overall)} and mean F1 "
        f"{percent(_mean_f1(final))}. That is a guide, and not the accuracy of the map.",
    ]
    suspects = _suspects(fit)
    if suspects:
        sentences.append(
            f"Training areas that look like another class: {listed(_name(fit, s.area) for s in suspects)}."
        )
    return sentences


def automatic_figures(fit: AutomaticFit) -> dict[str, Any]:
    """The figures of `automatic_page`, as JSON values. Those from held-out areas are null if there were none."""
    classifier = fit.classifier
    validation = fit.validation
    bands = fit.training.bands
    members = [
        {
            "learner": member.learner.name.lower(),
            "weight": float(classifier.blend.weights[index]),
            "held_out": _accuracy_figures(validation.members[index]) if validation else None,
        }
        for index, member in enumerate(classifier.blend.members)
    ]
    accuracies = _class_accuracies(fit)
    classes = [
        {"code": entry.code, "name": entry.name, "areas": int(areas), "training_pixels": int(pixels)}
        | {key: None if math.isnan(values[index]) else float(values[index]) for key, values in accuracies.items()}
        for index, (entry, areas, pixels) in enumerate(zip(classifier.legend, *_class_sizes(fit)))
    ]
    return {
        "held_out": _accuracy_figures(validation.final) if validation else None,
        "members": members,
        "context": classifier.calibration.context,
        "sharpness": classifier.calibration.sharpness,
        "classes": classes,
        "matrix": validation.final.matrix.tolist() if validation else None,
        "reliability": [asdict(band) for band in validation.final.reliability()] if validation else None,
        "bands": [
            {"number": number, "name": name, "importance": float(share)}
            for number, name, share in zip(bands.numbers, bands.names, fit.band_importance)
        ],
        "suspect_areas": [_suspect_figures(fit, suspect) for suspect in _suspects(fit)],
    }


def _accuracy_figures(held_out: HeldOut) -> dict[str, Any]:
    return {"overall_accuracy": held_out.overall, "mean_f1": _mean_f1(held_out), "areas": held_out.area_count}


def _suspect_figures(fit: AutomaticFit, suspect: SuspectArea) -> dict[str, Any]:
    area = suspect.area
    return {
        "feature": fit.feature_id(area),
        "x": float(fit.areas.x[area]),
        "y": float(fit.areas.y[area]),
        "pixels": int(fit.areas.sizes[area]),
        "code": fit.classifier.legend[fit.areas.classes[area]].code,
        "looks_like": fit.classifier.legend[suspect.rival].code,
        "membership": suspect.rival_membership,
        "agreement": suspect.agreement,
    }


def _mean_f1(held_out: HeldOut) -> float:
    return float(np.nanmean(held_out.f1))


def _suspects(fit: AutomaticFit) -> list[SuspectArea]:
    return fit.validation.blend.suspects() if fit.validation else []


def _class_sizes(fit: AutomaticFit) -> tuple[np.ndarray, np.ndarray]:
    """Each class's number of training areas, and of training pixels."""
    return np.bincount(fit.areas.classes), np.bincount(fit.areas.classes, fit.areas.sizes).astype(np.int64)


def _class_accuracies(fit: AutomaticFit) -> dict[str, np.ndarray]:
    keys = ("producers_accuracy", "users_accuracy", "f1")
    if fit.validation is None:
        return dict.fromkeys(keys, np.full(len(fit.classifier.legend), np.nan))
    final = fit.validation.final
    return dict(zip(keys, (final.producers, final.users, final.f1)))


def _name(fit: AutomaticFit, area: int) -> str:
    feature = fit.feature_id(area)
    return f"the patch at {_place(fit, area)}" if feature is None else f"feature {feature}"


def _place(fit: AutomaticFit, area: int) -> str:
    return f"{fit.areas.x[area]:.8g}, {fit.areas.y[area]:.8g}"


def _blocks(fit: AutomaticFit) -> Iterator[Block]:
    validation = fit.validation
    if validation is None:
        yield Paragraph(_UNTESTED, "warning")
    else:
        final = validation.final
        tested = np.count_nonzero(~np.isnan(final.f1))
        yield Headline(
            [
                (percent(final.overall), "held-out accuracy", f"{final.area_count:,} of {len(fit.areas):,} areas"),
                (percent(_mean_f1(final)), "mean F1", f"{tested} of {len(final.f1)} classes"),
                (f"{len(_suspects(fit)):,}", "areas to check", "they look like another class"),
            ]
        )
        yield Paragraph(
            f"The training areas were dealt into {validation.folds} groups, and each group was mapped by a "
            "classifier that had learned only from the others. The final classifier learned from all of them."
        )
        yield Paragraph(_NOT_THE_MAP, "warning")
    yield from _choice_blocks(fit)
    yield from _class_blocks(fit)
    if validation is not None:
        yield from _suspect_blocks(fit)
        yield from _confidence_blocks(validation)
    yield Heading("Which bands mattered")
    yield Paragraph("As measured by the random forest, which sees each pixel's own bands and nothing else.")
    yield from importance_blocks(fit.training.bands, fit.band_importance)


def _choice_blocks(fit: AutomaticFit) -> Iterator[Block]:
    blend = fit.classifier.blend
    validation = fit.validation
    yield Heading("What was chosen, and why")
    rows: list[_Row] = [
        [member.learner.value, Cell(percent(weight, 0), weight)] for member, weight in zip(blend.members, blend.weights)
    ]
    if validation is None:
        yield Table(["Member", "Weight"], rows, "The map is the weighted mean of these members' memberships.")
        return
    rows += [["Their blend", ""], ["The blend with context, as in the map", ""]]
    for row, held_out in zip(rows, [*validation.members, validation.blend, validation.final]):
        row += [percent(held_out.overall), percent(_mean_f1(held_out)), f"{held_out.brier:.3f}"]
    caption = (
        "The Brier score is the mean squared error of the memberships: 0 is perfect. The weights are those that give "
        "the blend the lowest score, pulled towards the defaults where there are few areas to judge by."
    )
    if len(validation.final.sample) < len(validation.blend.sample):
        caption += " The last row is from a sample of the pixels behind the others."
    yield Table(["Member", "Weight", "Held-out accuracy", "Mean F1", "Brier score"], rows, caption)
    context = fit.classifier.calibration.context
    reason = (
        "That is the default, and no other share was clearly better on the held-out areas."
        if context == DEFAULT_CONTEXT
        else f"That was clearly better on the held-out areas than the default of {percent(DEFAULT_CONTEXT, 0)}."
    )
    yield Paragraph(
        f"Context: a pixel's neighbours, up to the nearest edge in the image, have {percent(context, 0)} of the say in "
        f"its class. {reason}"
    )


def _class_blocks(fit: AutomaticFit) -> Iterator[Block]:
    legend = fit.classifier.legend
    areas, pixels = _class_sizes(fit)
    yield Heading("Classes")
    rows: list[_Row] = [
        [entry, f"{count:,}", f"{size:,}", *map(percent, shares)]
        for entry, count, size, *shares in zip(legend, areas, pixels, *_class_accuracies(fit).values())
    ]
    yield Table(
        ["Class", "Areas", "Pixels", "Producer's accuracy", "User's accuracy", "F1"],
        rows,
        "On held-out areas. An area that is all or nearly all of its class cannot be held out.",
    )
    if fit.validation is None:
        return
    few = [str(entry) for entry, count in zip(legend, areas) if count < _FEW_AREAS]
    if few:
        yield Paragraph(
            f"These classes have fewer than {_FEW_AREAS} areas, and would gain most from more: {listed(few)}."
        )
    matrix = np.pad(fit.validation.final.matrix, (0, 1))
    caption = "Held-out pixels, by the class that they were given (rows) and their own (columns)."
    yield matrix_table(legend, matrix, lambda count: f"{count:,.0f}", "Given \\ own", caption)


def _suspect_blocks(fit: AutomaticFit) -> Iterator[Block]:
    legend = fit.classifier.legend
    suspects = _suspects(fit)
    yield Heading("Training areas that look wrong")
    if not suspects:
        yield Paragraph("None: no held-out area was almost wholly given to other classes.")
        return
    yield Paragraph(
        "Held out, each of these was almost wholly given to other classes. Look at it on the image. If its class is "
        "wrong, correct it. If it is right, it is unlike the rest of its class: keep it, and add more like it. All of "
        "them were used for the map."
    )
    rows: list[_Row] = [
        [
            "patch" if fit.feature_id(suspect.area) is None else _name(fit, suspect.area),
            legend[fit.areas.classes[suspect.area]],
            legend[suspect.rival],
            Cell(percent(suspect.rival_membership, 0), suspect.rival_membership, "bad"),
            f"{fit.areas.sizes[suspect.area]:,}",
            _place(fit, suspect.area),
        ]
        for suspect in suspects[:_MAX_SUSPECTS]
    ]
    caption = "The membership is that of the class it looks like. The place is in the image's CRS."
    if len(suspects) > _MAX_SUSPECTS:
        caption += f" These are the clearest of {len(suspects):,}; the JSON figures have all."
    yield Table(["Area", "Labelled as", "Looks like", "Membership", "Pixels", "Place"], rows, caption)


def _confidence_blocks(validation: Validation) -> Iterator[Block]:
    yield Heading("How far to trust the confidence")
    rows: list[_Row] = [
        [f"{band.low:.2f} to {band.high:.2f}", percent(band.share), percent(band.confidence), percent(band.accuracy)]
        for band in validation.final.reliability()
    ]
    caption = (
        "Memberships were calibrated on the held-out areas. With many areas, the last two columns should be close. "
        "They hold for ground like the training areas: a cover that has no class can still get a high confidence."
    )
    yield Table(["Confidence", "Share of held-out pixels", "Mean confidence", "Accuracy"], rows, caption)

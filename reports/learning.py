"""The reports of the learning methods: learning curves, out-of-bag accuracy and the importance of the bands."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from ..core.bands import Bands
from ..core.classify.learners import FittedModel
from ..core.classify.network_training import Epoch, TrainingHistory
from ..core.legend import CoverClass
from ..core.signatures import Signatures
from .chart import Axis, Chart
from .page import Block, Cell, Figures, Heading, Headline, Page, Paragraph, Table, percent, render

_TRAINING = CoverClass(0, "Training pixels", "#2b6cb0")
_HELD_OUT = CoverClass(1, "Held-out pixels", "#d9730d")
_MAX_BARS = 30
_NOT_ACCURACY = (
    "These figures are not the map's accuracy: the pixels come from the training input, and resemble each other more "
    "than they resemble the rest of the image. Measure accuracy on an independent sample."
)


def network_page(history: TrainingHistory, image: str) -> Page:
    """The HTML report of a training run on the image of that name."""
    return render("Neural network training", image, _network_blocks(history))


def network_figures(history: TrainingHistory) -> dict[str, Any]:
    """The figures of `network_page`, as JSON values."""
    counts = zip(
        history.network.legend,
        history.training_counts.tolist(),
        history.held_out.tolist(),
        _held_out_accuracies(history),
    )
    return {
        "layers": history.network.sizes,
        "kept_epoch": history.best_epoch,
        "stopped_early": history.stopped_early,
        "classes": [
            {"code": c.code, "name": c.name, "training_pixels": n, "held_out_pixels": held, "held_out_accuracy": share}
            for c, n, held, share in counts
        ],
        "curve": [{"epoch": number, **asdict(epoch)} for number, epoch in enumerate(history.curve, 1)],
    }


def network_summary(history: TrainingHistory) -> str:
    """How the training ended and how accurate the network is, for the report and the log."""
    kept = history.curve[history.best_epoch - 1]
    length = len(history.curve)
    ending = f"stopped after {length} epochs" if history.stopped_early else f"ran all {length} epochs"
    held = "" if kept.held_out_accuracy is None else f" and {percent(kept.held_out_accuracy)} of the held-out ones"
    return (
        f"Training {ending}. The network is that of epoch {history.best_epoch}, which had the lowest loss. "
        f"It is right on {percent(kept.training_accuracy)} of the training pixels{held}."
    )


def _held_out_accuracies(history: TrainingHistory) -> list[float | None]:
    return [int(right) / int(held) if held else None for right, held in zip(history.correct_counts, history.held_out)]


def _network_blocks(history: TrainingHistory) -> Iterator[Block]:
    kept = history.curve[history.best_epoch - 1]
    network = history.network
    bands, *hidden, classes = network.sizes
    yield Headline(
        [
            (percent(kept.held_out_accuracy), "held-out accuracy", f"{history.held_out.sum():,} pixels"),
            (percent(kept.training_accuracy), "training accuracy", f"{history.training_counts.sum():,} pixels"),
            (str(history.best_epoch), "epoch kept", f"of {len(history.curve)}"),
            (", ".join(map(str, hidden)), "hidden units", f"from {bands} bands to {classes} classes"),
        ]
    )
    yield Paragraph(network_summary(history))
    yield Paragraph(_NOT_ACCURACY, "warning")
    yield Heading("Learning curve")
    yield Figures(
        [_curve(history, "loss", "Loss (Brier score)", 1), _curve(history, "accuracy", "Accuracy, %", 100)],
        "The dashed line marks the epoch that was kept. Where the held-out loss rises while the training loss falls, "
        "the network is overfitting.",
        [_TRAINING, _HELD_OUT] if history.held_out.any() else [_TRAINING],
    )
    yield Heading("Classes")
    rows: list[list[str | Cell | CoverClass]] = [
        [entry, f"{trained:,}", f"{held:,}", percent(share)]
        for entry, trained, held, share in zip(
            network.legend, history.training_counts, history.held_out, _held_out_accuracies(history)
        )
    ]
    yield Table(["Class", "Training pixels", "Held-out pixels", "Held-out accuracy"], rows)


def _curve(history: TrainingHistory, figure: str, title: str, factor: float) -> Chart:
    def values(part: str, curve: Sequence[Epoch]) -> np.ndarray:
        return factor * np.array([getattr(epoch, f"{part}_{figure}") for epoch in curve], float)  # None is NaN

    lines = {_TRAINING: values("training", history.curve), _HELD_OUT: values("held_out", history.curve)}
    numbers = np.arange(1, len(history.curve) + 1)
    kept = history.best_epoch
    seen = np.concatenate(list(lines.values()))
    y = Axis.around(title, [*seen, 0] if figure == "loss" else [*seen, np.nanmin(seen) - 1])
    chart = Chart(Axis("Epoch", 0, max(len(numbers) + 1, 8)), y)
    chart.line([kept, kept], [y.low, y.high], "#55606b", 1, dashed=True)
    for part, line in lines.items():
        chart.line(numbers, line, part.colour)
        chart.dots(kept, line[kept - 1], part.colour)
    return chart


def model_page(title: str, image: str, fitted: FittedModel, training: Signatures) -> Page:
    """The HTML report of a model that was fitted to pixels with these signatures, on the image of that name."""
    blocks: list[Block] = []
    header = ["Class", "Training pixels"]
    rows: list[list[str | Cell | CoverClass]] = [
        [entry, f"{count:,}"] for entry, count in zip(training.legend, training.counts)
    ]
    if fitted.out_of_bag is not None:
        blocks += [Heading("Out-of-bag accuracy"), Paragraph(out_of_bag_summary(fitted.out_of_bag))]
        header.append("Out-of-bag accuracy")
        for row, share in zip(rows, _class_accuracies(fitted.out_of_bag)):
            row.append(percent(share))
    blocks.append(Heading("Band importance"))
    if fitted.importance is None:
        blocks.append(Paragraph("This model has no measure of band importance. The random forest has one."))
    else:
        blocks += importance_blocks(training.bands, fitted.importance)
    return render(title, image, [*blocks, Heading("Classes"), Table(header, rows)])


def model_figures(fitted: FittedModel, training: Signatures) -> dict[str, Any]:
    """The figures of `model_page`, as JSON values."""
    bands = training.bands
    matrix = fitted.out_of_bag
    shares = [None] * len(bands) if fitted.importance is None else fitted.importance.tolist()
    accuracies = [None] * len(training.legend) if matrix is None else _class_accuracies(matrix)
    return {
        "out_of_bag_accuracy": None if matrix is None else float(np.trace(matrix) / matrix.sum()),
        "classes": [
            {"code": entry.code, "name": entry.name, "training_pixels": count, "out_of_bag_accuracy": accuracy}
            for entry, count, accuracy in zip(training.legend, training.counts.tolist(), accuracies)
        ],
        "bands": [{"number": n, "name": x, "importance": s} for n, x, s in zip(bands.numbers, bands.names, shares)],
    }


def out_of_bag_summary(matrix: np.ndarray) -> str:
    """What a forest's out-of-bag confusion matrix shows, for the log and the report."""
    return (
        f"Out-of-bag accuracy: {percent(np.trace(matrix) / matrix.sum())} of the training pixels get their own class "
        "from the trees that did not learn from them. Those trees did learn from their neighbours, so the map is less "
        "accurate than this. Measure its accuracy on an independent sample."
    )


def _class_accuracies(matrix: np.ndarray) -> list[float | None]:
    return [
        right / total if total else None for right, total in zip(np.diag(matrix).tolist(), matrix.sum(axis=0).tolist())
    ]


def importance_blocks(bands: Bands, importance: np.ndarray) -> list[Block]:
    """A bar chart and a table of each band's `importance`, (bands,)."""
    order = np.argsort(-importance, kind="stable")
    shown = order[:_MAX_BARS]
    chart = Chart(
        Axis("Importance, %", 0, 105 * importance.max() or 1),
        Axis.from_labels([bands.titles[index] for index in shown], downward=True),
        640,
        60 + 20 * len(shown),
    )
    for place, share in enumerate(100 * importance[shown]):
        chart.area([0, share, share, 0], place + np.array([-0.35, -0.35, 0.35, 0.35]), _TRAINING.colour, 0.85)
    caption = (
        "Each band's share of the decrease in impurity over all the trees' splits. Bands that are alike divide their "
        "importance, so a low one does not show that a band is of no use alone."
    )
    rows = [[bands.describe(index), percent(importance[index])] for index in order]
    return [Figures([chart], caption), Table(["Band", "Importance"], rows)]

"""Saving a classifier, and applying it to an image that may be unlike its training data."""

from __future__ import annotations

from .. import parameters as p


def model_output() -> p.Parameter:
    """OUTPUT_MODEL."""
    return p.json_output("OUTPUT_MODEL", "Trained model", "For 'Apply a saved model'.", True, create=False)


def mismatch_override() -> tuple[p.Parameter, ...]:
    """ALLOW_MISMATCH, which `require_fit` follows."""
    return p.advanced(
        p.flag(
            "ALLOW_MISMATCH",
            "Map an image that is unlike the training data",
            "A saved classifier that fits next to none of the image's pixels is refused, as its map would be a guess. "
            "This applies it all the same.",
            optional=True,
        )
    )


def novelty_output() -> p.Parameter:
    """NOVELTY, which `NoveltyOutput` writes."""
    return p.raster_output(
        "NOVELTY",
        "Pixels unlike the training data",
        "1 where a pixel is far from every class's training pixels, so that its class is a guess; 0 elsewhere.",
        True,
    )

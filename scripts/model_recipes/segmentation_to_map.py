"""Segmentation to object map."""

from ._builder import TRAINING, write_model


def write() -> None:
    """Write the model's file."""
    write_model(
        "Segmentation to object map",
        "Divides an image into objects and gives each one a class from the training features.",
        {"INPUT": "segment", "SCALE": "segment", **TRAINING},
        {
            "segment": {"OUTPUT": "Objects"},
            "classifyobjects": {"SEGMENTS": ("segment", "OUTPUT"), "OUTPUT": "Object map"},
        },
    )

"""Image to map and accuracy report."""

from ._builder import TRAINING, write_model


def write() -> None:
    """Write the model's file."""
    write_model(
        "Image to map and accuracy report",
        "Classifies an image from training features, then assesses the map against separate reference features.",
        {"INPUT": "supervised", **TRAINING, "RULE": "supervised", "REFERENCE": "assess", "REFERENCE_FIELD": "assess"},
        {
            "supervised": {"OUTPUT": "Class map"},
            "assess": {"INPUT": ("supervised", "OUTPUT"), "REPORT": "Accuracy report"},
        },
    )

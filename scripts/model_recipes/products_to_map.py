"""Products to composite to map."""

from ._builder import write_model


def write() -> None:
    """Write the model's file."""
    training = dict.fromkeys(["TRAINING", "CLASS_FIELD", "NAME_FIELD"], "automatic")
    write_model(
        "Products to composite to map",
        "Imports any number of downloaded Landsat or Sentinel-2 products, joins their clear pixels into one "
        "composite, and classifies it from training areas with the automatic classifier.",
        {"PRODUCTS": "composite", "AREA": "composite", "METHOD": "composite", **training},
        {
            "composite": {"OUTPUT": "Composite"},
            "automatic": {"INPUT": ("composite", "OUTPUT"), "OUTPUT": "Class map", "REPORT": "Report"},
        },
    )

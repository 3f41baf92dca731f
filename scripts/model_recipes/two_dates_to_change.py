"""Two dates to area of change."""

from ._builder import Input, Renamed, write_model


def write() -> None:
    """Write the model's file."""
    write_model(
        "Two dates to area of change",
        "Classifies two images, maps the changes that matter, and draws a sample with buffer strata beside mapped "
        "change. Label that sample. Then run the model again with the same inputs and the labelled sample: instead "
        "of drawing points, it reports the area of each change with its confidence interval.",
        {
            "EARLIER": Renamed("supervised", "INPUT", "Earlier image"),
            "LATER": Renamed("supervised", "INPUT", "Later image"),
            "TRAINING": "supervised",
            "EARLIER_FIELD": Renamed("supervised", "CLASS_FIELD", "Class field for the earlier date"),
            "LATER_FIELD": Renamed("supervised", "CLASS_FIELD", "Class field for the later date"),
            "TRANSITIONS": "compare",
            "TARGET_CLASS": Renamed("sample", "TARGET_CLASS", "Change whose area matters most", required=False),
            "TARGET_MARGIN": "sample",
            "LABELLED": Renamed("assess", "REFERENCE", "Labelled sample, for the second run", required=False),
        },
        {
            "supervised_earlier": {"INPUT": Input("EARLIER"), "CLASS_FIELD": Input("EARLIER_FIELD")},
            "supervised_later": {"INPUT": Input("LATER"), "CLASS_FIELD": Input("LATER_FIELD")},
            "compare": {
                "INPUT": ("supervised_earlier", "OUTPUT"),
                "OTHER": ("supervised_later", "OUTPUT"),
                "STABLE_APART": True,
                "CHANGE": "Change map",
                "STRATA": "Strata",
            },
            "sample": {
                "INPUT": ("compare", "CHANGE"),
                "STRATA": ("compare", "STRATA"),
                "TRAINING": None,  # the areas are wanted for the whole map
                "OUTPUT": "Sample points",
            },
            "assess": {
                "INPUT": ("compare", "CHANGE"),
                "REFERENCE": Input("LABELLED"),
                "REFERENCE_FIELD": "reference",
                "REPORT": "Area report",
                "RESULTS": "Figures",
            },
        },
        {"sample": "@LABELLED IS NULL", "assess": "@LABELLED IS NOT NULL"},
    )

"""ISODATA to Anderson map and sample."""

from ._builder import TRAINING, write_model


def write() -> None:
    """Write the model's file."""
    write_model(
        "ISODATA to Anderson map and sample",
        "Clusters an image, labels the clusters from training features, gives the classes their Anderson codes by "
        "name, and draws points to label for an accuracy assessment. Use the table for names that it cannot place.",
        {"INPUT": "isodata", "CLUSTERS": "isodata", **TRAINING, "TABLE": "anderson", "LEVEL": "anderson"},
        {
            "isodata": {"OUTPUT": "Clusters"},
            "labelclusters": {"INPUT": ("isodata", "OUTPUT"), "TABLE": "Cluster labels"},
            "anderson": {"INPUT": ("labelclusters", "OUTPUT"), "SOURCE": 2, "OUTPUT": "Anderson map"},
            "sample": {"INPUT": ("anderson", "OUTPUT"), "OUTPUT": "Sample points"},
        },
    )

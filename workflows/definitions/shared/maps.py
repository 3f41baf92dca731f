"""Class maps, reports, tables and the random seed."""

from __future__ import annotations

from .. import parameters as p


def results_output() -> p.Parameter:
    """RESULTS, which `Job.reporter` writes."""
    return p.json_output(
        "RESULTS", "Figures as JSON", "The report's figures, for scripts.", optional=True, create=False
    )


def seed() -> p.Parameter:
    """SEED."""
    return p.integer("SEED", "Random seed", "The same seed gives the same result. Change it to draw afresh.", 0)


def map_input(text: str = "A raster of class codes, from Covermap or any other program.") -> p.Parameter:
    """INPUT, as a class map."""
    return p.class_map("Class map", text)


def map_output() -> p.Parameter:
    """OUTPUT, as a class map."""
    return p.raster_output(
        "OUTPUT", "Class map", "A GeoTIFF of class codes on the input's grid, with names and colours."
    )


def report_output() -> p.Parameter:
    """REPORT, which `Job.reporter` writes."""
    text = "One self-contained web page, fit to print or send on."
    return p.file_output("REPORT", "Report", text, "HTML files (*.html)", optional=True)


def table_layer() -> p.Parameter:
    """TABLE_LAYER: a recoding table from a file."""
    text = "A CSV file, spreadsheet or other table with columns for the old code, new code, name and colour."
    return p.features("TABLE_LAYER", "Table layer, instead", text, [p.TABLE])

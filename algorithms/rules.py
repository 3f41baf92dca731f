"""Knowledge-based classification."""

from __future__ import annotations

from collections.abc import Iterator

from ..core.errors import listed
from ..core.expressions.decision_list import DecisionList
from ..core.expressions.symbols import SymbolTable
from ..core.expressions.syntax import split_cells
from ..core.tables import Row, rows_of_cells
from ..workflows.classify.rules import apply_rules
from . import parameters as p
from .base import Algorithm, Group
from .job import Job


class Rules(Algorithm):
    """Classifies by what you know, without training: an ordered table of classes and conditions, in which the first
    match wins. For example, Lowland forest where (nir - red) / (nir + red) > 0.5 and dem < 1200.

    Refer to a band by its name, or by number as b1, b2 and so on. Refer to another raster by its layer's name, or as
    r1, r2 in the order listed, and to one of its bands as r1.b2. Put a name with spaces in quotes. The existing map is
    'existing', as in existing == "Forest" or existing in (1, 2).

    Conditions may use + - * / ** %, comparisons, and, or, not, and functions such as abs, sqrt, log, min and max. The
    condition 'else' matches every remaining pixel. The log gives the pixels that each rule took.
    """

    ID, TITLE, GROUP = "rules", "Classify by rules", Group.CLASSIFY
    TAGS = "knowledge,expert system,decision tree,threshold,ancillary,elevation,post-classification sorting"

    def define(self) -> Iterator[p.Parameter]:
        yield p.image_input()
        rules = p.table(
            "RULES",
            "Rules",
            "A class is a code, a name, both as '3: Forest', or 'Unclassified'. Several rules may give one class.",
            ["Class", "Condition"],
        )
        rules.setFlags(rules.flags() & ~p.Parameter.Flag.FlagOptional)
        yield rules
        yield p.rasters("RASTERS", "Other rasters", "Such as elevation, on any grid. Read by nearest neighbour.", True)
        yield p.raster("EXISTING", "Existing class map", "A map for the rules to test and correct, on any grid.", True)
        yield from p.advanced(
            p.choice(
                "OTHERWISE",
                "Where no rule matches",
                "Without an existing map, such pixels are always unclassified.",
                ["Keep the existing class", "Unclassified"],
            ),
            p.table(
                "DEFINITIONS",
                "Definitions",
                "Names for the rules to use, such as nir for b4, then ndvi for (nir - red) / (nir + red).",
                ["Name", "Formula or condition"],
            ),
        )
        yield from (parameter for parameter in p.pixel_selection() if parameter.name() != "BANDS")
        yield p.map_output()

    def execute(self, job: Job) -> None:
        output, image, layers = job.raster_output(), job.image(), job.raster_layers("RASTERS")
        others = [job.open_image(layer) for layer in layers]
        existing = job.class_map("EXISTING").count_classes(job.engine.part(0, 0.1)) if job.has("EXISTING") else None
        keep = existing is not None and job.choice("OTHERWISE", (True, False))
        words = SymbolTable(
            image.bands, [(layer.name(), x.bands) for layer, x in zip(layers, others)], existing is not None
        )
        table = DecisionList.from_rows(
            _table(job, "RULES"), words, _table(job, "DEFINITIONS"), existing.legend if existing else None, keep
        )
        if table.sources:
            meanings = (f"{word} is {words.describe(source)}" for word, source in table.sources.items())
            job.monitor.info(f"In the rules, {listed(meanings, 30)}.")
        apply_rules(table, [image, *others], existing, keep, output, job.engine.part(0.1, 1))


def _table(job: Job, name: str) -> list[Row]:
    """Processing would cut a table that is given as text at every comma, even that of max(b1, b2)."""
    given = job.parameters.get(name)
    return rows_of_cells(split_cells(given), 2, job.label(name)) if isinstance(given, str) else job.table(name)

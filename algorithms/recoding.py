"""From clusters or codes to named classes."""

from __future__ import annotations

from collections.abc import Iterator

from ..core.errors import CovermapError, listed
from ..core.legend import UNCLASSIFIED_NAME
from ..core.refine.anderson import to_anderson
from ..core.refine.options import AndersonSource, Unlisted
from ..core.refine.recoding import ClusterLabel, NoClass, Recoding, label_by_majority, recode_by_table
from ..rasters.maps.crosstab import under_training
from ..workflows.refine.recoding import write_recoded
from . import parameters as p
from .base import Algorithm, Group
from .feature_output import FeatureOutput, make_fields
from .job import Job
from .table_input import read_table, table_layer
from .training_input import read_training, training_parameters


class LabelClusters(Algorithm):
    """Gives each cluster the class that most of the labelled pixels in it have.

    The table shows each cluster's purity. A mixed cluster holds several covers: cluster again with more. An unmatched
    one has no labelled pixel and stays unclassified. To correct the labels, edit the table and give it, with the
    cluster map, to 'Recode classes'.
    """

    ID, TITLE, GROUP = "labelclusters", "Label clusters", Group.CLUSTER
    TAGS = "unsupervised,majority,purity,assign"

    def define(self) -> Iterator[p.Parameter]:
        yield p.raster("INPUT", "Cluster map", "From any clustering, here or in another program.")
        yield from training_parameters()
        yield from p.advanced(
            p.number(
                "MIN_PURITY",
                "Flag clusters below this purity, %",
                "Such clusters are labelled too, and marked as mixed.",
                70,
                most=100,
            )
        )
        yield p.map_output()
        yield p.features_output(
            "TABLE", "Cluster labels", "A row a cluster, ready to edit and use in 'Recode classes'.", p.TABLE, True
        )

    def execute(self, job: Job) -> None:
        output, table = job.raster_output(), FeatureOutput(job, "TABLE")
        class_counts = job.class_map().count_classes(job.engine.part(0, 0.3))
        training = read_training(job, class_counts.map.grid)
        counts = under_training(class_counts, training, job.engine.part(0.3, 0.5))
        labels = label_by_majority(class_counts.legend, training.legend, counts, job.number("MIN_PURITY") / 100)
        for each in labels:
            found = (
                f"{each.label}, {each.purity:.0%} of {each.pixels:,} labelled pixels"
                if each.label
                else "no labelled pixel"
            )
            (job.monitor.info if each.status == "pure" else job.monitor.warn)(
                f"{each.cluster} is {each.status}: {found}."
            )
        if lost := [entry for entry in training.legend if all(each.label != entry for each in labels)]:
            job.monitor.warn(f"No cluster is mostly {listed(lost)}, so the map lacks it. Try more clusters.")
        recoding = Recoding.to(
            [*(each.label or NoClass.UNCLASSIFIED for each in labels), NoClass.UNCLASSIFIED], list(training.legend)
        )
        write_recoded(class_counts, recoding, output, job.engine.part(0.5, 1))
        columns = {
            "old_code": int,
            "new_code": int,
            "name": str,
            "colour": str,
            "purity": float,
            "pixels": "long",
            "status": str,
        }
        table.write(make_fields(columns), ((None, _record(each)) for each in labels))


def _record(each: ClusterLabel) -> list[object]:
    label = [each.label.code, each.label.name, each.label.colour] if each.label else [None, UNCLASSIFIED_NAME, None]
    return [each.cluster.code, *label, each.purity and round(each.purity, 4), each.pixels, each.status]


class Recode(Algorithm):
    """Merges, renumbers, renames and recolours the classes of a map by a table.

    The old code may be a code, a range (3-5), a list (1, 4, 7) or a class name. The new code may be 'unclassified' or
    'nodata'. In the dialog's table a colour can follow the name: Water #2b6fd0.

    Codes that the table does not list are kept, and named in the log. If a kept code is also a new one, the run stops
    rather than merge them.
    """

    ID, TITLE, GROUP = "recode", "Recode classes", Group.REFINE
    TAGS = "reclassify,merge classes,rename,legend,lookup"

    def define(self) -> Iterator[p.Parameter]:
        yield p.map_input()
        yield p.table("TABLE", "Table", "A row for each old code, or range of them.", ["Old code", "New code", "Name"])
        yield table_layer()
        yield from p.advanced(
            p.choice("UNLISTED", "Codes that the table does not list", "What becomes of their pixels.", Unlisted)
        )
        yield p.map_output()

    def execute(self, job: Job) -> None:
        output, class_counts = job.raster_output(), job.class_map().count_classes(job.engine.part(0, 0.3))
        rows = read_table(job, class_counts.legend)
        if not rows:
            raise CovermapError(
                f"There is nothing to recode by. Fill in {job.label('TABLE')} or choose a table layer with rows."
            )
        recoding = recode_by_table(
            class_counts.legend, class_counts.counts > 0, rows, job.choice("UNLISTED", Unlisted), job.monitor
        )
        write_recoded(class_counts, recoding, output, job.engine.part(0.3, 1))


class Anderson(Algorithm):
    """Puts a map into the USGS land use and land cover system of Anderson and others (1976), with its codes, names and
    conventional colours: 9 classes at Level I and 37 at Level II.

    Classes are placed by their own codes or names, by a table, or from NLCD, CORINE or WorldCover by Covermap's
    crosswalks. Rows in the table come before any other source. A class that is known only at Level I stays there,
    and one that cannot be placed stops the run.
    """

    ID, TITLE, GROUP = "anderson", "Anderson land cover classes", Group.REFINE
    TAGS = "usgs,level i,level ii,nlcd,corine,worldcover,crosswalk,reclassify"

    def define(self) -> Iterator[p.Parameter]:
        yield p.map_input()
        yield p.choice(
            "SOURCE",
            "Place the classes by",
            "What the map's codes or names are. Everyday names such as 'forest' are understood.",
            AndersonSource,
        )
        yield p.choice("LEVEL", "Level", "Level I rolls the detailed classes up.", ["I", "II"])
        headers = ["Map's code or name", "Anderson code or name", "Remark"]
        yield p.table(
            "TABLE",
            "Table of Anderson classes",
            "The map's classes, and the Anderson class of each, such as 41 or Water.",
            headers,
        )
        yield from (table_layer(), p.map_output())

    def execute(self, job: Job) -> None:
        output, class_counts = job.raster_output(), job.class_map().count_classes(job.engine.part(0, 0.3))
        rows = read_table(job, class_counts.legend)
        recoding = to_anderson(
            class_counts.legend,
            class_counts.counts > 0,
            job.choice("SOURCE", AndersonSource),
            rows,
            job.choice("LEVEL", (1, 2)),
        )
        new = [*map(str, recoding.legend), "unclassified", "nodata"]
        moves = (
            f"{entry} to {new[index]}"
            for entry, index, count in zip(class_counts.legend, recoding.indices, class_counts.counts)
            if count
        )
        job.monitor.info(f"Placed {listed(moves, 50)}.")
        write_recoded(class_counts, recoding, output, job.engine.part(0.3, 1))

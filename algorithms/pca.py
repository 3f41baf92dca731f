"""Principal components."""

from __future__ import annotations

from collections.abc import Iterator

from ..core.errors import CovermapError, listed
from ..core.features.components import Components
from ..core.features.options import Matrix
from ..reports.components import components_page
from ..workflows.prepare.pca import image_moments, write_components
from . import parameters as p
from .base import Algorithm, Group
from .job import Job


class PrincipalComponents(Algorithm):
    """Rotates the bands into uncorrelated components, PC1, PC2 and so on, in order of variance. The first few hold
    most of what many bands do, so classes need fewer training pixels.

    The components are measured on every valid pixel. They belong to this image: signatures made from them do not
    carry over to another image's components. The report gives the explained variance and the loadings.
    """

    ID, TITLE, GROUP = "pca", "Principal components", Group.PREPARE
    TAGS = "pca,eigenvector,dimension reduction,hyperspectral,transform,karhunen"

    def define(self) -> Iterator[p.Parameter]:
        yield p.image_input()
        yield p.choice(
            "MATRIX",
            "Matrix",
            "Covariance suits bands in one unit. Correlation weighs every band alike: use it where units differ, as "
            "with indices, texture or temperature.",
            Matrix,
        )
        yield p.integer("COMPONENTS", "Components to keep", "Unset, there are as many as bands.", least=1)
        yield from p.advanced(
            p.number(
                "VARIANCE",
                "Variance to keep, in percent",
                "Keeps the fewest components that explain this much, up to the number above if that is set.",
                least=1,
                most=100,
            )
        )
        yield from p.pixel_selection()
        yield p.raster_output("OUTPUT", "Components", "A floating-point GeoTIFF with a band a component.")
        yield from (p.report_output(), p.results_output())

    def execute(self, job: Job) -> None:
        output, report, image = job.raster_output(), job.reporter(), job.image()
        kept = job.integer("COMPONENTS") if job.has("COMPONENTS") else len(image.used)
        if kept > len(image.used):
            raise CovermapError(
                f"{job.label('COMPONENTS')} is {kept}, and {len(image.used)} bands give {len(image.used)} at most. "
                "Lower it or leave it unset."
            )
        components = Components.from_moments(
            image_moments(image, job.engine.part(0, 0.3)), job.choice("MATRIX", Matrix)
        )
        if job.has("VARIANCE"):
            kept = min(kept, components.enough_for(job.number("VARIANCE") / 100))
        shares = components.shares[:kept]
        each = listed(f"{name} {share:.1%}" for name, share in zip(components.names, shares))
        job.monitor.info(f"The components kept explain {shares.sum():.2%} of the variance: {each}.")
        write_components(image, components, kept, output, job.engine.part(0.3, 1))
        report(
            lambda: components_page(components, image.bands, kept, image.name), components.to_json(image.bands, kept)
        )

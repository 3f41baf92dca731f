"""Extracting signatures."""

from __future__ import annotations

from ..running.job import Job
from .inputs import read_signatures


def signatures(job: Job) -> None:
    """Save each class's statistics under the training data."""
    output = job.file_output("OUTPUT")
    read_signatures(job, job.image(), job.engine).save(output)

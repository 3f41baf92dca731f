"""The fields of a sample layer that interpreters fill in. Each name is short enough for a shapefile."""

from __future__ import annotations

from typing import NamedTuple

CANNOT_TELL = "Cannot tell"  # the label of a point that was looked at in vain; it widens the intervals


class AnswerFields(NamedTuple):
    """The names of the text fields that hold one interpreter's answers."""

    reference: str  # the true class, as a name or a code, or `CANNOT_TELL`
    confidence: str
    comment: str


FIRST_INTERPRETER = AnswerFields("reference", "confidence", "comment")
SECOND_INTERPRETER = AnswerFields("reference2", "confidenc2", "comment2")

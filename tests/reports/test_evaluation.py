"""The report on training data."""

import re

from covermap.core.training.validation import CANDIDATES
from covermap.reports.evaluation import _settings
from covermap.workflows.definitions import definitions


def test_advice_quotes_the_dialog():
    supervised = definitions()["supervised"]
    words = {supervised.title, "Advanced Parameters"}
    for parameter in supervised.parameters:
        words |= {parameter.label, *(option.value for option in parameter.options)}
    for title in CANDIDATES:
        assert set(re.findall(r"'([^']+)'", _settings(title))) <= words

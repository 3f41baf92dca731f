"""Keeping the credentials in a run's inputs out of its log, its errors and its outputs."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import replace
from html import unescape
from pathlib import Path

from ...core.credentials import without_credentials
from ...core.errors import CovermapError
from ...core.monitor import Monitor


def discreet(monitor: Monitor) -> Monitor:
    """A monitor that logs no credentials."""
    return replace(
        monitor,
        info=lambda text: monitor.info(without_credentials(text)),
        warn=lambda text: monitor.warn(without_credentials(text)),
    )


def refuse_storing_credentials(outputs: Iterable[Path]) -> None:
    """A VRT holds the addresses of its sources, and would not open with their credentials taken out."""
    for path in outputs:
        if path.suffix.lower() == ".vrt":
            text = unescape(path.read_text(encoding="utf-8", errors="replace"))
            sources = re.findall(r"<Source(?:Filename|Dataset)[^>]*>([^<]*)", unescape(text))  # a VRT may hold another
            if any(without_credentials(source) != source for source in sources):
                raise CovermapError(
                    f"{path.name} would store the password or token in an input's address. End the output's name "
                    "with .tif, which holds the pixels instead."
                )

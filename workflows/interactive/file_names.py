"""Where the panel's files go. It asks for no names, and never replaces a file."""

from __future__ import annotations

import re
import uuid
from collections.abc import Iterable
from itertools import count
from pathlib import Path

from ...core.errors import CovermapError, listed

_MAX_STEM = 100  # characters: short enough for any file system, with the endings that sidecar files add


def new_file(folders: Iterable[Path], title: str, suffix: str) -> Path:
    """An unused path named after `title`, in the first of the folders that can be written to."""
    folders = list(folders)
    folder = next(filter(_is_writable, folders), None)
    if folder is None:
        raise CovermapError(f"Cannot write to {listed(folders)}. Save the project in a folder of your own.")
    stem = re.sub(r"[^\w-]+", "_", title).strip("_")[-_MAX_STEM:]
    paths = (folder / (f"{stem}{suffix}" if number == 1 else f"{stem}_{number}{suffix}") for number in count(1))
    return next(path for path in paths if not path.exists() and not path.with_suffix(".qml").exists())


def _is_writable(folder: Path) -> bool:
    """Found by trying, as `os.access` cannot tell on Windows or on a network drive."""
    probe = folder / f".covermap-{uuid.uuid4().hex}"
    try:
        probe.touch()
        probe.unlink()
    except OSError:
        return False
    return True

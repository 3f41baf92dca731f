"""The libraries that some installations of QGIS lack."""

from __future__ import annotations

from .errors import CovermapError

_INSTALL_SCIPY = (
    "Install it and restart QGIS. conda: 'conda install -c conda-forge scipy'. Debian and Ubuntu: 'sudo apt install "
    "python3-scipy'. Windows: the package python3-scipy in the OSGeo4W setup. macOS: update QGIS, or run 'python3 -m "
    "pip install scipy' with the Python inside QGIS.app."
)


def scipy_missing(purpose: str) -> CovermapError:
    """The error for a step that cannot do without SciPy."""
    return CovermapError(f"{purpose} needs SciPy, which this Python lacks. {_INSTALL_SCIPY}")

"""Covermap: from a satellite image to a land-cover map and its accuracy report."""

from __future__ import annotations


def classFactory(iface: object) -> object:
    """QGIS's entry point. The import is here so that the library imports without QGIS."""
    from .plugin import Plugin

    return Plugin(iface)

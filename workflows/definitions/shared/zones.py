"""Zones, for figures by district or parcel."""

from __future__ import annotations

from .. import parameters as p


def zone_parameters() -> tuple[p.Parameter, ...]:
    """The parameters that `read_zones` follows."""
    return (
        p.features(
            "ZONES", "Zones", "Polygons, such as districts, to give the figures for. They may overlap.", [p.POLYGONS]
        ),
        p.field(
            "ZONE_FIELD",
            "Zone field",
            "Names the zones. Polygons with the same value are one zone. Unset, each is its own.",
            "ZONES",
        ),
    )

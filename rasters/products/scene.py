"""What Covermap needs to know of a product, whichever agency made it."""

from __future__ import annotations

from typing import NamedTuple


class Scaling(NamedTuple):
    """Reflectance is the stored value x `scale` + `offset`."""

    scale: float
    offset: float

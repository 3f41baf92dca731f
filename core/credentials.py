"""Keeping passwords and access tokens out of messages, reports and stored files."""

from __future__ import annotations

import re

_CREDENTIALS = re.compile(
    r"""
      (?<=://) [^/\s@"<>]+ @                                    # https://user:password@host
    | \|credential: [^|\s"'<>]*                                 # QGIS's scene.tif|credential:KEY=value
    | (?<=/vsicurl) \? [^\s"'<>|]+                              # GDAL's /vsicurl?header.Key=value&url=...
    | \b(?:password|pwd|api_key|token) = (?:'[^']*' | [^\s"'<>|]+)  # a database's connection string
    """,
    re.VERBOSE | re.IGNORECASE,
)
# A signed URL has its token in the query. GDAL's own vrt://scene.tif?bands=2 has none.
_QUERY = re.compile(r"""((?<!vrt)://[^\s"'<>|?]{1,2000})\?[^\s"'<>|]*[^\s"'<>|.,:;)]""")


def without_credentials(text: str) -> str:
    """The text, with the user, password and query taken out of each URL and layer source in it."""
    return _CREDENTIALS.sub("", _QUERY.sub(r"\1", text))

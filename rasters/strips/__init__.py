"""Reading files that are stored in strips of whole rows as cheaply as tiled ones. `reader` uses these.

- `row_cache`: decodes each row once for all the windows along it.
- `unpacking`: replaces a file whose strips are too large to hold with a temporary tiled copy.
- `streaming`: decodes one such strip a few rows at a time.
"""

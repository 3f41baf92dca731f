"""Each module lists its benchmark cases in `CASES`."""

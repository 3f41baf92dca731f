"""Self-contained HTML reports, made from the result values of `core`."""

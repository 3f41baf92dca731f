"""Processing wrappers: read parameters, call down, style outputs."""

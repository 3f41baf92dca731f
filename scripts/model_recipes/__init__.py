"""The ready-made models, one a module. Each has a `write()`; `_builder` has what they share."""

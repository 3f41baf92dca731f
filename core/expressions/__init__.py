"""The conditions of knowledge-based classification, from text to array operations.

- `syntax`: parsing.
- `symbols`: the names of bands and rasters.
- `conditions`, `formulas`: compiling and running.
- `decision_list`: the ordered table of classes and conditions.
"""

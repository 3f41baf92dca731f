"""Changing a class map. Each algorithm is a function in the module named by its id.

- `cleanup`: the majority filter and the minimum mapping unit.
- `editmap`: corrections from polygons.
- `recode`, `anderson`: new classes. `table_input` reads their table, and `recoding` writes their map.
- `polygons`: a class map as polygons.
"""

"""Changing a finished class map.

- `cleanup`: the majority filter and the minimum mapping unit.
- `recoding`, `table_layout`: new codes, names and colours from a table.
- `anderson`, `crosswalks`: the Anderson classes, and the ways to them from other legends.
- `options`: the choices that users have.
"""

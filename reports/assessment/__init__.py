"""The reports of accuracy assessment and map comparison.

- `findings`: what an assessment found, as plain values.
- `page`, `area_blocks`, `figures`: those as a page, its parts on areas, and as JSON.
- `wording`: the sentences that they share.
- `comparison`: the report on two maps' differences.
"""

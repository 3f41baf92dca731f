"""Running a workflow.

- `values`: the parameters' values, checked against their definitions.
- `job`: one run, with its inputs opened and its outputs staged.
- `selection`: which bands and pixels of the image it uses.
- `reporting`: its report.
- `provenance`: how its outputs remember where they were trained.
- `privacy`: keeping credentials out of all that it writes.
- `feature_output`: a vector layer or table to write.
"""

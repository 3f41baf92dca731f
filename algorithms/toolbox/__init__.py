"""Covermap in the Processing toolbox.

- `provider`: the provider, with its algorithms and ready-made models.
- `algorithm`: the wrapper that presents a workflow.
- `parameters`: QGIS's parameters, made from the definitions.
- `execution`: reading their values, and running the workflow.
- `manual`: the pages that the Help buttons open.
- `settings`, `model_action`: the provider's settings, and the menu entry that edits a ready-made model.
"""

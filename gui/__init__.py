"""The Covermap panel. It holds no logic of its own: it calls `workflows.interactive` and the algorithms.

- `menu`: the menu and the toolbar button. Only this is imported when QGIS starts.
- `dock`: the panel, with a tab for each page.
- `train`: the Train and Correct tabs, where a click on the map gives an example of a class.
- `label`: the Label tab, which steps through an accuracy sample.
- `parts`: what the tabs share.
"""

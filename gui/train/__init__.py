"""The tabs where a click on the map gives an example of a class.

- `train_page`, `correct_page`: the two tabs; `click_page` is what they share.
- `class_layer`: the ordinary vector layer that holds the examples and the class list. `class_editor` edits that list.
- `click_tool`, `drawing`: the ways to add an example.
- `preview`, `spectra_plot`, `suggestions`: what helps to choose the next one.
- `composite`: showing the image in false colour.
"""

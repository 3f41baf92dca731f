"""The Label tab.

- `label_page`: the tab.
- `labeller`: one sitting of labelling. `answer_form` takes its answers.
- `sample_layer`: reading a sample's points, and writing each answer straight to its file.
- `views`: the synchronised views that cover the main map while labelling.
"""

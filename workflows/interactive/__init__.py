"""What the panel works out between two clicks. None of it needs QGIS.

- `classes`: the list of classes that a user keeps, and their keys.
- `clicks`: what is under the cursor, and what a click there would add.
- `live_training`: counts, spectra and a quick classifier that follow the training areas as they are edited.
- `look_alikes`: whether a new training area looks like another class.
- `preview`: classifying the part of an image that is on screen.
- `cluster_names`: the clusters that have been named so far.
- `labelling`: the order in which a sample is labelled, and the answers.
- `file_names`: where the panel's files go.
"""

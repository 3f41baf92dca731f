"""What the panel's tabs share.

- `page`: the frame of a tab, with its notice, its keys and its running algorithm.
- `worker`, `runner`: work off the main thread, small and large.
- `layer_box`, `class_table`: widgets to choose a layer and a class.
- `project_layers`: kinds of layer, adding layers to the project, and moving between CRSs.
"""

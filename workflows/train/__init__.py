"""Signatures and training data. Each algorithm is a function in the module named by its id.

- `signatures`, `editsignatures`: making and editing signature files.
- `evaluate`: what is wrong with the training data. `survey` reads it for that.
- `grow`, `suggest`: training areas from points, and where to add the next.
- `inputs`, `extraction`: reading the training input of any algorithm, and its signatures.
"""

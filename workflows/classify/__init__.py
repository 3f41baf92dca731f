"""Supervised classification. Each algorithm is a function in the module named by its id.

- `automatic`: classification with nothing to set. `automatic_training` trains it.
- `supervised`, `classify`: a decision rule, from training data or from signatures. `rule_input` reads the rule.
- `machinelearning`, `neuralnetwork`: the learning methods.
- `applymodel`: any saved classifier. `stored`, `mismatch` and `novelty` check that it suits the image.
- `rules`: knowledge-based classification.
- `fuse`: combining classifications, by `fusion` and `vote_weights`.
- `mapping`: applying any classifier to an image.
- `arrays`: training and classifying in memory.
"""

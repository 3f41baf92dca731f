"""Supervised classifiers. Each is a `classifier.Classifier`.

- `decision_rules`, `distance_rules`, `parallelepiped`: the textbook rules.
- `network`, `network_training`: the multilayer perceptron.
- `learners`, `trees`, `support_vectors`: forests, boosting and support vector machines.
- `automatic`: a blend of forests and networks, tuned on held-out training areas.
- `models`: saving any classifier, and telling whether an image is like its training data.
- `context`: spatial context by a Markov random field.
- `fusion`: combining several classifications.
- `applicability`: whether a classifier can make a meaningful map of an image.
- `options`: the methods that users choose among, and their settings.
"""

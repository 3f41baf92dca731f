"""Supervised classifiers. Each is a `classifier.Classifier`.

- `decision_rules`, `distance_rules`, `parallelepiped`: the textbook rules.
- `network`, `network_training`: the multilayer perceptron.
- `learners`, `trees`, `support_vectors`: forests, boosting and support vector machines.
- `context`: spatial context by a Markov random field.
- `fusion`: combining several classifications.
"""

"""The parameters that several algorithms have.

- `images`: the image, and which of its pixels and bands to use.
- `maps`: class maps, reports and the like.
- `training`: training data.
- `decision_rules`: the decision rule and its options.
- `mapping`: the outputs of every pixel classifier.
- `stored`: saving a classifier, and applying it to another image.
- `reference`: reference data.
- `regions`: patches and objects.
- `zones`: zones, for figures by district or parcel.
"""

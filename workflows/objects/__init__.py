"""Object-based classification. Each algorithm is a function in the module named by its id.

- `segment`: from an image to objects.
- `classifyobjects`: a class for each object, by the methods of `object_classes`.
- `polygons`: the objects' outlines and measures, which both can write.
"""

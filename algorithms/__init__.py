"""The Processing front end. It declares parameters, converts layers and styles outputs; `workflows` does the work.

- `toolbox`: the provider, and the one wrapper class that presents every algorithm.
- `layers`: from QGIS's layers to plain values, and back.
"""

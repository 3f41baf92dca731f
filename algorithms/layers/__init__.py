"""From QGIS's layers to plain values, and back.

- `raster_layers`, `vector_layers`: reading a layer, which must be done on the main thread.
- `sinks`: copying an output to a temporary layer or a database.
- `styling`, `legend_rows`: styling the outputs that Processing loads.
- `loaded_outputs`: the project's layers whose files a run replaces.
"""

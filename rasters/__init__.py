"""Files, through GDAL: grids, masked reads, class maps, pixels under geometries and the block engine."""

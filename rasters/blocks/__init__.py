"""The block engine, which keeps memory flat at any image size.

- `engine`: runs a function over windows, on threads or on `dask_engine`'s cluster.
- `pieces`: neighbourhood work in pieces that fit the processor's cache.
- `merging`: merges regions across windows, without seams.
"""

"""The block engine, which keeps memory flat at any image size.

- `engine`: runs a function over windows, on threads or on `dask_engine`'s cluster.
- `executors`: sends a job's data to the workers once, and stops them with the job.
- `pieces`: neighbourhood work in pieces that fit the processor's cache.
- `merging`: merges regions across windows, without seams.
"""

"""The product that an archive, a folder or one of its files belongs to."""

from __future__ import annotations

import os
import posixpath
import re
from functools import partial
from typing import Callable

from ...core.errors import CovermapError, listed
from ..gdal_calls import checked
from . import landsat, safe, stac
from .files import all_under, archive_root
from .scene import Scene

_Products = dict[str, Callable[[], Scene]]  # how to read each, by a path that stands for it

_EXPECTED = (
    "Choose a Landsat Collection 2 or Sentinel-2 product: its .tar or .zip, its metadata file, or a band file that is "
    "still with its metadata (the MTL file, MTD_MSIL*.xml or the STAC item). Join other bands with 'Stack bands'."
)


def open_scene(path: str) -> Scene:
    """The one product that `path` is, holds or belongs to."""
    if not os.path.exists(path):
        raise CovermapError(f"Cannot find {path}. {_EXPECTED}")
    path = os.path.abspath(path).replace("\\", "/")
    if os.path.isdir(path):
        products = _products_among(all_under(path))
    elif root := archive_root(path):
        trouble = f"Cannot read {path}: the archive is damaged or cut short. Download it again."
        with checked(trouble):
            files = all_under(root)
        if not files:
            raise CovermapError(trouble)
        products = _products_among(files)
    else:
        products = _products_around(path)
    if not products:
        raise CovermapError(f"No product's metadata was found with {path}. {_EXPECTED}")
    if len(products) > 1:
        names = listed(name.removeprefix(path + "/") for name in products)
        raise CovermapError(f"{path} could mean {len(products)} products: {names}. Choose the metadata file of one.")
    (read,) = products.values()
    return read()


def _products_among(files: list[str]) -> _Products:
    products: _Products = {}
    for file in files:
        folder, name = posixpath.split(file)
        if found := re.match(rf"({landsat.PRODUCT_ID})_", name.upper()):
            products[f"{folder}/{found[1]}"] = partial(landsat.read_scene, folder, found[1])
        elif re.fullmatch(safe.METADATA_NAME, name, re.IGNORECASE):
            products[file] = partial(safe.read_scene, file)
    if products:  # an item inside a SAFE describes the same product again
        return products
    folders = sorted({posixpath.dirname(file) for file in files if file.lower().endswith(".json")})
    return {item.path: partial(stac.read_scene, item.path) for folder in folders for item in stac.find_items(folder)}


def _products_around(file: str) -> _Products:
    """The products that a file may be part of. A file that merely lies beside a product is not."""
    folder, name = posixpath.split(file)
    if re.match(landsat.PRODUCT_ID, name.upper()) or re.fullmatch(safe.METADATA_NAME, name, re.IGNORECASE):
        return _products_among([file])
    if name.lower().endswith(".json") and stac.Item(file).is_sentinel_2:
        return {file: partial(stac.read_scene, file)}
    items = [item for item in stac.find_items(folder) if item.asset(name)]
    if items:
        return {item.path: partial(stac.read_scene, item.path) for item in items}
    metadata = safe.find_metadata(folder)
    is_part = re.search(r"/GRANULE/|/manifest\.safe$|_\d{8}T\d{6}_[^/]*$", file, re.IGNORECASE)
    return _products_among([metadata]) if metadata and is_part else {}

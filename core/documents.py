"""Versioned JSON files: signatures, trained networks and models."""

from __future__ import annotations

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Callable, TypeVar

import numpy as np

from . import limits
from .errors import CovermapError

T = TypeVar("T")
Reader = tuple[int, Callable[[dict[str, Any]], T]]  # the version that is read, and what builds the value


def to_text(content: Mapping[str, Any]) -> str:
    """JSON with an entry a line. Arrays become lists."""

    def dumps(value: Any) -> str:
        return json.dumps(value, ensure_ascii=False, allow_nan=False, default=lambda array: array.tolist())

    def entry(value: Any) -> str:
        if isinstance(value, list) and value and isinstance(value[0], dict):
            return "[\n    " + ",\n    ".join(map(dumps, value)) + "\n  ]"
        return dumps(value)

    return "{\n" + ",\n".join(f"  {dumps(key)}: {entry(value)}" for key, value in content.items()) + "\n}\n"


def save(path: str | Path, kind: str, version: int, content: Mapping[str, Any]) -> None:
    """Write `content` as a JSON file marked with its kind, such as 'signatures', and its format version."""
    Path(path).write_text(to_text({"format": f"covermap-{kind}", "version": version, **content}), encoding="utf-8")


def load(path: str | Path, kind: str, version: int, build: Callable[[dict[str, Any]], T]) -> T:
    """Read a file that `save` wrote, and return `build(content)`. Any fault raises an error that names the file."""
    return load_any(path, {kind: (version, build)})


def load_any(path: str | Path, readers: Mapping[str, Reader[T]]) -> T:
    """Like `load`, for a file of any of several kinds. Until its own is known, messages name the first."""
    kind = next(iter(readers))
    try:
        limits.require_at_most(Path(path).stat().st_size, limits.JSON_BYTES, f"bytes in {path}", "Choose another file.")
        stored = json.loads(Path(path).read_bytes())
    except OSError as error:
        raise CovermapError(f"Cannot read the {kind} file {path}: {error.strerror}.") from error
    except (ValueError, RecursionError) as error:
        raise CovermapError(f"The {kind} file {path} is damaged or is not JSON ({error}). Make it again.") from error
    found = stored.get("format") if isinstance(stored, dict) else None
    if found not in [f"covermap-{known}" for known in readers]:
        remedy = " It is a model: use 'Apply a saved model'." if found == "covermap-model" else ""
        raise CovermapError(f"{path} is not a Covermap {' or '.join(readers)} file.{remedy}")
    kind = stored["format"].removeprefix("covermap-")
    version, build = readers[kind]
    if stored.get("version") != version:
        raise CovermapError(
            f"The {kind} file {path} has format version {stored.get('version')}, and this Covermap reads version "
            f"{version}. Update the plugin."
        )
    try:
        return build(stored)
    except (CovermapError, LookupError, TypeError, ValueError, OverflowError, RecursionError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else str(error).rstrip(".")
        raise CovermapError(f"The {kind} file {path} is damaged: {cause}. Make it again.") from error


def numbers(stored: Mapping[str, Any], key: str, *shape: int) -> np.ndarray:
    """`stored[key]` as a float64 array. Raises ValueError unless it has this shape and is finite."""
    array = np.array(stored[key], np.float64)
    if array.shape != shape or not np.isfinite(array).all():
        raise ValueError(f"'{key}' should hold {' x '.join(map(str, shape)) or 1} finite numbers")
    return array


def indices(stored: Mapping[str, Any], key: str, count: int, allowed: range) -> np.ndarray:
    """`stored[key]` as an int32 array. Raises ValueError unless it is `count` whole numbers in the allowed range."""
    values = numbers(stored, key, count)
    if ((values != values.round()) | (values < allowed.start) | (values >= allowed.stop)).any():
        raise ValueError(f"'{key}' should hold whole numbers from {allowed.start} to {allowed.stop - 1}")
    return values.astype(np.int32)

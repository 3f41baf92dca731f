"""Outputs are written aside and take their names only when all of them are whole."""

from __future__ import annotations

import os
import shutil
import tempfile
from collections.abc import Iterable
from pathlib import Path

from ..core.errors import CovermapError

# Files that would describe the new output wrongly if they were left from the one it replaces.
_AFTER_NAME = (".aux.xml", ".ovr", ".msk", ".vat.dbf", "-wal", "-shm")
_AFTER_SHAPEFILE = (".prj", ".qpj", ".cpg", ".qix", ".sbn", ".sbx")
_RASTERS = (".tif", ".tiff", ".vrt", ".gtif", ".jp2", ".img", ".bil", ".bsq", ".dat", ".nc", ".hdf", ".ecw", ".asc")
_VECTORS = (".gpkg", ".shp", ".geojson", ".gml", ".kml", ".fgb", ".sqlite", ".tab", ".csv")


class Staging:
    """As a context manager, it publishes on success and leaves everything as it was on failure."""

    def __init__(self) -> None:
        self._inputs: list[Path] = []
        self._folders: dict[Path, Path] = {}

    def protect(self, inputs: Iterable[str | Path]) -> None:
        self._inputs += [Path(path) for path in inputs if os.path.isfile(path)]
        self._refuse_overwriting_inputs()

    def stage(self, output: str | Path) -> Path:
        """Where to write the file that will become `output`. Files written beside it go with it."""
        final = Path(output).resolve()
        if final in self._folders:
            raise CovermapError(f"Two outputs have the same name, {output}. Give each its own.")
        if final.exists() and not (final.is_file() and os.access(final, os.W_OK)):
            raise CovermapError(f"Cannot write {output}: it is {'read-only' if final.is_file() else 'not a file'}.")
        try:
            final.parent.mkdir(parents=True, exist_ok=True)
            self._folders[final] = Path(tempfile.mkdtemp(prefix="covermap-partial-", dir=final.parent))
        except OSError as error:
            raise CovermapError(f"Cannot write {output}: {error.strerror}. Choose another folder.") from error
        self._refuse_overwriting_inputs()
        return self._folders[final] / final.name

    def __enter__(self) -> Staging:
        return self

    def __exit__(self, failure: type | None, *_: object) -> None:
        try:
            if failure is None:
                for final, folder in self._folders.items():
                    _require_room(folder, final)
                for final, folder in self._folders.items():
                    _publish(folder, final)
        finally:
            for folder in self._folders.values():
                shutil.rmtree(folder, ignore_errors=True)

    def _refuse_overwriting_inputs(self) -> None:
        for final in self._folders:
            if final.exists() and any(final.samefile(path) for path in self._inputs):
                raise CovermapError(f"The output {final} is also an input. Choose another name for it.")


def _require_room(folder: Path, final: Path) -> None:
    """Some of GDAL's formats do not report a failed last write. A file that cannot take one more byte may be cut."""
    try:
        for path in folder.iterdir():
            with path.open("ab", buffering=0) as file:
                size = file.tell()
                file.write(b"\0")
                file.truncate(size)
    except OSError as error:
        raise CovermapError(f"Cannot write {final}: {error.strerror}.") from error


def _styles_another_layer(style: Path, final: Path) -> bool:
    """QGIS finds a style by a name's stem alone, so scene.qml may belong to scene.jp2 rather than to scene.tif."""
    is_raster_style = b"<rasterrenderer" in style.read_bytes()
    kinds = _RASTERS if is_raster_style else _VECTORS
    others = (path for path in final.parent.iterdir() if path.stem == final.stem and path != final)
    return final.suffix.lower() not in kinds or any(path.suffix.lower() in kinds for path in others)


def _publish(folder: Path, final: Path) -> None:
    stale = [final.with_name(final.name + ending) for ending in _AFTER_NAME]
    stale += [final.with_suffix(ending) for ending in _AFTER_SHAPEFILE if final.suffix.lower() == ".shp"]
    style = final.with_suffix(".qml")
    try:
        if style.is_file() and _styles_another_layer(style, final):
            (folder / style.name).unlink(missing_ok=True)
        elif final.suffix.lower() in _RASTERS:
            stale.append(style)
        os.replace(folder / final.name, final)
        for path in stale:
            path.unlink(missing_ok=True)
        for path in list(folder.iterdir()):
            os.replace(path, final.with_name(path.name))
    except OSError as error:
        raise CovermapError(
            f"Cannot write {final}: {error.strerror}. If it is open in QGIS or another program, close it first."
        ) from error

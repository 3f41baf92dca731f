"""What a GeoPackage holds, and replacing one of its tables while the rest stays as it is."""

from __future__ import annotations

import hashlib
import secrets
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from osgeo import gdal

from ...core.errors import CovermapError
from ..gdal_calls import checked
from ..vectors.feature_files import STYLES_TABLE, store_style

PROJECTS = "(stored QGIS projects)"  # as `contents` lists them
_CHECKSUM_PREFIX = "Made by Covermap, checksum "
_BOOKKEEPING = ("gpkg_", "rtree_", "sqlite_")  # the format's own tables begin so


def is_geopackage(path: Path) -> bool:
    """Whether it is named as one."""
    return path.suffix.lower() == ".gpkg"


def contents(path: Path) -> list[str]:
    """The names of its layers, rasters, views and other tables, even those that GDAL does not list."""
    with _connected(path) as database:
        names = [name for name in _tables(database) if not name.startswith(_BOOKKEEPING) and name != STYLES_TABLE]
    return [PROJECTS if name == "qgis_projects" else name for name in names]


def record_checksum(path: Path, table: str) -> None:
    """Put the checksum of a table and its styles in the table's description."""
    with _connected(path) as database:
        description = _CHECKSUM_PREFIX + _checksum(database, table)
        database.execute("UPDATE gpkg_contents SET description = ? WHERE table_name = ?", (description, table))


def is_unchanged(path: Path, table: str) -> bool | None:
    """Whether a table and its styles are as Covermap wrote them; None if it recorded no checksum."""
    with _connected(path) as database:
        found = database.execute("SELECT description FROM gpkg_contents WHERE table_name = ?", (table,)).fetchone()
        if found and str(found[0]).startswith(_CHECKSUM_PREFIX):
            return found[0] == _CHECKSUM_PREFIX + _checksum(database, table)
        return False if len(_styles(database, table)) > 1 else None  # version 1.0.0 stored one style at most


def require_unlocked(path: Path) -> None:
    """Refuse a GeoPackage that another program is writing to."""
    if path.is_file() and path.stat().st_size:  # SQLite would write its header into an empty file
        with _connected(path) as database:
            database.execute("BEGIN IMMEDIATE")


@contextmanager
def table_replaced(path: Path, table: str, staged: Path, style: str) -> Iterator[None]:
    """Give the only layer of the GeoPackage `staged` the name `table` in `path`. An error inside undoes that."""
    token = secrets.token_hex(4)
    partial = f"covermap_partial_{token}"
    aside = f"covermap_earlier_{token}"
    is_new = not path.is_file() or not path.stat().st_size
    earlier = None if is_new else next((name for name in contents(path) if name.casefold() == table.casefold()), None)
    with ExitStack() as undo:
        if is_new:
            path.unlink(missing_ok=True)
            undo.callback(path.unlink, missing_ok=True)
        else:
            undo.callback(_drop, path, partial)
        with checked(f"Cannot write the table '{table}' of {path}."):
            mode = None if is_new else "update"
            gdal.VectorTranslate(str(path), str(staged), accessMode=mode, layers=[staged.stem], layerName=partial)
        if earlier:
            _rename(path, earlier, aside)
            undo.callback(_rename, path, aside, earlier)
        _rename(path, partial, table)
        undo.callback(_drop, path, table)
        yield
        if style:
            with _updated(path) as dataset:
                store_style(dataset, table, style)
        record_checksum(path, table)
        undo.pop_all()
    _drop(path, aside)


@contextmanager
def _connected(path: Path) -> Iterator[sqlite3.Connection]:
    """One transaction."""
    try:
        with closing(sqlite3.connect(path, timeout=1)) as database, database:
            database.text_factory = lambda text: text.decode(errors="replace")
            yield database
    except sqlite3.Error as error:
        raise CovermapError(f"Cannot write {path}: {error}. If another program has it open, close it first.") from error


@contextmanager
def _updated(path: Path) -> Iterator[gdal.Dataset]:
    with checked(f"Cannot write {path}."):
        dataset = gdal.OpenEx(str(path), gdal.OF_VECTOR | gdal.OF_UPDATE | gdal.OF_VERBOSE_ERROR)
        yield dataset
        dataset.FlushCache()


def _rename(path: Path, table: str, name: str) -> None:
    with _updated(path) as dataset:
        dataset.GetLayerByName(table).Rename(name)


def _drop(path: Path, table: str) -> None:
    if table in contents(path):
        with _updated(path) as dataset:
            dataset.DeleteLayer(table)


def _tables(database: sqlite3.Connection) -> list[str]:
    return [name for (name,) in database.execute("SELECT name FROM sqlite_master WHERE type IN ('table', 'view')")]


def _styles(database: sqlite3.Connection, table: str) -> list[tuple[str]]:
    if STYLES_TABLE not in _tables(database):
        return []
    return database.execute("SELECT styleQML FROM layer_styles WHERE f_table_name = ?", (table,)).fetchall()


def _checksum(database: sqlite3.Connection, table: str) -> str:
    quoted = table.replace('"', '""')
    digest = hashlib.sha256(repr(_styles(database, table)).encode())
    cursor = database.execute(f'SELECT * FROM "{quoted}" ORDER BY rowid')  # nosec B608
    while rows := cursor.fetchmany(1024):
        digest.update(repr(rows).encode())
    return digest.hexdigest()[:16]

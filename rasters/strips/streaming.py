"""Decoding a TIFF strip of any size a few rows at a time.

GDAL decodes a strip whole, unless it is the one strip of a file of bytes. So Deflate goes through zlib, and for the
other codecs GDAL is shown the strip behind a header that calls it just that. The predictor is then undone here, as
in section 14 of the TIFF 6.0 specification and, for floats, Adobe's TIFF Technical Note 3.
"""

from __future__ import annotations

import html
import struct
import uuid
import zlib
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
from osgeo import gdal

from ...core.errors import CovermapError
from ..gdal_calls import checked, numpy_type, open_raster
from ..gdal_options import thread_option

_CODECS = {"NONE": 1, "LZW": 5, "DEFLATE": 8, "PACKBITS": 32773, "LZMA": 34925, "ZSTD": 50000}  # TIFF's numbers
_HORIZONTAL_PREDICTOR = 2
_FLOAT_PREDICTOR = 3
_READ_BYTES = 1 << 20
_HEADER_BYTES = 256  # room for the header that `_tiff_header` makes
Pieces = Generator[bytes, None, None]


@dataclass(frozen=True)
class Strips:
    """How a GeoTIFF is stored in strips."""

    path: str
    rows: int  # of each strip but the last
    columns: int
    samples: int  # the bands in one strip: all of them, or 1 if each band has its own strips
    dtype: np.dtype
    codec: str
    predictor: int

    @classmethod
    def from_dataset(cls, dataset: gdal.Dataset) -> Strips | None:
        """None for a raster that is not a GeoTIFF in strips, or whose encoding cannot be streamed."""
        band = dataset.GetRasterBand(1)
        columns, rows = band.GetBlockSize()
        structure = dataset.GetMetadata("IMAGE_STRUCTURE") | band.GetMetadata("IMAGE_STRUCTURE")
        codec = structure.get("COMPRESSION", "NONE")
        is_plain = codec in _CODECS and not {"NBITS", "SOURCE_COLOR_SPACE"} & set(structure)
        tells_predictor = int(gdal.VersionInfo()) >= 3060000
        is_in_strips = dataset.GetDriver().ShortName == "GTiff" and columns == dataset.RasterXSize
        if not (is_plain and tells_predictor and is_in_strips and gdal.VSIStatL(dataset.GetDescription())):
            return None
        dtype = numpy_type(band)
        if dtype.itemsize * 8 != gdal.GetDataTypeSize(band.DataType):
            return None
        samples = dataset.RasterCount if structure.get("INTERLEAVE") == "PIXEL" else 1
        # GDAL calls the one strip of a file of bytes a strip a row. No codec could make one row this large.
        if rows == 1 and _block_number(band, "SIZE", 0) > 2 * columns * samples * dtype.itemsize + 1024:
            rows = dataset.RasterYSize
        predictor = int(structure.get("PREDICTOR", 1))
        return cls(dataset.GetDescription(), rows, columns, samples, dtype, codec, predictor)

    @property
    def row_bytes(self) -> int:
        """The size of one decoded row of a strip."""
        return self.columns * self.samples * self.dtype.itemsize

    def decode(self, band: gdal.Band, index: int, step: int) -> Generator[np.ndarray, None, None]:
        """The values (samples, rows, columns) of a band's strip, `step` rows at a time; none if it is not stored."""
        offset = _block_number(band, "OFFSET", index)
        size = _block_number(band, "SIZE", index)
        rows = min(self.rows, band.YSize - index * self.rows)
        if not size:
            return
        with closing(_file_pieces(self.path, 0, 2)) as start:
            byte_order = "<" if next(start) == b"II" else ">"
        if self.codec == "NONE":
            pieces = _file_pieces(self.path, offset, size)
        elif self.codec == "DEFLATE":
            pieces = _inflated(_file_pieces(self.path, offset, size))
        else:
            pieces = self._through_gdal(offset, size, rows)
        waiting = bytearray()
        with closing(pieces):
            for top in range(0, rows, step):
                wanted = min(step, rows - top) * self.row_bytes
                while len(waiting) < wanted:
                    waiting += self._next_piece(pieces)
                yield self._values(np.frombuffer(waiting[:wanted], np.uint8).reshape(-1, self.row_bytes), byte_order)
                del waiting[:wanted]
            if self.codec == "DEFLATE":  # its checksum comes last
                while self._next_piece(pieces, required=False):
                    continue

    def _next_piece(self, pieces: Pieces, required: bool = True) -> bytes:
        trouble = f"Cannot read {self.path}: is it damaged or cut short?"
        try:
            with checked(trouble):
                piece = next(filter(None, pieces), b"")
        except zlib.error as error:
            raise CovermapError(f"{trouble} zlib says: {error}") from error
        if required and not piece:
            raise CovermapError(trouble)
        return piece

    def _values(self, stored: np.ndarray, byte_order: str) -> np.ndarray:
        """From bytes (rows, row_bytes) to values (samples, rows, columns)."""
        rows = len(stored)
        size = self.dtype.itemsize
        if self.predictor == _FLOAT_PREDICTOR:  # differences of bytes, with the most significant ones first in a row
            sums = stored.reshape(rows, -1, self.samples).cumsum(axis=1, dtype=np.uint8)
            stored = np.ascontiguousarray(sums.reshape(rows, size, -1).transpose(0, 2, 1))
            byte_order = ">"
        words = stored.view(f"{byte_order}u{size}").reshape(rows, self.columns, self.samples)
        planes = words.transpose(2, 0, 1).astype(f"u{size}", order="C")
        if self.predictor == _HORIZONTAL_PREDICTOR:
            planes.cumsum(axis=2, dtype=planes.dtype, out=planes)
        return planes.view(self.dtype)

    def _through_gdal(self, offset: int, size: int, rows: int) -> Pieces:
        header = _tiff_header(rows, self.row_bytes, _CODECS[self.codec], size)
        with _in_memory(header) as header_path:
            regions = _region(header_path, 0, _HEADER_BYTES, 0) + _region(self.path, offset, size, _HEADER_BYTES)
            with _in_memory(f"<VSISparseFile>{regions}</VSISparseFile>".encode()) as joined:
                # libtiff's ZSTD and LZMA decoders lose the last rows when they are asked for one row at a time.
                with thread_option("GDAL_ENABLE_TIFF_SPLIT", "NO" if self.codec in ("ZSTD", "LZMA") else "YES"):
                    dataset = open_raster(f"/vsisparse/{joined}")
                step = max(_READ_BYTES // self.row_bytes, 1)
                for top in range(0, rows, step):
                    yield dataset.ReadRaster(0, top, self.row_bytes, min(step, rows - top))
                    if dataset.GetRasterBand(1).GetBlockSize()[1] == 1:  # it never is with 2,000 rows or fewer
                        dataset.GetRasterBand(1).FlushCache()  # flushing the dataset would rewind the decoder


def _block_number(band: gdal.Band, what: str, index: int) -> int:
    """The OFFSET or SIZE of a band's strip in the file; 0 if it is not stored."""
    return int(band.GetMetadataItem(f"BLOCK_{what}_0_{index}", "TIFF") or 0)


def _file_pieces(path: str, offset: int, size: int) -> Pieces:
    """Part of any file that GDAL can reach."""
    file: Any = gdal.VSIFOpenL(path, "rb")
    try:
        gdal.VSIFSeekL(file, offset, 0)
        for start in range(0, size, _READ_BYTES):
            yield gdal.VSIFReadL(1, min(_READ_BYTES, size - start), file) or b""
    finally:
        gdal.VSIFCloseL(file)


def _inflated(pieces: Pieces) -> Pieces:
    inflater = zlib.decompressobj()
    for piece in pieces:
        while piece and not inflater.eof:
            yield inflater.decompress(piece, 4 * _READ_BYTES)
            piece = inflater.unconsumed_tail
    yield inflater.flush()


def _tiff_header(rows: int, columns: int, codec: int, size: int) -> bytes:
    """The start of a BigTIFF of bytes, whose one strip of `size` bytes follows."""
    tags = {
        256: columns,  # ImageWidth
        257: rows,  # ImageLength
        258: 8,  # BitsPerSample
        259: codec,  # Compression
        262: 1,  # PhotometricInterpretation: black is zero
        273: _HEADER_BYTES,  # StripOffsets
        278: rows,  # RowsPerStrip
        279: size,  # StripByteCounts
    }
    long8 = 16  # TIFF's number for the type
    entries = b"".join(struct.pack("<HHQQ", tag, long8, 1, value) for tag, value in tags.items())
    return (b"II" + struct.pack("<HHHQQ", 43, 8, 0, 16, len(tags)) + entries).ljust(_HEADER_BYTES, b"\0")


def _region(path: str, offset: int, size: int, destination: int) -> str:
    """Part of a file, in the description of a /vsisparse/ file."""
    return (
        f"<SubfileRegion><Filename>{html.escape(path, quote=False)}</Filename><SourceOffset>{offset}</SourceOffset>"
        f"<DestinationOffset>{destination}</DestinationOffset><RegionLength>{size}</RegionLength></SubfileRegion>"
    )


@contextmanager
def _in_memory(content: bytes) -> Iterator[str]:
    """A path at which GDAL finds these bytes."""
    path = f"/vsimem/covermap-{uuid.uuid4().hex}"
    gdal.FileFromMemBuffer(path, content)
    try:
        yield path
    finally:
        gdal.Unlink(path)

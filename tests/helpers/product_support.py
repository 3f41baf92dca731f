"""Small generated products, and the real ones under ../shared."""

import json
import shutil

import headless
import numpy as np
import pytest
from osgeo import gdal

from support import NORTH, WEST, read, write_raster

REAL = headless.SHARED / "data" / "products"
# Blue, green, red, nir, swir1 and swir2 of water, forest and bare soil.
COVERS = np.array(
    [[0.04, 0.05, 0.03, 0.02, 0.01, 0.01], [0.03, 0.06, 0.03, 0.35, 0.15, 0.06], [0.10, 0.14, 0.20, 0.28, 0.36, 0.30]]
)
TRUTH = np.repeat(np.arange(1, 4), 20)[None].repeat(30, axis=0)
CLEAR, CLOUD = 21824, 22280  # in QA_PIXEL
SENTINEL_BANDS = {"B02": 10, "B03": 10, "B04": 10, "B05": 20, "B06": 20, "B07": 20, "B08": 10, "B8A": 20}
SENTINEL_BANDS |= {"B11": 20, "B12": 20, "B01": 60, "B09": 60}


def real(pattern):
    """The first path among the real products that matches. Only read it."""
    found = min(REAL.glob(pattern), default=None)
    if found is None:
        pytest.skip("the real products are not in ../shared/data")
    return found


def reflectance(seed=0):
    """(6, 30, 60): the three covers side by side, as in `TRUTH`."""
    return COVERS[TRUTH - 1].transpose(2, 0, 1) + np.random.default_rng(seed).normal(0, 0.002, (6, 30, 60))


def landsat(folder, sensor="LC08", day="20230601", level="L2SP", cloud=np.s_[:0], seed=0, quality=None):
    """A product's folder, with `reflectance(seed)` in its bands and a bright cloud over the pixels `cloud`."""
    name = f"{sensor}_{level}_190035_{day}_20231207_02_T1"
    folder = folder / name
    folder.mkdir(parents=True)
    numbers = (2, 3, 4, 5, 6, 7) if sensor.startswith("LC") else (1, 2, 3, 4, 5, 7)
    values = reflectance(seed)
    values[:, cloud] = 0.8
    # With the sun 30 degrees high, Level 1 records half the reflectance.
    stored = (values + 0.2) / 2.75e-5 if level == "L2SP" else (values / 2 + 0.1) / 2e-5
    for number, plane in zip(numbers, stored.round().astype(np.uint16)):
        write_raster(folder / f"{name}_{'SR_' if level == 'L2SP' else ''}B{number}.TIF", plane, 0)
    if quality is None:
        quality = np.full(TRUTH.shape, CLEAR, np.uint16)
        quality[cloud] = CLOUD
    write_raster(folder / f"{name}_QA_PIXEL.TIF", quality, 1)

    def scalings(scale, offset):
        pairs = [(f"REFLECTANCE_MULT_BAND_{n} = {scale}", f"REFLECTANCE_ADD_BAND_{n} = {offset}") for n in numbers]
        return [line for pair in pairs for line in pair]

    groups = {"IMAGE_ATTRIBUTES": [f"DATE_ACQUIRED = {day[:4]}-{day[4:6]}-{day[6:]}", "SUN_ELEVATION = 30.0"]}
    if level == "L2SP":
        groups["LEVEL2_SURFACE_REFLECTANCE_PARAMETERS"] = scalings("2.75e-05", "-0.2")
    groups["LEVEL1_RADIOMETRIC_RESCALING"] = scalings("2.0000E-05", "-0.100000")
    lines = [line for group, own in groups.items() for line in (f"GROUP = {group}", *own, f"END_GROUP = {group}")]
    (folder / f"{name}_MTL.txt").write_text("\n".join([*lines, "END"]))
    return folder


def write_jp2(path, values, metres, tile=32):
    """A lossless, tiled JPEG 2000 file that declares no nodata, as ESA's are."""
    path.parent.mkdir(parents=True, exist_ok=True)
    plain = write_raster("/vsimem/plain.tif", values, transform=(WEST, metres, 0, NORTH, 0, -metres))
    options = ["REVERSIBLE=YES", "QUALITY=100", f"BLOCKXSIZE={tile}", f"BLOCKYSIZE={tile}", "YCC=NO"]
    gdal.GetDriverByName("JP2OpenJPEG").CreateCopy(str(path), gdal.Open(plain), options=options)
    gdal.Unlink(plain)


def safe(folder, level="2A", baseline="05.09", metadata=None, side=120):
    """A SAFE of random values. `metadata` is the folder of a real product's, to use instead of a brief one."""
    name = f"S2A_MSIL{level}_20230601T100031_N{baseline.replace('.', '')}_R122_T33TWM_20230601T150000.SAFE"
    folder = folder / (metadata.name if metadata else name)
    random = np.random.default_rng(0)
    for band, metres in (SENTINEL_BANDS | {"SCL" if level == "2A" else "B10": 20}).items():
        shape = (side * 10 // metres,) * 2
        values = random.integers(0, 12, shape, np.uint8) if band == "SCL" else random.integers(1, 6000, shape, "u2")
        values[:, 0] = 0
        stem = (
            f"R{metres}m/T33TWM_20230601T100031_{band}_{metres}m" if level == "2A" else f"T33TWM_20230601T100031_{band}"
        )
        write_jp2(folder / f"GRANULE/tile/IMG_DATA/{stem}.jp2", values, metres)
    if level == "2A":  # a coarser copy, which must not be taken for the band
        write_jp2(folder / "GRANULE/tile/IMG_DATA/R60m/T33TWM_20230601T100031_B04_60m.jp2", np.ones((20, 20), "u2"), 60)
    if metadata:
        shutil.copyfile(metadata / "MTD_MSIL2A.xml", folder / "MTD_MSIL2A.xml")
        return folder
    tag = "BOA_ADD_OFFSET" if level == "2A" else "RADIO_ADD_OFFSET"
    offsets = "".join(f'<{tag} band_id="{index}">-1000</{tag}>' for index in range(13) if baseline >= "04.00")
    (folder / f"MTD_MSIL{level}.xml").write_text(
        f"<Product><PRODUCT_START_TIME>2023-06-01T10:00:31Z</PRODUCT_START_TIME><PRODUCT_URI>{name}</PRODUCT_URI>"
        f"<PROCESSING_BASELINE>{baseline}</PROCESSING_BASELINE>"
        f"<QUANTIFICATION_VALUE>10000</QUANTIFICATION_VALUE>{offsets}</Product>"
    )
    return folder


def stac(folder, offset=-0.1, **properties):
    """A folder with a red band of 1300, a clear SCL and their item."""
    folder.mkdir(exist_ok=True)
    write_raster(folder / "B04.tif", np.full((4, 4), 1300, np.uint16), 0)
    write_raster(folder / "SCL.tif", np.full((4, 4), 4, np.uint8), 0)
    red = {"href": "https://example.invalid/B04.tif", "raster:bands": [{"scale": 1e-4, "offset": offset}]}
    properties |= {"platform": "sentinel-2a", "datetime": "2023-06-01T10:00:00Z"}
    item = {
        "id": "S2A_33TWM_20230601_0_L2A",
        "properties": properties,
        "assets": {"red": red, "scl": {"href": "SCL.tif"}},
    }
    (folder / "item.json").write_text(json.dumps(item))
    return folder


def enlarged(path, side):
    """A square raster's values, with each pixel repeated to make this side."""
    values = read(path)
    times = side // values.shape[-1]
    return values.repeat(times, axis=-1).repeat(times, axis=-2)


def band_items(path):
    dataset = gdal.Open(str(path))
    return [dataset.GetRasterBand(number + 1).GetMetadata() for number in range(dataset.RasterCount)]

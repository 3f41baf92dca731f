"""From other legends to Anderson codes. These are Covermap's own; 0 stands for nodata.

A class goes to Level II only if all of it belongs there, and otherwise to the Level I class that holds most of it.
"""

from __future__ import annotations


def _table(pairs: str) -> dict[int, int]:
    return {int(old): int(new) for old, new in (pair.split(":") for pair in pairs.split())}


NLCD = _table(
    "0:0 11:5 12:9 21:1 22:1 23:1 24:1 31:7 41:41 42:42 43:43 51:81 52:32 71:31 72:82 73:82 74:82 81:21 82:2 90:61 "
    "95:62"
)
WORLDCOVER = _table("0:0 10:4 20:32 30:31 40:21 50:1 60:7 70:9 80:5 90:62 95:61 100:82")
_CORINE_CLASSES = _table(
    "111:1 112:1 121:1 122:14 123:14 124:14 131:75 132:17 133:76 141:17 142:17 "
    "211:21 212:21 213:21 221:22 222:22 223:22 231:21 241:2 242:2 243:2 244:2 "
    "311:4 312:4 313:4 321:31 322:32 323:32 324:4 331:7 332:74 333:7 334:7 335:9 "
    "411:62 412:6 421:62 422:6 423:62 511:51 512:5 521:54 522:54 523:5"
)
# CORINE's rasters number the same 44 classes from 1.
CORINE = _CORINE_CLASSES | dict(enumerate(_CORINE_CLASSES.values(), 1)) | _table("0:0 48:0 999:0")

EVERYDAY_NAMES = {
    1: "urban, built-up, built, developed, settlement, village, town, city, impervious, artificial surfaces, buildings",
    14: "roads, transportation, railway, airport",
    2: "agriculture, farmland, farm, cultivated, crops",
    21: "cropland, pasture, arable, paddy",
    22: "orchard, vineyard",
    3: "range",
    31: "grassland, grass, herbaceous, meadow",
    32: "shrubland, shrub, scrub, brush",
    4: "woodland, woods, rainforest, trees, tree cover",
    41: "deciduous",
    42: "evergreen, conifer, coniferous, coniferous forest",
    5: "open water, water body, water bodies, sea, ocean",
    51: "river, stream, canal",
    54: "bay, estuary",
    6: "swamp, bog",
    61: "mangrove",
    62: "marsh",
    7: "bare, bare soil, bare ground, soil, sand",
    72: "beach",
    74: "rock, bare rock",
    75: "mine, quarry",
    9: "snow, ice, snow and ice",
}
# Words that leave a name's Anderson class as it is. 'Cleared' and 'burnt' are not among them.
QUALIFIERS = frozenset(
    ("dense", "sparse", "open", "closed", "deep", "shallow", "turbid", "dark", "bright", "high", "low", "density")
) | frozenset(("primary", "secondary", "old", "young", "tropical", "irrigated", "rainfed", "permanent"))

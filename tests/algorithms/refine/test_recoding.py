import numpy as np
import processing
import pytest
from osgeo import gdal

from covermap.core.refine.anderson import anderson_classes
from covermap.rasters.maps.legend_files import read_legend
from covermap.rasters.vectors.feature_files import write_features
from qgis_support import TEMPORARY, Log, memory_layer, records, refusal, run
from support import box, legend_of, read, write_map, write_raster

CODES = [[1, 2, 3, 4, 5, 6, 0, 255]]
CLEAN = 'old,new,name,colour\n1-3,10,Forêt,#00aa00\n4,20,"Water, open",blue\n5,10,,\n'


@pytest.fixture
def clusters(tmp_path):
    return write_map(tmp_path / "clusters.tif", CODES, {code: f"Cluster {code}" for code in range(1, 7)})


def recoded(algorithm="recode", log=None, **parameters):
    path = run(algorithm, log, **parameters)["OUTPUT"]
    return read(path)[0].tolist(), legend_of(path)


def test_ranges_lists_names_and_unlisted_codes(clusters):
    log, table = Log(), ["1 - 2, 5", 10, "Forest #00aa00", "cluster 3", 300, "", 4, "nodata", "", "", "", ""]
    assert recoded(log=log, INPUT=clusters, TABLE=table) == (
        [10, 10, 300, 65535, 10, 6, 0, 65535],
        {6: "Cluster 6", 10: "Forest", 300: "Cluster 3"},
    )
    assert "Kept, since the table does not list them: 'Cluster 6'" in log.text
    assert recoded(INPUT=clusters, TABLE=[1, 2, "a", 2, 1, "b"], UNLISTED=1)[0] == [2, 1, 0, 0, 0, 0, 0, 255]
    assert recoded(INPUT=clusters, TABLE=["1..5", 0, "zero", "unclassified", "", "gap"], UNLISTED=2) == (
        [0] * 5 + [255, 7, 255],
        {0: "zero", 7: "gap"},
    )


@pytest.mark.parametrize(
    ("table", "words"),
    [
        ([1, 2, "a"], "add a row from 2 to 2"),
        (["1-3", 10, "a", 5, 10, "", 3, 20, "b"], "Rows 1 and 3 of the table send 'Cluster 3'"),
        ([1, 10, "a", 2, 10, "b"], "Rows 1 and 2 of the table give class 10 two names"),
        ([1, 10, "a", "x", 10, "a"], "Row 2 of the table: 'x' is not a code"),
        (["5-1", 10, "a"], "Row 1"),
        (["", 10, "a"], "old code is empty"),
        (["1,0", 10, "a"], "one number or two"),
        ([1, 2.5, "a"], "not a whole number"),
        ([9, 10, "a"], "No row of the table matches"),
        ([1, 10], "whole rows of 3"),
    ],
)
def test_bad_tables_are_refused_by_row(clusters, table, words):
    assert words in refusal("recode", INPUT=clusters, TABLE=table)


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        "My table\n\n" + CLEAN + ",,,\n",
        '# a comment\ncolour,name,new,old\n#00aa00,Forêt,10,1-3\n#00f,"Water, open",20,4\n,Fore\u0302t\xa0,10,5\n',
        CLEAN.partition("\n")[2],
        "Alt;Neu;Bezeichnung;Farbe\n1 to 3;10.0;Forêt;0,170,0\n\n4; 20 ;Water, open;0000ff\n5;10;FORÊT;\n",
        "Note\tColor\tNEW CODE\tClass name\tOldValue\nx\t#00AA00\t10\tForêt\t1,2,3,5\n\t#00f\t20\tWater, open\t4\n",
        'from,to,new,label,rgb\n1,3,10,Forêt,0 170 0\n4,4,20,"Water, open",0 0 255\n5,,10\n',
    ],
)
def test_csv_files_as_people_save_them(clusters, tmp_path, text):
    (tmp_path / "table.csv").write_bytes(text.encode())
    path = run("recode", INPUT=clusters, TABLE_LAYER=tmp_path / "table.csv")["OUTPUT"]
    stored = read_legend(gdal.Open(path))
    assert read(path)[0].tolist() == [10, 10, 10, 20, 10, 6, 0, 255]
    assert [(stored.names[code], stored.colours[code]) for code in (10, 20)] == [
        ("Forêt", "#00aa00"),
        ("Water, open", "#0000ff"),
    ]


def test_a_table_of_names_needs_no_header(clusters, tmp_path):
    (tmp_path / "table.csv").write_text("Cluster 1,,Forest\nCluster 2,,Forest\n")
    assert recoded(INPUT=clusters, TABLE_LAYER=tmp_path / "table.csv")[0] == [7, 7, 3, 4, 5, 6, 0, 255]


@pytest.mark.parametrize("ending", ["xlsx", "ods", "gpkg"])
def test_spreadsheets_and_other_tables(clusters, tmp_path, ending):
    (tmp_path / "table.csv").write_text(CLEAN, encoding="utf-8")
    table = processing.run(
        "native:savefeatures", {"INPUT": str(tmp_path / "table.csv"), "OUTPUT": str(tmp_path / f"t.{ending}")}
    )["OUTPUT"]
    assert recoded(INPUT=clusters, TABLE_LAYER=table) == (
        [10, 10, 10, 20, 10, 6, 0, 255],
        {6: "Cluster 6", 10: "Forêt", 20: "Water, open"},
    )


@pytest.mark.parametrize("table", [TEMPORARY, "labels.csv", "labels.gpkg"])
def test_label_clusters_and_its_table_round_trips(tmp_path, table):
    clusters = write_raster(tmp_path / "c.tif", np.repeat(np.arange(1, 5, dtype=np.uint8), 10)[None].repeat(10, 0))
    training = memory_layer([(box(0, 0, 5, 16), "=forest"), (box(5, 10, 2, 20), "water")], "class:string")
    log = Log()
    result = run(
        "labelclusters",
        log,
        INPUT=clusters,
        TRAINING=training,
        CLASS_FIELD="class",
        TABLE=table if table == TEMPORARY else tmp_path / table,
    )
    assert read(result["OUTPUT"])[0, ::10].tolist() == [1, 1, 2, 0]
    rows = records(result["TABLE"])
    assert [(row["status"], float(row["purity"] or 0)) for row in rows] == [
        ("pure", 1),
        ("mixed", 0.6),
        ("pure", 1),
        ("unmatched", 0),
    ]
    assert len(log.warnings) == 2
    assert recoded(INPUT=clusters, TABLE_LAYER=result["TABLE"]) == (
        read(result["OUTPUT"])[0].tolist(),
        {1: "=forest", 2: "water"},
    )


def test_anderson_has_every_class_and_rolls_up(tmp_path):
    classes = anderson_classes()
    second = [code for code in classes if code > 9]
    assert (len(classes) - len(second), len(second), len({entry.colour for entry in classes.values()})) == (9, 37, 46)
    path = write_raster(tmp_path / "m.tif", np.array([[*second, 4]], np.uint8))
    codes, names = recoded("anderson", INPUT=path)
    assert codes == [code // 10 for code in second] + [4] and names[9] == "Perennial Snow or Ice"
    detailed = run("anderson", INPUT=path, LEVEL=1)["OUTPUT"]
    assert legend_of(detailed)[75] == "Strip Mines, Quarries, and Gravel Pits"
    for source in (0, 2):
        assert recoded("anderson", INPUT=detailed, SOURCE=source, LEVEL=1)[0] == [*second, 4]


@pytest.mark.parametrize(
    ("source", "codes", "expected"),
    [
        (3, [11, 12, 22, 41, 52, 81, 82, 90, 0], [5, 9, 1, 41, 32, 21, 2, 61, 255]),
        (4, [111, 124, 223, 311, 511, 523], [1, 14, 22, 4, 51, 5]),
        (4, [1, 6, 17, 23, 40, 44, 48], [1, 14, 22, 4, 51, 5, 255]),
        (5, [10, 50, 80, 95, 0], [4, 1, 5, 61, 255]),
    ],
)
def test_crosswalks_invent_no_detail(tmp_path, source, codes, expected):
    path = write_raster(tmp_path / "m.tif", np.array([codes], np.int16))
    assert recoded("anderson", INPUT=path, SOURCE=source, LEVEL=1)[0] == expected
    assert "class 222" in refusal(
        "anderson", INPUT=write_raster(tmp_path / "x.tif", np.array([[222]], np.uint8)), SOURCE=3
    )


def test_anderson_by_names_and_table(tmp_path):
    path = write_map(
        tmp_path / "m.tif", [[1, 2, 3, 4, 0]], {1: "Water", 2: "deciduous_forest", 3: "cleared", 4: "Forest 2"}
    )
    assert "Cannot place 'cleared' (class 3) in" in refusal("anderson", INPUT=path, SOURCE=2)
    assert "Cannot place 'cleared' (class 3) in" in refusal("anderson", INPUT=path)
    assert recoded("anderson", INPUT=path, TABLE=["cleared", 2, ""])[0] == [5, 4, 2, 4, 0]
    assert recoded("anderson", INPUT=path, SOURCE=2, LEVEL=1, TABLE=["cleared", "transitional areas", ""])[0] == [
        5,
        41,
        76,
        4,
        0,
    ]
    assert recoded("anderson", INPUT=path, SOURCE=1, TABLE=["1", 52, "", "2-4", "Forest Land", ""])[0] == [
        5,
        4,
        4,
        4,
        0,
    ]
    assert "Row 1 of the table: '18'" in refusal("anderson", INPUT=path, SOURCE=1, TABLE=["1-4", 18, ""])


def test_anderson_by_default_follows_names_where_the_codes_are_not_its_own(tmp_path):
    names = {1: "Shallow water", 2: "crops", 3: "dense_forest", 4: "Village"}
    path = write_map(tmp_path / "m.tif", [[1, 2, 3, 4]], names)
    assert recoded("anderson", INPUT=path)[0] == [5, 2, 4, 1]
    partly_named = write_map(tmp_path / "n.tif", [[1, 2]], {1: "1", 2: "Water"})
    assert "Cannot place class 1" in refusal("anderson", INPUT=partly_named)


def test_tables_as_spreadsheets_save_them(tmp_path):
    path = write_raster(tmp_path / "m.tif", np.array([[1, 1200]], np.uint16))
    assert "one number or two" in refusal("recode", INPUT=path, TABLE=["1 200", 5, "Town"])
    assert legend_of(run("recode", INPUT=path, TABLE=["1, 1200", 5, "Open\nwater"])["OUTPUT"]) == {5: "Open water"}
    write_features(tmp_path / "Read me.xlsx", {"About": str}, [(b"", ["Exported today"])])
    assert "the sheet 'Read me'" in refusal("recode", INPUT=path, TABLE_LAYER=tmp_path / "Read me.xlsx")

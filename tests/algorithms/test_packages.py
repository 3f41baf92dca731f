"""The zip, the wheel, the demo and the docs, as a newcomer meets them."""

import ast
import configparser
import inspect
import os
import re
import shutil
import subprocess
import sys
import zipfile

import headless
import numpy as np
import package
import pytest
import reference

from covermap import api
from support import read

PAGES = [headless.ROOT / "README.md", *sorted((headless.ROOT / "docs").glob("*.md"))]


def examples(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text(encoding="utf-8"), re.S | re.M)


def python(*arguments, **options):
    done = subprocess.run([sys.executable, *map(str, arguments)], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("newcomer")
    assert re.search(
        r"Overall accuracy 9\d", python(headless.ROOT / "scripts" / "demo.py", "--folder", folder / "demo")
    )
    return folder


def test_the_demo_takes_a_users_own_image(demo, tmp_path):
    inputs = ["--image", demo / "demo/image.tif", "--training", demo / "demo/training.gpkg", "--folder", tmp_path]
    python(headless.ROOT / "scripts" / "demo.py", *inputs)
    assert np.array_equal(read(tmp_path / "map.tif"), read(demo / "demo/map.tif"))
    assert len(np.unique(read(tmp_path / "map.png")[:3].reshape(3, -1), axis=1).T) == 6


def test_the_zip_meets_the_repositorys_rules_and_classifies_in_a_clean_profile(demo, tmp_path):
    path = package.build(tmp_path)
    with zipfile.ZipFile(path) as archive:
        names = archive.namelist()
        assert {name.split("/")[0] for name in names} == {"covermap"} and "covermap/LICENSE" in names
        assert {name.rpartition(".")[2] for name in names} <= {
            "py",
            "json",
            "txt",
            "md",
            "svg",
            "png",
            "jpg",
            "html",
            "model3",
            "covermap/LICENSE",
        }
        assert not any(entry.external_attr >> 16 & 0o111 for entry in archive.infolist()) and path.stat().st_size < 25e6
        archive.extractall(tmp_path / "profiles/default/python/plugins")
        metadata = configparser.ConfigParser()
        metadata.read_string(archive.read("covermap/metadata.txt").decode())
    general = dict(metadata["general"])  # which fails on a bare %
    assert {"name", "description", "about", "author", "email", "repository", "tracker", "homepage"} <= set(general)
    assert (general["qgisminimumversion"], general["qgismaximumversion"]) == ("3.22", "4.99")
    assert f'version = "{general["version"]}"' in (headless.ROOT / "pyproject.toml").read_text()

    options = {
        "env": {**os.environ, "QGIS_CUSTOM_CONFIG_PATH": str(tmp_path)},
        "cwd": tmp_path,
        "check": True,
        "capture_output": True,
    }
    subprocess.run([headless.qgis_process_command(), "plugins", "enable", "covermap"], **options)
    inputs = {"INPUT": demo / "demo/image.tif", "TRAINING": demo / "demo/training.gpkg", "CLASS_FIELD": "class"}
    subprocess.run(
        headless.qgis_process_arguments("covermap:automatic", inputs | {"OUTPUT": tmp_path / "map.tif"}), **options
    )
    assert np.array_equal(read(tmp_path / "map.tif"), read(demo / "demo/map.tif"))


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_pip_installs_a_library_that_runs_its_documented_examples_without_qgis(demo, tmp_path, source):
    copy = shutil.copytree(
        headless.ROOT, tmp_path / "source", ignore=shutil.ignore_patterns(".*", "demo", "dist", "build", "*.egg-info")
    )
    if source == "wheel":
        python("-m", "pip", "wheel", "--no-deps", "-w", tmp_path, copy)
    else:
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
        for command in (["init"], ["add", "."], [*identity, "commit", "-m", "Test"]):
            subprocess.run(["git", *command], cwd=copy, check=True, capture_output=True)
    wanted = next(tmp_path.glob("*.whl"), f"git+{copy.as_uri()}")
    python("-m", "pip", "install", "--no-deps", "--target", tmp_path / "site", wanted)
    installed = {path.relative_to(tmp_path / "site/covermap") for path in (tmp_path / "site/covermap").rglob("*.py")}
    assert {path.relative_to(copy) for name in package.PACKAGES for path in (copy / name).rglob("*.py")} <= installed
    on_arrays, *on_files, _ = examples(headless.ROOT / "docs" / "python.md")
    for absent, code in (("qgis osgeo", on_arrays), ("qgis", "\n".join(on_files))):
        start = (
            f"import sys; sys.path.insert(0, {str(tmp_path / 'site')!r}); "
            f"sys.modules.update(dict.fromkeys({absent.split()}))\n"
        )
        python("-c", start + code, cwd=demo)
    assert np.array_equal(read(demo / "demo/api.tif"), read(demo / "demo/map.tif"))
    assert "overall accuracy" in (demo / "demo/api.html").read_text(encoding="utf-8").lower()


ON_THE_DEMO = [page for page in PAGES if any("demo/" in code for code in examples(page))]


def test_examples_on_the_readers_own_files_call_the_library_as_it_is():
    calls = [
        node
        for page in set(PAGES) - set(ON_THE_DEMO)
        for node in ast.walk(ast.parse("\n".join(examples(page))))
        if isinstance(node, ast.Call) and ast.unparse(node.func).startswith("api.")
    ]
    assert calls
    for call in calls:
        inspect.signature(getattr(api, call.func.attr)).bind(*call.args, **{each.arg: None for each in call.keywords})


@pytest.mark.parametrize("page", ON_THE_DEMO, ids=lambda page: page.name)
def test_the_examples_in_the_docs_run(page, demo, monkeypatch):
    monkeypatch.chdir(demo)
    monkeypatch.syspath_prepend(headless.qgis_process_environment()["QGIS_PLUGINPATH"])
    names = {}
    for code in examples(page):
        exec(code, names)
    assert len(names) > 2


def test_links_in_the_docs_lead_somewhere():
    links = [
        (page, link) for page in PAGES for link in re.findall(r"\]\(([^)#:]+)[)#]", page.read_text(encoding="utf-8"))
    ]
    assert links and [(page.name, link) for page, link in links if not (page.parent / link).exists()] == []


def test_the_algorithm_reference_is_current():
    assert reference.PAGE.read_text(encoding="utf-8") == reference.text(), "run `make docs`"

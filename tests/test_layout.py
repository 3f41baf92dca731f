"""The layers of the source, through all their subpackages."""

import ast
import importlib.util
import sys
import zipfile

import headless
import package
import pytest

LAYERS = {
    "core": {"core", "numpy", "scipy", "sklearn"},
    "reports": {"reports", "core", "numpy", "jinja2"},
    "rasters": {"rasters", "core", "numpy", "scipy", "osgeo", "distributed"},
    "workflows": {"workflows", "reports", "rasters", "core", "numpy"},
    "algorithms": {"algorithms", "workflows", "rasters", "core", "numpy", "qgis", "processing"},
    "gui": {"gui", "algorithms", "workflows", "reports", "rasters", "core", "numpy", "qgis", "processing"},
}


def modules(layer):
    return sorted((headless.ROOT / layer).rglob("*.py"))


def imports(path):
    """The layers and libraries that a module imports, wherever in it they are imported."""
    parent = ".".join(["covermap", *path.relative_to(headless.ROOT).parts[:-1]])
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"), feature_version=(3, 9))):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = importlib.util.resolve_name("." * node.level + (node.module or ""), parent)
            yield from (f"{module}.{alias.name}".split(".")[1 if node.level else 0] for alias in node.names)


@pytest.mark.parametrize("layer", LAYERS)
def test_each_layer_imports_only_what_is_below_it(layer):
    allowed = (LAYERS[layer] | set(sys.stdlib_module_names)) - {"multiprocessing", "pickle", "subprocess"}
    assert [(str(path), name) for path in modules(layer) for name in imports(path) if name not in allowed] == []


def test_the_library_imports_only_the_workflows_and_what_is_below_them():
    assert set(imports(headless.ROOT / "api.py")) - set(sys.stdlib_module_names) <= LAYERS["workflows"]


def test_every_folder_is_a_small_package_that_says_what_it_offers():
    for folder in {path.parent for layer in LAYERS for path in modules(layer)}:
        assert ast.get_docstring(ast.parse((folder / "__init__.py").read_text(encoding="utf-8"))), folder
        assert len(list(folder.glob("*.py"))) <= 24, folder


def test_the_zip_holds_every_module(tmp_path):
    wanted = {f"covermap/{path.relative_to(headless.ROOT).as_posix()}" for layer in LAYERS for path in modules(layer)}
    with zipfile.ZipFile(package.build(tmp_path)) as archive:
        assert wanted <= set(archive.namelist())

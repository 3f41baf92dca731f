"""QGIS 4 runs on Qt 6, and no build of it can be installed here. So the source's Qt names are checked against PyQt6."""

import ast
import importlib
import importlib.util
import json
import subprocess
import sys

import headless
import pytest

SOURCES = [headless.ROOT / "plugin.py", *headless.ROOT.glob("gui/**/*.py"), *headless.ROOT.glob("algorithms/**/*.py")]
MODULES = ("QtCore", "QtGui", "QtWidgets", "QtXml")

# PyQt5 and PyQt6 cannot share a process.
IN_PYQT6 = """
import functools, importlib, json, sys
import PyQt6
request = json.load(sys.stdin)
modules = [importlib.import_module("PyQt6." + name) for name in request["modules"]]
def exists(path):
    try:
        functools.reduce(getattr, path.split("."), PyQt6)
    except AttributeError:
        return False
    return True
members = {name for module in modules for kind in vars(module).values() if isinstance(kind, type) for name in dir(kind)}
missing = [path for path in request["paths"] if not exists(path)]
json.dump(missing + sorted(set(request["members"]) - members), sys.stdout)
"""


def dotted_names(tree, package):
    """Each name imported from the package's modules, and each chain of attributes on one, in full."""
    imported = {
        alias.asname or alias.name: f"{node.module}.{alias.name}"
        for node in ast.walk(tree)
        if isinstance(node, ast.ImportFrom) and (node.module or "").startswith(package)
        for alias in node.names
    }
    yield from imported.values()
    for node in ast.walk(tree):
        first, *rest = ast.unparse(node).split(".") if isinstance(node, ast.Attribute) else [""]
        if first in imported and all(part.isidentifier() for part in rest):
            yield ".".join([imported[first], *rest])


def own_members(*modules):
    kinds = [
        kind for name in modules for kind in vars(importlib.import_module(name)).values() if isinstance(kind, type)
    ]
    return {name for kind in kinds for name in vars(kind)}


def missing_in_pyqt6(sources):
    """The dotted Qt names that PyQt6 lacks, and the attributes of any object that only PyQt5 has."""
    if not importlib.util.find_spec("PyQt6"):
        pytest.skip("PyQt6 is not installed; it is in requirements-dev.txt")
    trees = [ast.parse(source) for source in sources]
    paths = {name.removeprefix("qgis.PyQt.") for tree in trees for name in dotted_names(tree, "qgis.PyQt")}
    used = {node.attr for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Attribute)}
    from_qt5 = own_members(*(f"PyQt5.{name}" for name in MODULES)) - own_members("qgis.core", "qgis.gui") | {"exec_"}
    enum_members = {path.split(".")[-1] for path in paths}
    request = {"modules": MODULES, "paths": sorted(paths), "members": sorted((used & from_qt5) - enum_members)}
    done = subprocess.run([sys.executable, "-c", IN_PYQT6], input=json.dumps(request), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    # QGIS's own wrapper keeps these where Qt 5 had them.
    return [name for name in json.loads(done.stdout) if name not in ("QtWidgets.QAction", "QtWidgets.QShortcut")]


def test_the_check_finds_what_qt6_dropped():
    source = "from qgis.PyQt.QtCore import Qt, QRegExp\nQt.AlignLeft\nQt.AlignmentFlag.AlignLeft\ndialog.exec_()"
    assert missing_in_pyqt6([source]) == ["QtCore.QRegExp", "QtCore.Qt.AlignLeft", "exec_"]


def test_every_qt_name_is_in_pyqt6():
    assert missing_in_pyqt6(path.read_text(encoding="utf-8") for path in SOURCES) == []


def test_every_member_of_a_qgis_enum_is_named_through_its_enum():
    """Under PyQt6, QgsWkbTypes.Point is gone and only QgsWkbTypes.Type.Point is left."""
    unscoped = []
    for path in SOURCES:
        for name in dotted_names(ast.parse(path.read_text(encoding="utf-8")), ("qgis.core", "qgis.gui")):
            _, module, owner, *members = name.split(".")
            value = getattr(getattr(importlib.import_module(f"qgis.{module}"), owner, None), "".join(members), None)
            if len(members) == 1 and isinstance(value, int) and type(value) is not int:
                unscoped.append(name)
    assert unscoped == []

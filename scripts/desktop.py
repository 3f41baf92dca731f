"""The real QGIS desktop on a virtual screen, for the tests, the tour and the benchmark of the panel.

    python scripts/desktop.py SCRIPT [ARGUMENT...]

runs SCRIPT inside QGIS, on a new profile that has this checkout enabled, and ends with the script's exit status.
With WITHOUT_COVERMAP=1 the profile has no Covermap.
`desktop_user` gives such a script a mouse and a keyboard. It needs xvfb-run and xdotool.
"""

from __future__ import annotations

import contextlib
import json
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
# At 96 dpi Qt's pixels are the screen's. With -r a key never repeats, however long a loaded machine holds it down.
_SCREEN = "-screen 0 1440x900x24 -dpi 96 -r"

# The news feed, the fonts and the plugin manager would otherwise go online. The feed's key differs by version.
_SETTINGS = """
[PythonPlugins]
processing=true
{covermap}
db_manager=false
MetaSearch=false
grassprovider=false
sagaprovider=false
otbprovider=false
[core]
NewsFeed\\httpsfeedqgisorg\\disabled=true
httpsfeedqgisorg\\disabled=true
[fonts]
downloadMissingFonts=false
[app]
plugin_installer\\checkOnStart=false
[plugin-manager]
automatically-check-for-updates=false
[projections]
promptWhenMultipleTransformsExist=false
[qgis]
checkVersion=false
"""

# QGIS would show an error in a window that no one can see, and wait.
_START = """
import faulthandler, json, os, runpy, sys, traceback
from qgis.PyQt.QtCore import QTimer

def run_script():
    sys.stdout, sys.stderr = sys.__stdout__, sys.__stderr__
    faulthandler.enable()
    sys.argv, paths = json.loads(os.environ["COVERMAP_DESKTOP"])
    sys.path += [path for path in paths if path not in sys.path]
    status = 0
    try:
        runpy.run_path(sys.argv[0], run_name="__main__")
    except SystemExit as stop:
        status = int(stop.code or 0)
    except BaseException:
        traceback.print_exc()
        status = 1
    sys.stdout.flush()
    os._exit(status)

QTimer.singleShot(0, run_script)
"""


def run(script: Sequence[str], enabled: bool = True, seconds: float = 3000) -> subprocess.CompletedProcess[str]:
    """Run a script, with its arguments, inside QGIS. Without `enabled`, the profile has no Covermap."""
    with tempfile.TemporaryDirectory(prefix="covermap-desktop-") as name:
        folder = Path(name)
        settings = folder / "profiles/default/QGIS/QGIS3.ini"
        settings.parent.mkdir(parents=True)
        settings.write_text(_SETTINGS.format(covermap="covermap=true" if enabled else ""))
        (folder / "start.py").write_text(_START)
        (folder / "plugins").mkdir()
        if enabled:
            (folder / "plugins/covermap").symlink_to(ROOT)
        environment = {
            **os.environ,
            "COVERMAP_DESKTOP": json.dumps([list(script), [str(ROOT / "scripts"), *sys.path]]),
            "QGIS_PLUGINPATH": str(folder / "plugins"),
            "QT_QPA_PLATFORM": "xcb",
            **dict.fromkeys(("HOME", "TMPDIR", "XDG_RUNTIME_DIR"), name),
        }
        environment.pop("QGIS_CUSTOM_CONFIG_PATH", None)
        qgis = ["qgis", "--nologo", "--noversioncheck", "--profiles-path", name, "--code", str(folder / "start.py")]
        command = ["xvfb-run", "-a", "-s", _SCREEN, *qgis]
        with (folder / "log").open("w") as log:
            process = subprocess.Popen(command, env=environment, stdout=log, stderr=log, start_new_session=True)
            try:
                with contextlib.suppress(subprocess.TimeoutExpired):
                    process.wait(seconds)
            finally:
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGTERM)  # the screen and QGIS, if they are still there
        return subprocess.CompletedProcess(command, process.wait(), (folder / "log").read_text(errors="replace"))


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))  # so that QGIS is ended too
    result = run(sys.argv[1:], enabled=not os.environ.get("WITHOUT_COVERMAP"))
    print(result.stdout)
    sys.exit(result.returncode)

"""Write the ready-made models under models/: those named as arguments, or all in scripts/model_recipes/.

Run it on the oldest QGIS that the plugin supports.
"""

from __future__ import annotations

import importlib
import sys
from pathlib import Path

import headless


def main() -> None:
    """Start QGIS and call each module's `write()`."""
    headless.start()
    every = sorted(path.stem for path in Path(__file__).with_name("model_recipes").glob("[!_]*.py"))
    for name in sys.argv[1:] or every:
        importlib.import_module(f"model_recipes.{name}").write()


if __name__ == "__main__":
    main()

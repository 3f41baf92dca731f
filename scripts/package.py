"""Build the plugin's zip, for 'Install from ZIP' and the official plugin repository."""

from __future__ import annotations

import configparser
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PACKAGES = ("algorithms", "core", "gui", "rasters", "reports", "workflows")
SHIPPED = (
    *("LICENSE", "README.md", "metadata.txt", "__init__.py", "api.py", "plugin.py"),
    *(f"{package}/**/*.py" for package in PACKAGES),
    *("core/*.json", "reports/templates/*", "icons/*", "models/*", "docs/*.md", "docs/images/*"),
)


def build(folder: Path) -> Path:
    metadata = configparser.ConfigParser()
    metadata.read(ROOT / "metadata.txt", encoding="utf-8")
    folder.mkdir(parents=True, exist_ok=True)
    target = folder / f"covermap-{metadata['general']['version']}.zip"
    with zipfile.ZipFile(target, "w") as archive:
        for path in sorted(path for pattern in SHIPPED for path in ROOT.glob(pattern)):
            entry = zipfile.ZipInfo(f"covermap/{path.relative_to(ROOT).as_posix()}")  # undated, so builds repeat
            entry.external_attr = 0o100644 << 16
            archive.writestr(entry, path.read_bytes(), zipfile.ZIP_DEFLATED)
    return target


if __name__ == "__main__":
    print(build(Path(sys.argv[1]) if len(sys.argv) > 1 else ROOT / "dist"))

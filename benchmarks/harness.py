"""What a benchmark case is made of: scenes, inputs made from them, and peers.

Each module under `cases` lists its `Case`s and `Probe`s in `CASES`, and `run.py` finds them.
"""

from __future__ import annotations

import os
import re
import sys
import tempfile
import zlib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Callable

import headless
from scenes import Recipe, write_scene

CACHE = Path(
    os.environ.get("COVERMAP_CACHE") or Path(os.environ.get("XDG_CACHE_HOME", "~/.cache"), "covermap")
).expanduser()
SCENES = {  # a module of cases may add its own
    "default": Recipe(4600),
    "small": Recipe(500, bands=6, classes=6, seed=6),
    "scene800": Recipe(800, seed=10),
    "medium": Recipe(1500, seed=7),
    "large": Recipe(4000, bands=7, classes=9, seed=9),
    "tile": Recipe(10980, bands=4, seed=8),
    "bands4": Recipe(4000, bands=4, seed=1),
    "bands200": Recipe(700, bands=200, seed=2),
    "classes50": Recipe(2000, classes=50, seed=3),
    "striped": Recipe(3000, seed=4, storage=("TILED=NO",)),
    "compressed": Recipe(3000, seed=5, storage=("TILED=YES", "COMPRESS=DEFLATE", "PREDICTOR=2")),
}


@dataclass(frozen=True)
class Scene:
    """One of `SCENES`. Its files are made when first asked for, and kept."""

    name: str

    @property
    def folder(self) -> Path:
        """Where its files are. A changed recipe gets a new folder."""
        recipe = SCENES[self.name]
        folder = CACHE / "scenes" / f"{self.name}-{zlib.crc32(repr(recipe).encode()):08x}"
        if not folder.exists():
            folder.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=folder.parent) as unfinished:
                draft = Path(unfinished, "scene")
                draft.mkdir()
                write_scene(recipe, draft)
                with suppress(OSError):  # another run has just made it
                    draft.rename(folder)
        return folder

    @property
    def image(self) -> str:
        """The path of the image."""
        return str(self.folder / "image.tif")

    @property
    def truth(self) -> str:
        """The path of the map of true classes."""
        return str(self.folder / "truth.tif")

    @property
    def training(self) -> dict[str, Any]:
        """The parameters that give an algorithm the training areas."""
        return {"TRAINING": str(self.folder / "training.gpkg"), "CLASS_FIELD": "class_id", "NAME_FIELD": "name"}

    def kept(self, name: str, make: Callable[[str], object]) -> str:
        """A file beside the scene, which `make` writes the first time it is needed."""
        path = self.folder / name
        if not path.exists():
            make(str(path))
        return str(path)

    def made(self, name: str, algorithm: str, **parameters: Any) -> str:
        """An input that is the OUTPUT of one of Covermap's algorithms."""

        def make(path: str) -> None:
            headless.start()
            import processing

            processing.run(f"covermap:{algorithm}", {**parameters, "OUTPUT": path})

        return self.kept(name, make)

    def class_map(self, rule: int = 0) -> str:
        """The scene as classified by a decision rule."""
        return self.made(f"rule{rule}.tif", "supervised", INPUT=self.image, RULE=rule, **self.training)


@dataclass(frozen=True)
class Command:
    """A peer's run. Its work is the time that it prints after 'work seconds:', or else its time less `start_up`'s."""

    arguments: Sequence[str]
    start_up: Sequence[str] = ()


Peer = Callable[[Scene, Path], Command]  # from a scene, and the empty folder that the command will run in


@dataclass(frozen=True)
class Case:
    """An algorithm to time, with the peers that do the same job. List the fastest peer first."""

    name: str
    algorithm: str
    parameters: Callable[[Scene], dict[str, Any]]
    peers: Mapping[str, Peer] = field(default_factory=dict)
    scene: str = "default"  # where it meets its peers
    outputs: Mapping[str, str] = field(default_factory=lambda: {"OUTPUT": ".tif"})
    sweep: Sequence[str] = ("small", "large")  # the scenes that --sweep times it on, without peers
    headline: bool = False  # whether --headline runs it, beside its first peer


@dataclass(frozen=True)
class Probe:
    """A measurement other than the time of one run. `measure` returns its result as a sentence."""

    name: str
    measure: Callable[[], str]
    headline: bool = False


def script_peer(name: str, arguments: Callable[[Scene], Sequence[str]]) -> Peer:
    """A Python script under benchmarks/peers. It does its work, after its imports, inside `common.stopwatch()`."""
    script = str(Path(__file__).with_name("peers") / name)
    return lambda scene, work: Command([sys.executable, script, *arguments(scene)])


def shell_peer(script: Callable[[Scene], str]) -> Peer:
    """Shell commands, one a line. Their start-up is the time that the same programs take to print their help."""

    def command(scene: Scene, work: Path) -> Command:
        text = script(scene)
        programs = re.findall(r"^\s*(\S+)", text, re.MULTILINE)
        start_up = "".join(f"{program} --help\n" for program in programs) + "true"
        return Command(["bash", "-ec", text], ["bash", "-c", start_up])

    return command


def grass_peer(script: Callable[[Scene], str]) -> Peer:
    """GRASS commands, in a new location on the scene's grid. The bands are b.1, b.2 and so on, in the group g.

    Starting GRASS and linking the image do not count as work.
    """

    def command(scene: Scene, work: Path) -> Command:
        lines = [
            f"r.external -o input={scene.image} output=b --q",
            "g.region raster=b.1",
            "i.group group=g subgroup=g input=$(g.list raster pattern='b.*' sep=,) --q",
            "started=$(date +%s%N)",
            script(scene),
            'echo "work seconds: $(($(date +%s%N) - started))e-9"',
        ]
        (work / "job.sh").write_text("\n".join(lines))
        return Command(["grass", "-c", scene.image, str(work / "db"), "--exec", "bash", "-e", str(work / "job.sh")])

    return command


def grass_export(raster: str, data_type: str = "Byte") -> str:
    """The GRASS command that writes a raster, or a group of them, as a GeoTIFF."""
    return f"r.out.gdal -fc input={raster} output=out.tif type={data_type} --q"


def grass_training(scene: Scene) -> str:
    """The GRASS commands that make the scene's training areas the raster t."""
    return (
        f"v.in.ogr -o input={scene.training['TRAINING']} output=t --q\n"
        "v.to.rast input=t output=t use=attr attribute_column=class_id --q\n"
    )

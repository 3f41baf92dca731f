"""What a benchmark case is made of: scenes, inputs made from them, and peers."""

from __future__ import annotations

import os
import subprocess
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Callable

import headless

CACHE = Path(
    os.environ.get("COVERMAP_CACHE") or Path(os.environ.get("XDG_CACHE_HOME", "~/.cache"), "covermap")
).expanduser()
TOOLS = headless.SHARED / "tools"
SCENES = {  # the options of make_scene.py
    "default": "",
    "small": "--size 500 --bands 6 --classes 6 --seed 6",
    "medium": "--size 1500 --seed 7",
    "large": "--size 4000 --bands 7 --classes 9 --seed 9",
    "tile": "--size 10980 --bands 4 --seed 8",
    "bands4": "--size 4000 --bands 4 --seed 1",
    "bands200": "--size 700 --bands 200 --seed 2",
    "classes50": "--size 2000 --classes 50 --seed 3",
    "striped": "--size 3000 --seed 4 --co TILED=NO",
    "compressed": "--size 3000 --seed 5 --co TILED=YES --co COMPRESS=DEFLATE --co PREDICTOR=2",
}


@dataclass(frozen=True)
class Scene:
    name: str

    @property
    def folder(self) -> Path:
        folder = CACHE / "scenes" / self.name
        if not (folder / "training.gpkg").exists():
            subprocess.run([sys.executable, TOOLS / "make_scene.py", folder, *SCENES[self.name].split()], check=True)
        return folder

    @property
    def image(self) -> str:
        return str(self.folder / "image.tif")

    @property
    def truth(self) -> str:
        return str(self.folder / "truth.tif")

    @property
    def training(self) -> dict[str, Any]:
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
        return self.made(f"rule{rule}.tif", "supervised", INPUT=self.image, RULE=rule, **self.training)


Peer = Callable[[Scene, Path], Sequence[str]]  # from a scene and an empty folder to the command to time


@dataclass(frozen=True)
class Case:
    name: str
    algorithm: str
    parameters: Callable[[Scene], dict[str, Any]]
    peers: Mapping[str, Peer] = field(default_factory=dict)
    scene: str = "default"  # where it meets its peers
    outputs: Mapping[str, str] = field(default_factory=lambda: {"OUTPUT": ".tif"})
    sweep: Sequence[str] = ("small", "large")  # the other scenes that it is timed on, without peers


def shared_peers(job: str, *names: str) -> dict[str, Peer]:
    """Peers from peers.py, which is beside make_scene.py."""

    def peer(name: str) -> Peer:
        return lambda scene, work: [
            sys.executable,
            str(TOOLS / "peers.py"),
            job,
            name,
            str(scene.folder),
            str(work / "out.tif"),
        ]

    return {name: peer(name) for name in names}


def shell_peer(script: Callable[[Scene], str]) -> Peer:
    """Shell commands, which run in the empty folder."""
    return lambda scene, work: ["bash", "-ec", script(scene)]


def grass_peer(script: Callable[[Scene], str]) -> Peer:
    """GRASS commands, in a new location on the scene's grid. The bands are b.1, b.2 and so on, in the group g."""

    def command(scene: Scene, work: Path) -> list[str]:
        start = f"r.external -o input={scene.image} output=b --q\ng.region raster=b.1\n"
        start += "i.group group=g subgroup=g input=$(g.list raster pattern='b.*' sep=,) --q\n"
        (work / "job.sh").write_text(start + script(scene))
        return ["grass", "-c", scene.image, str(work / "db"), "--exec", "bash", "-e", str(work / "job.sh")]

    return command


def script_peer(name: str, arguments: Callable[[Scene], Sequence[str]]) -> Peer:
    """A Python script under benchmarks/peers. It runs in the empty folder."""
    return lambda scene, work: [sys.executable, str(Path(__file__).with_name("peers") / name), *arguments(scene)]

"""The graphs of an exported folder, whose layout is described in docs/export.md."""

import json
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Self

from masktrail.core import MasktrailError
from masktrail.formats.files import at, load_json

MANIFEST = "export.json"
FORMAT_VERSION = 1
"""It also changes when the steps of any model get other inputs or outputs."""
SUFFIXES = {"onnx": (".onnx", ".weights"), "openvino": (".xml", ".bin")}
"""Of a step's graph and its weights, in each format."""

Shapes = tuple[tuple[int, ...], ...]
"""One for each input. A side of -1 may have any size."""


@dataclass(frozen=True)
class Port:
    """An input, as the stored graph has it. The graph stays right if the `free` axes get other sizes."""

    name: str
    type: str
    shape: tuple[int, ...]
    free: tuple[int, ...]


@dataclass(frozen=True)
class StoredStep:
    """An `exact` step runs in float32 whatever the runtime's precision."""

    inputs: tuple[Port, ...]
    exact: bool
    weight_bytes: int

    @property
    def shapes(self) -> Shapes:
        return tuple(port.shape for port in self.inputs)

    @property
    def free_shapes(self) -> Shapes:
        return tuple(
            tuple(-1 if axis in port.free else side for axis, side in enumerate(port.shape))
            for port in self.inputs
        )


@dataclass(frozen=True)
class Export:
    """What `export.json` says of its folder."""

    folder: Path
    format: str
    int8: bool
    steps: dict[str, StoredStep]

    @classmethod
    def open(cls, folder: Path) -> Self:
        path = folder / MANIFEST
        content = load_json(path)
        with at(path):
            if (version := content["masktrail_export"]) != FORMAT_VERSION:
                raise MasktrailError(
                    f"{folder} has export format {version!r}, and this masktrail runs {FORMAT_VERSION}; "
                    "export the model with the masktrail that runs it"
                )
            if content["format"] not in SUFFIXES:
                raise ValueError(f"unknown format {content['format']!r}")
            steps = {
                name: StoredStep(tuple(map(_port, step["inputs"])), step["exact"], step["weight_bytes"])
                for name, step in content["steps"].items()
            }
            export = cls(folder, content["format"], content["int8"], steps)
        for name, step in steps.items():
            graph, weights = export.files(name)
            if not (graph.is_file() and weights.is_file() and weights.stat().st_size == step.weight_bytes):
                raise MasktrailError(f"the step {name} in {folder} is missing or not whole; copy it again")
        return export

    def save(self) -> None:
        content = {name: value for name, value in asdict(self).items() if name != "folder"}
        text = json.dumps({"masktrail_export": FORMAT_VERSION, **content}, indent=2)
        (self.folder / MANIFEST).write_text(text + "\n")

    def files(self, step: str) -> list[Path]:
        """Its graph and its weights."""
        return [self.folder / f"{step}{suffix}" for suffix in SUFFIXES[self.format]]


class Reshaping:
    """A stored step that takes inputs of other shapes too. `prepare` compiles its graph for some shapes.

    The graph first runs as it is stored. At the first other shape its free sides are released, which takes
    one copy of the weights for all shapes. With `kept`, each shape gets a static graph of its own instead,
    and so many stay loaded.
    """

    def __init__(self, stored: StoredStep, prepare: Callable[[Shapes], Any], kept: int = 0) -> None:
        self._stored, self._prepare, self._kept = stored, prepare, kept
        self._loaded: dict[Shapes, Any] = {}

    def __call__(self, *inputs: Any) -> tuple[Any, ...]:
        shapes, free = shapes_of(inputs), self._stored.free_shapes
        if not self._kept and (shapes != self._stored.shapes or free in self._loaded):
            shapes = free
        step = self._loaded.pop(shapes, None)
        for unused in list(self._loaded)[: max(len(self._loaded) + 1 - self._kept, 0)]:
            del self._loaded[unused]
        self._loaded[shapes] = step = step or self._prepare(shapes)
        return step(*inputs)


def find_export(model: str | Path) -> Export | None:
    """None if `model` is not an exported folder. An install without torch refuses such a model."""
    if Path(model, MANIFEST).is_file():
        return Export.open(Path(model))
    if not find_spec("torch"):
        raise MasktrailError(f"model {model} is not an exported folder, and without torch nothing else runs")
    return None


def shapes_of(arrays: Sequence[Any]) -> Shapes:
    return tuple(array.shape for array in arrays)


def _port(entry: dict[str, Any]) -> Port:
    return Port(entry["name"], entry["type"], tuple(entry["shape"]), tuple(entry["free"]))

"""The files of an export that are text: its configuration, what to install, and the model's licence."""

import json
import re
import shutil
from importlib.metadata import requires
from pathlib import Path
from typing import Any

from masktrail.models.hub import CONFIG

_FOR_TORCH = "huggingface-hub", "safetensors", "timm", "torch", "torchvision", "transformers"
_CREDITS = "README.md", "LICENSE"


def write_papers(folder: Path, config: dict[str, Any], source: Path, format: str) -> None:
    (folder / CONFIG).write_text(json.dumps(config, indent=2) + "\n")
    (folder / "requirements.txt").write_text("".join(f"{line}\n" for line in requirements(format)))
    for name in _CREDITS:
        if (source / name).is_file():
            shutil.copyfile(source / name, folder / name)


def requirements(format: str) -> list[str]:
    """masktrail's own, with the runtime of `format` alone."""
    wanted = []
    for line in requires("masktrail") or ():
        requirement, _, marker = line.partition(";")
        name = re.split(r"[^\w.-]", requirement)[0]
        if name.startswith(format) or not (marker or name in (*_FOR_TORCH, "openvino")):
            wanted.append(requirement.strip())
    return sorted(set(wanted))

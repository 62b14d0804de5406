"""The papers' ablations: each row trained with the same budget, and scored on the same held-out clips."""

from collections.abc import Callable
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from masktrail.core import MasktrailError
from masktrail.formats.files import save_json
from masktrail.formats.staging import staged
from masktrail.train.data.sources import Sources, read_sources
from masktrail.train.job import train
from masktrail.train.options import Options

ROWS: dict[str, dict[str, dict[str, Any]]] = {
    "ht-vis": {
        "baseline": {"compensation": "none", "memory": False},
        "shoc": {"compensation": "shoc", "memory": False},
        "phoc": {"compensation": "phoc", "memory": False},
        "shoc-memory": {"compensation": "shoc", "memory": True},
        "phoc-memory": {"compensation": "phoc", "memory": True},
    },
    "shape-motion": {
        "neither": {"shape": False, "motion": False},
        "shape": {"shape": True, "motion": False},
        "motion": {"shape": False, "motion": True},
        "both": {"shape": True, "motion": True},
    },
}
"""Table 4 of HT-VIS, and table 5 of the shape-and-motion paper."""


def ablate(kind: str, sources: Sources, folder: str | Path, options: Options) -> dict[str, dict[str, float]]:
    """Train each of `ROWS` into a folder of its name. Their figures also go to `ablation.json`.

    Each row's last weights are scored, so that the held-out clips choose nothing.
    """
    if kind not in ROWS:
        raise MasktrailError(f"there is no ablation of {kind!r}; choose {' or '.join(ROWS)}")
    if fixed := [name for name in options.settings if name in next(iter(ROWS[kind].values()))]:
        raise MasktrailError(f"the ablation sets {fixed[0]} itself")
    _, _, held = read_sources(sources, options.seed, pictures=True)
    if not held:
        raise MasktrailError("an ablation needs held-out labels to score; raise --held-out")
    table: dict[str, dict[str, float]] = {}
    with TemporaryDirectory(prefix="masktrail-") as scratch:
        score: Callable[[Path], dict[str, float]] | None = None
        for name, changes in ROWS[kind].items():
            options.report(f"{name}:")
            asked = replace(options, settings={**options.settings, **changes}, validate=False)
            if trained := train(kind, sources, Path(folder, name), asked):
                judge = import_module(f"masktrail.train.{kind.replace('-', '_')}.judging").judge
                score = score or judge(held, options, Path(scratch))
                table[name] = {
                    "parameters": trained.parameters,
                    "steps": trained.steps,
                    **score(trained.folder),
                }
                with staged(Path(folder, "ablation.json")) as new:
                    save_json(table, new)
    return table
